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

// mayStayOpen reports whether a round waits for the player's next move. It needs one of the tellers.
func (p *prices) mayStayOpen() bool {
	table := cmp.Or(p.teller, p.usual).Table()
	return table.StopsAnyTime() || table.Kind() == "poker"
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
