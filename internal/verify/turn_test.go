package verify_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const unsettled = "no pin or witness shows that this was the table's next draw"

func (tb *crashTable) callOff(g *crashGame) { tb.Send(api.Reveal(g.hash, g.secret, 0)) }

// waitForWitnesses returns once they have seen the game's statements.
func (tb *crashTable) waitForWitnesses(g *crashGame) {
	_, err := tb.judge().Find(tb.t.Context(), tb.about(g))
	logtest.Must(tb.t, err)
}

// moveTo goes on in a successor, which numbers the channel from 0 again.
func (tb *crashTable) moveTo(log *logtest.Log) *crashTable {
	moved := *tb
	moved.Operator, moved.log, moved.seq = log.Readmit(tb.Operator), log, 0
	moved.Send(api.Rules(tb.rules.Document()))
	return &moved
}

// trustAlso gives the player a policy with a successor, and no witness.
func (tb *crashTable) trustAlso(successor *logtest.Log) {
	var err error
	tb.policy, err = trust.ParsePolicy(logtest.PolicyOf(successor, tb.log))
	logtest.Must(tb.t, err)
}

// demandAcross is demand for a player who trusts several logs.
func (m *move) demandAcross(claim verify.Claim, want verify.Grade, says string) {
	m.t.Helper()
	judge := m.judge()
	judge.Beacons = bls.Verifier{}
	verdict, err := judge.Verify(m.t.Context(), claim)
	logtest.Must(m.t, err)
	demandOf(m.t, verdict, want, says)
}

func playedIn(claim verify.Claim, wait time.Duration) verify.Claim {
	claim.PlayedAt = time.Now().Add(wait)
	if claim.PlayedAt.Unix()%60 == 0 { // it could lack its seconds
		claim.PlayedAt = claim.PlayedAt.Add(time.Second)
	}
	return claim
}

func TestOtherSeedsHideNoDrawThatWasThrownAway(t *testing.T) {
	t.Parallel()
	spacers := map[string]func(*crashTable){
		"abandoned with no round": func(tb *crashTable) { tb.Send(api.Abandon(tb.commit().hash, api.Unused)) },
		"played with no round":    func(tb *crashTable) { tb.playSalted(tb.commit(), localBeacon.Sign(7).String()) },
		"played on a past round":  func(tb *crashTable) { tb.play(tb.queue(-3)[0]) },
		"called off in time":      func(tb *crashTable) { tb.callOff(tb.queue(100)[0]) },
		"a long row": func(tb *crashTable) {
			for range 40 {
				tb.callOff(tb.commit())
			}
		},
	}
	var situations []drawSituation
	for name, spacer := range spacers {
		situations = append(situations, drawSituation{name, unproven, "throw away", func(tb *crashTable) verify.Claim {
			tb.Send(api.Abandon(tb.queue(-5)[0].hash, api.Lost))
			spacer(tb)
			return tb.play(tb.queue(120)[0])
		}}, drawSituation{name + ", after a draw that was kept", proven, "", func(tb *crashTable) verify.Claim {
			tb.Send(api.Abandon(tb.queue(-5)[0].hash, api.Lost))
			tb.play(tb.queue(90)[0])
			spacer(tb)
			return tb.pinned(tb.queue(120)[0])
		}})
	}
	judgeAll(t, logtest.Start(t), situations)
}

