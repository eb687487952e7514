package ledger

import (
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// A statement is disputed if a revocation of the key that signed it doubts its entry, and no other key has affirmed it.
// The state does not keep which key signed an entry. By itself it knows only that a statement is in
// doubt: some key of its operator was in dispute at the time. Admission gives every statement in
// doubt the benefit of it. Whoever accuses must ask which key it was.

// Disputes reports whether a revocation puts in doubt what the key signed in that entry.
func (k Key) Disputes(entry uint64) bool { return k.Revoked != nil && entry >= k.DisputedFrom }

// IsRevokedAt reports whether the key was revoked before that entry.
func (k Key) IsRevokedAt(entry uint64) bool { return k.Revoked != nil && k.Revoked.Entry < entry }

// Disputes reports whether an entry that the operator's key with that id signed is disputed.
func (o Operator) Disputes(keyID uint32, entry uint64) bool {
	key, _ := o.Key(keyID)
	return key.Disputes(entry)
}

// standsBehind reports whether the key's affirm statement in that entry counts.
func (k Key) standsBehind(entry uint64) bool { return !k.Disputes(entry) && !k.Contested }

func (op *operator) isInDoubt(e event) bool {
	entry := uint64(e.entry)
	return slices.ContainsFunc(op.keys, func(k Key) bool { return k.Disputes(entry) && !k.IsRevokedAt(entry) })
}

// beyondDoubt removes the statements that are in doubt.
func (op *operator) beyondDoubt(events []event) []event {
	return slices.DeleteFunc(events, op.isInDoubt)
}

func affirmedBy(affirm *api.Statement) Position {
	return Position{affirm.Target, int(affirm.TargetLine)}
}

func (s *State) affirm(st *step) *refusal {
	target, affirms := affirmedBy(st.Statement), appendEvents(nil, st.target.affirms)
	switch {
	case s.partial: // a look-up leaves out a chain's middle links, and most of a neighbour's statements
	case !s.isStatementOf(st.seed, target):
		return refuse(api.CodeOutOfOrder, "entry %d did not log a statement about this seed on line %d, counted from 0", target.Entry, target.Line)
	case !st.signer.isInDoubt(event{entry: uint32(target.Entry)}):
		return refuse(api.CodeClosed, "entry %d is not disputed", target.Entry)
	case len(affirms) >= MaxAffirmsInAll || len(st.signer.beyondDoubt(affirms)) >= MaxAffirms:
		return refuse(api.CodeLimit, "at most %d statements of a seed can be affirmed", MaxAffirms)
	}
	s.acceptOnSeed(st, effect{kind: affirmStatement, number: target.pack()})
	return nil
}

// isStatementOf reports whether one of the seed's statements, other than an affirm, is at that place.
func (s *State) isStatementOf(seed index.Digest, at Position) bool {
	isThere := func(e effect) bool { return e.seed == seed && e.position() == at && e.kind != affirmStatement }
	if at.Entry >= s.size {
		return slices.ContainsFunc(s.changes, func(c change) bool { return isThere(c.effect) })
	}
	return slices.ContainsFunc(s.effectsOf(at.Entry, func(e storedEffect) bool { return e.isAbout(seed) }), isThere)
}
