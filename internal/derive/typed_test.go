package derive_test

import (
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
