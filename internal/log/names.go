package log

import (
	"context"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// entriesPerPage keeps a page of the largest entries at 8 MiB.
const entriesPerPage = 128

// Freezes tells when the log has said that it is frozen. Frozen is about its database alone.
func (l *Log) Freezes() (freezes ledger.Freezes) {
	l.Inspect(func(state *ledger.State, _ uint64) { freezes = state.Freezes() })
	return freezes
}

// LookUpEntriesOf bundles the newest entries below an index that are about an operator's seeds.
func (l *Log) LookUpEntriesOf(ctx context.Context, view View, name string, before uint64) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		s.indexes = s.state.EntriesOf(name, min(before, s.size), entriesPerPage)
		if len(s.indexes) == entriesPerPage {
			s.more = s.indexes[entriesPerPage-1]
		}
	})
}

// disputedRepeats returns the statements of a note, counted from 1, that its key could affirm.
func (l *Log) disputedRepeats(ctx context.Context, note *api.Note, outcomes []ledger.Outcome) (lines []int, err error) {
	isRepeat := func(o ledger.Outcome) bool { return !o.New && o.Seed != 0 }
	if !slices.ContainsFunc(outcomes, isRepeat) {
		return nil, nil
	}
	histories, err := l.Histories(ctx, func(state *ledger.State) (ids []ledger.SeedID) {
		if state.HasRevokedKey(note) {
			return nil
		}
		operator, _ := state.Operator(note.Signer)
		for _, o := range outcomes {
			mayBeDisputed := func(k ledger.Key) bool { return k.Disputes(o.First.Entry) && !k.IsRevokedAt(o.First.Entry) }
			if isRepeat(o) && slices.ContainsFunc(operator.Keys, mayBeDisputed) {
				ids = append(ids, o.Seed)
			}
		}
		return ids
	})
	disputed := map[ledger.Position]bool{}
	for _, history := range histories {
		for _, statement := range history.Disputed() {
			disputed[statement.Position] = !statement.Revoked
		}
	}
	for i, o := range outcomes {
		if disputed[o.First] {
			lines = append(lines, i+1)
		}
	}
	return lines, err
}
