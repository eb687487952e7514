package verify_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

const (
	backdatedBy = 25 // seconds
	lastDraw    = 60
	pinsReach   = 5 // before a draw
)

// randomTable is one way in which a random queue can go on.
type randomTable struct {
	*crashTable
	games []*randomGame
}

type randomGame struct {
	*crashGame
	due                   int
	isPinned, isCalledOff bool
	isRevealed            bool
}

// queueAtRandom logs what comes before the bets.
func (tb *randomTable) queueAtRandom(r *rand.Rand) {
	builtins := []string{"crash-beacon", "d6-beacon"}
	tb.rules = localBeacon.Rules(builtins[r.IntN(2)])
	note := []api.Statement{api.Rules(localBeacon.Rules(builtins[0]).Document()), api.Rules(localBeacon.Rules(builtins[1]).Document())}
	count := 3 + r.IntN(3)
	for seq := range count {
		g := &randomGame{crashGame: new(crashGame), isPinned: r.IntN(4) > 0}
		g.secret, g.hash = logtest.NewSeed()
		rules := tb.rules
		if r.IntN(6) == 0 { // rounds need not rise from one set of rules to another
			rules = localBeacon.Rules(builtins[r.IntN(2)])
		}
		commit := tb.Commit(g.hash, tb.tag, uint64(seq), rules.ID())
		commit.Ahead = true
		note, tb.games = append(note, commit), append(tb.games, g)
		switch r.IntN(6) {
		case 0, 1: // a spacer
		case 2:
			note = append(note, tb.naming(g, 10+r.IntN(lastDraw-10)))
		default:
			note = append(note, tb.naming(g, 15+seq*10+r.IntN(5)))
		}
	}
	tb.Send(note...)
}

func (tb *randomTable) naming(g *randomGame, second int) api.Statement {
	g.due, g.round = second, tb.roundAt(second)
	return api.Round(g.hash, g.round)
}

// meddle names some seeds' rounds, and calls some seeds off.
func (tb *randomTable) meddle(r *rand.Rand, oneIn int) {
	for _, g := range tb.games {
		switch action := r.IntN(3); {
		case g.isCalledOff, g.round != 0 && r.IntN(4) > 0, r.IntN(oneIn) > 0:
		case action == 0 && g.round == 0:
			tb.Send(tb.naming(g, 10+r.IntN(lastDraw-10)))
		case action == 1:
			tb.Send(api.Abandon(g.hash, []api.Reason{api.Unused, api.Lost}[r.IntN(2)]))
			g.isCalledOff = true
		default:
			tb.callOff(g.crashGame)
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
	var note []api.Statement
	for _, g := range tb.games {
		if g.round != 0 && !g.isRevealed {
			note = append(note, api.StartSalted(g.hash, 0, localBeacon.Sign(g.round).String()), api.Reveal(g.hash, g.secret, 1))
		}
	}
	if len(note) > 0 {
		tb.Send(note...)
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
	for second := range lastDraw + 10 {
		at := verify.Moment{Unix: tb.at(second).Unix(), HasZone: true, HasSeconds: true}
		checks, err := c.Check(ctx, verify.Run{Game: game, Nonces: nonces(0, 0), At: at})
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
	const queues = 40
	witness := witnesstest.Listen(t, "w")
	log, opened := logtest.Witnessed(t, witness), time.Now().Truncate(time.Second)
	var tables []*randomTable
	for i := range uint64(2 * queues) {
		tb := &randomTable{crashTable: &crashTable{
			Operator: log.Admit(fmt.Sprint("table", i)), t: t, log: log, tag: "table", opened: opened, pins: verify.PinMap{},
		}}
		r := rand.New(rand.NewPCG(1, i/2))
		tb.queueAtRandom(r)
		tb.meddle(r, 4)
		tables = append(tables, tb)
	}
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

	provenBets := 0
	for queue, ways := range slices.Collect(slices.Chunk(tables, 2)) {
		for second, proofs := range proofsOf(ways) {
			provenBets++
			isOneBet := func(a, b proof) bool { return a.way == b.way || (parted <= second && second < parted-1+backdatedBy) }
			for _, a := range proofs {
				if a.isCalledOff || second >= a.due {
					t.Errorf("queue %d: a bet at %d is proven on seed %d, which is %+v", queue, second, a.seq, *a.randomGame)
				}
				for _, b := range proofs {
					isInMargin := b.isPinned && second >= a.due-pinsReach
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
