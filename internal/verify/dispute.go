package verify

import (
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Discount leaves open the failed checks that may be the work of whoever stole a key. It is for a
// seed that IsDisputed.
func (c Checks) Discount(seed *trust.Seed) {
	for i := range c {
		check := &c[i]
		needsNoLog := check.ID == "server-seed" && seed.Envelope.Kind == derive.Pair
		needsStart := slices.Contains([]string{"server-seed", "salt", "results"}, check.ID)
		if check.State == Failed && !needsNoLog && (seed.Commit.Disputed || needsStart) {
			*check = Check{ID: check.ID, State: Open, Essential: true, Reason: check.Reason + " That rests on a disputed key, so it accuses nobody."}
		}
	}
}
