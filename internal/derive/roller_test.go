package derive_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// forced rolls a game on digests that are given in hex, and filled up with zeros.
func forced(t *testing.T, rules, gameName string, digests ...string) (derive.Outcome, error) {
	t.Helper()
	game := builtinGame(t, rules, gameName)
	roller := newRoller(t, game, anyInputs(game))
	var decoded [][]byte
	for _, digest := range digests {
		data, err := hex.DecodeString(digest + strings.Repeat("0", len(digest)%2))
		if err != nil {
			t.Fatal(err)
		}
		decoded = append(decoded, data)
	}
	roller.ForceDigests(decoded...)
	return roller.Roll(0)
}

func TestConstructedDigests(t *testing.T) {
	fs := func(n int) string { return strings.Repeat("f", n) }
	for _, c := range []struct {
		name, rules, game string
		digests           []string
		want              string
	}{
		{"the last accepted field", "classic", "", []string{"f423f00001"}, "99.99"},
		{"the first rejected field", "classic", "", []string{"f424000001"}, "0.01"},
		{"the twelfth field", "classic", "", []string{fs(55) + "0007bffff"}, "1.23"},
		{"the fallback, not the leftover", "classic", "", []string{fs(60) + "0001"}, "99.99"},
		{"the 25th field", "primedice-legacy", "", []string{fs(120) + "0007bfff"}, "1.23"},
		{"the leftover digits", "duckdice", "", []string{fs(125) + "07b"}, "1.23"},
		{"no field and no fallback", "windice", "", []string{fs(128)}, "error: no acceptable field"},
		{"below the last multiple", "duel", "dice", []string{"ffffe15c00000005"}, "100.00"},
		{"at the last multiple", "duel", "dice", []string{"ffffe15d00000005"}, "0.05"},
		{"a power of two rejects nothing", "duel", "plinko", []string{fs(8)}, "16"},
		{"a draw stays in its digest", "duel", "mines", []string{fs(64), ""}, "error: no acceptable field"},
		{"251 is a die and 252 is not", "d6", "", []string{"fcfbfdfeff00"}, "6 1"},
		{"dice across two digests", "d6", "", []string{fs(62) + "02", "ff04"}, "3 5"},
		{"endless rejection", "d6", "", []string{fs(64)}, "error: rejected 512 fields in a row"},
		{"a digest that is hashed again", "999dice", "", []string{fs(126) + "00", "f42400f423ff"}, "99.9999"},
		{"the least scaled field", "stake", "dice", []string{""}, "0.00"},
		{"the greatest scaled field", "stake", "dice", []string{fs(8)}, "100.00"},
		{"just below a step", "stake", "roulette", []string{"06eb3e45"}, "0"},
		{"just above a step", "stake", "roulette", []string{"06eb3e46"}, "1"},
		{"exactly a half is tails", "stake", "flip", []string{"8000000080000001", ""}, "tails heads" + strings.Repeat(" tails", 18)},
		{"the ninth draw opens a digest", "stake", "keno", []string{"", fs(8)}, "1 2 3 4 5 6 7 8 40 9"},
		{"float64, where exact is 1.32", "stake", "limbo", []string{"bfffff"}, "1.31x"},
		{"float64, where exact is 1.32", "stake-crash", "", []string{"bfffffff"}, "1.31x"},
		{"the least multiplier", "stake", "limbo", []string{fs(8)}, "1.00x"},
		{"the greatest multiplier", "stake", "limbo", []string{""}, "16609443.84x"},
		{"division by zero meets the cap", "housebets", "", []string{""}, "1000000.00x"},
		{"an exact quotient", "duel", "limbo", []string{"7fffffff"}, "2.000000x"},
		{"just under it", "duel", "limbo", []string{"80000000"}, "1.999999x"},
		{"just under a half", "freebitcoin", "", []string{"000346dc"}, "0"},
		{"just over a half", "freebitcoin", "", []string{"000346dd"}, "1"},
		{"the top rounds to 10000", "freebitcoin", "", []string{fs(8)}, "10000"},
		{"a multiple of 101 busts", "bustabit-v1", "", []string{"8" + strings.Repeat("0", 61) + "20"}, "0.00x"},
		{"its neighbour does not", "bustabit-v1", "", []string{"8" + strings.Repeat("0", 61) + "21"}, "1.99x"},
		{"just under a half", "bustabit", "", []string{"7" + fs(12)}, "1.97x"},
		{"which nine digits make a half", "bcgame-crash", "", []string{"7" + fs(12)}, "1.98x"},
		{"the last window", "bcgame", "hash-dice", []string{"00000000000002e" + strings.Repeat("0", 31) + "8"}, "5000"},
		{"equal keys keep their order", "bcgame", "keno", []string{""}, "1 30 11 40 2 29 12 39 3 28"},
	} {
		outcome, err := forced(t, c.rules, c.game, c.digests...)
		if cause, fails := strings.CutPrefix(c.want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s, %s: got %q, %v; want %s", c.rules, c.name, outcome, err, c.want)
			}
		} else if err != nil || outcome.String() != c.want {
			t.Errorf("%s, %s: got %q, %v; want %s", c.rules, c.name, outcome, err, c.want)
		}
	}
}

