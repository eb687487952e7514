package remote

import (
	"cmp"
	"context"
	"errors"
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
// order. Name an operator to get only its seed, or pass "" for all. Finding none is ErrNotLogged.
func (l *Log) Seeds(ctx context.Context, operator string, hash api.Hash) ([]*trust.Seed, error) {
	return Together(l).Seeds(ctx, operator, hash)
}

// find is Seeds for which finding none is an answer.
func (l *Log) find(ctx context.Context, operator string, hash api.Hash) (found trust.Found, _ error) {
	query, err := operatorQuery(operator)
	if err != nil {
		return found, err
	}
	err = l.inquire(ctx, "v1/seeds/"+hash.String(), query, func(q *inquiry, x *trust.Excerpt) error {
		byHash, err := x.Find(operator, []api.Hash{hash}, l.config.Progress)
		if err != nil {
			return err
		}
		found = byHash[hash]
		if len(found.Seeds) == 0 && x.Bundle.Pending {
			return trust.ErrUnwitnessed.Errorf("the log says that it has %s, but its witnesses have not cosigned that yet", hash.Short())
		}
		q.weighFound(&found)
		return nil
	})
	if err != nil || len(found.Seeds) == 0 {
		return found, err
	}
	return found, l.date(ctx, found.Seeds[0].Checkpoint, found.Seeds)
}

// EachSeed looks up many hashes in batches. It calls visit once for each, in any order but never
// twice at a time, with the seeds as Seeds gives them, or with none.
func (l *Log) EachSeed(ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, []*trust.Seed) error) error {
	return Together(l).EachSeed(ctx, operator, hashes, visit)
}

func (l *Log) findEach(ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, trust.Found) error) error {
	if _, err := operatorQuery(operator); err != nil {
		return err
	}
	var visiting sync.Mutex
	visitAlone := func(hash api.Hash, found trust.Found) error {
		visiting.Lock()
		defer visiting.Unlock()
		return visit(hash, found)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesInFlight)
	for batch := range slices.Chunk(hashes, api.MaxLookupHashes) {
		group.Go(func() (err error) {
			for q := (&inquiry{log: l}); len(batch) > 0 && err == nil; q.again() {
				batch, err = q.findBatch(ctx, operator, batch, visitAlone)
			}
			return err
		})
	}
	return group.Wait()
}

// findBatch is one round for a batch, in as many answers as the log makes of it. It returns the hashes to ask for again.
func (q *inquiry) findBatch(
	ctx context.Context, operator string, hashes []api.Hash, visit func(api.Hash, trust.Found) error,
) (again []api.Hash, _ error) {
	for len(hashes) > 0 {
		var body []byte
		for _, hash := range hashes {
			body = append(append(body, hash.String()...), '\n')
		}
		query, _ := operatorQuery(operator)
		x, err := q.excerpt(ctx, "v1/seeds", query, body)
		if err != nil {
			return nil, err
		}
		answered := hashes
		if more := x.Bundle.More; more != 0 && more < uint64(len(hashes)) {
			answered = hashes[:more]
		}
		byHash, err := x.Find(operator, answered, q.log.config.Progress)
		if err != nil {
			return nil, err
		}
		var final []api.Hash
		var seeds []*trust.Seed
		for _, hash := range answered {
			if found := byHash[hash]; q.weighFound(&found) {
				byHash[hash], final, seeds = found, append(final, hash), append(seeds, found.Seeds...)
			} else {
				again = append(again, hash)
			}
		}
		if err := q.log.date(ctx, x.Checkpoint, seeds); err != nil {
			return nil, err
		}
		for _, hash := range final {
			if err := visit(hash, byHash[hash]); err != nil {
				return nil, err
			}
		}
		hashes = hashes[len(answered):]
	}
	return again, nil
}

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

// WithNeighbours looks a seed of this log up again with the two after it, which decide whether its turn is
// over. The result is complete only as far as they are.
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

// Rules returns the rules document with that id.
func (l *Log) Rules(ctx context.Context, id api.Hash) (string, error) {
	x, err := l.Unwitnessed().excerpt(ctx, "v1/rules/"+id.String(), nil, nil)
	if err != nil {
		return "", err
	}
	return x.Rules(id)
}

// Operator returns the keys of a name.
func (l *Log) Operator(ctx context.Context, name string) (operator ledger.Operator, _ error) {
	if err := api.CheckName(name); err != nil {
		return operator, err
	}
	var absent error
	err := l.inquire(ctx, "v1/operators/"+name, url.Values{}, func(q *inquiry, x *trust.Excerpt) (err error) {
		absent = nil
		if operator, err = x.Operator(name); !errors.Is(err, trust.ErrNotLogged) {
			return err
		}
		complete := x.Completeness()
		q.weigh(&complete, true)
		absent = trust.ErrNotLogged.Absentf(complete, "%s%s", err.Error(), complete.OfNone())
		return nil
	})
	return operator, cmp.Or(err, absent)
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
	switch {
	case err != nil || x.Entry(index) != nil:
		return x, err
	case x.Bundle.Pending:
		return nil, trust.ErrUnwitnessed.Errorf("the log says that it has entry %d, but its witnesses have not cosigned that yet", index)
	}
	return nil, trust.ErrNotLogged.Errorf("the log shows no entry %d under its checkpoint of size %d", index, x.Checkpoint.Size)
}

// Receipt returns an entry's receipt under the newest checkpoint that the policy takes. It does not wait for witnesses.
func (l *Log) Receipt(ctx context.Context, index uint64) (*api.Receipt, error) {
	view := *l
	view.config.WitnessWait = 0
	x, err := view.Entry(ctx, index)
	if err != nil {
		return nil, err
	}
	return x.Bundle.Receipt(index), nil
}
