package audit

import (
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/chart"
)

// GameCharts returns inline SVG: the profit on the most played games, and the spread of the dice and
// limbo outcomes. It leaves out those that have no data.
func (r *Report) GameCharts() (charts []string) {
	for _, sum := range r.Returns[:min(len(r.Returns), 4)] {
		charts = append(charts, r.returnChart(sum))
	}
	return append(charts, r.outcomeCharts()...)
}

// limboBands are the lower ends of the bars.
var limboBands = []float64{1, 1.25, 1.5, 2, 3, 5, 10, 100}

func (r *Report) outcomeCharts() (charts []string) {
	e := r.audit.newExaminer()
	var known table[*derive.Game, bool] // as the answer takes a thousand rolls
	rollsPercent := func(game *derive.Game) bool {
		_, does := known.find(game, func(game *derive.Game) (*derive.Game, bool) { return game, casino.RollsPercent(game) })
		return *does
	}
	var dice, diceExpected [10]float64
	limbo, limboExpected := make([]float64, len(limboBands)), make([]float64, len(limboBands))
	for _, s := range r.audit.seeds {
		for _, index := range s.bets {
			b := e.bets.at(index)
			if b.status != Verified {
				continue
			}
			c := e.compare(s, b)
			teller := c.setup.winTeller()
			switch roll, _ := c.outcome.Number(); {
			case teller == nil:
			case teller.Table().Kind() == "line" && rollsPercent(c.setup.game):
				dice[min(int(roll/10), 9)]++
				for i := range diceExpected {
					diceExpected[i] += 0.1
				}
			case teller.Table().Kind() == "target":
				above := 0.0
				for i, low := range slices.Backward(limboBands) {
					chance := 1.0
					if i > 0 {
						reaching, _ := e.oddsOf(teller, &derive.Wager{Target: low}) // no odds expect nothing
						chance = reaching.chance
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