func TestHMACAgreesWithTheStandardLibrary(t *testing.T) {
	for name, newHash := range map[string]func() hash.Hash{"hmac-sha256": sha256.New, "hmac-sha512": sha512.New} {
		for _, key := range []string{"{server}", "{server}{nonce}"} {
			game := onlyGame(t, document("hmac-sha256", name, "{server}", key, plainDraw, `{"block": "repeat", "count": 40, "each": {"block": "field"}}`))
			for length := 1; length <= 260; length++ { // across the block sizes, for key and message
				in := derive.Inputs{ServerSeed: strings.Repeat("k", length), ClientSeed: strings.Repeat("m", 260-length)}
				var want []int64
				for counter := 0; len(want) < 40; counter++ {
					mac := hmac.New(newHash, []byte(strings.NewReplacer("{server}", in.ServerSeed, "{nonce}", "5").Replace(key)))
					fmt.Fprintf(mac, "%s:5:%d", in.ClientSeed, counter)
					for word := range slices.Chunk(mac.Sum(nil), 4) {
						want = append(want, int64(binary.BigEndian.Uint32(word)))
					}
				}
				if got := roll(t, game, in, 5).Values(); !slices.Equal(got, want[:40]) {
					t.Fatalf("%s under %s, with a seed of %d bytes", name, key, length)
				}
			}
		}
	}
}

func TestARollDependsOnlyOnItsInputs(t *testing.T) {
	games := builtinGames(t)
	rapid.Check(t, func(rt *rapid.T) {
		game := games[rapid.IntRange(0, len(games)-1).Draw(rt, "game")]
		used := newRoller(t, game, anyInputs(game))
		for _, nonce := range rapid.SliceOfN(rapid.Uint64Max(math.MaxUint32), 1, 4).Draw(rt, "nonces") {
			want := roll(t, game, anyInputs(game), nonce).String()
			got, err := used.Roll(nonce)
			kept := got.Clone()
			steps, _ := used.Explain(nonce)
			_, _ = used.Roll(nonce / 2)
			if err != nil || kept.String() != want || steps[len(steps)-1].Text != want {
				rt.Fatalf("%s: got %s, explained %v, want %s: %v", game.Name(), kept, steps[len(steps)-1], want, err)
			}
		}
	})
}

func TestNoGameWithAFixedKeyAllocatesPerRoll(t *testing.T) {
	if testenv.DetectsRaces() {
		t.Skip("the race detector makes the standard library's hashes allocate")
	}
	for _, game := range builtinGames(t) {
		roller, nonce := newRoller(t, game, anyInputs(game)), uint64(1000)
		if allocations := testing.AllocsPerRun(20, func() {
			nonce++
			if _, err := roller.Roll(nonce); err != nil {
				t.Fatal(err)
			}
		}); allocations > 0 && !roller.HasVaryingKey() {
			t.Errorf("%s %s allocates %v times a roll", game.Rules().Name(), game.Name(), allocations)
		}
	}
}

func TestExplainFollowsTheWorkedExample(t *testing.T) {
	steps, err := newRoller(t, builtinGame(t, "classic", ""), example).Explain(38)
	want := []derive.Step{
		{Label: "key", Text: `"` + exampleSeed + `"`},
		{Label: "message", Text: `"shattered-demo-42:38"`},
		{Label: "digest", Text: "HMAC-SHA256 = fcef41d3ea9f800aec45cd1027317ca1721636c71a46f34d833bf263ccb4a14b"},
		{Label: "field", Text: "fcef4 = 1036020, rejected: not below 1000000"},
		{Label: "field", Text: "1d3ea = 119786, accepted: below 1000000"},
		{Label: "draw", Text: "119786 mod 10000 = 9786"},
		{Label: "scale", Text: "9786 / 100 = 97.86"},
		{Label: "outcome", Text: "97.86"},
	}
	if err != nil || !slices.Equal(steps, want) {
		t.Errorf("got %q, %v", steps, err)
	}
}

