package audit

import (
	"cmp"
	"math"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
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

// learnUnits finds the last decimal place of the payouts in each file and currency. A payout may have been rounded to it.
func (a *Audit) learnUnits() {
	a.units = map[unitKey]float64{}
	for source := range a.sources {
		var places table[string, int]
		for index := a.sources[source].first; index < a.endOf(source); index++ {
			b := a.bets.at(index)
			_, most := places.find(a.kindOf(b).currency, func(currency string) (string, int) { return currency, fewestPlaces })
			for *most < mostPlaces && b.payout > 0 && !isWhole(b.payout*math.Pow10(*most)) {
				*most++
			}
			for *most < mostPlaces && b.stake > 0 && !isWhole(b.stake*math.Pow10(*most)) {
				*most++
			}
		}
		for i, currency := range places.keys {
			a.units[unitKey{source, currency}] = math.Pow10(-places.values[i])
		}
	}
}

// Amounts are kept to cents at least. Beyond eight places, digits are more likely floating-point noise than money.
const fewestPlaces, mostPlaces = 2, 8

type unitKey struct {
	source   int
	currency string
}

// isWhole allows for the noise of a float32.
func isWhole(value float64) bool { return math.Abs(value-math.Round(value)) <= 1.2e-7*value }

func (a *Audit) endOf(source int) uint32 {
	if source+1 < len(a.sources) {
		return a.sources[source+1].first
	}
	return a.bets.count
}
