package verify

import (
	"cmp"
	"slices"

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
	lowest := c.lateBeginning()
	if lowest == nil {
		return
	}
	// An earlier start may have arrived after the reveal. On a pinned seed it takes a bet to bear that out, and
	// Numbering looks for one in a history.
	isPinned := c.wasPinnedAt(lowest)
	hasEarlier := c.lowestStart(func(start *ledger.Logged) bool { return start.Nonce < lowest.Nonce }) != nil
	betsEarlier := run.Nonces != nil && run.Nonces.First < lowest.Nonce
	if hasEarlier && (!isPinned || betsEarlier || c.judge.hasHistory()) {
		return
	}
	const imported = "The seed was already in play when it was logged, so the log says nothing of bets before nonce %d."
	switch {
	case isPinned:
		check := checks.Doubtf(CheckNonce,
			"You pinned this seed before any bet, yet the casino began counting at nonce %d: it may have looked for a run of losses.",
			lowest.Nonce)
		check.Next = askWhy
		if hasEarlier {
			check.Next = "If you did bet before that nonce, audit your whole history. Otherwise ask the casino why."
		}
	case run.Nonces == nil:
		checks.Openf(CheckCoverage, imported, lowest.Nonce)
	case run.Nonces.First < lowest.Nonce:
		checks.Doubtf(CheckCoverage, imported, lowest.Nonce)
	}
}

// lateBeginning returns the lowest start from before the reveal, if that is above the rules' first nonce.
func (c *Case) lateBeginning() *ledger.Logged {
	lowest := c.lowestStart(c.isTimely)
	if lowest == nil || c.Rules == nil || lowest.Nonce <= c.Rules.FirstNonce() {
		return nil
	}
	return lowest
}

func (c *Case) wasPinnedAt(start *ledger.Logged) bool {
	return start.Salt == "" && (c.isPinnedStart(start) || (c.pin != nil && c.pin.mayPrecede(c.seed, start)))
}

// takenUpAt returns the nonce from which the casino signed for a pinned seed or its client seed, or 0.
// A start that follows the reveal cannot lower it.
func (c *Case) takenUpAt() uint64 {
	if lowest := c.lateBeginning(); lowest != nil && c.wasPinnedAt(lowest) {
		return lowest.Nonce
	}
	timely := c.lowestStart(func(start *ledger.Logged) bool { return c.isTimely(start) && c.isPinnedStart(start) })
	if start := cmp.Or(timely, c.lowestStart(c.isPinnedStart)); start != nil {
		return start.Nonce
	}
	return 0
}

// highestStart returns the highest nonce at which the casino signed for a client seed, or 0.
func (c *Case) highestStart() (nonce uint64) {
	for i := range c.seed.Starts {
		if start := &c.seed.Starts[i]; start.Salt == "" && start.Speaks() && !IsStrangers(start) {
			nonce = max(nonce, start.Nonce)
		}
	}
	return nonce
}

const voidCount = "A key that is disputed or revoked signed for other bets under this seed than your record has, so some may be missing or added."

// voidClaims returns a pair's counts and starts whose key no longer speaks for the casino. They accuse nobody.
// But a casino can have its own key disputed, so bets that differ from them are not proven.
func (c *Case) voidClaims() (void []ledger.Logged) {
	if c.IsChain() || c.seed.Reveal == nil {
		return nil
	}
	for _, reveal := range append([]ledger.Logged{*c.seed.Reveal}, c.seed.Recounts...) {
		if !reveal.IsOperatorsWord() && reveal.Bets != api.Uncounted {
			void = append(void, reveal)
		}
	}
	for _, start := range c.seed.Starts {
		if start.Salt == "" && !start.Speaks() && !IsStrangers(&start) {
			void = append(void, start)
		}
	}
	return void
}

func isCountOfNone(claim ledger.Logged) bool { return claim.Kind == api.KindReveal && claim.Bets == 0 }

func (c *Case) checkChainCoverage(checks *Checks, run Run) {
	if !c.isStarted() {
		return
	}
	c.checkChainWasPlayed(checks, run)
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

// unusedFrom returns the first game of a chain that is declared unused. Those up to its last link were played.
func (c *Case) unusedFrom() (number uint64, isDeclared bool) {
	if abandon := c.seed.Abandon; abandon == nil || abandon.Reason != api.Unused || !c.isStarted() {
		return 0, false
	}
	return c.firstGame() + c.revealedLinks(), true
}

// checkChainWasPlayed is for games that the player's own hashes put on the chain. Of any others, checkLink speaks.
func (c *Case) checkChainWasPlayed(checks *Checks, run Run) {
	from, isDeclared := c.unusedFrom()
	isOnChain := run.Link == LinkDerived || run.Link == LinkShown
	switch {
	case !isDeclared || !isOnChain || run.Nonces == nil || run.Nonces.Last < from:
	case IsQuestioned(c.seed.Abandon): // the casino could have stood by it, had the bets won
		checks.Openf(CheckCount, "A key that is disputed or not vouched for called this chain off from game %d on, "+
			"so the casino may have chosen whether your bets count.", from).Next = askWhy
	default:
		checks.Doubtf(CheckCount, "The casino signed that this chain was not played from game %d on, and your record has a bet there.", from).Next = askWhy
	}
}

// checkWasPlayed holds a bet against all that calls its seed off. Numbering does that for a count of 0 and a bet with a nonce.
func (c *Case) checkWasPlayed(checks *Checks, run Run) {
	const notPlayed = "%s signed that this seed was not played, and your record has a bet on it."
	isNumbered := run.Game != nil && run.Game.UsesNonce() && run.Nonces != nil
	showsBet := run.Game != nil || run.At.Unix != 0
	abandon := c.undoneAbandon()
	switch bets, counted := c.seed.Served(); {
	case !showsBet:
	case abandon != nil && abandon.Reason == api.Unused && !IsQuestioned(abandon):
		checks.Doubtf(CheckCount, notPlayed, signatory(abandon)).Next = askWhy
	case !isNumbered && counted && bets == 0:
		checks.Doubtf(CheckCount, notPlayed, signatory(c.seed.Count())).Next = askWhy
	case !isNumbered && slices.ContainsFunc(c.voidClaims(), isCountOfNone):
		checks.Openf(CheckCount, voidCount).Next = askWhy
	case abandon != nil:
		checks.Openf(CheckCount, "This seed was abandoned as %s and then revealed, so the casino may have chosen whether your bets count.", abandon.Reason).
			Next = askWhy
	}
}

// undoneAbandon returns the abandon of a pair that was revealed after all, if the casino could have stood by it had the bets
// won. A lost seed may turn up again, but on a table its loss also voids a draw.
func (c *Case) undoneAbandon() *ledger.Logged {
	abandon := c.seed.Abandon
	if abandon == nil || c.IsChain() || c.seed.Reveal == nil || (abandon.Reason != api.Unused && c.draw == nil) {
		return nil
	}
	return abandon
}
