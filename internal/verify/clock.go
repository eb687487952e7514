package verify

import (
	"cmp"
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Timing is where a bet's time lies in the life of its seed.
type Timing uint8

// The timings.
const (
	InTime        Timing = iota // or undated
	AfterPin                    // in time, and after the player saved the receipt
	BeforeWitness               // in time, but only by the log's clock
	BeforeCommit
	BeforeSalt
	AfterReveal
	Unclear   // outside the seed's life, but by a log whose clock is wrong in that direction
	BeforePin // like Unclear, and also before the player saved the receipt
)

// Timing places a bet's time. For a chain it needs the game's number.
func (c *Case) Timing(at Moment, nonces *derive.Range) Timing {
	if at.Unix == 0 || c.seed == nil {
		return InTime
	}
	timing := c.timingByLog(at, nonces)
	isExcused := c.clockAhead != "" && (timing == BeforeCommit || timing == BeforeSalt)
	switch {
	case isExcused && c.pin != nil && at.isWellBefore(c.pin.SavedAt):
		return BeforePin
	case isExcused && c.pin != nil && timing == BeforeCommit:
		return InTime // the pin stands in for the log's clock
	case isExcused, timing == AfterReveal && c.clockBehind != "":
		return Unclear
	case timing == InTime && c.pin != nil && at.isExact() && at.Unix >= c.pin.SavedAt.Unix():
		return AfterPin
	case timing == InTime && at.isWellBefore(c.seed.SeenBy(&c.seed.Commit)):
		return BeforeWitness
	}
	return timing
}

func (c *Case) timingByLog(at Moment, nonces *derive.Range) Timing {
	switch {
	case at.isWellBefore(c.seed.Commit.Time):
		return BeforeCommit
	case !c.saltLogged.IsZero() && at.isWellBefore(c.saltLogged):
		return BeforeSalt
	case at.isWellAfter(c.revealedBy(nonces)):
		return AfterReveal
	}
	return InTime
}

var never = time.Unix(1<<40, 0)

// revealedBy returns when the outcome of some bets was public at the latest.
func (c *Case) revealedBy(nonces *derive.Range) time.Time {
	seed := c.seed
	switch {
	case seed.Reveal == nil:
		return never
	case !c.IsChain():
		return seed.Reveal.Time
	case nonces == nil || nonces.First > c.lastRevealedGame():
		return never
	case nonces.First < c.firstGame()+uint64(seed.FirstLink.Bets):
		return seed.FirstLink.Time
	}
	return seed.Reveal.Time
}

// aheadFault says how the log's clock is known to have run ahead at the commit, or returns "". It goes
// by clocks that are neither the log's nor the casino's: the witnesses', and the player's.
func (c *Case) aheadFault() string {
	committed := c.seed.Commit.Time.Add(-clockSlack)
	for _, cosignature := range c.seed.Checkpoint.Cosignatures {
		if committed.After(cosignature.Time) {
			return "it dates the commitment later than its witness " + cosignature.Witness + " saw it"
		}
	}
	switch {
	case committed.After(time.Now()):
		return "it dates the commitment in the future"
	case c.pin != nil && committed.After(c.pin.SavedAt):
		return "it dates the commitment later than you pinned it"
	}
	return ""
}

// behindFault is aheadFault for a clock that was behind at the reveal.
func (c *Case) behindFault() string {
	reveal := c.seed.Reveal
	if c.pin == nil || reveal == nil || !c.pin.precedes(c.seed, reveal) {
		return ""
	}
	if reveal.Time.Add(clockSlack).Before(c.pin.byOwnClock()) {
		return "it dates the reveal earlier than you saw the seed sealed"
	}
	return ""
}

// checkTime asks whether the bets were made while the seed was sealed.
func (c *Case) checkTime(checks *Checks, run Run) {
	bets, counted := c.seed.Served()
	wasUnused := counted && bets == 0 && run.Game == nil
	if c.seed.WasNeverSealed() && !wasUnused {
		checks.Doubtf(CheckSealed,
			"The hash and its seed entered the log together, so the seed was never sealed and may have been made up after the bets.").
			Next = askAndMonitors
	}
	const wrongClock = "The log's clock is wrong, or yours is: %s."
	timing, fault := c.Timing(run.At, run.Nonces), cmp.Or(c.clockAhead, c.clockBehind)
	switch {
	case timing == BeforeCommit, timing == BeforePin && c.isPinnedClient(run.ClientSeed):
		checks.Doubtf(CheckTime, "By your record you played %s, before the hash was logged, so the seed may have been made up afterwards.",
			run.At).
			Next = mayBeClock
	case timing == BeforeSalt:
		checks.Doubtf(CheckTime, "By your record you played %s, before the salt was logged, so it may have been picked afterwards.", run.At).
			Next = mayBeClock
	case timing == AfterReveal:
		checks.Doubtf(CheckTime, "By your record you played %s, after the seed was revealed.", run.At).Next = mayBeClock
	case timing == BeforeWitness && !c.isPinnedClient(run.ClientSeed) && !c.isDrawn(run.Game): // those have their own proof of order
		checks.Openf(CheckWitnessed, "By your record you played %s, and witnesses are shown to have seen the hash only by %s. "+
			"So only the log's clock puts it first, which accuses nobody.", run.At, words.When(c.seed.SeenBy(&c.seed.Commit))).
			Advice = Advice{Step: PinFirst}
	case timing == BeforePin, timing == Unclear:
		checks.Openf(CheckClock, wrongClock+" So nothing shows that you played while the seed was sealed.", fault)
	case fault != "":
		checks.Remarkf(CheckClock, wrongClock+" Its times are not held against the casino.", fault)
	}
}
