package derive_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

// costlyTable has more settings than a survey can afford, under a formula that can only be sampled.
func costlyTable(t testing.TB, game, kind, prizes string) *derive.PayTable {
	var entries []string
	for i := range 100 {
		entries = append(entries, fmt.Sprintf(`{"when": {"risk": "r%d"}, %s}`, i, prizes))
	}
	return payTable(t, builtinGame(t, "bcgame", game), fmt.Sprintf(`{"kind": %q, "tables": [%s]}`, kind, strings.Join(entries, ",")))
}

func TestASurveyStopsWhenItsWorkIsSpent(t *testing.T) {
	t.Parallel()
	var survey derive.Survey
	table := costlyTable(t, "mines", "mines", `"edge": "0.01"`)
	if returns, complete := survey.Returns(table); complete || len(returns) == 0 || len(returns) >= 100 {
		t.Fatalf("%d returns, complete: %v", len(returns), complete)
	}
	if returns, complete := survey.Returns(table); complete || len(returns) > 0 {
		t.Fatalf("a spent survey gave %d returns", len(returns))
	}
}

func BenchmarkCostlySurvey(b *testing.B) {
	for _, table := range []*derive.PayTable{
		costlyTable(b, "mines", "mines", `"edge": "0.01"`), costlyTable(b, "video-poker", "poker", `"hands": {"pair": "1"}`),
	} {
		b.Run(table.Kind(), func(b *testing.B) {
			for b.Loop() {
				new(derive.Survey).Returns(table)
			}
		})
	}
}

func FuzzParseWager(f *testing.F) {
	table := payTable(f, builtinGame(f, "stake", "mines"), `{"kind": "mines", "edge": "0.01"}`)
	teller, err := table.Teller(map[string]string{"mines": "3"})
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{"5", "1,2,3", "1,1", "-1", "9999999999", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, picks string) {
		wager, err := table.ParseWager(map[string]string{"picks": picks})
		if err != nil {
			return
		}
		if odds, err := teller.Odds(wager); err == nil && odds.Against(0.99) != derive.AsAdvertised {
			t.Errorf("picks=%q returns %s", picks, odds.Percent())
		}
	})
}
