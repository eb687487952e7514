package ledger

import (
	"slices"

	"github.com/seedlog/seedlog/api"
)

// key returns the operator's key with that id, or nil. The operator may be nil.
func (op *operator) key(id uint32) *Key {
	if op != nil {
		for i := range op.keys {
			if op.keys[i].id == id {
				return &op.keys[i]
			}
		}
	}
	return nil
}

func (st *step) isByLog() bool { return st.batch.Note.Signer == api.TheLog }

// subject returns the admitted key that a statement is about, or nil.
func (s *State) subject(st *step) *Key {
	if known := s.byName[st.Key.Name].key(st.Key.ID()); known != nil && known.Key == *st.Key {
		return known
	}
	return nil
}

func neverAdmitted() *refusal {
	return refuse(api.CodeUnknownKey, "this key was never admitted: compare it with those of its name")
}

func (s *State) admit(st *step) *refusal {
	op := s.byName[st.Key.Name]
	switch known := s.subject(st); {
	case st.isByLog() && st.Key.Name != api.Registrar:
		return refuse(api.CodeWrongSigner, "the log admits only the registrar's keys")
	case known != nil:
		st.outcome.First = known.Admitted
		return nil
	case op.key(st.Key.ID()) != nil || s.hasPublicKey(st.Key.Public):
		return refuse(api.CodeKeyTaken, "this key, or its id under this name, is in use: make a new key")
	case op != nil && !st.isByLog() && count(op.keys, Key.takesRoom) >= MaxKeys:
		return refuse(api.CodeLimit, "a name has at most %d keys", MaxKeys)
	}
	s.accept(st, effect{kind: admitKey, key: st.Key})
	return nil
}

// takesRoom is false for a key that the log has revoked, so that a registrar's thief cannot fill a name for good.
func (k Key) takesRoom() bool {
	return !slices.ContainsFunc(k.Revocations, func(r Revocation) bool { return r.By == api.TheLog })
}

func (s *State) revoke(st *step) *refusal {
	key, signer := s.subject(st), st.batch.Note.Signer
	if key == nil {
		return neverAdmitted()
	}
	standing, lowest := 0, uint64(Everything)
	for _, r := range key.Revocations {
		if r.By != signer || r.Restored != nil {
			continue
		}
		if r.DisputedFrom == st.DisputedFrom {
			st.outcome.First = r.At
			return nil
		}
		standing, lowest = standing+1, min(lowest, r.DisputedFrom)
	}
	// The log's are held against its own alone, since the registrar's may yet be taken back.
	switch isNew := key.Revoked == nil || st.DisputedFrom < key.DisputedFrom || (st.isByLog() && st.DisputedFrom < lowest); {
	case !isNew:
		return refuse(api.CodeRevokedKey, "this key was already revoked in entry %d, and can only be disputed further back", key.Revoked.Entry)
	case standing >= MaxRevocations && st.DisputedFrom != 0:
		return refuse(api.CodeLimit, "this key has been revoked %d times: it can still be disputed from entry 0", standing)
	case st.isByLog():
		s.accept(st, effect{kind: revokeKeyByLog, key: st.Key, number: st.DisputedFrom})
	case key.Name == api.Registrar && key.IsLive() && count(st.signer.keys, Key.IsLive) == 1:
		return refuse(api.CodeLimit, "this is the registrar's last key: admit another first")
	default:
		s.accept(st, effect{kind: revokeKey, key: st.Key, number: st.DisputedFrom})
	}
	return nil
}

func (s *State) restore(st *step) *refusal {
	key := s.subject(st)
	if key == nil {
		return neverAdmitted()
	}
	i := slices.IndexFunc(key.Revocations, func(r Revocation) bool { return r.isRegistrarsIn(st.Target) })
	switch {
	case i < 0:
		return refuse(api.CodeOutOfOrder, "the registrar did not revoke this key in entry %d", st.Target)
	case key.Revocations[i].Restored != nil:
		st.outcome.First = *key.Revocations[i].Restored
	case !s.byName[api.Registrar].isInDoubt(event{entry: uint32(st.Target)}):
		return refuse(api.CodeOutOfOrder, "dispute the registrar key that signed entry %d first", st.Target)
	default:
		s.accept(st, effect{kind: restoreKey, key: st.Key, number: st.Target})
	}
	return nil
}

func (s *State) vouch(st *step) *refusal {
	if st.Key.Name != st.signer.name {
		return refuse(api.CodeWrongSigner, "%s can vouch only for keys of its own name", st.signer.name)
	}
	voucher, key := st.signer.key(st.batch.Note.KeyID), s.subject(st)
	if i := slices.IndexFunc(voucher.Vouches, func(v Vouch) bool { return v.For == *st.Key }); i >= 0 {
		st.outcome.First = voucher.Vouches[i].At
		return nil
	}
	switch {
	case key != nil && !voucher.Admitted.Before(key.Admitted):
		return refuse(api.CodeOutOfOrder, "a key vouches only for those that are admitted after it: sign with the older key")
	case st.revoked && (voucher.Disputes(uint64(st.event.entry)) || key == nil || !st.signer.succeeds(key, voucher)):
		return refuse(api.CodeRevokedKey,
			"a revoked key vouches only if it is not disputed, and for a key that was admitted before its revocation or next after it")
	case len(voucher.Vouches) >= MaxVouches:
		return refuse(api.CodeLimit, "a key vouches for at most %d others: sign with one of those", MaxVouches)
	}
	s.accept(st, effect{kind: vouchForKey, key: st.Key, number: uint64(voucher.id)})
	return nil
}

// succeeds reports whether a key can have taken a revoked one's place. A retired key is guarded less
// well, so it must not be able to vouch for one that is admitted years later.
func (op *operator) succeeds(key, revoked *Key) bool {
	isBetween := func(k Key) bool { return revoked.Admitted.Before(k.Admitted) && k.Admitted.Before(key.Admitted) }
	return key.Admitted.Before(*revoked.Revoked) || !slices.ContainsFunc(op.keys, isBetween)
}

func (s *State) disown(st *step) *refusal {
	if st.Key.Name != st.signer.name {
		return refuse(api.CodeWrongSigner, "%s can disown only keys of its own name", st.signer.name)
	}
	switch key := s.subject(st); {
	case key == nil:
		return neverAdmitted()
	case key.Disowned != nil:
		st.outcome.First = *key.Disowned
	case !st.signer.key(st.batch.Note.KeyID).outranks(key):
		return refuse(api.CodeClosed, "this key is vouched for, or older than yours, so it cannot be disowned: have the registrar dispute it")
	default:
		s.accept(st, effect{kind: disownKey, key: st.Key, number: key.Admitted.Entry})
	}
	return nil
}

func count[T any](all []T, counts func(T) bool) (n int) {
	for _, one := range all {
		if counts(one) {
			n++
		}
	}
	return n
}

func (s *State) publish(st *step) *refusal {
	switch at, known := st.signer.rulesAt[st.Rules]; {
	case known:
		st.outcome.First = st.signer.rules[at].Published
		return nil
	case st.badRules != nil:
		return refuse(api.CodeBadRules, "%v", st.badRules)
	case len(st.signer.rules) >= MaxRules:
		return refuse(api.CodeLimit, "an operator has at most %d rules documents", MaxRules)
	}
	s.accept(st, effect{kind: publishRules, published: &Rules{st.Rules, *st.envelope, st.event.position()}})
	return nil
}
