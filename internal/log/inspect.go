package log

import (
	"context"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Ledger returns a view of the published entries, for questions about names, keys and freezes. For
// any other, use Inspect.
func (l *Log) Ledger() *ledger.View { return l.state.View(l.published.Load().tree.Size()) }

// Inspect lets a function query the ledger of the published entries. After an error its answers are void.
func (l *Log) Inspect(query func(*ledger.View)) error {
	view := l.Ledger()
	query(view)
	return l.readError(view.Err())
}

// Histories returns, without proofs, the published seeds among those that choose picks.
func (l *Log) Histories(ctx context.Context, choose func(*ledger.View) []ledger.SeedID) ([]*ledger.History, error) {
	view := l.Ledger()
	var seeds []ledger.Seed
	var indexes []uint64
	for _, id := range choose(view) {
		if seed, committed := view.Seed(id); committed {
			seeds, indexes = append(seeds, seed), seed.AppendEntries(indexes)
		}
	}
	if err := l.readError(view.Err()); err != nil {
		return nil, err
	}
	indexes = sortedSet(indexes)
	leaves, err := l.Entries(ctx, indexes)
	if err != nil {
		return nil, err
	}
	entries := make(map[uint64]*api.Entry, len(indexes))
	for i, index := range indexes {
		entries[index], err = api.ParseEntry(leaves[i])
		if err != nil {
			return nil, err
		}
	}
	histories := make([]*ledger.History, len(seeds))
	for i, seed := range seeds {
		histories[i] = view.History(seed, func(index uint64) *api.Entry { return entries[index] })
	}
	return histories, nil
}
