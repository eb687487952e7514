package audit

import (
	"math"

	"github.com/seedlog/seedlog/internal/derive"
)

// odds is what one wager pays in the long run, for each unit staked.
type odds struct {
	mean, square float64 // of the multiplier
	top          float64
	chance       float64 // of any payout
	error        float64 // of a mean that was sampled
	advertised   float64 // 0 if the casino states none
}

type oddsKey struct {
	teller       *derive.Teller
	target       float64
	direction    derive.Direction
	steps, picks int
}

type oddsOfWager struct {
	key  oddsKey
	odds odds
}

// oddsOf is false where the wager or the table leaves the odds open. Only the number of the picks counts.
func (e *examiner) oddsOf(teller *derive.Teller, w *derive.Wager) (odds, bool) {
	const maxRemembered = 1 << 16
	if math.IsNaN(w.Target) {
		return odds{}, false
	}
	key := oddsKey{teller, w.Target, w.Direction, w.Steps, len(w.Picks)}
	known, found := e.lastOdds.odds, key == e.lastOdds.key
	if !found {
		known, found = e.odds[key]
	}
	if !found || w.Chips != nil {
		known = workOutOdds(teller, *w)
	}
	if !found && w.Chips == nil && len(e.odds) < maxRemembered {
		e.odds[key] = known
	}
	if w.Chips == nil {
		e.lastOdds = oddsOfWager{key, known}
	}
	return known, known.top > 0
}

func workOutOdds(teller *derive.Teller, w derive.Wager) (o odds) {
	chances, err := teller.Chances(w)
	if err != nil {
		return o
	}
	for _, c := range chances {
		if c.Multiplier > 0 {
			o.mean += c.Probability * c.Multiplier
			o.square += c.Probability * c.Multiplier * c.Multiplier
			o.chance += c.Probability
			o.top = max(o.top, c.Multiplier)
		}
	}
	summary, _ := teller.Odds(w) // Chances has worked it out
	o.error = summary.Error
	o.advertised, _ = teller.Advertised()
	return o
}

// prospect adds up what some bets can be expected to pay.
type prospect struct {
	mean, square, variance float64
	largest                float64 // the most by which one bet can beat its mean
	error                  float64
}

func (p *prospect) add(stake float64, o odds) {
	p.mean += stake * o.mean
	p.square += stake * stake * o.square
	p.variance += stake * stake * max(0, o.square-o.mean*o.mean)
	p.largest = max(p.largest, stake*(o.top-o.mean))
	p.error += stake * o.error
}

// chanceOf bounds the chance of a total that is as far from the mean, on that side. Payouts are
// nothing like a bell curve, so it uses Bennett's inequality above the mean, and Maurer's below.
func (p *prospect) chanceOf(total float64) float64 {
	gap := max(0, math.Abs(total-p.mean)-3*p.error)
	switch {
	case p.variance == 0:
		return 1
	case total < p.mean:
		return math.Exp(-gap * gap / (2 * p.square))
	}
	u := p.largest * gap / p.variance
	return math.Exp(-p.variance / (p.largest * p.largest) * ((1+u)*math.Log1p(u) - u))
}

// deviation returns 0 where one win would be worth several, so that counting them would mislead.
func (p *prospect) deviation() float64 {
	if deviation := math.Sqrt(p.variance); p.largest <= deviation {
		return deviation
	}
	return 0
}
