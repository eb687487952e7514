package verify_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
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
		decoy := other.pinAnyway(other.queue(25)[0])
		other.pins[decoy.Hash] = decoy
	})
	// A rival with no beacon ends with its reveal. The log dates that well before the player's pin.
	revealed := func(isBeforePin bool) func(*crashTable) verify.Claim {
		return func(tb *crashTable) verify.Claim {
			other := *tb
			other.tag, other.rules = "other", tb.withoutBeacon()
			rival, g := other.commit(), tb.queue(120)[0]
			pin := other.pinAnyway(rival)
			if isBeforePin {
				tb.pins[rival.hash] = pin
				tb.Send(api.Reveal(rival.hash, rival.secret, 0))
			}
			claim := tb.pinned(g)
			if !isBeforePin {
				tb.pins[rival.hash] = pin
				tb.Send(api.Reveal(rival.hash, rival.secret, 0))
			}
			tb.pins[g.hash].SavedAt = tb.at(90)
			return claim
		}
	}
	// A fast log has put one of the pins at that second.
	postdated := func(play func(*crashTable) verify.Claim, isOwn bool, second int) func(*crashTable) verify.Claim {
		return func(tb *crashTable) verify.Claim {
			claim := play(tb)
			for hash, pin := range tb.pins {
				if (hash == claim.Hash) == isOwn {
					pin.OwnTime, pin.SavedAt = pin.SavedAt, tb.at(second)
				}
			}
			return claim
		}
	}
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
		{"a reveal that only the log's clock puts first", matches, alsoPinned, revealed(false)},
		{"a reveal that the pin holds", proven, "", revealed(true)},
		{"a rival's pin that the log postdates", matches, alsoPinned, postdated(beside(pair, pair, 200, 30), false, 130)},
		{"an own pin that the log postdates", matches, alsoPinned, postdated(beside(pair, pair, 60, 30), true, 90)},
		{"a table that the player has left", proven, "", beside(pair, pair, 60, 90)},
		{"another game", proven, "", beside(pair, "d6-beacon", 120, 30)},
	})
}

// withoutBeacon publishes the table's rules with a salt from elsewhere.
func (tb *crashTable) withoutBeacon() *derive.Rules {
	var fields map[string]json.RawMessage
	logtest.Must(tb.t, json.Unmarshal(tb.rules.Document(), &fields))
	delete(fields, "beacon")
	fields["salt_source"] = []byte(`"The hash of a block"`)
	return tb.publishFields(fields)
}

func (tb *crashTable) pinAnyway(g *crashGame) *verify.Pin {
	_, pin, err := tb.judge().BeforePlay(tb.t.Context(), tb.about(g))
	logtest.Must(tb.t, err)
	return pin
}

// tableGame is a game's definition, and whether a player would take it for a crash game or for a wheel.
type tableGame struct {
	definition string
	isCrash    bool
}

func tableGames() []tableGame {
	const formula = `{"result":{"block":"formula","x":{"block":"field"},"formula":"%s"},"places":%d,"display":{"kind":"%s"}}`
	const crash = "100 / (1 - x / 4503599627370496)"
	return []tableGame{
		{fmt.Sprintf(formula, crash, 2, "multiplier"), true},
		{fmt.Sprintf(formula, "10 * "+crash, 3, "number"), true},
		{`{"result":{"block":"draw","of":37}}`, false},
		{`{"result":{"block":"formula","x":{"block":"draw","of":37},"formula":"x * 100"},"places":2}`, false},
	}
}

// rulesWith publishes the built-in rules with one game in place of theirs.
func (tb *crashTable) rulesWith(builtin, name string, game tableGame) *derive.Rules {
	var fields map[string]json.RawMessage
	logtest.Must(tb.t, json.Unmarshal(localBeacon.Rules(builtin).Document(), &fields))
	fields["games"] = fmt.Appendf(nil, "{%q:%s}", name, game.definition)
	return tb.publishFields(fields)
}

func (tb *crashTable) publishFields(fields map[string]json.RawMessage) *derive.Rules {
	document, err := json.Marshal(fields)
	logtest.Must(tb.t, err)
	rules, err := derive.Parse(document)
	logtest.Must(tb.t, err)
	tb.Send(api.Rules(rules.Document()))
	return rules
}

// A player pins random tables and chains beside the one that they bet on. The bet is proven only if none of those
// was still open with such a game, whatever that is called and however it came there.
func TestOnlyABetThatNoOtherPinnedTableCouldTakeIsProven(t *testing.T) {
	t.Parallel()
	log, games, shapes := logtest.Start(t), tableGames(), []string{"crash-beacon", "crash-beacon", "crash-chain-beacon"}
	for trial := range uint64(40) {
		t.Run(fmt.Sprint(trial), func(t *testing.T) {
			t.Parallel()
			r, tb := rand.New(rand.NewPCG(10, trial)), openTable(t, log, fmt.Sprint("casino", trial))
			own, want := games[2*r.IntN(2)], proven
			tb.rules = tb.rulesWith(shapes[r.IntN(len(shapes))], "own", own)
			claim := tb.pinned(tb.queue(120)[0])
			tb.pins[claim.Hash].SavedAt = tb.at(90)
			for i := range 1 + r.IntN(2) {
				other, shape, game := *tb, shapes[r.IntN(len(shapes))], games[r.IntN(len(games))]
				other.tag, other.seq, other.rules = fmt.Sprint("other", i), 0, tb.rulesWith(shape, fmt.Sprint("first", i), game)
				isAlike, isOpen := game.isCrash == own.isCrash, strings.Contains(shape, "chain")
				rounds := []int{40, 120}[:1+r.IntN(2)] // before and after the player's own pin
				if isOpen {
					rounds = rounds[:1]
				}
				for _, round := range rounds {
					pin := other.pinAnyway(other.queue(round)[0])
					tb.pins[pin.Hash], isOpen = pin, isOpen || round > 90
				}
				if added := games[r.IntN(len(games))]; r.IntN(2) == 0 {
					tb.Send(api.Extend(other.rules.ID(), tb.rulesWith(shape, "added", added).ID()))
					isAlike = isAlike || added.isCrash == own.isCrash
				}
				if isAlike && isOpen {
					want = matches
				}
			}
			tb.demand(claim, want, map[verify.Grade]string{matches: "You also pinned"}[want])
		})
	}
}

func TestAPinOfAGameThatIsOverAccusesNobody(t *testing.T) {
	t.Parallel()
	tb := openTable(t, logtest.Start(t), "casino")
	g := tb.queue(60)[0]
	tb.play(g)
	tb.pin(g, verify.GradeUnproven)
}

func TestWitnessesEndTheOfferOfASeedWithNoBeacon(t *testing.T) {
	t.Parallel()
	tb := openTable(t, logtest.Witnessed(t, witnesstest.Listen(t, "witness")), "casino")
	other := *tb
	other.tag, other.rules = "other", tb.withoutBeacon()
	rival, g := other.commit(), tb.queue(120)[0]
	pin, claim := other.pinAnyway(rival), tb.pinned(g)
	tb.pins[rival.hash] = pin
	tb.Send(api.Reveal(rival.hash, rival.secret, 0))
	tb.waitForWitnesses(rival)
	tb.demand(claim, matches, "You also pinned")
	tb.pins[g.hash].SavedAt = tb.at(90)
	tb.demand(claim, proven, "")
}
