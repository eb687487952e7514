package remote

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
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

// Rules returns the rules document with that id.
func (l *Log) Rules(ctx context.Context, id api.Hash) (string, error) {
	x, err := l.Unwitnessed().excerpt(ctx, "v1/rules/"+id.String(), nil, nil)
	if err != nil {
		return "", err
	}
	return x.Rules(id)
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
