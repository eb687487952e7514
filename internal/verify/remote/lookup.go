package remote

import (
	"context"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// batchesInFlight hides the round trips of a long list of look-ups.
const batchesInFlight = 4

// Checkpoint returns the log's current checkpoint.
func (l *Log) Checkpoint(ctx context.Context) (trust.Checkpoint, error) {
	x, err := l.excerpt(ctx, "v1/head", nil, nil)
	if err != nil {
		return trust.Checkpoint{}, err
	}
	return x.Checkpoint, nil
}

// Offer returns the policy that the log's server hands out, or nil if it has none. Nothing vouches for it.
func (l *Log) Offer(ctx context.Context) ([]byte, error) {
	text, err := l.Fetch(ctx, "policy", nil)
	if api.HasCode(err, api.CodeNotFound) || len(text) > trust.MaxPolicySize {
		return nil, nil
	}
	return text, err
}

func operatorQuery(operator string) (url.Values, error) {
	if operator == "" {
		return url.Values{}, nil
	}
	return url.Values{"operator": {operator}}, api.CheckName(operator)
}

// Seeds returns the seeds with that hash, one for each operator that has committed it, in the log's
// order. Name an operator to get only its seed, or pass "" for all. Finding none is ErrNotLogged,
// which is the log's word only.
func (l *Log) Seeds(ctx context.Context, operator string, hash api.Hash) ([]*trust.Seed, error) {
	query, err := operatorQuery(operator)
	if err != nil {
		return nil, err
	}
	x, err := l.excerpt(ctx, "v1/seeds/"+hash.String(), query, nil)
	if err != nil {
		return nil, err
	}
	found, err := x.Seeds(operator, []api.Hash{hash}, l.config.Progress)
	switch {
	case err != nil || len(found[hash]) > 0:
		return found[hash], err
	case x.Bundle.Pending:
		return nil, trust.ErrUnwitnessed.Errorf("the log says that it has %s, but its witnesses have not cosigned that yet", hash.Short())
	}
	return nil, noCommitment(l.Origin(), operator, hash)
}

func noCommitment(log, operator string, hash api.Hash) error {
	if operator != "" {
		return trust.ErrNotLogged.Errorf("the log %s shows no commitment to %s by %s", log, hash.Short(), operator)
	}
	return trust.ErrNotLogged.Errorf("the log %s shows no commitment to %s", log, hash.Short())
}

// EachSeed looks up many hashes in batches. It calls visit once for each, in any order but never
// twice at a time, with the seeds as Seeds gives them, or with none.
func (l *Log) EachSeed(ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, []*trust.Seed) error) error {
	if _, err := operatorQuery(operator); err != nil {
		return err
	}
	var visiting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesInFlight)
	for batch := range slices.Chunk(hashes, api.MaxLookupHashes) {
		group.Go(func() error {
			for len(batch) > 0 {
				answered, found, err := l.seedBatch(ctx, operator, batch)
				visiting.Lock()
				for i := 0; i < answered && err == nil; i++ {
					err = visit(batch[i], found[batch[i]])
				}
				visiting.Unlock()
				if err != nil {
					return err
				}
				batch = batch[answered:]
			}
			return nil
		})
	}
	return group.Wait()
}

// seedBatch looks up as many of the hashes as the log will put in one answer, and says how many.
func (l *Log) seedBatch(ctx context.Context, operator string, hashes []api.Hash) (int, map[api.Hash][]*trust.Seed, error) {
	var body []byte
	for _, hash := range hashes {
		body = append(append(body, hash.String()...), '\n')
	}
	query, _ := operatorQuery(operator)
	x, err := l.excerpt(ctx, "v1/seeds", query, body)
	if err != nil {
		return 0, nil, err
	}
	if more := x.Bundle.More; more != 0 && more < uint64(len(hashes)) {
		hashes = hashes[:more]
	}
	found, err := x.Seeds(operator, hashes, l.config.Progress)
	return len(hashes), found, err
}

func channelPath(operator string, channel api.Hash) string {
	return "v1/operators/" + operator + "/channels/" + channel.String()
}

// Channel lists the seeds of a channel, from a sequence number on. An error ends the list.
func (l *Log) Channel(ctx context.Context, operator string, channel api.Hash, from uint64) iter.Seq2[*trust.Seed, error] {
	return func(yield func(*trust.Seed, error) bool) {
		for next := from; ; {
			seeds, bundle, err := l.channelPage(ctx, operator, channel, next, api.MaxPageSize)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, seed := range seeds {
				if !yield(seed, nil) {
					return
				}
			}
			if bundle.More == 0 {
				return
			}
			next = bundle.More
		}
	}
}

