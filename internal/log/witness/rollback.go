package witness

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Hold returns why the witnesses keep the log from signing, or nil.
func (c *Collector) Hold() *log.Hold { return c.hold.Load() }

// weigh deals with a witness's claim that the database lacks what it has cosigned.
//
// Such a claim bears no signature, and it stops the log. So the log only holds at first, and asks once
// more: a cosignature withdraws the claim, and anything else confirms it. A claim counts for nothing
// if the witness's own cosignature belies it, or if the owner has overruled the witness.
func (c *Collector) weigh(ctx context.Context, got answer) {
	m := got.member
	claim, claims := errors.AsType[log.Refusal](got.err)
	switch {
	case got.err == nil && m.claim != nil:
		m.claim = nil
		m.withdrew = true
		c.updateHold()
	case m.claim != nil:
		c.config.Log.Refuse(ctx, *m.claim)
	case claims && claim.Signed > m.signed.size && !c.config.Log.Standing().Overrules(m.Name):
		m.claim = &claim
		c.updateHold()
		latest, _ := c.config.Log.Latest()
		c.ask(ctx, m, newRound(latest, c.members))
	}
}

// review lets the log sign once a rollback is ruled out, or the owner has waived that.
func (c *Collector) review(ctx context.Context) {
	c.tellTime() // first, as the log may sign the moment that it is let
	standing := c.config.Log.Standing()
	switch {
	case c.cleared:
	case c.heardEnough(standing, time.Time{}):
		c.cleared = true
	case standing.IsWaived(c.config.Clock.Now()):
		c.cleared = true
		c.config.Logger.Warn("signing without having heard the witnesses, on the owner's word")
	}
	c.updateHold()

	tidied := standing
	c.endOverruling(&tidied)
	if tidied != standing {
		_ = c.config.Log.ChangeStanding(ctx, c.endOverruling) // the next review tries again
	}
}

// endOverruling takes back what the owner has allowed, once the witnesses cosign again.
func (c *Collector) endOverruling(standing *log.Standing) {
	// Having heard them before the waiver is not enough: it may be for another replica, or for a restart.
	var since time.Time
	if standing.IsWaived(c.config.Clock.Now()) {
		since = time.Unix(standing.Waived, 0)
	}
	if c.heardEnough(*standing, since) {
		standing.Waived = 0
	}
	for _, m := range c.members {
		if m.heard() && m.failure == "" {
			standing.Reinstate(m.Name)
		}
	}
}

// heardEnough reports whether the witnesses that have not been heard since a time are too few for a
// quorum. If so, every checkpoint that a quorum has cosigned is known to one that has been heard.
func (c *Collector) heardEnough(standing log.Standing, since time.Time) bool {
	var unheard []trust.Cosignature
	for _, m := range c.members {
		if !m.heardAt.After(since) && !standing.Overrules(m.Name) {
			unheard = append(unheard, trust.Cosignature{Witness: m.Name})
		}
	}
	return len(unheard) == 0 || !c.config.Policy.QuorumMet(unheard)
}

func (c *Collector) updateHold() {
	var unheard []string
	for _, m := range c.members {
		if m.claim != nil && !m.withdrew {
			reason := fmt.Sprintf("the witness %s says that the database is not current", m.Name)
			c.hold.Store(&log.Hold{Cause: log.ByWitnesses, Reason: reason})
			return
		}
		if !m.heard() {
			unheard = append(unheard, m.Name)
		}
	}
	if c.cleared {
		c.hold.Store(nil)
		return
	}
	reason := "since it started, too few witnesses have answered to rule out a rollback; it waits for " + strings.Join(unheard, ", ")
	c.hold.Store(&log.Hold{Cause: log.ByWitnesses, Reason: reason})
}

// tellTime gives the clock the witnesses' times, when more than half of them have just told it.
func (c *Collector) tellTime() {
	var times []time.Time
	isNews := false
	for _, m := range c.members {
		if age := time.Since(m.toldAt); age < 2*requestTimeout {
			times = append(times, m.toldTime.Add(age))
			isNews = isNews || !m.passedOn
		}
	}
	if isNews && 2*len(times) > len(c.members) {
		c.config.Clock.Witnessed(times)
		for _, m := range c.members {
			m.passedOn = true
		}
	}
}
