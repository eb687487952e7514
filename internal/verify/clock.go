package verify

import (
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

const (
	clockSlack = 5 * time.Minute // between a casino's or a player's clock and the log's
	zoneSlack  = 14 * time.Hour  // between UTC and any local time
)

// Moment is the time of a bet by the player's record. The zero Moment is unknown.
type Moment struct {
	Unix    int64
	HasZone bool  // otherwise Unix takes a local time for UTC
	Days    uint8 // by which it may be off either way, as a date alone or an ambiguous one is
}

func (m Moment) slack() int64 {
	slack := clockSlack + time.Duration(m.Days)*24*time.Hour
	if !m.HasZone {
		slack += zoneSlack
	}
	return int64(slack / time.Second)
}

// IsApartFrom reports whether two clocks that are a little out cannot have meant the same moment.
func (m Moment) IsApartFrom(other Moment) bool {
	return m.Unix != 0 && other.Unix != 0 && max(m.Unix-other.Unix, other.Unix-m.Unix) > max(m.slack(), other.slack())
}

func (m Moment) isWellBefore(t time.Time) bool { return m.Unix+m.slack() < t.Unix() }

func (m Moment) isWellAfter(t time.Time) bool { return m.Unix-m.slack() > t.Unix() }

// Timing is where a bet's time lies in the life of its seed.
type Timing uint8

// The timings.
const (
	InTime   Timing = iota // or undated
	AfterPin               // in time, and after the player saved the receipt
	BeforeCommit
	BeforeSalt
	AfterReveal
)

// Timing places a bet's time. For a chain it needs the game's number.
func (c *Case) Timing(at Moment, nonces *derive.Range) Timing {
	seed := c.seed
	switch {
	case at.Unix == 0 || seed == nil:
		return InTime
	case at.isWellBefore(seed.Commit.Time):
		return BeforeCommit
	case !c.saltLogged.IsZero() && at.isWellBefore(c.saltLogged):
		return BeforeSalt
	case at.isWellAfter(c.revealedBy(nonces)):
		return AfterReveal
	case c.pin != nil && at.HasZone && at.Unix >= c.pin.SavedAt.Unix():
		return AfterPin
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

// clockFault says how the log's own times are known to be wrong, or returns "". It goes by clocks
// that are neither the log's nor the casino's: the witnesses', and the player's when they pinned.
func (c *Case) clockFault() string {
	seed := c.seed
	for _, cosignature := range seed.Checkpoint.Cosignatures {
		if seed.Commit.Time.After(cosignature.Time.Add(clockSlack)) {
			return "it dates the commitment later than its witness " + cosignature.Witness + " saw it"
		}
	}
	switch {
	case seed.Commit.Time.After(time.Now().Add(clockSlack)):
		return "it dates the commitment in the future"
	case c.pin == nil:
	case seed.Commit.Time.After(c.pin.SavedAt.Add(clockSlack)):
		return "it dates the commitment later than you pinned it"
	case seed.Reveal != nil && seed.Reveal.Entry >= c.pin.sizeIn(seed.Checkpoint.Origin) && seed.Reveal.Time.Add(clockSlack).Before(c.pin.SavedAt):
		return "it dates the reveal earlier than you saw the seed sealed"
	}
	return ""
}

// checkTime asks whether the bets were made while the seed was sealed.
func (c *Case) checkTime(checks *Checks, run Run) {
	seed := c.seed
	bets, counted := seed.Served()
	wasUnused := counted && bets == 0 && run.Game == nil
	if seed.WasNeverSealed() && !wasUnused {
		checks.Doubtf(CheckSealed, "The hash and its seed entered the log together, so the seed was never sealed and may have been made up after the bets.").
			Next = "Ask the casino why. Monitors report this."
	}
	if fault := c.clockFault(); fault != "" {
		checks.Remarkf(CheckClock, "The log's clock is wrong, or yours is: %s. Its times are not held against the casino.", fault)
		return
	}
	const wrongClock = "A wrong clock would explain it, so this accuses nobody. Ask the casino."
	played := func() string { return words.When(time.Unix(run.At.Unix, 0)) }
	switch c.Timing(run.At, run.Nonces) {
	case BeforeCommit:
		checks.Doubtf(CheckTime, "By your record you played on %s, before the hash was logged, so the seed may have been made up afterwards.", played()).
			Next = wrongClock
	case BeforeSalt:
		checks.Doubtf(CheckTime, "By your record you played on %s, before the salt was logged, so it may have been picked afterwards.", played()).
			Next = wrongClock
	case AfterReveal:
		checks.Doubtf(CheckTime, "By your record you played on %s, after the seed was revealed.", played()).Next = wrongClock
	}
}
