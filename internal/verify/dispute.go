package verify

import (
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// IsDisputed reports whether a disputed key signed for an input of the outcomes of these nonces,
// or of any if they are nil: the rules, a salt, or the numbering of a chain's games.
func (s *Seed) IsDisputed(nonces *derive.Range) bool {
	isDisputedSalt := func(start ledger.Logged) bool { return start.Disputed && start.Salt != "" }
	return s.Commit.Disputed || slices.ContainsFunc(s.startsCovering(nonces), isDisputedSalt) ||
		(s.Envelope.Kind == derive.Chain && len(s.Starts) > 0 && s.Starts[0].Disputed)
}

// Discount leaves open the failed checks that may be the work of whoever stole a key. It is for a
// seed that IsDisputed.
func (c Checks) Discount(seed *Seed) {
	for i := range c {
		check := &c[i]
		needsNoLog := check.ID == "server-seed" && seed.Envelope.Kind == derive.Pair
		needsStart := slices.Contains([]string{"server-seed", "salt", "results"}, check.ID)
		if check.State == Failed && !needsNoLog && (seed.Commit.Disputed || needsStart) {
			*check = Check{ID: check.ID, State: Open, Essential: true, Reason: check.Reason + " That rests on a disputed key, so it accuses nobody."}
		}
	}
}
