package log

import (
	"context"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Inspect lets a function query the ledger, and gives it the log's published size. The ledger may
// hold entries beyond that, which are not committed yet. Writes wait while the function runs.
func (l *Log) Inspect(query func(state *ledger.State, size uint64)) {
	size := l.published.Load().tree.Size()
	l.stateMu.RLock()
	defer l.stateMu.RUnlock()
	query(l.state, size)
}

// Histories returns, without proofs, the published seeds among those that choose picks.
func (l *Log) Histories(ctx context.Context, choose func(*ledger.State) []ledger.SeedID) ([]*ledger.History, error) {
	var seeds []ledger.Seed
	var indexes []uint64
	l.Inspect(func(state *ledger.State, size uint64) {
		for _, id := range choose(state) {
			if seed, committed := state.Seed(id, size); committed {
				seeds, indexes = append(seeds, seed), seed.AppendEntries(indexes)
			}
		}
	})
	slices.Sort(indexes)
	indexes = slices.Compact(indexes)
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
	l.Inspect(func(state *ledger.State, _ uint64) {
		for i, seed := range seeds {
			histories[i] = state.History(seed, func(index uint64) *api.Entry { return entries[index] })
		}
	})
	return histories, nil
}
