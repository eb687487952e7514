package audit

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
)

// yardstick measures a kind of bet where no table counts: another edge cuts all wins alike.
type yardstick struct {
	teller      *derive.Teller // nil if there is none
	isStandIn   bool           // the table lacks a choice that the record names, so the teller spans all that it has
	setting     string         // what the table's prizes depend on, however the record spells it
	lacksChoice bool           // the record does not name one
}

func (t *tally) yardstickOf(b *bet, set *setup) *yardstick {
	if t.evenness.yardsticks[set.reading] == nil {
		t.evenness.yardsticks[set.reading] = newYardstick(set.reading, t.kindOf(b))
	}
	return t.evenness.yardsticks[set.reading]
}

func newYardstick(r *reading, k *kind) *yardstick {
	y := &yardstick{teller: cmp.Or(r.usual, r.teller)}
	table := r.table
	if y.teller != nil {
		table = y.teller.Table()
	}
	if table == nil {
		return y
	}
	anyChoice, err := table.Teller(r.params)
	if err != nil {
		return y
	}
	if y.teller == nil {
		y.teller = anyChoice
		y.isStandIn = true
	}
	for _, param := range r.game.Params() {
		y.setting += spelledPlainly(cmp.Or(r.params[param.Name], param.Default)) + "&"
	}
	given := map[string]string{}
	for name, value := range k.settings() {
		given[spelledPlainly(name)] = spelledPlainly(value)
	}
	for _, choice := range anyChoice.Missing() {
		y.setting += given[choice] + "&"
		y.lacksChoice = y.lacksChoice || given[choice] == ""
	}
	return y
}

func spelledPlainly(value string) string {
	value = strings.ToLower(strings.TrimSpace(value))
	if number, err := strconv.Atoi(value); err == nil {
		return strconv.Itoa(number)
	}
	return value
}

// measure returns what a yardstick gives a bet, and which prize that is.
func (t *tally) measure(s *seed, b *bet, y *yardstick) (settlement, prize, bool) {
	c := t.compare(s, b)
	hasOutcome := c.agreement.Agrees() || t.playOut(s, b, &c)
	if !hasOutcome || !(b.stake > 0) || math.IsNaN(t.paidFor(b)) || b.is(stillOpen) {
		return settlement{}, prize{}, false
	}
	due, ok := t.due(b, &c, y.teller)
	if !ok {
		return settlement{}, prize{}, false
	}
	won := prize{setting: y.setting, multiplier: float32(due.most / b.stake)}
	switch y.teller.Table().Kind() {
	case "line":
		won.target = t.wager.Target
		won.side = t.wager.Direction
	case "hits":
		won.picks = len(t.wager.Picks)
	case "slots":
		if y.isStandIn {
			won.slot = c.outcome.String()
		}
	}
	return due, won, true
}

// prize tells apart the wins that some table may pay differently, by nothing that the table ignores.
type prize struct {
	setting    string
	multiplier float32 // the most by the yardstick, without a float's noise
	target     float64
	side       derive.Direction
	picks      int
	slot       string
}
