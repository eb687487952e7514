package web

import (
	"context"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// additionView is an extend statement, as it bears on one seed.
type additionView struct {
	ledger.Logged
	Formula *rulesView
	Games   []string // those that the seed gained by it
	Unfit   error
	IsLate  bool // it followed the seed's reveal
}

// additionsTo lists the rules that were added to a seed's.
func (x *explorer) additionsTo(ctx context.Context, history *ledger.History) (views []additionView, _ error) {
	state := x.Log.Ledger()
	seed, _ := state.Seed(history.Commit.SeedID())
	if err := state.Err(); err != nil {
		return nil, err
	}
	indexes := state.AppendExtensionEntries(nil, &seed)
	if len(indexes) == 0 {
		return nil, nil
	}
	entries, err := x.entriesAt(ctx, append(indexes, seed.Commit.Entry))
	if err != nil {
		return nil, err
	}
	own, unreadable := derive.Parse([]byte(history.Rules.Document))
	all := own
	for _, extension := range state.Extensions(&seed, func(index uint64) *api.Entry { return entries[index] }) {
		published := &entries[extension.Published.Entry].Statements[extension.Published.Line]
		view := additionView{Logged: extension.Logged, Formula: x.describe(published)}
		view.IsLate = history.Envelope.Kind == derive.Pair && history.Reveal != nil && history.Reveal.Before(extension.Position)
		if added, err := derive.Parse([]byte(published.Document)); err == nil && unreadable == nil {
			if view.Unfit = own.CheckAddition(added); view.Unfit == nil {
				view.Games, all = all.Lacks(added), all.With(added)
			}
		}
		views = append(views, view)
	}
	return views, nil
}

func (x *explorer) entriesAt(ctx context.Context, indexes []uint64) (map[uint64]*api.Entry, error) {
	slices.Sort(indexes)
	indexes = slices.Compact(indexes)
	leaves, err := x.Log.Entries(ctx, indexes)
	entries := map[uint64]*api.Entry{}
	for i := 0; i < len(leaves) && err == nil; i++ {
		entries[indexes[i]], err = api.ParseEntry(leaves[i])
	}
	return entries, err
}