func TestNoKeyThrowsADrawAwayUnnoticed(t *testing.T) {
	t.Parallel()
	after := func(giveUp func(*crashTable, *crashGame)) func(*crashTable) verify.Claim {
		return func(tb *crashTable) verify.Claim {
			earlier, g := tb.commit(), tb.queue(120)[0]
			tb.pin(g, proven)
			giveUp(tb, earlier)
			return tb.play(g)
		}
	}
	judgeAll(t, logtest.Start(t), []drawSituation{
		{"a disowned key abandons it", matches, "thrown it away", after(func(tb *crashTable, g *crashGame) {
			tb.name(g, -5)
			tb.sendAndDisown(api.Abandon(g.hash, api.Lost))
		})},
		{"an unvouched key abandons it", matches, "thrown it away", after(func(tb *crashTable, g *crashGame) {
			tb.name(g, -5)
			tb.log.Admit(tb.Name()).Send(api.Abandon(g.hash, api.Lost))
		})},
		{"a disowned key had named its round", matches, "thrown it away", after(func(tb *crashTable, g *crashGame) {
			g.round = tb.roundAt(-5)
			tb.sendAndDisown(api.Round(g.hash, g.round))
			tb.name(g, 100)
			tb.callOff(g)
		})},
		{"nobody had bet on it", proven, "", after(func(tb *crashTable, g *crashGame) {
			tb.name(g, 100)
			tb.Send(api.StartSalted(g.hash, 0, localBeacon.Sign(g.round).String()), api.Reveal(g.hash, g.secret, 0))
		})},
	})
}

func TestNoBetIsProvenOnASeedThatWasCalledOff(t *testing.T) {
	t.Parallel()
	const chosen = "whether your bets count"
	playedAfter := func(rules string, reason api.Reason, send func(*crashTable, api.Statement)) func(*crashTable) verify.Claim {
		return func(tb *crashTable) verify.Claim {
			tb.use(rules)
			g := tb.queue(60)[0]
			tb.pin(g, proven)
			send(tb, api.Abandon(g.hash, reason))
			return tb.play(g)
		}
	}
	sign := func(tb *crashTable, statement api.Statement) { tb.Send(statement) }
	judgeAll(t, logtest.Start(t), []drawSituation{
		{"as unused", unproven, "not played", playedAfter("crash-beacon", api.Unused, sign)},
		{"as unused, with nonces", unproven, "not played", playedAfter("d6-beacon", api.Unused, sign)},
		{"as lost", matches, chosen, playedAfter("crash-beacon", api.Lost, sign)},
		{"by a disowned key", matches, chosen, playedAfter("crash-beacon", api.Unused, (*crashTable).sendAndDisown)},
	})
}

func TestAPinProvesABetOnlyInItsGamesTurn(t *testing.T) {
	t.Parallel()
	const outOfTurn = "was not the table's next draw"
	betAt := func(second int) func(*crashTable) verify.Claim {
		return func(tb *crashTable) verify.Claim {
			queue := tb.queue(100, 200)
			tb.pin(queue[1], proven)
			tb.play(queue[0])
			claim := tb.play(queue[1])
			claim.PlayedAt = tb.at(second)
			return claim
		}
	}
	judgeAll(t, logtest.Start(t), []drawSituation{
		{"in its turn", proven, "", betAt(110)},
		{"once the bets on the game before may be closed", proven, "", betAt(97)},
		{"before an earlier draw", matches, outOfTurn, betAt(30)},
		{"before its round was named", matches, unsettled, func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			claim.PlayedAt = tb.at(-70)
			return claim
		}},
		{"before it was pinned", matches, unsettled, func(tb *crashTable) verify.Claim {
			claim := betAt(110)(tb)
			tb.pins[claim.Hash].SavedAt = tb.at(120)
			return claim
		}},
		{"after a spacer was closed, as the pin shows", proven, "", func(tb *crashTable) verify.Claim {
			spacer, g := tb.commit(), tb.queue(120)[0]
			tb.callOff(spacer)
			return playedIn(tb.pinned(g), 10*time.Second)
		}},
		{"after a spacer was closed, by the log's clock alone", matches, unsettled, func(tb *crashTable) verify.Claim {
			spacer, g := tb.commit(), tb.queue(120)[0]
			tb.pin(g, proven)
			tb.callOff(spacer)
			return playedIn(tb.play(g), 10*time.Second)
		}},
		{"just before a later seed's draw under other rules", matches, outOfTurn, func(tb *crashTable) verify.Claim {
			g := tb.queue(120)[0]
			tb.use("d6-beacon")
			tb.queue(100)
			tb.use("crash-beacon")
			claim := tb.pinned(g)
			claim.PlayedAt = tb.at(97)
			return claim
		}},
		{"a roll after its draw", matches, outOfTurn, func(tb *crashTable) verify.Claim {
			tb.use("d6-beacon")
			return betAt(210)(tb)
		}},
		{"after a later seed had had its turn", matches, outOfTurn, func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(120)[0])
			tb.callOff(tb.commit())
			return playedIn(claim, 10*time.Second)
		}},
	})
}

