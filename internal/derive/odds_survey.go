package derive

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
)

const (
	// rowEffort is the work that one row of a survey may take, beside that of poker's best holds.
	rowEffort = 1 << 20
	// rowOverhead stands for making a row's teller, and bounds the number of rows.
	rowOverhead = 1 << 15
)

// Survey works out the returns of pay tables that nobody vouches for. All its answers together take
// about as much work as one of [Teller.Odds] may. The zero Survey is ready, and is for one goroutine.
type Survey struct{ spent int64 }

// Return is the odds of one example of a wager.
type Return struct {
	Setting    string // such as "risk=low rows=8"
	Advertised float64
	Odds
}

// Returns gives the odds of typical wagers under each of the table's settings. A parameter that
// the table does not name has its default, or its lowest value. It reports whether it left none out.
func (s *Survey) Returns(t *PayTable) (returns []Return, complete bool) {
	complete = true
	for i := range t.variants {
		v := &t.variants[i]
		for _, example := range t.examples(v) {
			if s.spent >= fullEffort {
				return returns, false
			}
			setting := t.exampleSetting(v)
			odds, err := s.odds(t, setting, example)
			if err != nil {
				complete = false
				continue
			}
			maps.Copy(setting, example)
			returns = append(returns, Return{DescribeSetting(setting), float64(v.Advertised), odds})
		}
	}
	return returns, complete
}

func (s *Survey) odds(t *PayTable, setting, example map[string]string) (Odds, error) {
	s.spent += rowOverhead + t.game.rollCost()
	teller, err := t.Teller(setting)
	if err != nil {
		return Odds{}, err
	}
	wager, err := t.ParseWager(example)
	if err != nil {
		return Odds{}, err
	}
	cache := &teller.odds
	cache.effort = rowEffort
	if t.doc.Kind == "poker" {
		cache.effort += pokerCost
	}
	odds, err := teller.Odds(wager)
	s.spent += cache.spent
	if cache.sample != nil {
		s.spent += cache.effort // for settling the sample
	}
	return odds, err
}

func (t *PayTable) exampleSetting(v *variant) map[string]string {
	setting := map[string]string{}
	for _, param := range t.game.params {
		if !param.Text && param.Default == "" {
			setting[param.Name] = strconv.FormatInt(param.Min, 10)
		}
	}
	maps.Copy(setting, v.when)
	return setting
}

// examples returns wagers as ParseWager reads them. They reach every prize that the table lists for a pick or a step.
func (t *PayTable) examples(v *variant) (wagers []map[string]string) {
	add := func(name, value string) { wagers = append(wagers, map[string]string{name: value}) }
	countTo := func(name string, last int) {
		for count := range last {
			add(name, strconv.Itoa(count+1))
		}
	}
	switch p := v.payer.(type) {
	case *linePayer:
		for _, tenths := range []int64{1, 5, 9} {
			line := string(t.game.display.appendValue(nil, p.rolls.low+p.rolls.size()*tenths/10))
			wagers = append(wagers, map[string]string{"target": line, "direction": "over"}, map[string]string{"target": line, "direction": "under"})
		}
	case *targetPayer:
		for _, target := range []string{"1.5", "2", "10", "100"} {
			add("target", target)
		}
	case *fieldsPayer:
		if p.straight != 0 {
			add("chips", strconv.FormatInt(p.numbers.high, 10))
		}
		for _, field := range t.doc.Fields {
			name, _, _ := strings.Cut(field.Name, "|")
			add("chips", name)
		}
	case *hitsPayer:
		countTo("picks", len(v.ByPicks))
	case *minesPayer, *climbPayer, *stepsPayer:
		countTo("steps", max(1, len(v.Pays)))
	case *productPayer:
		const mostSteps = 5
		countTo("steps", mostSteps)
	default:
		return []map[string]string{nil}
	}
	return wagers
}

// Comparison is how a return stands to the figure that the casino advertises.
type Comparison string

// The comparisons.
const (
	AsAdvertised    Comparison = "agrees"
	BelowAdvertised Comparison = "below"
	AboveAdvertised Comparison = "above"
)

// Against allows for three standard errors, and for a figure that is rounded to its last digit,
// though by no more than a quarter of a percentage point.
func (o Odds) Against(advertised float64) Comparison {
	const mostRounding = 0.0025
	_, digits, _ := strings.Cut(showFloat(advertised), ".")
	slack := min(mostRounding, math.Pow10(-len(digits))/2) + 3*o.Error
	switch {
	case o.Return < advertised-slack:
		return BelowAdvertised
	case o.Return > advertised+slack:
		return AboveAdvertised
	}
	return AsAdvertised
}

// Percent writes the return, with its standard error if it is sampled.
func (o Odds) Percent() string {
	if o.Exact {
		return ShowPercent(o.Return)
	}
	return fmt.Sprintf("%.2f%% ± %.2f%%", 100*o.Return, 100*o.Error)
}

// ShowPercent writes a fraction as a percentage with up to six digits.
func ShowPercent(fraction float64) string {
	return showFloat(apply(opSignificant, 100*fraction, 6)) + "%"
}
