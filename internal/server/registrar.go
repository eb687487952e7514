package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// maxSweeps bounds a race with a thief who admits registrar keys as fast as they are revoked.
const maxSweeps = 8

// disputedByLog returns the first entry from which the log's own key disputes a key, or ledger.Everything
// if it has not revoked it. A thief's disputes must not decide what is undone.
func disputedByLog(key ledger.Key) uint64 {
	from := uint64(ledger.Everything)
	for _, r := range key.Revocations {
		if r.By == api.TheLog {
			from = min(from, r.DisputedFrom)
		}
	}
	return from
}

// ReplaceRegistrar makes a key the registrar's only one, by the log's own key. Every other that was live
// in the entry disputedFrom or later is disputed from there; api.MaxNumber disputes nothing. It can be repeated.
func (a *Admin) ReplaceRegistrar(ctx context.Context, key api.Key, disputedFrom uint64) error {
	if key.Name != api.Registrar {
		return fmt.Errorf("this key is named %s: make one with logcli keygen %s", key.Name, api.Registrar)
	}
	if err := api.CheckAdmissions([]api.Statement{api.Admit(key)}); err != nil {
		return err
	}
	for range maxSweeps {
		registrar, err := a.Operator(ctx, api.Registrar)
		if err != nil {
			return err
		}
		known, isAdmitted := registrar.Key(key.ID())
		if isAdmitted && !known.IsLive() {
			return fmt.Errorf("this key was revoked in entry %d: make a new one", known.Revoked.Entry)
		}
		var statements []api.Statement
		for _, other := range registrar.Keys {
			if other.Key != key && !other.IsRevokedAt(disputedFrom) && disputedFrom < disputedByLog(other) {
				statements = append(statements, api.Revoke(other.Key, disputedFrom))
			}
		}
		switch {
		case len(statements) == 0 && isAdmitted:
			return nil
		case len(statements) == 0: // only now, when no thief is left to revoke it
			statements = append(statements, api.Admit(key))
		}
		if err := a.sendAsLog(ctx, statements...); err != nil {
			return err
		}
	}
	return errors.New("someone goes on admitting registrar keys: run logd freeze, which stops that, and then this again")
}

// Act is an admission or a revocation that a disputed registrar key signed.
type Act struct {
	Kind  api.Kind `json:"kind"`
	Key   api.Key  `json:"key"`
	Entry uint64   `json:"entry"`
}

func (act Act) String() string { return fmt.Sprintf("entry %d: %s %s", act.Entry, act.Kind, act.Key) }

// DisputedActs lists what the registrar keys that the log disputes have done, and has not been undone.
func (a *Admin) DisputedActs(ctx context.Context) ([]Act, error) {
	operators, err := a.Operators(ctx)
	if err != nil || len(operators) == 0 {
		return nil, err
	}
	registrar, from := operators[0], uint64(ledger.Everything)
	for _, key := range registrar.Keys {
		from = min(from, disputedByLog(key))
	}
	var disputed []Act
	verdicts := map[uint64]bool{}
	for _, act := range standingActs(operators) {
		if _, judged := verdicts[act.Entry]; !judged && act.Entry >= from {
			x, err := a.Entry(ctx, act.Entry)
			if err != nil {
				return nil, err
			}
			entry := x.Entry(act.Entry)
			signer, _ := registrar.Key(entry.KeyID)
			verdicts[act.Entry] = entry.Signer == api.Registrar && act.Entry >= disputedByLog(signer)
		}
		if verdicts[act.Entry] {
			disputed = append(disputed, act)
		}
	}
	slices.SortStableFunc(disputed, func(a, b Act) int { return cmp.Compare(a.Entry, b.Entry) })
	return disputed, nil
}

func standingActs(operators []ledger.Operator) (acts []Act) {
	for _, operator := range operators {
		for _, key := range operator.Keys {
			if disputedByLog(key) > key.Admitted.Entry {
				acts = append(acts, Act{api.KindAdmit, key.Key, key.Admitted.Entry})
			}
			for _, r := range key.Revocations {
				if r.By == api.Registrar && r.Restored == nil {
					acts = append(acts, Act{api.KindRevoke, key.Key, r.At.Entry})
				}
			}
		}
	}
	return acts
}

// Undo takes back revocations, and voids admitted keys with all that they have signed.
func (a *Admin) Undo(ctx context.Context, acts []Act) error {
	var voids, restores []api.Statement
	for _, act := range acts {
		if act.Kind == api.KindAdmit {
			voids = append(voids, api.Revoke(act.Key, 0))
		} else {
			restores = append(restores, api.Restore(act.Key, act.Entry))
		}
	}
	return a.sendAsLog(ctx, slices.Concat(voids, restores)...) // so that no thief's key is live again in between
}