// A witness whose clock runs ahead is to a reader what a log is that backdates.
func TestNothingThatIsSeenAfterABetDecidesItsDraw(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rules, says string
		play        func(tb *crashTable, backdate func(seen *crashGame)) verify.Claim
	}{
		"its round": {"crash-beacon", unsettled, func(tb *crashTable, backdate func(*crashGame)) verify.Claim {
			g := tb.commit()
			backdate(g)
			tb.name(g, 120)
			return tb.play(g)
		}},
		"the closing of an earlier seed": {"crash-beacon", unsettled, func(tb *crashTable, backdate func(*crashGame)) verify.Claim {
			earlier, g := tb.commit(), tb.queue(120)[0]
			backdate(g)
			tb.callOff(earlier)
			return tb.play(g)
		}},
		"a chain's numbering": {"crash-chain-beacon", "from 0", func(tb *crashTable, backdate func(*crashGame)) verify.Claim {
			tb.tag = "crash"
			g := tb.queue(12)[0]
			backdate(g)
			salt, claim := localBeacon.Sign(g.round).String(), tb.about(g)
			tb.Send(api.StartSalted(g.hash, 0, salt), api.Reveal(g.hash, g.secret, 3))
			claim.Nonces, claim.Expect = nonces(2, 2), []string{tb.roll(g, salt, 2)}
			return claim
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			witness := witnesstest.Listen(t, "w")
			tb := openTable(t, logtest.Witnessed(t, witness), "casino")
			tb.use(c.rules)
			claim := c.play(tb, func(seen *crashGame) {
				tb.waitForWitnesses(seen)
				witness.Behave(witnesstest.Manner{Skew: 25 * time.Second})
			})
			tb.demand(playedIn(claim, 15*time.Second), matches, c.says)
			tb.demand(playedIn(claim, 30*time.Second), proven, "")
		})
	}
}

