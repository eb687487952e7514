package derive_test

import (
	"errors"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

// A table of each kind, for a game of the rules "stake".
var payTables = map[string]string{
	"dice":  `{"kind": "line", "edge": "0.01", "out_of": 10000, "advertised": "0.99", "caps": {"btc": "20"}}`,
	"limbo": `{"kind": "target"}`,
	"plinko": `{"kind": "slots", "tables": [
		{"when": {"risk": "low", "rows": 8}, "pays": ["5.6", "2.1", "1.1", "1", "0.5", "1", "1.1", "2.1", "5.6"]},
		{"when": {"risk": "high", "rows": 8}, "pays": ["29", "4", "1.5", "0.3", "0.2", "0.3", "1.5", "4", "29"]}]}`,
	"plinko-path": `{"kind": "slots", "pays": ["5.6", "2.1", "1.1", "1", "0.70647514", "1", "1.1", "2.1", "5.6"]}`,
	"mines":       `{"kind": "mines", "edge": "0.01"}`,
	"keno":        `{"kind": "hits", "by_picks": [["0", "3.96"], ["0", "1.9", "4.5"]]}`,
	"roulette": `{"kind": "fields", "straight": "36", "fields": [
		{"name": "first|range0112", "pays": "3", "covers": [12, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]}]}`,
	"video-poker": `{"kind": "poker", "hands": {"royal-flush": "800", "straight-flush": "50", "four-of-a-kind": "25", "full-house": "9",
		"flush": "6", "straight": "4", "three-of-a-kind": "3", "two-pair": "2", "jacks-or-better": "1"}}`,
	"diamonds": `{"kind": "matches", "hands": {"pair": "0.1", "two-pair": "2", "three-of-a-kind": "3", "full-house": "4",
		"four-of-a-kind": "5", "five-of-a-kind": "50"}}`,
	"pump": `{"kind": "steps", "tables": [{"when": {"difficulty": "easy", "count": 1}, "pays": ["1.02", "1.07", "1.11"]},
		{"when": {"difficulty": "hard", "count": 5}, "pays": ["1.23", "1.55"]}]}`,
	"dragon-tower": `{"kind": "climb", "edge": "0.02", "places": 2, "round": "nearest"}`,
	"flip":         `{"kind": "climb", "edge": "0.02"}`,
	"rps":          `{"kind": "climb", "edge": "0.02", "beats": true}`,
	"snakes": `{"kind": "product", "first": 2, "places": 2, "pays": ["4", "2.5", "1.4", "1.2", "0", "0", "0", "1.2", "1.4", "2.5", "4"],
		"first_pays": ["4", "2.5", "1.4", "1.11", "0", "0", "0", "1.11", "1.4", "2.5", "4"]}`,
	"cases-easy": `{"kind": "result"}`,
}

func payTable(t testing.TB, game *derive.Game, document string) *derive.PayTable {
	t.Helper()
	table, err := game.ParsePayTable([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// teller binds a table to settings such as "risk=low rows=8".
func teller(t testing.TB, table *derive.PayTable, settings string) *derive.Teller {
	t.Helper()
	teller, err := table.Teller(settingsOf(settings))
	if err != nil {
		t.Fatal(err)
	}
	return teller
}

func settingsOf(text string) map[string]string {
	params := map[string]string{}
	for setting := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(setting, "=")
		params[name] = value
	}
	return params
}

func stakeTeller(t testing.TB, game, settings string) *derive.Teller {
	t.Helper()
	return teller(t, payTable(t, builtinGame(t, "stake", game), payTables[game]), settings)
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }

type (
	wager  = derive.Wager
	values = []int64
)

var dueCases = []struct {
	game, table, settings string // table is "" for the one in payTables
	width                 int
	outcome               values
	wager                 wager
	least, most           float64
	choice                string // of the error, if any
}{
	{game: "dice", outcome: values{5051}, wager: wager{Target: 50.5, Direction: derive.Over}, least: 2, most: 2},
	{game: "dice", outcome: values{5050}, wager: wager{Target: 50.5, Direction: derive.Over}},
	{game: "dice", outcome: values{4949}, wager: wager{Target: 49.5, Direction: derive.Under}, least: 2, most: 2},
	{game: "dice", outcome: values{4950}, wager: wager{Target: float64(float32(49.51)), Direction: derive.Under}, least: 99 / 49.51, most: 99 / 49.51},
	{game: "dice", outcome: values{10}, wager: wager{Target: 49.5}, most: 2},
	{game: "dice", outcome: values{10}, wager: wager{Target: 100, Direction: derive.Over}, choice: "target"},
	{game: "dice", outcome: values{10}, wager: wager{Target: math.NaN(), Direction: derive.Over}, choice: "target"},
	{
		game: "dice", table: `{"kind": "line", "edge": "0", "tie": "unknown"}`, outcome: values{100},
		wager: wager{Target: 1, Direction: derive.Under}, most: 10001.0 / 99,
	},
	{game: "limbo", outcome: values{115}, wager: wager{Target: 1.15}, least: 1.15, most: 1.15},
	{game: "limbo", outcome: values{114}, wager: wager{Target: 1.15}},
	{game: "limbo", outcome: values{198}, wager: wager{Target: 1.9836}, most: 1.9836},
	{game: "limbo", outcome: values{100}, wager: wager{Target: 1}, most: 1},
	{game: "limbo", outcome: values{100}, choice: "target"},
	{game: "limbo", table: `{"kind": "target", "tie": "unknown"}`, outcome: values{200}, wager: wager{Target: 2}, most: 2},
	{game: "limbo", table: `{"kind": "target", "edge": "0.01", "max_edge": "0.02"}`, outcome: values{1005}, wager: wager{Target: 10}},
	{game: "limbo", table: `{"kind": "target", "edge": "0.01", "max_edge": "0.02"}`, outcome: values{1015}, wager: wager{Target: 10}, most: 10},
	{
		game: "limbo", table: `{"kind": "target", "early": true, "max": "100", "tolerance": "0.01"}`, outcome: values{15000},
		wager: wager{Target: 200}, least: 99, most: 100,
	},
	{game: "plinko", settings: "rows=8 RISK=High other=1", outcome: values{0}, least: 29, most: 29},
	{game: "plinko", settings: "rows=8", outcome: values{4}, least: 0.2, most: 0.5},
	{game: "plinko-path", outcome: values{0, 0, 0, 0, 0, 0, 1, 0}, least: 2.1, most: 2.1},
	{game: "mines", outcome: values{1, 12, 24}, wager: wager{Picks: values{2}}, least: 1.125, most: 1.125},
	{game: "mines", outcome: values{1, 12, 24}, wager: wager{Picks: values{2, 12}}},
	{game: "mines", outcome: values{1, 12, 24}, wager: wager{Steps: 1}, most: 1.125},
	{game: "mines", outcome: values{1}, wager: wager{Picks: values{2, 2}}, choice: "picks"},
	{game: "mines", outcome: values{1}, wager: wager{Picks: values{25}}, choice: "picks"},
	{game: "keno", outcome: values{1, 40}, wager: wager{Picks: values{40, 2}}, least: 1.9, most: 1.9},
	{game: "keno", outcome: values{1, 40}, wager: wager{Picks: values{0}}, choice: "picks"},
	{game: "keno", outcome: values{1, 40}, wager: wager{Picks: values{1, 2, 3}}, choice: "picks"},
	{
		game: "roulette", outcome: values{12}, least: 10.5, most: 10.5,
		wager: wager{Chips: []derive.Chip{{"number12", 0.25}, {"Range0112", 0.5}, {"0", 0.25}}},
	},
	{game: "roulette", outcome: values{0}, wager: wager{Chips: []derive.Chip{{"00", 1}}}, choice: "chips"},
	{game: "roulette", outcome: values{0}, wager: wager{Chips: []derive.Chip{{"0", 2}}}, choice: "chips"},
	{game: "video-poker", outcome: values{27, 47, 41, 19, 14, 15, 40, 48, 4, 1}, wager: wager{Picks: values{14, 41}}, least: 2, most: 2},
	{game: "video-poker", outcome: values{0, 5, 10, 15, 21, 48, 44, 40, 36, 32}, wager: wager{Picks: values{}}, least: 800, most: 800},
	{game: "video-poker", outcome: values{0, 5, 10, 15, 21, 48, 44, 40, 36, 32}, wager: wager{Picks: values{0, 5, 10, 15}}, least: 4, most: 4},
	{game: "video-poker", outcome: values{0, 5, 10, 15, 21, 48, 44, 40, 36, 32}, most: 800},
	{game: "video-poker", outcome: values{0, 5, 10, 15, 21, 48, 44, 40, 36, 32}, wager: wager{Picks: values{48}}, choice: "picks"},
	{game: "diamonds", outcome: values{1, 2, 1, 2, 2}, least: 4, most: 4},
	{game: "pump", settings: "count=1", outcome: values{2}, wager: wager{Steps: 2}, least: 1.07, most: 1.07},
	{game: "pump", settings: "difficulty=easy", outcome: values{2}, wager: wager{Steps: 3}},
	{game: "pump", settings: "difficulty=hard", outcome: values{9}, wager: wager{Steps: 3}, choice: "steps"},
	{game: "dragon-tower", width: 3, outcome: values{0, 2, 3, 3, 2, 1}, wager: wager{Picks: values{0, 1}}, least: 1.74, most: 1.74},
	{game: "dragon-tower", width: 3, outcome: values{0, 2, 3, 3, 2, 1}, wager: wager{Picks: values{0, 0}}},
	{game: "dragon-tower", width: 3, outcome: values{0, 2, 3}, wager: wager{Picks: values{0, 0}}, choice: "picks"},
	{game: "flip", outcome: values{1, 0, 1}, wager: wager{Picks: values{1, 0}}, least: 3.92, most: 3.92},
	{game: "rps", outcome: values{2, 1, 0}, wager: wager{Picks: values{0, 1, 1}}, least: 3.92, most: 3.92},
	{game: "rps", outcome: values{2, 1, 0}, wager: wager{Picks: values{0, 0}}},
	{game: "snakes", width: 2, outcome: values{1, 4, 2, 3, 3, 4}, wager: wager{Steps: 2}, least: 1.33, most: 1.34},
	{game: "snakes", width: 2, outcome: values{1, 4, 2, 3, 3, 4}, wager: wager{Steps: 3}},
	{game: "cases-easy", outcome: values{109}, least: 1.09, most: 1.09},
}

func TestDue(t *testing.T) {
	for _, c := range dueCases {
		game := builtinGame(t, "stake", c.game)
		if c.table == "" {
			c.table = payTables[c.game]
		}
		teller, outcome := teller(t, payTable(t, game, c.table), c.settings), derive.OutcomeOf(game, c.width, c.outcome...)
		due, err := teller.Due(outcome, c.wager)
		choice, _ := errors.AsType[*derive.ChoiceError](err)
		if (err != nil) != (c.choice != "") || err != nil && (choice == nil || choice.Name != c.choice) || !near(due.Least, c.least) || !near(due.Most, c.most) {
			t.Errorf("%s %v with %+v is due %+v, %v; want %g to %g, or a fault in %q", c.game, c.outcome, c.wager, due, err, c.least, c.most, c.choice)
		}
		if allocs := testing.AllocsPerRun(2, func() { _, _ = teller.Due(outcome, c.wager) }); allocs != 0 {
			t.Errorf("%s with %+v allocates %g times", c.game, c.wager, allocs)
		}
	}
}

func BenchmarkDue(b *testing.B) {
	done := map[string]bool{}
	for _, c := range dueCases {
		if done[c.game] {
			continue
		}
		done[c.game] = true
		teller, outcome := stakeTeller(b, c.game, c.settings), derive.OutcomeOf(builtinGame(b, "stake", c.game), c.width, c.outcome...)
		b.Run(c.game, func(b *testing.B) {
			for b.Loop() {
				_, _ = teller.Due(outcome, c.wager)
			}
		})
	}
}

func TestChoices(t *testing.T) {
	pump := stakeTeller(t, "pump", "count=1").Table()
	for settings, want := range map[string]string{"Difficulty=HARD": "count=5", "difficulty=hard count=5": "", "difficulty=odd": "", "": ""} {
		if got := pump.Implied(settingsOf(settings)); !maps.Equal(got, settingsOf(want)) {
			t.Errorf("%q implies %v, want %q", settings, got, want)
		}
	}
	for _, settings := range []string{"difficulty=hard count=1", "difficulty=odd", "count=2"} {
		if _, err := pump.Teller(settingsOf(settings)); !errors.As(err, new(*derive.ChoiceError)) {
			t.Errorf("%q gives %v", settings, err)
		}
	}
	if _, err := pump.Teller(nil); !errors.As(err, new(*derive.MissingParamError)) {
		t.Errorf("no count gives %v", err)
	}
	if _, err := stakeTeller(t, "plinko", "rows=8").Odds(wager{}); err == nil || !strings.Contains(err.Error(), "risk, which is not given: one of low, high") {
		t.Errorf("odds without a risk give %v", err)
	}
}

func TestShows(t *testing.T) {
	for _, c := range []struct {
		game, settings string
		outcome        values
		claimed        string
		shows, could   bool
	}{
		{"plinko", "rows=8", values{1}, "4x", true, true},
		{"plinko", "rows=8", values{1}, "2,1", true, true},
		{"plinko", "rows=8", values{1}, "2.0999999046325684", true, true},
		{"plinko", "rows=8 risk=low", values{1}, "4x", false, false},
		{"plinko", "rows=8", values{2}, "1", false, true},
		{"plinko", "rows=8", values{2}, "NaN", false, false},
		{"plinko-path", "", values{1, 1, 1, 1}, "0.71", true, true},
		{"plinko-path", "", values{1, 1, 1, 1}, "0.72", false, false},
		{"pump", "count=1", values{2}, "1.07", true, true},
		{"pump", "count=1", values{2}, "1.02x", true, true},
		{"pump", "count=1", values{2}, "1.11", false, true},
		{"pump", "count=1", values{2}, "0x", false, false},
		{"diamonds", "", values{0, 0, 1, 2, 3}, "0.10x", true, true},
		{"dice", "", values{200}, "2x", false, false},
	} {
		teller := stakeTeller(t, c.game, c.settings)
		shows, could := teller.Shows(derive.OutcomeOf(teller.Table().Game(), 0, c.outcome...), c.claimed), teller.CouldShow(c.claimed)
		if shows != c.shows || could != c.could {
			t.Errorf("%s %v as %q: shows %t, could show %t", c.game, c.outcome, c.claimed, shows, could)
		}
	}
}

func withPay(table string) string { return document(plainDraw+"}", plainDraw+`, "pay": `+table+"}") }

func TestOwnTable(t *testing.T) {
	game := onlyGame(t, withPay(`{"kind": "line", "edge": "0.02", "advertised": "0.98", "caps": {"btc": "20"}, "source": "our terms"}`))
	table := game.PayTable()
	advertised, _ := teller(t, table, "").Advertised()
	if limit, _ := table.Cap("BTC"); !table.Confirmed() || advertised != 0.98 || limit != 20 {
		t.Errorf("confirmed %t, advertised %g, cap %g", table.Confirmed(), advertised, limit)
	}
	if _, capped := table.Cap("eth"); capped || payTable(t, game, `{"kind": "result"}`).Confirmed() {
		t.Error("a cap or a confirmation came from nowhere")
	}
	for _, want := range []string{"0.98 * 100 / the number of winning rolls", "20 btc", "98%", `"our terms"`} {
		if !strings.Contains(game.Describe(), want) {
			t.Errorf("%q lacks %q", game.Describe(), want)
		}
	}
}

func TestBadPayTables(t *testing.T) {
	for table, want := range map[string]string{
		`{}`:                                  "kind is missing",
		`{"kind": "lottery"}`:                 "upgrade",
		`{"kind": "line"}`:                    "needs an edge",
		`{"kind": "line", "edge": 0}`:         "in a string",
		`{"kind": "line", "edge": "1"}`:       "fractions below 1",
		`{"kind": "line", "edge": "1e-2"}`:    "must be a decimal",
		`{"kind": "result", "edge": "0"}`:     "takes no edge",
		`{"kind": "slots", "pays": []}`:       "pays must hold",
		`{"kind": "mines", "edge": "0"}`:      "shown as tiles",
		`{"kind": "poker"}`:                   "deck of 52",
		`{"kind": "result", "round": "down"}`: "needs places",
		`{"kind": "fields", "fields": [{"name": "7", "pays": "2", "covers": [1]}]}`:                               "neither a number",
		`{"kind": "slots", "tables": [{"when": {"a": "b"}, "pays": ["1"]}, {"when": {"a": "b"}, "pays": ["2"]}]}`: "values of its own",
		`{"kind": "slots", "tables": [{"when": {"rows": 8}, "pays": ["1"]}]}`:                                     "no param of the game",
	} {
		if _, err := derive.Parse([]byte(withPay(table))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", table, err, want)
		}
	}
}

func FuzzPayTable(f *testing.F) {
	for _, c := range dueCases {
		if c.table == "" {
			f.Add(c.game, payTables[c.game], c.wager.Target, c.wager.Steps, []byte{1, 2})
		}
	}
	rules, _ := derive.Builtin("stake")
	f.Fuzz(func(t *testing.T, name, document string, target float64, steps int, picks []byte) {
		game, err := rules.Game(name)
		if err != nil {
			return
		}
		table, err := game.ParsePayTable([]byte(document))
		if err != nil {
			return
		}
		if text := table.Describe(); strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
			t.Errorf("the description %q is not printable", text)
		}
		in := anyInputs(game)
		maps.Copy(in.Params, map[string]map[string]string{"plinko": {"rows": "8"}, "pump": {"count": "1"}}[name])
		teller, err := table.Teller(in.Params)
		if err != nil {
			return
		}
		w := wager{Target: target, Direction: derive.Over, Steps: steps, Chips: []derive.Chip{{string(picks), 1}}}
		for _, pick := range picks {
			w.Picks = append(w.Picks, int64(pick))
		}
		outcome := roll(t, game, in, 0)
		if due, err := teller.Due(outcome, w); err == nil && !(due.Least >= 0 && due.Least <= due.Most && due.Most < math.Inf(1)) {
			t.Errorf("%+v is due", due)
		}
		teller.Shows(outcome, string(picks))
		teller.SetEffort(1 << 18)
		if odds, err := teller.Odds(w); err == nil && !(odds.Return >= 0 && odds.Deviation >= 0 && odds.WinChance < 1.000001) {
			t.Errorf("the odds are %+v", odds)
		}
	})
}
