package verify

import (
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	askAgain   = "Try again. If it stays so, the log is out of date or read-only, or something on the way alters its answers."
	checkClock = "Check your clock, and try again. If it stays so, the log or its witnesses are behind, or something replays an old answer."
	clockAhead = "Check your clock. If it is right, the log's is wrong: tell its owner."
)

// whyUndated says what to do about an answer that is not proven to be whole as of any time.
func whyUndated(complete trust.Completeness) string {
	if complete.Level == trust.Postdated {
		return "It dates its answer in the future. " + clockAhead
	}
	return askAgain
}

// Complete adds the check that the log's answer on a seed leaves nothing out. Every other check of a
// logged seed rests on it: a start, a wrong reveal or a key's revocation may be missing otherwise.
func (c *Checks) Complete(complete trust.Completeness) {
	switch complete.Level {
	case trust.NoProof:
		c.Openf(CheckComplete, "The log gave no proof that its answer is complete, so a statement may be missing.").Next = askAgain
	case trust.Lagging:
		c.Openf(CheckComplete, "The log's proof ends before its newest entries, so a statement may be missing.").Next = askAgain
	case trust.Postdated:
		c.Openf(CheckComplete, "The log dates its answer in the future, so a statement may be missing.").Next = clockAhead
	case trust.Stale:
		c.Openf(CheckComplete, "The log's answer dates from %s, so a later statement may be missing.", words.When(complete.AsOf)).
			Next = checkClock
	default:
		c.Provenf(CheckComplete, "The log proves that its answer leaves nothing out, as of %s.", words.When(complete.AsOf))
	}
}
