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

func (s *State) admit(st *step) *refusal {
	op := s.byName[st.Key.Name]
	switch known := op.key(st.Key.ID()); {
	case known != nil && known.Key == *st.Key:
		st.outcome.First = known.Admitted
		return nil
	case known != nil || s.publics[st.Key.Public]:
		return refuse(api.CodeKeyTaken, "this key, or its id under this name, is in use: make a new key")
	case op != nil && len(op.keys) >= MaxKeys:
		return refuse(api.CodeLimit, "a name has at most %d keys", MaxKeys)
	}
	s.accept(st, effect{kind: admitKey, key: st.Key})
	return nil
}

func (s *State) revoke(st *step) *refusal {
	op := s.byName[st.Key.Name]
	known := op.key(st.Key.ID())
	switch {
	case known == nil || known.Key != *st.Key:
		return refuse(api.CodeUnknownKey, "this key was never admitted: compare it with those of its name")
	case known.Revoked != nil && known.DisputedFrom == st.DisputedFrom:
		st.outcome.First = *known.Revoked
		return nil
	case known.Revoked != nil:
		return refuse(api.CodeRevokedKey, "this key was already revoked in entry %d", known.Revoked.Entry)
	case op.name == api.Registrar && !slices.ContainsFunc(op.keys, func(k Key) bool { return k.Revoked == nil && k.id != known.id }):
		return refuse(api.CodeLimit, "this is the registrar's last key: admit another first")
	}
	s.accept(st, effect{kind: revokeKey, key: st.Key, number: st.DisputedFrom})
	return nil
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
	s.accept(st, effect{kind: publishRules, operator: st.signer.id, hash: st.Rules, envelope: st.envelope})
	return nil
}