func TestAnExplanationIsBounded(t *testing.T) {
	game := onlyGame(t, document(`"counter"`, `"draw"`, "{client}", strings.Repeat("{client}", 6), plainDraw, repeatOf(1024, plainDraw)))
	in := derive.Inputs{ServerSeed: exampleSeed, ClientSeed: strings.Repeat("a", 1024)}
	steps, err := newRoller(t, game, in).Explain(0)
	if err != nil || len(fmt.Sprint(steps)) > 2<<20 || steps[len(steps)-1].Text != roll(t, game, in, 0).String() {
		t.Errorf("got %d steps, %v", len(steps), err)
	}
}

func TestBadInputs(t *testing.T) {
	with := func(params map[string]string) derive.Inputs {
		return derive.Inputs{ServerSeed: exampleSeed, Params: params}
	}
	for _, c := range []struct {
		rules, game string
		in          derive.Inputs
		nonce       uint64
		want        string
	}{
		{"classic", "", derive.Inputs{}, 0, "server seed is missing"},
		{"classic", "", derive.Inputs{ServerSeed: "a", ClientSeed: strings.Repeat("a", 1025)}, 0, "client seed is longer than 1024"},
		{"classic", "", with(map[string]string{"mines": "3"}), 0, `no parameter "mines"`},
		{"stake", "mines", example, 0, "needs the parameter mines (1 to 24)"},
		{"stake", "mines", with(map[string]string{"mines": "25"}), 0, "allows 1 to 24"},
		{"stake", "dragon-tower", with(map[string]string{"size": "2", "count": "3"}), 0, "3 different numbers out of 2"},
		{"duel", "dice", derive.Inputs{ServerSeed: exampleSeed + " "}, 0, "server seed must be an even number of hex digits"},
		{"bustabit", "", example, 0, "needs a salt"},
		{"999dice", "", example, 0, "client seed must be a whole number"},
		{"999dice", "", derive.Inputs{ServerSeed: exampleSeed, ClientSeed: "-5"}, 1 << 32, "no nonce above 4294967295"},
	} {
		roller, err := builtinGame(t, c.rules, c.game).Roller(c.in)
		if err == nil {
			_, err = roller.Roll(c.nonce)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %q", c.rules, c.game, err, c.want)
		}
	}
}

func TestFormulas(t *testing.T) {
	for formula, want := range map[string]int64{
		"2 + 3 * 4": 14, "(2 + 3) * 4": 20, "20 - 5 - 3": 12, "64 / 4 / 2": 8, "floor(7 / 2) * 2": 6, "0 - 2.5": -3,
		"(0.1 * 10 - 1) * 100000000000000000000": 0, // a fused multiply and add would give 5551
		"significant(123456, 2)":                 120000,
		"significant(0.125, 2) * 100":            13, // a tie goes away from zero
		"decimals(0.25, 1) * 10":                 3,
		"decimals(1.005, 2) * 100":               100, // 1.005 is a little less in float64
	} {
		if got := roll(t, onlyGame(t, document(plainDraw, formulaOf(formula))), example, 0).Values()[0]; got != want {
			t.Errorf("%s = %d, want %d", formula, got, want)
		}
	}
	for _, result := range []string{formulaOf("1 / 0"), formulaOf("0 / 0"), formulaOf("9007199254740992"), formulaOf("decimals(x, 99)"),
		`{"block": "table", "values": [1], "from": {"block": "field"}}`} {
		if outcome, err := newRoller(t, onlyGame(t, document(plainDraw, result)), example).Roll(0); err == nil {
			t.Errorf("%s gives %s", result, outcome)
		}
	}
}

func TestTableAndLiteralBraces(t *testing.T) {
	game := onlyGame(t, document("{client}:", "{{{client}}}:", plainDraw, `{"block": "table", "values": [10, 20, 30], "from": {"block": "sort", "from": {"block": "take", "count": 3, "of": 3}}}`))
	steps, err := newRoller(t, game, example).Explain(0)
	if err != nil || steps[1].Text != `"{shattered-demo-42}:0:0"` || steps[len(steps)-1].Text != "10 20 30" {
		t.Errorf("got %q, %v", steps, err)
	}
}

func TestReplacementCharactersFollowJavaScript(t *testing.T) {
	for input, want := range map[string]string{
		"a\xe2\x82b": "a?b", "\xf0\x9f\x92": "?", "\xc0\x80": "??", "\xed\xa0\x80": "???", "\xf4\x90": "??",
		"\xe2\x82\xac": "€", "\xe0\x80": "??", "\xf1\x80\x80\xe1\x80\xc2b": "???b", "\xef\xbf\xbd\x80": "??",
	} {
		if got := derive.ReplaceInvalidUTF8([]byte(input)); got != strings.ReplaceAll(want, "?", "\ufffd") {
			t.Errorf("%q gives %q", input, got)
		}
	}
}
