package derive_test

import (
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func FuzzParseParams(f *testing.F) {
	f.Add("mines=3", "Mines =4")
	f.Add("audit_seed= a=b ", "rows=8")
	f.Add("=", "rows")
	f.Fuzz(func(t *testing.T, first, second string) {
		params, err := derive.ParseParams([]string{first, second})
		if err != nil {
			return
		}
		// Values may be hashed, so each must come through whole, and none may be dropped.
		var values []string
		for _, value := range params {
			values = append(values, value)
		}
		for _, pair := range []string{first, second} {
			if _, value, ok := strings.Cut(pair, "="); !ok || !slices.Contains(values, value) {
				t.Errorf("%q is lost in %q", pair, params)
			}
		}
	})
}

func TestSplitResults(t *testing.T) {
	for text, want := range map[string][]string{
		"":              nil,
		"1.50; 2.25;":   {"1.50", "2.25"},
		"1,50 2,25":     {"1,50", "2,25"},
		"1.50, 2.25":    {"1.50", "2.25"},
		"1.50,2.25":     {"1.50", "2.25"},
		"3,17,36":       {"3", "17", "36"},
		"4 13 20;1 2 3": {"4 13 20", "1 2 3"},
		"49,66":         {"49,66"},
		"2,027.27":      {"2,027.27"},
	} {
		if got := (derive.Range{Last: 1}).SplitResults(text); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
	if got := (derive.Range{}).SplitResults("4, 13, 20"); len(got) != 1 {
		t.Errorf("one nonce has the results %q", got)
	}
}

func FuzzSplitResults(f *testing.F) {
	f.Add("1,50 2,25;")
	f.Fuzz(func(t *testing.T, text string) {
		digits := func(text string) string {
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
		}
		if results := (derive.Range{Last: 1}).SplitResults(text); digits(strings.Join(results, " ")) != digits(text) {
			t.Errorf("%q gives %q", text, results)
		}
	})
}

// FuzzShownResults covers the readers of paths, multipliers and reported outcomes.
func FuzzShownResults(f *testing.F) {
	f.Add(`["left", "R"]`)
	f.Add("1.234,5x")
	var reporters []*derive.Reporter
	for _, name := range []string{"limbo", "keno", "video-poker", "snakes"} {
		game := builtinGame(f, "stake", name)
		reporter, err := game.Reporter(nil)
		if err != nil {
			f.Fatal(err)
		}
		reporters = append(reporters, reporter)
		f.Add(roll(f, game, example, 1).String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		if turns, rights, ok := derive.ReadPath(text); ok && (turns == 0 || rights > turns) {
			t.Errorf("%q has %d turns, %d to the right", text, turns, rights)
		}
		if value, ok := derive.ReadMultiplier(text); ok && !(value >= 0 && value <= math.MaxFloat64) {
			t.Errorf("%q is the multiplier %g", text, value)
		}
		for _, reporter := range reporters {
			if outcome, ok := reporter.Read(text); ok {
				printed := outcome.String()
				if again, ok := reporter.Read(printed); !ok || again.String() != printed {
					t.Errorf("%q is read as %s, which does not read back", text, printed)
				}
			}
		}
	})
}

func FuzzParseAnyHash(f *testing.F) {
	f.Add(" 0x" + strings.Repeat("5E", 32))
	f.Fuzz(func(t *testing.T, text string) {
		if hash, err := derive.ParseAnyHash(text); err == nil && (len(hash)%32 != 0 || !strings.Contains(strings.ToLower(text), hex.EncodeToString(hash))) {
			t.Errorf("%q gives %x", text, hash)
		}
	})
}
