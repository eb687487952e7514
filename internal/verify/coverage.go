package verify

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// checkCoverage notices bets from before a live seed or chain was brought into the log, and a
// casino that chose its first nonce under the guise of such an import.
func (c *Case) checkCoverage(checks *Checks, run Run) {
	if c.IsChain() {
		c.checkChainCoverage(checks, run)
		return
	}
	lowest := c.lowestStart(c.isTimely)
	if lowest == nil || c.Rules == nil || lowest.Nonce <= c.Rules.FirstNonce() {
		return
	}
	// An earlier start may have arrived late. That cannot explain a pinned client seed away.
	startsWithPin := c.isPinnedStart(lowest) && c.firstPinnedNonce() == lowest.Nonce
	isLower := func(start *ledger.Logged) bool { return start.Nonce < lowest.Nonce }
	if !startsWithPin && c.lowestStart(isLower) != nil {
		return
	}
	pinCameFirst := c.pin != nil && c.pin.precedes(c.seed, lowest)
	const imported = "The seed was already in play when it was logged, so the log says nothing of bets before nonce %d."
	switch {
	case lowest.Salt == "" && (pinCameFirst || startsWithPin):
		checks.Doubtf(CheckNonce,
			"You pinned this seed before any bet, yet the casino began counting at nonce %d: it may have looked for a run of losses.",
			lowest.Nonce).Next = askWhy
	case run.Nonces == nil:
		checks.Openf(CheckCoverage, imported, lowest.Nonce)
	case run.Nonces.First < lowest.Nonce:
		checks.Doubtf(CheckCoverage, imported, lowest.Nonce)
	}
}

func (c *Case) checkChainCoverage(checks *Checks, run Run) {
	if !c.isStarted() {
		return
	}
	from := c.seed.LoggedFrom()
	const imported = "The chain was already in play when it was logged, so the log says nothing of games before number %d."
	switch {
	case run.Nonces != nil && run.Nonces.First < c.firstGame():
		checks.Doubtf(CheckCoverage, "This chain starts at game %d, so it decided no game before that.", c.firstGame())
	case from == api.MaxNumber:
		checks.Doubtf(CheckCoverage, "The chain was already in play when it was logged, and the log does not show yet how far it had come.").
			Next = "Check again once the casino has revealed a game."
	case from <= c.firstGame():
	case run.Nonces == nil:
		checks.Openf(CheckCoverage, imported, from)
	case run.Nonces.First < from:
		checks.Doubtf(CheckCoverage, imported, from)
	}
}

// checkWasPlayed holds a bet against a count of 0, where it has no nonce for Numbering to hold against that.
func (c *Case) checkWasPlayed(checks *Checks, run Run) {
	isNumbered := run.Game != nil && run.Game.UsesNonce() && run.Nonces != nil
	showsBet := run.Game != nil || run.At.Unix != 0
	if bets, counted := c.seed.Served(); counted && bets == 0 && showsBet && !isNumbered {
		checks.Doubtf(CheckCount, "The casino signed that this seed was not played, and your record has a bet on it.").Next = askWhy
	}
}
