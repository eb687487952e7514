package derive_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func oddsOf(t testing.TB, teller *derive.Teller, w wager) derive.Odds {
	t.Helper()
	odds, err := teller.Odds(w)
	if err != nil {
		t.Fatal(err)
	}
	return odds
}

func TestKnownReturns(t *testing.T) {
	for _, c := range []struct {
		game, settings string
		wager          wager
		want           float64
	}{
		{"dice", "", wager{Target: 50.5, Direction: derive.Over}, 2 * 4950.0 / 10001},
		{"limbo", "", wager{Target: 2}, 0.99},
		{"limbo", "", wager{Target: 1e6}, 1e6 * 16 / (1 << 24)},
		{"plinko", "rows=8 risk=low", wager{}, 253.4 / 256},
		{"mines", "mines=3", wager{Steps: 5}, 0.99},
		{"keno", "", wager{Steps: 2}, (1.9*600 + 4.5*90) / 1560},
		{"roulette", "", wager{Chips: []derive.Chip{{"first", 0.5}, {"7", 0.5}}}, 36.0 / 37},
		{"diamonds", "", wager{}, (840 + 2*3150 + 3*2100 + 4*420 + 5*210 + 50*7) / 16807.0},
		{"pump", "count=5", wager{Steps: 2}, 1.55 * 20 / 25 * 19 / 24},
		{"dragon-tower", "size=4 count=3", wager{Steps: 2}, 1.74 * 9 / 16},
		{"flip", "", wager{Steps: 20}, 0.98},
		{"rps", "", wager{Steps: 1}, (1 + 1.96) / 3},
		{"snakes", "", wager{Steps: 1}, 2 * (4 + 2*2.5 + 3*1.4 + 4*1.11) / 36},
		{"video-poker", "", wager{}, 0.995439}, // the well-known return of 9/6 Jacks or Better
	} {
		if odds := oddsOf(t, stakeTeller(t, c.game, c.settings), c.wager); !odds.Exact || math.Abs(odds.Return-c.want) > 2e-7 {
			t.Errorf("%s with %+v has %+v, want exactly %.8f", c.game, c.wager, odds, c.want)
		}
	}
}

func TestOddsOfEveryBuiltinMultiplier(t *testing.T) {
	for _, game := range builtinGames(t) {
		if game.Display().Kind != derive.ShowMultiplier {
			continue
		}
		table := `{"kind": "target"}`
		if strings.HasPrefix(game.Name(), "cases") || strings.HasPrefix(game.Name(), "darts") {
			table = `{"kind": "result"}`
		}
		odds := oddsOf(t, teller(t, payTable(t, game, table), ""), wager{Target: 3})
		if !odds.Exact || odds.Return < 0.94 || odds.Return > 1.000001 { // the least is roobet-crash-20
			t.Errorf("%s %s has %+v", game.Rules().Name(), game.Name(), odds)
		}
	}
}

// checkAgainstRolls holds a wager's chances against what rolls are due.
func checkAgainstRolls(t *testing.T, teller *derive.Teller, w wager, settings string) {
	t.Helper()
	chances, err := teller.Chances(w)
	if err != nil {
		t.Fatal(err)
	}
	const rolls = 8000
	in := example
	in.Params = settingsOf(settings)
	roller, paid := newRoller(t, teller.Table().Game(), in), make([]float64, rolls)
	for nonce := range paid {
		outcome, err := roller.Roll(uint64(nonce))
		if err != nil {
			t.Fatal(err)
		}
		due, err := teller.Due(outcome, w)
		if err != nil {
			t.Fatal(err)
		}
		paid[nonce] = (due.Least + due.Most) / 2
	}
	var below float64
	for _, c := range chances {
		below += c.Probability
		count := 0.0
		for _, multiplier := range paid {
			if multiplier <= c.Multiplier+0.006 {
				count++
			}
		}
		if math.Abs(count-below*rolls) > 3+4.5*math.Sqrt(max(0, rolls*below*(1-below))) {
			t.Fatalf("%g of %d rolls pay up to %g, and the odds say %.1f\n%s", count, rolls, c.Multiplier, below*rolls, teller.Table().Game().Describe())
		}
	}
	if math.Abs(below-1) > 1e-9 {
		t.Errorf("the chances add up to %g", below)
	}
}

// randomNumber returns a block of one number from 0 up.
func randomNumber(r *rand.Rand, depth int) string {
	draw := fmt.Sprintf(`{"block": "draw", "of": %d, "first": %d}`, 2+r.IntN(11), r.IntN(2))
	take := fmt.Sprintf(`{"block": "take", "count": %d, "of": %d}`, 1+r.IntN(3), 5+r.IntN(7))
	if depth == 0 {
		return draw
	}
	inner := randomNumber(r, depth-1)
	choices := []string{
		draw,
		`{"block": "sum", "from": {"block": "repeat", "count": 3, "each": ` + inner + `}}`,
		`{"block": "least", "from": {"block": "repeat", "count": 2, "each": ` + inner + `}}`,
		`{"block": "least", "from": ` + take + `}`,
		`{"block": "sum", "from": {"block": "sort", "from": ` + take + `}}`,
		`{"block": "table", "values": [7, 0, 7, 2], "from": {"block": "bands", "values": [0, 2, 3, 9], "from": ` + inner + `}}`,
		`{"block": "formula", "formula": "(x - 4) * (x - 4) / 3", "round": "nearest", "max": 20, "x": ` + inner + `}`,
		`{"block": "formula", "formula": "40 / (x + 1)", "x": {"block": "field"}}`,
	}
	return choices[r.IntN(len(choices))]
}

