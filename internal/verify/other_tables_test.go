package verify_test

import (
	"maps"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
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
	// The player's own draw is due at 120, and pinned at 30.
	against := func(pinRival func(other *crashTable)) func(*crashTable) verify.Claim {
		return func(tb *crashTable) verify.Claim {
			other := *tb
			other.tag, other.pins = "other", verify.PinMap{}
			pinRival(&other)
			claim := tb.pinned(tb.queue(120)[0])
			tb.pins[claim.Hash].SavedAt = tb.at(30)
			maps.Copy(tb.pins, other.pins)
			return claim
		}
	}
	secondName := func(tag string) func(*crashTable) verify.Claim {
		return against(func(other *crashTable) {
			other.Operator, other.tag = other.log.Admit("eu-"+other.Name()), tag
			other.use("crash-beacon")
			other.pin(other.queue(120)[0], proven)
		})
	}
	namedByLink := func(tb *crashTable) verify.Claim {
		claim := secondName("table")(tb)
		claim.Operator = tb.Name()
		return claim
	}
	plainChain := against(func(other *crashTable) {
		other.rules, _ = derive.BuiltinByID(other.Publish("stake-crash"))
		other.pin(other.commit(), matches)
	})
	renamed := against(func(other *crashTable) {
		g, second := other.commit(), *other
		second.Operator = other.log.Admit(other.Name())
		other.Send(api.Vouch(second.Key))
		second.name(g, 120)
		other.pin(g, proven)
		other.log.Register(api.Revoke(second.Key, 0))
		other.name(g, -100)
	})
	behindDecoy := against(func(other *crashTable) {
		other.pin(other.queue(120)[0], proven)
		_, decoy, err := other.judge().BeforePlay(t.Context(), other.about(other.queue(25)[0]))
		logtest.Must(t, err)
		other.pins[decoy.Hash] = decoy
	})
	const pair, chain, alsoPinned = "crash-beacon", "crash-chain-beacon", "You also pinned"
	judgeAll(t, logtest.Start(t), []drawSituation{
		{"the same round", matches, alsoPinned, beside(pair, pair, 120, 30)},
		{"an earlier round that is still to come", matches, alsoPinned, beside(pair, pair, 60, 30)},
		{"a chain", matches, alsoPinned, beside(pair, chain, 60, 90)},
		{"two chains", matches, alsoPinned, beside(chain, chain, 60, 90)},
		{"one tag under two names", matches, alsoPinned, secondName("table")},
		{"two tags under two names", matches, alsoPinned, secondName("other")},
		{"a name that may be from a link", matches, alsoPinned, namedByLink},
		{"a chain with no beacon", matches, alsoPinned, plainChain},
		{"a round that is put aside", matches, alsoPinned, renamed},
		{"a later seed that is drawn first", matches, alsoPinned, behindDecoy},
		{"a table that the player has left", proven, "", beside(pair, pair, 60, 90)},
		{"another game", proven, "", beside(pair, "d6-beacon", 120, 30)},
	})
}

func TestAPinOfAGameThatIsOverAccusesNobody(t *testing.T) {
	t.Parallel()
	tb := openTable(t, logtest.Start(t), "casino")
	g := tb.queue(60)[0]
	tb.play(g)
	tb.pin(g, verify.GradeUnproven)
}
