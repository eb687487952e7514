package verify_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

const (
	queues      = 40
	backdatedBy = 25 // seconds
	lastDraw    = 60
	pinsReach   = 5 // before a draw
)

// randomTable is one way in which a random queue can go on.
type randomTable struct {
	*crashTable
	next  *crashTable // in a second log that is live beside the first, or nil
	games []*randomGame
}

type randomGame struct {
	*crashGame
	at                    *crashTable // in the game's log
	due                   int
	isPinned, isCalledOff bool
	isChain, isRevealed   bool
}

// queueAtRandom logs what comes before the bets.
func (tb *randomTable) queueAtRandom(r *rand.Rand) {
	all := []*derive.Rules{localBeacon.Rules("crash-beacon"), localBeacon.Rules("d6-beacon"), localBeacon.Rules("crash-chain-beacon")}
	usual, at, notes := all[r.IntN(2)], tb.crashTable, map[*crashTable][]api.Statement{}
	count := 3 + r.IntN(3)
	movesAt := r.IntN(3)
	for seq := range count {
		if tb.next != nil && seq == movesAt {
			at = tb.next
		}
		rules := usual
		switch {
		case at.seq == 0 && r.IntN(5) == 0:
			rules = all[2]
		case r.IntN(6) == 0: // rounds need not rise from one set of rules to another
			rules = all[r.IntN(3)]
		}
		g := &randomGame{crashGame: newGame(rules), at: at, isPinned: r.IntN(4) > 0, isChain: rules == all[2]}
		commit := at.Commit(g.hash, tb.tag, at.seq, rules.ID())
		commit.Ahead = true
		at.seq++
		notes[at], tb.games = append(notes[at], commit), append(tb.games, g)
		switch r.IntN(6) {
		case 0, 1: // a spacer
		case 2:
			notes[at] = append(notes[at], tb.naming(g, 10+r.IntN(lastDraw-10)))
		default:
			notes[at] = append(notes[at], tb.naming(g, 15+seq*10+r.IntN(5)))
		}
	}
	tb.rules = usual
	documents := []api.Statement{api.Rules(all[0].Document()), api.Rules(all[1].Document()), api.Rules(all[2].Document())}
	tb.Send(slices.Concat(documents, notes[tb.crashTable])...)
	if tb.next != nil {
		tb.next.Send(slices.Concat(documents, notes[tb.next])...)
	}
}

func (tb *randomTable) naming(g *randomGame, second int) api.Statement {
	g.due, g.round = second, tb.roundAt(second)
	return api.Round(g.hash, g.round)
}

// meddle names some seeds' rounds, and calls some seeds off.
func (tb *randomTable) meddle(r *rand.Rand, oneIn int) {
	for _, g := range tb.games {
		switch action := r.IntN(3); {
		case g.isChain, g.isCalledOff, g.round != 0 && r.IntN(4) > 0, r.IntN(oneIn) > 0:
		case action == 0 && g.round == 0:
			g.at.Send(tb.naming(g, 10+r.IntN(lastDraw-10)))
		case action == 1:
			g.at.Send(api.Abandon(g.hash, []api.Reason{api.Unused, api.Lost}[r.IntN(2)]))
			g.isCalledOff = true
		default:
			g.at.callOff(g.crashGame)
			g.isCalledOff, g.isRevealed = true, true
		}
	}
}

// pinSome saves the pins that a player is given.
func (tb *randomTable) pinSome() {
	judge := tb.judge()
	for _, g := range tb.games {
		if g.isPinned && g.round != 0 {
			_, pin, err := judge.BeforePlay(tb.t.Context(), verify.Claim{Hash: g.hash, Tag: tb.tag})
			logtest.Must(tb.t, err)
			maps.Copy(tb.pins, verify.NewPinMap(pin))
		}
	}
}

// playAll plays every game that it can, even one that is abandoned.
func (tb *randomTable) playAll() {
	notes := map[*crashTable][]api.Statement{}
	for _, g := range tb.games {
		first, bets := uint64(0), int64(1)
		if g.isChain {
			first, bets = 1, 3
		}
		if g.round != 0 && !g.isRevealed {
			notes[g.at] = append(notes[g.at], api.StartSalted(g.hash, first, localBeacon.Sign(g.round).String()), api.Reveal(g.hash, g.secret, bets))
		}
	}
	for at, note := range notes {
		at.Send(note...)
	}
}

