package audit

import (
	"cmp"
	"math"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
)

// standing is how sure it is that a pay table is the casino's.
type standing uint8

const (
	guessed standing = iota // it counts if nearly all wins bear it out
	assumed                 // it counts unless nearly all wins are paid otherwise
	sure
)

// prices is what a kind of bet is settled by.
type prices struct {
	table    *derive.PayTable // the casino's own, or one that it may have; nil if none is known
	teller   *derive.Teller   // of that table; nil if the record's settings do not fit it
	standing standing
	limit    float64        // on one payout
	usual    *derive.Teller // where the table is not sure: the least that any casino pays; or nil
}

// winTeller returns a teller that knows when a bet against a line or a target wins, or nil for other games.
func (p *prices) winTeller() *derive.Teller {
	teller := cmp.Or(p.teller, p.usual)
	if teller == nil || teller.Table().CashesOutEarly() || (teller.Table().Kind() != "line" && teller.Table().Kind() != "target") {
		return nil
	}
	return teller
}

// tableOf returns the pay table that a game at a house may have, and how sure that is.
func (a *Audit) tableOf(h *house, game *derive.Game) (*derive.PayTable, standing) {
	if table := game.PayTable(); table != nil {
		return table, sure
	}
	if a.isExcerpt { // it must come to the same under any later program, so it carries its tables
		return a.excerptTable(game), sure
	}
	var table *derive.PayTable
	if h.profile != nil {
		table = h.profile.PayTable(game)
	}
	switch {
	case table == nil:
		return casino.PayTable(game), guessed
	case h.isPresumed:
		return table, guessed
	case h.isByRules:
		return table, assumed
	}
	return table, sure
}

func (a *Audit) pricesOf(h *house, game *derive.Game, k *kind) prices {
	p := prices{limit: math.Inf(1)}
	if p.table, p.standing = a.tableOf(h, game); p.table != nil {
		p.teller = a.tellerOf(p.table, k)
		if limit, isStated := p.table.Cap(k.currency); isStated {
			p.limit = limit
		}
	}
	if p.teller != nil && p.standing == sure {
		return p
	}
	usual, found := a.readings.tables.Load(game)
	if !found {
		usual, _ = a.readings.tables.LoadOrStore(game, casino.UsualPayTable(game))
	}
	if table := usual.(*derive.PayTable); table != nil {
		p.usual = a.tellerOf(table, k)
	}
	return p
}

// tellerOf shares tellers between kinds, since each remembers the odds that it has worked out.
func (a *Audit) tellerOf(table *derive.PayTable, k *kind) *derive.Teller {
	type key struct {
		table  *derive.PayTable
		params string
	}
	known, found := a.readings.tellers.Load(key{table, k.params})
	if !found {
		teller, _ := table.Teller(k.settings()) // nil leaves the bets unsettled, and the report counts those
		known, _ = a.readings.tellers.LoadOrStore(key{table, k.params}, teller)
	}
	return known.(*derive.Teller)
}

// unit is how the amounts in one file and currency may have been rounded.
type unit struct {
	places int
	lead   int // of the uneven stakes over those that are a multiple of 0.05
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

// unitOf is only for learnUnits, as a table remembers its last key.
func (a *Audit) unitOf(b *bet) *unit {
	_, u := a.units.find(a.unitKeyOf(b), func(key unitKey) (unitKey, unit) { return key, unit{places: fewestPlaces} })
	return u
}

func (a *Audit) unitKeyOf(b *bet) unitKey { return unitKey{a.playOf(b).source, a.kindOf(b).currency} }

// rounding returns by how much a payout at that multiplier may be off through rounding alone.
func (a *Audit) rounding(b *bet, multiplier float64) float64 {
	u := a.units.values[a.units.indexes[a.unitKeyOf(b)]]
	last := math.Pow10(-u.places)
	slack := last
	if u.lead > 0 { // stakes that were converted from another currency are rounded too, which the multiplier magnifies
		slack += last / 2 * multiplier
	}
	if a.kindOf(b).payment != records.Stated {
		slack = max(slack, 0.01*b.stake)
	}
	return slack
}

// Amounts are kept to cents at least. Beyond eight places, digits are more likely floating-point noise than money.
const fewestPlaces, mostPlaces = 2, 8

type unitKey struct {
	source   uint32
	currency string
}

// isWhole allows for the noise of a float32.
func isWhole(value float64) bool { return math.Abs(value-math.Round(value)) <= 1.2e-7*value }
