package verify

import (
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// checkSalt asks when the salt was fixed, and holds the one that the player was shown against it.
func (c *Case) checkSalt(checks *Checks, run Run) {
	if !c.formula.holdsFor(run.Game, (*derive.Game).UsesSalt) {
		return
	}
	salt, changed := c.seed.Salt(), c.changedSalts()
	switch {
	case salt == nil && run.Game == nil && c.draw != nil && time.Now().Before(c.draw.due):
	case salt == nil && c.IsChain():
		checks.Doubtf(CheckSalt, "The chain has not been started: the log shows no salt and no first game.")
	case salt == nil && run.Game != nil:
		checks.Doubtf(CheckSalt, "The log shows no salt for this game, so the casino may have picked it last, and with it the result.")
	case salt == nil:
	case !salt.Speaks():
		checks.Doubtf(CheckSalt, "The salt was logged with a key that is disputed or not vouched for.")
	case run.Salt != "" && !c.isLoggedSalt(run.Salt) && !c.mayBeSalt(run.Salt):
		checks.Doubtf(CheckSalt, "What your record gives as the salt is cut short, or is no salt of this game. The casino signed for %s.", salt.Salt).
			Next = "Give the whole salt, or none. For a beacon it is the round's signature, and not its randomness."
	case run.Salt != "" && !c.isLoggedSalt(run.Salt):
		checks.contradictf(c.onSalt(), CheckSalt, YourRecord,
			"The casino signed for another salt than the one that you were shown: %s.", salt.Salt)
	case len(changed) > 0 && IsQuestioned(&changed[0]):
		checks.Doubtf(CheckSalt, "%s logged another salt, in %s. If that key is the casino's, it had a choice of results.",
			signatory(&changed[0]), c.seed.Cite(&changed[0])).Next = "Ask the casino whether that key is its own."
	case len(changed) > 0:
		checks.Doubtf(CheckSalt, "The casino changed the salt after it had logged one, which lets it pick results: %s has %s.",
			c.seed.Cite(&changed[0]), changed[0].Salt).Next = askAndMonitors
	case c.saltPutAside(salt) != nil:
		checks.Doubtf(CheckSalt, "Another salt came first, in %s. Its key is disputed, but the casino may have put it aside for one that suits it.",
			c.seed.Cite(c.saltPutAside(salt)))
	case c.draw != nil: // then it does not matter when the salt was logged: see checkDraw
	case c.Rules.NamesBeacon():
		checks.Doubtf(CheckSalt, "The rules take the salt from a beacon, but the casino named no round, so it may have picked one that suits it.").
			Next = askWhy
	case c.seed.IsSaltLate():
		checks.Doubtf(CheckSalt,
			"The salt was logged only after the seed was revealed, so the casino may have picked it last, and with it the result.").
			Next = askAndMonitors
	default:
		checks.Openf(CheckSalt, "The casino may have chosen the salt to suit itself: it logged %s on %s, and nothing shows where that came from.",
			salt.Salt, words.When(salt.Time)).Next = c.saltSource()
	}
}

// isLoggedSalt takes a beacon's signature in any spelling, since the outcomes are derived from the log's.
func (c *Case) isLoggedSalt(shown string) bool {
	if c.IsSalt(shown) {
		return true
	}
	signature, isSignature := ShownSignature(shown)
	return c.draw != nil && isSignature && c.IsSalt(signature.String())
}

// mayBeSalt is false for what a page shows in a salt's place.
func (c *Case) mayBeSalt(shown string) bool {
	_, isSignature := ShownSignature(shown)
	return !c.isStandIn(shown, c.salts...) && (isSignature || c.draw == nil)
}

func (c *Case) changedSalts() []ledger.Logged {
	return slices.DeleteFunc(c.seed.ChangedSalts(), func(start ledger.Logged) bool { return !start.Speaks() })
}

// saltPutAside returns the first salt of the operator's own keys if that is not the one that counts. A claim
// of theft must not let a casino choose among the salts that it has logged.
func (c *Case) saltPutAside(counting *ledger.Logged) *ledger.Logged {
	if first := firstSalt(c.seed); first.Salt != counting.Salt {
		return first
	}
	return nil
}

// firstSalt returns the first salted start of the operator's own keys, disputed or not, or else the one that counts.
func firstSalt(seed *trust.Seed) *ledger.Logged {
	at := slices.IndexFunc(seed.Starts, func(start ledger.Logged) bool { return start.Salt != "" && !IsStrangers(&start) })
	if at < 0 {
		return seed.Salt()
	}
	return &seed.Starts[at]
}

func (c *Case) saltSource() string {
	if source := c.Rules.SaltSource(); source != "" {
		return words.Sentence("compare the salt with its source, which the rules give as: " + source)
	}
	return ""
}
