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

// BalanceCharts follows the money in the three currencies with the most bets. It counts third parties' games too.
func (r *Report) BalanceCharts() (charts []chart.Chart) {
	a := r.audit
	var currencies table[string, []uint32]
	var upper table[uint32, string]
	for index := range a.bets.count {
		b := a.bets.at(index)
		if b.status == Repeated || !(b.stake > 0 && b.payout >= 0) || !a.isMoney(b) {
			continue
		}
		_, currency := upper.find(b.kind, func(kind uint32) (uint32, string) { return kind, strings.ToUpper(a.kindAt(kind).currency) })
		_, bets := currencies.find(*currency, func(currency string) (string, []uint32) { return currency, nil })
		*bets = append(*bets, index)
	}
	slices.SortStableFunc(currencies.values, func(x, y []uint32) int { return len(y) - len(x) })
	for _, bets := range currencies.values[:min(len(currencies.values), 3)] {
		currency := strings.ToUpper(a.kindOf(a.bets.at(bets[0])).currency)
		c, _ := a.profitChart(bets, "your balance")
		c.Title = strings.TrimSpace(fmt.Sprintf("Balance over %s %.12s", words.Plural(len(bets), "bet"), inCurrency(currency)))
		final := c.Series[0].Values[len(c.Labels)-1]
		c.Description = "By your records, from 0 and without deposits, it ends at " + MoneyText(math.Round(final*1e8)/1e8, currency) + "."
		charts = append(charts, c)
	}
	return charts
}

func inCurrency(currency string) string {
	if currency == "" {
		return ""
	}
	return "in " + currency
}

func (r *Report) returnChart(sum *Return) string {
	a := r.audit
	bets := make([]uint32, 0, sum.Bets)
	for _, s := range a.seeds {
		for _, index := range s.bets {
			if of, _ := r.accounts.of(s, a.bets.at(index)); of == sum {
				bets = append(bets, index)
			}
		}
	}
	c, staked := a.profitChart(bets, "your profit")
	c.Title = strings.TrimSpace(fmt.Sprintf("Profit over %s: %.24s %.12s", words.Plural(sum.Bets, "bet"), sum.Game, sum.Currency))
	c.Description = sum.String()
	if sum.Expectation != nil {
		for i := range staked {
			staked[i] *= -sum.Expectation.HouseEdge
		}
		c.Series = append(c.Series, chart.Series{Name: "expected", Values: staked})
	}
	return c.Lines()
}

// profitChart sorts the bets by time, and returns their running profit with what was staked up to each point.
func (a *Audit) profitChart(bets []uint32, name string) (_ chart.Chart, staked []float64) {
	const points = 200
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
	return chart.Chart{Labels: labels, Series: []chart.Series{{Name: name, Values: profits}}}, staked
}