func TestASecondLogGivesATableNoSecondDraw(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T) (*move, *crashTable) {
		t.Parallel()
		witness, other := witnesstest.Listen(t, "old"), witnesstest.Listen(t, "new")
		m := &move{t: t, oldLog: logtest.Witnessed(t, witness), newLog: logtest.Witnessed(t, other)}
		quorum := fmt.Sprintf("witness old %s\nwitness new %s\ngroup either any old new\nquorum either", witness.VKey, other.VKey)
		var err error
		m.policy, err = trust.ParsePolicy(bytes.Replace(logtest.PolicyOf(m.newLog, m.oldLog), []byte("quorum none"), []byte(quorum), 1))
		logtest.Must(t, err)
		return m, openTable(t, m.oldLog, "table")
	}

	t.Run("an honest move", func(t *testing.T) {
		m, old := start(t)
		before := old.play(old.queue(120)[0])
		old.play(old.queue(125)[0])
		unused := old.commit()
		old.callOff(unused)
		old.waitForWitnesses(unused)
		before = playedIn(before, time.Second)
		time.Sleep(time.Until(before.PlayedAt.Truncate(time.Second).Add(time.Second)))
		m.oldLog.Freeze(m.newLog)
		next := old.moveTo(m.newLog)
		g := next.queue(240)[0]
		after := next.play(g)
		after.PlayedAt = next.at(130)
		next.waitForWitnesses(g)
		m.demandAcross(before, proven, "")
		m.demandAcross(after, proven, "")
	})

	t.Run("a game that is put in front", func(t *testing.T) {
		m, old := start(t)
		next := old.moveTo(m.newLog)
		next.play(next.queue(60)[0])
		time.Sleep(2 * time.Millisecond)
		g := old.queue(120)[0]
		old.commit()
		claim := playedIn(old.play(g), 30*time.Second)
		old.waitForWitnesses(g)
		m.demandAcross(claim, unproven, "had already gone on")
	})

	t.Run("a queue that is carried", func(t *testing.T) {
		m, old := start(t)
		var queue []*crashGame
		for i := range 40 {
			queue = append(queue, old.queue(60+5*i)...)
		}
		old.waitForWitnesses(queue[39])
		m.oldLog.Freeze(m.newLog)
		next := old.moveTo(m.newLog)
		for _, g := range queue {
			commit, naming := next.Commit(g.hash, next.tag, next.seq, next.rules.ID()), api.Round(g.hash, g.round)
			commit.Ahead, naming.Carried = true, true
			next.Send(commit, naming)
			next.seq++
		}
		queue = append(queue, next.queue(260)...)
		var claims []verify.Claim
		for i, g := range queue {
			claims = append(claims, playedIn(next.play(g), time.Until(next.at(57+5*i))))
		}
		next.waitForWitnesses(queue[40])
		for _, i := range []int{0, 1, 39, 40} {
			m.demandAcross(claims[i], proven, "")
		}
	})

	t.Run("a game in each log", func(t *testing.T) {
		m, old := start(t)
		g := old.queue(120)[0]
		old.commit()
		next := old.moveTo(m.newLog)
		next.callOff(next.commit())
		other := next.queue(130)[0]
		inOld, inNext := playedIn(old.play(g), 30*time.Second), playedIn(next.play(other), 30*time.Second)
		old.waitForWitnesses(g)
		next.waitForWitnesses(other)
		m.demandAcross(inOld, matches, "had gone on in a later log")
		m.demandAcross(inNext, proven, "")
	})

	t.Run("a seed that is put in front of a chain", func(t *testing.T) {
		m, old := start(t)
		next := old.moveTo(m.newLog)
		next.use("crash-chain-beacon")
		next.play(next.queue(60)[0])
		next.use("crash-beacon")
		claim := next.betOn(1, 100, 90, 110)
		spacer := old.commit()
		old.callOff(spacer)
		old.waitForWitnesses(spacer)
		next.waitForWitnesses(&crashGame{hash: claim.Hash})
		m.demandAcross(claim, matches, "began with a chain")
	})

	t.Run("a seed that the older log gives other rules", func(t *testing.T) {
		m, old := start(t)
		old.callOff(old.commit())
		next := old.moveTo(m.newLog)
		g := next.queue(120)[0]
		next.use("d6-beacon")
		sooner := next.queue(20)[0]
		next.use("crash-beacon")
		claim := playedIn(next.play(g), 30*time.Second)
		old.Send(builtin("classic"), old.Commit(sooner.hash, "aside", 0, builtin("classic").Rules))
		next.waitForWitnesses(g)
		old.waitForWitnesses(sooner)
		m.demandAcross(claim, matches, "Nothing proves what the other seeds")
	})
}

func TestAChainHasOneNumberingInAllItsLogs(t *testing.T) {
	t.Parallel()
	newMove := moves(t)
	for name, c := range map[string]struct {
		inNewer    uint64
		isDisputed bool
		grade      verify.Grade
		says       string
	}{
		"the same":          {1, false, proven, ""},
		"another":           {0, false, unproven, "numbers its games otherwise"},
		"another, disputed": {0, true, matches, "numbered this chain's games otherwise"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMove(t)
			old := openTable(t, m.oldLog, "chain-of-"+m.old.Name())
			old.use("crash-chain-beacon")
			g := old.queue(60)[0]
			m.pins = append(m.pins, old.pin(g, proven))
			next, salt := old.moveTo(m.newLog), localBeacon.Sign(g.round).String()
			next.Send(next.Commit(g.hash, next.tag, 0, next.rules.ID()))
			var heir *logtest.Operator
			if c.isDisputed {
				heir = m.newLog.Admit(next.Name())
				next.Send(api.Vouch(heir.Key))
			}
			numbered := next.Send(api.StartSalted(g.hash, c.inNewer, salt))
			if c.isDisputed {
				m.newLog.Register(api.Revoke(next.Key, numbered.Index))
				heir.Send(api.StartSalted(g.hash, 1, salt))
			}
			m.demandAcross(old.play(g), c.grade, c.says)
		})
	}
}