// provenAt returns the seconds at which a bet on a game is proven.
func (tb *randomTable) provenAt(judge *verify.Judge, g *randomGame) (seconds []int) {
	ctx := tb.t.Context()
	found, err := judge.Logs().Find(ctx, tb.Name(), g.hash)
	logtest.Must(tb.t, err)
	c, err := judge.Open(ctx, verify.Subject{Hash: g.hash, Operator: tb.Name(), Tag: tb.tag, RulesID: found.Seeds[0].Commit.Rules}, found)
	logtest.Must(tb.t, err)
	game, _ := c.Rules.Game("")
	run := verify.Run{Game: game, Nonces: nonces(0, 0)}
	if g.isChain {
		run.Nonces, run.Link = nonces(3, 3), verify.LinkDerived
	}
	for second := range lastDraw + 10 {
		run.At = verify.Moment{Unix: tb.at(second).Unix(), HasZone: true, HasSeconds: true}
		checks, err := c.Check(ctx, run)
		logtest.Must(tb.t, err)
		if checks.Worst().Grade == proven {
			seconds = append(seconds, second)
		}
	}
	return seconds
}

// Each queue is logged twice, and goes on in two ways by statements that the log backdates. The casino
// could pick either way once it knew the draws, so a bet from before then must not have a game in each.
func TestNoBetIsProvenOnTwoDraws(t *testing.T) {
	t.Parallel()
	witness := witnesstest.Listen(t, "w")
	tables, opened := queueTwice(t, logtest.Witnessed(t, witness), nil, 4)
	last := tables[len(tables)-1]
	last.waitForWitnesses(last.games[0].crashGame)
	for _, tb := range tables {
		tb.pinSome()
	}
	parted := int(time.Since(opened).Seconds()) + 1
	witness.Behave(witnesstest.Manner{Skew: backdatedBy * time.Second})
	for i, tb := range tables {
		tb.meddle(rand.New(rand.NewPCG(2, uint64(i))), 1+i%2*3)
		tb.playAll()
	}
	demandOneDraw(t, tables, parted, parted-1+backdatedBy)
}

// Here a queue runs through two logs with no witness. One way ends with more seeds in the older, which renumber the rest.
func TestNoBetIsProvenOnTwoDrawsOfTwoLogs(t *testing.T) {
	t.Parallel()
	tables, opened := queueTwice(t, logtest.Start(t), logtest.Start(t), 1)
	for _, tb := range tables {
		tb.pinSome()
	}
	parted := int(time.Since(opened).Seconds()) + 1
	for i, tb := range tables {
		tb.playAll()
		for range i % 2 * (1 + i/2%3) {
			tb.commit()
		}
	}
	demandOneDraw(t, tables, parted, lastDraw)
}

// queueTwice returns two tables for each random queue. Without a successor, they stay in one log.
func queueTwice(t *testing.T, log, successor *logtest.Log, meddlesOneIn int) (tables []*randomTable, opened time.Time) {
	opened = time.Now().Truncate(time.Second)
	for i := range uint64(2 * queues) {
		tb := &randomTable{crashTable: &crashTable{
			Operator: log.Admit(fmt.Sprint("table", i)), t: t, log: log, tag: "table", opened: opened, pins: verify.PinMap{},
		}}
		if successor != nil {
			tb.rules = localBeacon.Rules("crash-beacon")
			tb.next = tb.moveTo(successor)
			tb.trustAlso(successor)
		}
		r := rand.New(rand.NewPCG(1, i/2))
		tb.queueAtRandom(r)
		tb.meddle(r, meddlesOneIn)
		tables = append(tables, tb)
	}
	return tables, opened
}

// demandOneDraw takes the seconds in which the two ways of a queue were both open to the casino.
func demandOneDraw(t *testing.T, tables []*randomTable, from, until int) {
	provenBets := 0
	for queue, ways := range slices.Collect(slices.Chunk(tables, 2)) {
		for second, proofs := range proofsOf(ways) {
			provenBets++
			isOneBet := func(a, b proof) bool { return a.way == b.way || (from <= second && second < until) }
			for _, a := range proofs {
				if a.isCalledOff || (second >= a.due) != a.isChain {
					t.Errorf("queue %d: a bet at %d is proven on seed %d, which is %+v", queue, second, a.seq, *a.randomGame)
				}
				for _, b := range proofs {
					isInMargin := b.isPinned && !a.isChain && !b.isChain && second >= a.due-pinsReach
					if a.seq < b.seq && isOneBet(a, b) && !isInMargin {
						t.Errorf("queue %d: a bet at %d is proven on seeds %d and %d", queue, second, a.seq, b.seq)
					}
				}
			}
		}
	}
	if provenBets < queues {
		t.Errorf("only %d bets are proven at all", provenBets)
	}
}

// proof is a game on which a bet is proven, in one of the ways that its queue goes on.
type proof struct {
	*randomGame
	way, seq int
}

// proofsOf returns them by the second of the bet.
func proofsOf(ways []*randomTable) map[int][]proof {
	proofs := map[int][]proof{}
	for way, tb := range ways {
		judge := tb.judge()
		for seq, g := range tb.games {
			for _, second := range tb.provenAt(judge, g) {
				proofs[second] = append(proofs[second], proof{g, way, seq})
			}
		}
	}
	return proofs
}
