package remote

import (
	"context"
	"net/url"
	"strconv"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

// OwnSeeds returns those of up to api.MaxLookupHashes hashes that the operator has committed. It
// is for that operator, and does not wait for witnesses.
func (l *Log) OwnSeeds(ctx context.Context, operator string, hashes []api.Hash) (seeds []*verify.Seed, err error) {
	for len(hashes) > 0 {
		var body []byte
		for _, hash := range hashes {
			body = append(append(body, hash.String()...), '\n')
		}
		x, err := l.excerpt(ctx, l.config.Policy.WithoutQuorum(), "v1/seeds", url.Values{"operator": {operator}}, body)
		if err != nil {
			return nil, err
		}
		answered := hashes
		if more := x.Bundle.More; more != 0 && more < uint64(len(hashes)) {
			answered = hashes[:more]
		}
		found, err := x.Seeds(operator, answered, l.config.Progress)
		if err != nil {
			return nil, err
		}
		for _, hash := range answered {
			seeds = append(seeds, found[hash]...)
		}
		hashes = hashes[len(answered):]
	}
	return seeds, nil
}

// OwnChannel returns one page of a channel's seeds, from a sequence number on. It is for the
// channel's operator, and does not wait for witnesses.
func (l *Log) OwnChannel(ctx context.Context, operator string, channel api.Hash, from uint64) ([]*verify.Seed, error) {
	query := url.Values{"from": {strconv.FormatUint(from, 10)}}
	x, err := l.excerpt(ctx, l.config.Policy.WithoutQuorum(), channelPath(operator, channel), query, nil)
	if err != nil {
		return nil, err
	}
	return x.Channel(operator, channel, from, l.config.Progress)
}
