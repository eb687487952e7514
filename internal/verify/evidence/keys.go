package evidence

import (
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (e *examination) key(id uint32) ledger.Key {
	key, _ := e.operator.Key(id)
	return key
}

// isByThief reports whether a disputed registrar key signed that entry.
func (e *examination) isByThief(at ledger.Position) bool {
	entry := e.excerpt.Entry(at.Entry)
	return entry.Signer == api.Registrar && e.registrar.Disputes(entry.KeyID, at.Entry)
}

// refusePlanted refuses a claim on a key that a thief of the registrar's key admitted, and that is disputed from its start.
func (e *examination) refusePlanted(key ledger.Key) error {
	if e.isByThief(key.Admitted) && key.Disputes(key.Admitted.Entry+1) {
		return unfounded("a disputed registrar key admitted the key that signed it")
	}
	return nil
}

// restOn makes the claim depend on a statement being the operator's word.
func (e *examination) restOn(statement *ledger.Logged) error {
	if verify.IsStrangers(statement) {
		return unfounded("the key that committed the seed has not vouched for the one that signed entry %d", statement.Entry)
	}
	if !verify.IsQuestioned(statement) {
		return nil
	}
	err := e.refusePlanted(e.key(statement.KeyID))
	e.disputed = e.disputed || err == nil
	return err
}

// restOnNoCallOff makes the claim depend on the operator having been free to give a seed up unplayed.
func (e *examination) restOnNoCallOff(seed *ledger.History) {
	e.disputed = e.disputed || seed.IsCallOffBarred()
}

// disputedTouch returns a disputed statement that makes the seed fall due, or nil, and the entry that
// disputed it. A stranger's does not, and nor does a dispute that a thief of the registrar's key has raised.
func (e *examination) disputedTouch(seed *trust.Seed) (touch *ledger.Logged, disputedIn uint64) {
	for _, s := range seed.Disputed() {
		for _, r := range e.key(s.KeyID).Revocations {
			if !verify.IsStrangers(&s) && r.Restored == nil && r.DisputedFrom <= s.Entry && !e.isByThief(r.At) {
				return &s, r.At.Entry
			}
		}
	}
	return nil, 0
}

// isFollowedInDispute reports whether a key of the seed's own operator has signed something about
// a later seed of its channel that does not count, as the key or the vouch for it is disputed.
func (e *examination) isFollowedInDispute(seed *trust.Seed) bool {
	committer, later := e.key(seed.Commit.KeyID), map[api.Hash]bool{}
	for _, included := range e.bundle.Entries {
		entry := e.excerpt.Entry(included.Index)
		if entry.Signer != e.Operator {
			continue
		}
		key := e.key(entry.KeyID)
		for _, s := range entry.Statements {
			later[s.Hash] = later[s.Hash] || (s.Kind == api.KindCommit && s.Channel == seed.Commit.Channel && s.Seq > seed.Commit.Seq)
			if later[s.Hash] && key.IsRelatedTo(committer) && (key.Disputes(included.Index) || !key.MayAccuse(committer)) {
				return true
			}
		}
	}
	return false
}

// IsUnvouched reports whether a key gives cause for a finding of the kind Unvouched. Once it is
// disputed or disowned, findings on its seeds take that one's place.
func IsUnvouched(key ledger.Key) bool {
	return key.Contested && (key.IsLive() || !key.Disputes(key.Revoked.Entry))
}

// AdmittedAt returns the operator's key that was admitted there.
func AdmittedAt(operator ledger.Operator, at ledger.Position) (ledger.Key, bool) {
	i := slices.IndexFunc(operator.Keys, func(k ledger.Key) bool { return k.Admitted == at })
	if i < 0 {
		return ledger.Key{}, false
	}
	return operator.Keys[i], true
}

func (e *examination) unvouched() (string, error) {
	key, admitted := AdmittedAt(e.operator, e.position())
	switch {
	case !admitted || e.Hash != api.Hash{}:
		return "", fmt.Errorf("entry %d admits no key of %s on line %d", e.Entry, e.Operator, e.Line)
	case !key.Contested:
		return "", unfounded("the key is vouched for, or no earlier key is live")
	case !IsUnvouched(key):
		return "", unfounded("the key is disowned or disputed")
	}
	shown := e.checks.Provenf(verify.CheckLogged, "Entry %d admitted the key %s while %s had an earlier one.", e.Entry, key.Key, e.Operator).Reason
	if e.absent("the earlier key is still live, and has not vouched for it") {
		shown += " This is as of " + words.When(e.asOf()) + "."
	}
	e.isBlameless = true // an honest vouch follows the admission
	return shown + " The earlier key is live and has not vouched for it, so the new key may be someone else's, and its seeds are unproven. " +
		"The operator should vouch for it or disown it.", nil
}
