package ledger

import "slices"

// A statement is disputed if the registrar has revoked the key that signed it, and doubts its entry.
// The state does not keep which key signed an entry. By itself it knows only that a statement is in
// doubt: some key of its operator was in dispute at the time. Admission gives every statement in
// doubt the benefit of it. Whoever accuses must ask which key it was.

// Disputes reports whether the registrar has put in doubt what the key signed in that entry.
func (k Key) Disputes(entry uint64) bool { return k.Revoked != nil && entry >= k.DisputedFrom }

// IsRevokedAt reports whether the key was revoked before that entry.
func (k Key) IsRevokedAt(entry uint64) bool { return k.Revoked != nil && k.Revoked.Entry < entry }

// Disputes reports whether an entry that the operator's key with that id signed is disputed.
func (o Operator) Disputes(keyID uint32, entry uint64) bool { return disputes(o.Keys, keyID, entry) }

func disputes(keys []Key, keyID uint32, entry uint64) bool {
	return slices.ContainsFunc(keys, func(k Key) bool { return k.id == keyID && k.Disputes(entry) })
}

func (op *operator) isInDoubt(e event) bool {
	entry := uint64(e.entry)
	return slices.ContainsFunc(op.keys, func(k Key) bool { return k.Disputes(entry) && !k.IsRevokedAt(entry) })
}

// beyondDoubt removes the statements that are in doubt.
func (op *operator) beyondDoubt(events []event) []event {
	return slices.DeleteFunc(events, op.isInDoubt)
}
