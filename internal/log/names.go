package log

import (
	"context"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// entriesPerPage keeps a page of the largest entries at 8 MiB.
const entriesPerPage = 128

// Freezes tells when the log has said that it is frozen. Frozen is about its database alone.
func (l *Log) Freezes() ledger.Freezes { return l.Ledger().Freezes() }

// checkNewNames refuses to admit a name that has another's key in the index. Such a name can be
// ground in minutes, and its statements about keys would be in every answer about the other.
func (l *Log) checkNewNames(note *api.Note) error {
	if note.Signer != api.Registrar {
		return nil
	}
	holders, isKnown := map[index.Key]string{}, map[string]bool{}
	for _, name := range l.Ledger().Names() {
		holders[index.Name(name)], isKnown[name] = name, true
	}
	var refused api.Refusal
	for i, statement := range note.Statements {
		if statement.Kind != api.KindAdmit || isKnown[statement.Key.Name] {
			continue
		}
		name := statement.Key.Name
		if holder, taken := holders[index.Name(name)]; taken {
			refused.Add(i, api.CodeKeyTaken, "the log's index cannot tell this name from "+holder+": choose another name")
			continue
		}
		holders[index.Name(name)], isKnown[name] = name, true
	}
	return refused.Err()
}

// LookUpEntriesOf bundles the newest entries below an index that a name has signed.
func (l *Log) LookUpEntriesOf(ctx context.Context, view View, name string, before uint64) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		signed := s.EntriesOf(name, before, entriesPerPage)
		if len(signed) == entriesPerPage {
			s.more = signed[entriesPerPage-1]
		}
		s.indexes = append(s.indexes, signed...)
		s.owe(func(r *index.Reader) ([]uint64, error) { return r.Signed(name, s.more, before) })
	})
}

// disputedRepeats returns the statements of a note, counted from 1, that its key could affirm.
func (l *Log) disputedRepeats(ctx context.Context, note *api.Note, outcomes []ledger.Outcome) (lines []int, err error) {
	isRepeat := func(o ledger.Outcome) bool { return !o.New && o.Seed != 0 }
	if !slices.ContainsFunc(outcomes, isRepeat) {
		return nil, nil
	}
	histories, err := l.Histories(ctx, func(state *ledger.View) (ids []ledger.SeedID) {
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
