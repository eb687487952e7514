package verify

import (
	"context"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// adviceOn offers the successor that a frozen log has named, unless the policy has it or there is none.
// Only the player can trust it: a thief of the log's key could name one too.
func (j *Judge) adviceOn(successor *api.Successor) Advice {
	if successor == nil || j.Log == nil || j.Log.Policy().Trusts(successor.Key) {
		return Advice{}
	}
	return Advice{Step: TrustSuccessor, Successor: *successor}
}

// followsPast reports whether the judge asks a newer log than that of a part of a seed.
func (j *Judge) followsPast(part *trust.Seed) bool {
	return j.Log != nil && j.Logs().Newest().Origin() != part.Checkpoint.Origin
}

// adviceOnAbsence is adviceOn for a hash that no log shows, which brings no word of a freeze with it.
func (j *Judge) adviceOnAbsence(ctx context.Context) Advice {
	advice, _ := j.successor.get(struct{}{}, func() (Advice, error) {
		freezes, err := j.Logs().Newest().Freezes(ctx)
		return j.adviceOn(freezes.Successor), err // an error costs only the advice
	})
	return advice
}

// offerSuccessor adds the offer to every check that finds no seed in the log, or else as a remark of its own.
func (c *Case) offerSuccessor(ctx context.Context) {
	if c.judge.Log == nil || c.unclear != nil || c.subject.Hash == (api.Hash{}) {
		return
	}
	if c.seed != nil {
		last := c.seed.Parts()[len(c.seed.Parts())-1]
		if advice := c.judge.adviceOn(last.Successor); advice.Step != 0 {
			c.checks.Remarkf(CheckSuccessor, "The log %s is frozen, and your policy lacks its successor.", last.Checkpoint.Origin).Advice = advice
		}
		return
	}
	if advice := c.judge.adviceOnAbsence(ctx); advice.Step != 0 {
		for i := range c.checks {
			if check := &c.checks[i]; check.ID == CheckLogged {
				check.Next, check.Advice = "", advice
			}
		}
	}
}
