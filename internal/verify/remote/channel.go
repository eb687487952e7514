package remote

import (
	"context"
	"iter"
	"net/url"
	"strconv"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func channelPath(operator string, channel api.Hash) string {
	return "v1/operators/" + operator + "/channels/" + channel.String()
}

// Channel lists the seeds of a channel, from a sequence number on. An error ends the list. The last
// seed is complete only as far as the channel is proven to end there.
func (l *Log) Channel(ctx context.Context, operator string, channel api.Hash, from uint64) iter.Seq2[*trust.Seed, error] {
	return func(yield func(*trust.Seed, error) bool) {
		for next := from; ; {
			page, err := l.channelPage(ctx, operator, channel, next, api.MaxPageSize)
			if err == nil && next != from && len(page.seeds) == 0 {
				err = trust.ErrBadAnswer.Errorf("the log's list of the channel leaves out seed %d", next)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, seed := range page.seeds {
				if !yield(seed, nil) {
					return
				}
			}
			if page.more == 0 {
				return
			}
			next = page.more
		}
	}
}

// SeedAt returns the seed with that sequence number on a channel. With none it gives ErrNotLogged.
func (l *Log) SeedAt(ctx context.Context, operator string, channel api.Hash, seq uint64) (*trust.Seed, error) {
	page, err := l.channelPage(ctx, operator, channel, seq, 1)
	switch {
	case err != nil:
		return nil, err
	case len(page.seeds) > 0:
		return page.seeds[0], nil
	case page.isPending:
		return nil, unwitnessedAt(seq, page.complete)
	}
	return nil, nothingAt(l.Origin(), operator, seq, page.complete)
}

// WithNeighbours looks a seed of this log up again with those that decide whether its turn is over: the two
// after it, and the rest of a queue. The result is complete only as far as they are.
func (l *Log) WithNeighbours(ctx context.Context, seed *trust.Seed) (*trust.Seed, error) {
	const count = 3
	page, err := l.channelPage(ctx, seed.Operator, seed.Commit.Channel, seed.Commit.Seq, count)
	if err != nil {
		return nil, err
	}
	if len(page.seeds) == 0 || page.seeds[0].Hash != seed.Hash || (page.more != 0 && len(page.seeds) < count) {
		return nil, trust.ErrBadAnswer.Errorf("the log's list of the channel leaves out %s, or the seeds after it", seed.Hash.Short())
	}
	again := page.seeds[0]
	for _, neighbour := range page.seeds[1:] {
		again.Complete = again.Complete.And(neighbour.Complete)
	}
	if page.more == 0 || again.IsClosed() || again.MovedOn {
		return again, nil
	}
	seen := page.more
	for later, err := range l.Channel(ctx, seed.Operator, seed.Commit.Channel, page.more) {
		if err != nil {
			return nil, err
		}
		again.Complete, seen = again.Complete.And(later.Complete), later.Seq+1
		if again.Precede(later); again.MovedOn || later.Seq >= again.Seq+ledger.MaxAhead {
			break
		}
	}
	if seen == page.more {
		return nil, trust.ErrBadAnswer.Errorf("the log's list of the channel leaves out seed %d", seen)
	}
	return again, nil
}

func unwitnessedAt(seq uint64, complete trust.Completeness) error {
	return trust.ErrUnwitnessed.Absentf(complete, "the log says that it has seed %d of the channel, but its witnesses have yet to cosign", seq)
}

func nothingAt(log, operator string, seq uint64, complete trust.Completeness) error {
	return trust.ErrNotLogged.Absentf(complete, "the log %s shows no seed %d on this channel of %s%s", log, seq, operator, complete.OfNone())
}

// channelPage is some seeds of a channel in one log.
type channelPage struct {
	seeds     []*trust.Seed
	more      uint64 // where the next page starts, or 0 if the channel ends here
	isPending bool
	complete  trust.Completeness // of that end
}

// channelPage asks for so many seeds from a sequence number on. The log may give more, or fewer.
func (l *Log) channelPage(ctx context.Context, operator string, channel api.Hash, from uint64, limit int) (page channelPage, _ error) {
	if err := api.CheckName(operator); err != nil {
		return page, err
	}
	query := url.Values{"from": {strconv.FormatUint(from, 10)}}
	if limit < api.MaxPageSize {
		query.Set("limit", strconv.Itoa(limit))
	}
	err := l.inquire(ctx, channelPath(operator, channel), query, func(q *inquiry, x *trust.Excerpt) error {
		seeds, err := x.Channel(operator, channel, from, l.config.Progress)
		page = channelPage{seeds, x.Bundle.More, x.Bundle.Pending, x.Completeness()}
		q.weigh(&page.complete, page.more == 0)
		q.weighSeeds(seeds, page.more == 0)
		return err
	})
	return page, err
}

// NextSeq returns the sequence number for a channel's next commit. It does not wait for witnesses.
func (l *Log) NextSeq(ctx context.Context, operator string, channel api.Hash) (uint64, error) {
	next, _, err := l.channelEnd(ctx, operator, channel)
	return next, err
}

func (l *Log) channelEnd(ctx context.Context, operator string, channel api.Hash) (next uint64, complete trust.Completeness, _ error) {
	if err := api.CheckName(operator); err != nil {
		return 0, complete, err
	}
	query := url.Values{"from": {"last"}}
	err := l.Unwitnessed().inquire(ctx, channelPath(operator, channel), query, func(q *inquiry, x *trust.Excerpt) (err error) {
		next, err = x.NextSeq(operator, channel)
		complete = x.Completeness()
		q.weigh(&complete, true)
		return err
	})
	return next, complete, err
}