const fairStream = `"bits": 32, "reduce": "unbiased-remainder"`

func TestExactOddsAgreeWithRolls(t *testing.T) {
	streams := []string{`"bits": 4`, `"bits": 4, "reduce": "scale"`, `"bits": 5, "below": 13`, `"bits": 4, "reduce": "unbiased-remainder"`, `"bits": 64, "reduce": "scale"`}
	r := rand.New(rand.NewPCG(1, 2))
	check := func(document, table string, w wager) {
		t.Helper()
		teller := teller(t, payTable(t, onlyGame(t, document), table), "")
		if !oddsOf(t, teller, w).Exact {
			t.Errorf("the odds were sampled for %s", document)
		}
		checkAgainstRolls(t, teller, w, "")
	}
	for i := range 40 {
		check(document(fairStream, streams[i%len(streams)], plainDraw, randomNumber(r, 2)), `{"kind": "result"}`, wager{})
	}
	for _, stream := range streams {
		board := `{"block": "take", "count": 3, "of": 11}, "display": {"kind": "tiles", "tiles": 11}`
		check(document(fairStream, stream, plainDraw, board), `{"kind": "hits", "by_picks": [["0", "1"], ["0", "1", "2"]]}`, wager{Picks: values{0, 3}})
	}
	oneDigest := []string{":{counter}", "", `"advance": "counter", ` + fairStream}
	check(document(append(oneDigest, `"bits": 53, "below": 2251799813685248, "fallback": 7`)...), `{"kind": "result"}`, wager{})
	bust := `{"block": "formula", "formula": "1 + 18446744073709551616 / (x + 1)", "x": {"block": "field"}, "bust": {"one_in": 4, "gives": 0}}`
	check(document(append(oneDigest, `"bits": 64`, plainDraw, bust)...), `{"kind": "target"}`, wager{Target: 4})
	checkAgainstRolls(t, stakeTeller(t, "snakes", ""), wager{Steps: 2}, "")
	checkAgainstRolls(t, stakeTeller(t, "rps", ""), wager{Picks: values{0, 2, 1}}, "")
	checkAgainstRolls(t, stakeTeller(t, "plinko-path", "rows=8"), wager{}, "rows=8")
}

// A short window hides a bias that the blocks do not show, and so do a biased shuffle and a sort by rotations.
func TestOddsAreSampledWhereTheBlocksDoNotTell(t *testing.T) {
	board := `{"block": "shuffle", "count": 3, "of": 11}, "display": {"kind": "tiles", "tiles": 11}`
	for _, c := range []struct {
		game            *derive.Game
		table, settings string
	}{
		{onlyGame(t, document(fairStream, `"bits": 8, "reduce": "scale", "window": {"bits": 4, "modulo": 2}`)), `{"kind": "result"}`, ""},
		{onlyGame(t, document(fairStream, `"bits": 4`, plainDraw, board)), `{"kind": "mines", "edge": "0"}`, ""},
		{builtinGame(t, "bcgame", "mines"), `{"kind": "mines", "edge": "0"}`, "mines=3"},
	} {
		teller := teller(t, payTable(t, c.game, c.table), c.settings)
		teller.SetEffort(1 << 24)
		if odds := oddsOf(t, teller, wager{Picks: values{2}}); odds.Exact || odds.Samples < 5000 || odds.Error < odds.Deviation/math.Sqrt(float64(odds.Samples)) {
			t.Errorf("%s has %+v", c.game.Describe(), odds)
		}
		checkAgainstRolls(t, teller, wager{Picks: values{2}}, c.settings)
	}
}

func TestOddsOfADealWithMoreHandsThanAFloatHolds(t *testing.T) {
	game := onlyGame(t, document(plainDraw+"}", `{"block": "take", "count": 512, "of": 1024}, "display": {"kind": "tiles", "tiles": 1024}}`))
	teller := teller(t, payTable(t, game, `{"kind": "mines", "edge": "0.01"}`), "")
	if odds := oddsOf(t, teller, wager{Steps: 1}); !(math.Abs(odds.Return-0.99) <= 1e-9+4*odds.Error) {
		t.Errorf("%+v", odds)
	}
}

func TestSampledErrorAllowsForAnUnseenPrize(t *testing.T) {
	teller := teller(t, payTable(t, builtinGame(t, "bcgame", "mines"), `{"kind": "mines", "edge": "0"}`), "mines=12")
	teller.SetEffort(1 << 20)
	if odds := oddsOf(t, teller, wager{Steps: 13}); odds.Return != 0 || odds.Error < 1 {
		t.Errorf("the odds are %+v", odds)
	}
}

func BenchmarkOddsOfNewTargets(b *testing.B) {
	for _, name := range []string{"stake-crash", "gamdom-crash", "bcgame-crash"} {
		teller := teller(b, payTable(b, builtinGame(b, name, ""), `{"kind": "target"}`), "")
		b.Run(name, func(b *testing.B) {
			for target := 1.01; b.Loop(); target += 0.01 {
				oddsOf(b, teller, wager{Target: target})
			}
		})
	}
}
