package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/present/chart"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Charts returns inline SVG: the spread of the dice and limbo outcomes, and the running return of
// the most played games. It leaves out those that have no data.
func (r *Report) Charts() (charts []string) {
	charts = r.outcomeCharts()
	for _, sum := range r.Returns[:min(len(r.Returns), 4)] {
		charts = append(charts, r.returnChart(sum))
	}
	return charts
}

// limboBands are the lower ends of the bars.
var limboBands = []float64{1, 1.25, 1.5, 2, 3, 5, 10, 100}

func (r *Report) outcomeCharts() (charts []string) {
	e := r.audit.newExaminer()
	var dice, diceExpected [10]float64
	limbo, limboExpected := make([]float64, len(limboBands)), make([]float64, len(limboBands))
	for _, s := range r.audit.seeds {
		for _, index := range s.bets {
			b := e.bets.at(index)
			if b.status != Verified {
				continue
			}
			c := e.compare(s, b)
			switch roll, t := e.rollOf(b, c), c.setup.terms; {
			case t.faces != 0:
				dice[min(int(roll/10), 9)]++
				for i := range diceExpected {
					diceExpected[i] += 0.1
				}
			case t.reach != 0:
				above := 0.0
				for i, low := range slices.Backward(limboBands) {
					chance := t.reach / low
					if i == 0 {
						chance = 1
					}
					limboExpected[i], above = limboExpected[i]+chance-above, chance
				}
				limbo[max(0, len(limboBands)-1-countAbove(roll))]++
			}
		}
	}
	add := func(title string, label func(int) string, seen, expected []float64) {
		c := chart.Chart{
			Title: title, Description: "How many matching bets fell in each band, beside how many chance alone would put there.",
			Series: []chart.Series{{Name: "your bets", Values: seen}, {Name: "expected", Values: expected}},
		}
		for i := range seen {
			c.Labels = append(c.Labels, label(i))
		}
		if slices.Max(seen) > 0 {
			charts = append(charts, c.Bars())
		}
	}
	add("Dice rolls", func(i int) string { return fmt.Sprintf("%d+", 10*i) }, dice[:], diceExpected[:])
	add("Limbo results", func(i int) string { return fmt.Sprintf("%gx+", limboBands[i]) }, limbo, limboExpected)
	return charts
}

func countAbove(roll float64) int {
	at, found := slices.BinarySearch(limboBands, roll)
	if found {
		at++
	}
	return len(limboBands) - at
}

func (r *Report) returnChart(sum *Return) string {
	const points = 200
	a := r.audit
	bets := make([]uint32, 0, sum.Bets)
	for _, s := range a.seeds {
		for _, index := range s.bets {
			if of, _ := r.accounts.of(s, a.bets.at(index)); of == sum {
				bets = append(bets, index)
			}
		}
	}
	slices.SortStableFunc(bets, func(i, j uint32) int { return cmp.Compare(a.bets.at(i).time, a.bets.at(j).time) })

	labels, profits, staked := []string{"0"}, []float64{0}, []float64{0}
	profit, stakes, stride := 0.0, 0.0, int(math.Ceil(float64(len(bets))/points))
	for n, index := range bets {
		b := a.bets.at(index)
		profit += b.payout - b.stake
		stakes += b.stake
		if (n+1)%stride == 0 || n+1 == len(bets) {
			labels, profits, staked = append(labels, words.Grouped(n+1)), append(profits, profit), append(staked, stakes)
		}
	}
	c := chart.Chart{
		Title:       strings.TrimSpace(fmt.Sprintf("Profit over %s: %.24s %.12s", words.Plural(sum.Bets, "bet"), sum.Game, sum.Currency)),
		Description: sum.String(),
		Labels:      labels, Series: []chart.Series{{Name: "your profit", Values: profits}},
	}
	if sum.Expectation != nil {
		for i := range staked {
			staked[i] *= -sum.Expectation.HouseEdge
		}
		c.Series = append(c.Series, chart.Series{Name: "expected", Values: staked})
	}
	return c.Lines()
}