// SeedAt returns the seed with that sequence number on a channel. With none it gives ErrNotLogged,
// which is the log's word only.
func (l *Log) SeedAt(ctx context.Context, operator string, channel api.Hash, seq uint64) (*trust.Seed, error) {
	seeds, bundle, err := l.channelPage(ctx, operator, channel, seq, 1)
	switch {
	case err != nil:
		return nil, err
	case len(seeds) > 0:
		return seeds[0], nil
	case bundle.Pending:
		return nil, unwitnessedAt(seq)
	}
	return nil, nothingAt(l.Origin(), operator, seq)
}

func unwitnessedAt(seq uint64) error {
	return trust.ErrUnwitnessed.Errorf("the log says that it has seed %d of the channel, but its witnesses have yet to cosign", seq)
}

func nothingAt(log, operator string, seq uint64) error {
	return trust.ErrNotLogged.Errorf("the log %s shows no seed %d on this channel of %s", log, seq, operator)
}

// channelPage asks for so many seeds from a sequence number on. The log may give more, or fewer.
func (l *Log) channelPage(
	ctx context.Context, operator string, channel api.Hash, from uint64, limit int,
) ([]*trust.Seed, *api.Bundle, error) {
	if err := api.CheckName(operator); err != nil {
		return nil, nil, err
	}
	query := url.Values{"from": {strconv.FormatUint(from, 10)}}
	if limit < api.MaxPageSize {
		query.Set("limit", strconv.Itoa(limit))
	}
	x, err := l.excerpt(ctx, channelPath(operator, channel), query, nil)
	if err != nil {
		return nil, nil, err
	}
	seeds, err := x.Channel(operator, channel, from, l.config.Progress)
	return seeds, x.Bundle, err
}

// NextSeq returns the sequence number for a channel's next commit. It does not wait for witnesses.
func (l *Log) NextSeq(ctx context.Context, operator string, channel api.Hash) (uint64, error) {
	if err := api.CheckName(operator); err != nil {
		return 0, err
	}
	x, err := l.Unwitnessed().excerpt(ctx, channelPath(operator, channel), url.Values{"from": {"last"}}, nil)
	if err != nil {
		return 0, err
	}
	return x.NextSeq(operator, channel)
}

// Rules returns the rules document with that id.
func (l *Log) Rules(ctx context.Context, id api.Hash) (string, error) {
	x, err := l.Unwitnessed().excerpt(ctx, "v1/rules/"+id.String(), nil, nil)
	if err != nil {
		return "", err
	}
	return x.Rules(id)
}

// Operator returns the keys of a name.
func (l *Log) Operator(ctx context.Context, name string) (ledger.Operator, error) {
	if err := api.CheckName(name); err != nil {
		return ledger.Operator{}, err
	}
	x, err := l.excerpt(ctx, "v1/operators/"+name, nil, nil)
	if err != nil {
		return ledger.Operator{}, err
	}
	return x.Operator(name)
}

// Operators returns every name and its keys, the registrar first.
func (l *Log) Operators(ctx context.Context) (all []ledger.Operator, err error) {
	for from := uint64(0); ; {
		x, err := l.excerpt(ctx, "v1/operators", url.Values{"from": {strconv.FormatUint(from, 10)}}, nil)
		if err != nil {
			return nil, err
		}
		page, err := x.Operators()
		if err != nil {
			return nil, err
		}
		// A page also names operators that merely share an entry with its own. The copy that
		// holds the most is from the operator's own page.
		for _, operator := range page {
			if i := slices.IndexFunc(all, func(o ledger.Operator) bool { return o.Name == operator.Name }); i < 0 {
				all = append(all, operator)
			} else if keyEvents(operator) > keyEvents(all[i]) {
				all[i] = operator
			}
		}
		if x.Bundle.More <= from {
			return all, nil
		}
		from = x.Bundle.More
	}
}

func keyEvents(operator ledger.Operator) (count int) {
	for _, key := range operator.Keys {
		count += 1 + len(key.Vouches) + len(key.Revocations)
		for _, revocation := range key.Revocations {
			if revocation.Restored != nil {
				count++
			}
		}
	}
	return count
}

// Entry returns an excerpt that holds the entry at that index, and the keys behind it. Its receipt
// is under the current checkpoint, so this also upgrades an old receipt to a cosigned one.
func (l *Log) Entry(ctx context.Context, index uint64) (*trust.Excerpt, error) {
	x, err := l.excerpt(ctx, fmt.Sprintf("v1/entries/%d", index), nil, nil)
	if err == nil && x.Entry(index) == nil {
		return nil, trust.ErrNotLogged.Errorf("the log shows no entry %d under its checkpoint of size %d", index, x.Checkpoint.Size)
	}
	return x, err
}
