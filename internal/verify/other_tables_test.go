package verify_test

import (
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestPinsAtTwoTablesProveNoBetThatEitherCouldTake(t *testing.T) {
	t.Parallel()
	// The player pins a draw at each table, and this one at the second given.
	beside := func(rules, otherRules string, otherRound, pinnedAt int) func(*crashTable) verify.Claim {
		return func(tb *crashTable) verify.Claim {
			other := *tb
			other.tag, other.pins = "other", verify.PinMap{}
			other.use(otherRules)
			rival := other.pin(other.queue(otherRound)[0], proven)
			tb.use(rules)
			claim := tb.pinned(tb.queue(120)[0])
			tb.pins[rival.Hash], tb.pins[claim.Hash].SavedAt = rival, tb.at(pinnedAt)
			return claim
		}
	}
	const pair, chain, alsoPinned = "crash-beacon", "crash-chain-beacon", "You also pinned"
	judgeAll(t, logtest.Start(t), []drawSituation{
		{"the same round", matches, alsoPinned, beside(pair, pair, 120, 30)},
		{"an earlier round that is still to come", matches, alsoPinned, beside(pair, pair, 60, 30)},
		{"a chain", matches, alsoPinned, beside(pair, chain, 60, 90)},
		{"two chains", matches, alsoPinned, beside(chain, chain, 60, 90)},
		{"a table that the player has left", proven, "", beside(pair, pair, 60, 90)},
		{"another game", proven, "", beside(pair, "d6-beacon", 120, 30)},
	})
}
