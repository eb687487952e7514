package derive_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func detect(t *testing.T, in derive.Inputs, first uint64, results ...string) (found []string) {
	t.Helper()
	seen, err := derive.ParseObservations(results, first)
	if err != nil {
		t.Fatal(err)
	}
	for _, fit := range derive.Detect(in, seen, nil) {
		found = append(found, fmt.Sprintf("%s %s %v %d", fit.Game.Rules().Name(), fit.Game.Name(), fit.Params, fit.Shift))
	}
	return found
}

func TestDetect(t *testing.T) {
	crash := builtinGame(t, "stake-crash", "")
	latest := anyInputs(crash)
	earlier := latest
	link, _ := derive.Text.Hash(latest.ServerSeed)
	earlier.ServerSeed = fmt.Sprintf("%x", link)
	for want, got := range map[string][]string{
		"[classic dice map[] 0]":       detect(t, example, 0, "75.65", "73.05", "38=97.86"),
		"[classic dice map[] -1]":      detect(t, example, 1, "75.65", "73.05"),
		"[]":                           detect(t, example, 0, "75.65", "73.06"),
		"[stake mines map[mines:3] 0]": detect(t, example, 1, "4,13,20"),
		"[stake-crash crash map[] 0]":  detect(t, latest, 0, roll(t, crash, earlier, 0).String(), roll(t, crash, latest, 0).String()),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestDetectKnowsWhenItHasTooLittle(t *testing.T) {
	weak := derive.Detect(example, []derive.Observation{{Result: "75.65"}, {Result: "75.65"}}, nil)
	strong := derive.Detect(example, []derive.Observation{{Result: "75.65"}, {Nonce: 1, Result: "73.05"}}, nil)
	if weak[0].Chance < 1e-4 || strong[0].Chance > 1e-5 {
		t.Errorf("one roll has the chance %g, and two have %g", weak[0].Chance, strong[0].Chance)
	}
}

func FuzzParseObservations(f *testing.F) {
	f.Add("38=97.86", "12.5")
	f.Add("=", " ")
	f.Fuzz(func(t *testing.T, first, second string) {
		seen, err := derive.ParseObservations([]string{first, second}, 0)
		if err == nil && (len(seen) != 2 || seen[0].Result == "" || seen[1].Result == "") {
			t.Errorf("got %v", seen)
		}
	})
}

func TestRanges(t *testing.T) {
	for text, want := range map[string][]uint64{
		"38": {38}, "0-2": {0, 1, 2}, "7 .. 8": {7, 8}, "18446744073709551614-18446744073709551615": {math.MaxUint64 - 1, math.MaxUint64},
		"": nil, "-1": nil, "5-": nil, "3-2": nil, "1-2-3": nil, "1.5": nil, "0x10": nil, "18446744073709551616": nil,
	} {
		nonces, err := derive.ParseRange(text)
		if (err != nil) != (want == nil) || err == nil && !slices.Equal(slices.Collect(nonces.All()), want) {
			t.Errorf("%q: got %v, %v", text, nonces, err)
		}
	}
}

func FuzzParseRange(f *testing.F) {
	f.Add("0-99")
	f.Fuzz(func(t *testing.T, text string) {
		nonces, err := derive.ParseRange(text)
		if again, againErr := derive.ParseRange(nonces.String()); err == nil && (again != nonces || againErr != nil) {
			t.Errorf("%q gives %v, and then %v, %v", text, nonces, again, againErr)
		}
	})
}
