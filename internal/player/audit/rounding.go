package audit

import (
	"math"
	"slices"

	"github.com/seedlog/seedlog/internal/records"
)

// unit is how the amounts in one file and currency may have been rounded.
type unit struct {
	places  int // that the values need
	written int // with any zeros at the end; 0 unless the currency is one of dearCoins
	lead    int // of the uneven stakes over those that are a multiple of 0.05
}

// learnUnits finds the last decimal place of the amounts in each file and currency.
func (a *Audit) learnUnits() {
	for index := range a.bets.count {
		b := a.bets.at(index)
		u := a.unitOf(b)
		for _, amount := range [...]float64{b.payout, b.stake} {
			for u.places < mostPlaces && amount > 0 && !isWhole(amount*math.Pow10(u.places)) {
				u.places++
			}
		}
		if b.stake > 0 {
			u.lead += 1 - 2*count(isWhole(b.stake*20))
		}
	}
}

// learnWritten notes how many decimal places a bet's amounts are written with. Zeros at the end say nothing of a
// currency in which a casino may round to cents, and pad.
func (a *Audit) learnWritten(b *bet, places int) {
	if places <= fewestPlaces {
		return
	}
	places = min(places, mostPlaces)
	if u := a.unitOf(b); places > u.written && slices.Contains(dearCoins, currencyKey(a.kindOf(b).currency)) {
		u.written = places
	}
}

// dearCoins are those of which a hundredth is too much money to round off.
var dearCoins = []string{"btc", "wbtc", "eth", "ltc", "bch", "bnb", "sol", "xmr", "dash", "zec"}

// unitOf is only for learning, as a table remembers its last key.
func (a *Audit) unitOf(b *bet) *unit {
	_, u := a.units.find(a.unitKeyOf(b), func(key unitKey) (unitKey, unit) { return key, unit{places: fewestPlaces} })
	return u
}

func (a *Audit) learntUnit(b *bet) unit {
	if b.is(borrowsAmount) { // its own file does not show how that was rounded
		return unit{places: fewestPlaces, lead: 1}
	}
	return a.units.values[a.units.indexes[a.unitKeyOf(b)]]
}

func (a *Audit) unitKeyOf(b *bet) unitKey { return unitKey{a.playOf(b).source, a.kindOf(b).currency} }

// rounding returns by how much a payout at that multiplier may be off through rounding alone.
func (a *Audit) rounding(b *bet, multiplier float64) float64 {
	u := a.learntUnit(b)
	slack := u.slackAt(u.places, multiplier)
	if u.written > u.places { // a spreadsheet may have added the zeros, so they tell only against a large shortfall
		slack = max(u.slackAt(u.written, multiplier), min(slack, largePart*multiplier*b.stake))
	}
	if a.kindOf(b).payment != records.Stated {
		slack = max(slack, 0.01*b.stake)
	}
	return slack
}

func (u unit) slackAt(places int, multiplier float64) float64 {
	last := math.Pow10(-places)
	if u.lead > 0 { // stakes that were converted from another currency are rounded too, which the multiplier magnifies
		return last + last/2*multiplier
	}
	return last
}

// largePart is the share of a win beyond which its loss is not passed over as rounding.
const largePart = 0.05

// Amounts are kept to cents at least. Beyond eight places, digits are more likely floating-point noise than money.
const fewestPlaces, mostPlaces = 2, 8

type unitKey struct {
	source   uint32
	currency string
}

// isWhole allows for the noise of a float32.
func isWhole(value float64) bool { return math.Abs(value-math.Round(value)) <= 1.2e-7*value }
