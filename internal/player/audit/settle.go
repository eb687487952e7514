package audit

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// noise is the share by which an honest payout may be off. Sites multiply by a float32.
const noise = 1e-6

// settlement is what one bet was due by one table, as amounts.
type settlement struct{ least, most float64 }

// settle holds a bet's payout against what was due, and flags it.
func (e *examiner) settle(s *seed, index uint32, c *comparison) {
	b, set := e.bets.at(index), c.setup
	paid := e.paidFor(b)
	if set.game == nil || c.status == BadRow || !(b.stake > 0) || math.IsNaN(paid) || !e.playOut(s, b, c) {
		return
	}
	if b.is(stillOpen) && (s.isShared || set.mayStayOpen()) {
		return
	}
	b.flags &^= stillOpen
	fault := paidShort
	if paid <= 0 {
		fault = unpaid
	}
	if due, ok := e.due(b, c, set.teller); ok {
		b.flags |= settled
		b.setIf(roundedFar, e.isRoundedFar(b, paid, due.least))
		switch isShort := e.isBelow(b, paid, due.least); {
		case !isShort:
			b.setIf(byTable, paid > 0 && !e.isBelow(b, due.most, paid))
			return
		case set.standing == sure:
			b.flags |= fault
			return
		}
		b.flags |= belowTable
	}
	if due, ok := e.due(b, c, set.usual); ok {
		b.flags |= settled
		b.setIf(roundedFar, e.isRoundedFar(b, paid, due.least))
		b.setIf(fault, e.isBelow(b, paid, due.least))
	}
}

// paidFor returns a bet's payout, or NaN if that is not known.
func (e *examiner) paidFor(b *bet) float64 {
	awaitsStake := math.IsNaN(b.stake) && !math.IsNaN(b.profit)
	if math.IsNaN(b.payout) && !awaitsStake && !b.is(badAmount) && e.sources[e.playOf(b).source].hasPayouts {
		return 0 // others in its file have one
	}
	return b.payout
}

// isBelow reports whether one of a bet's amounts is below another by more than rounding.
func (e *examiner) isBelow(b *bet, amount, other float64) bool {
	if amount >= other*(1-noise) {
		return false
	}
	return amount+e.rounding(b, other/b.stake)*(1-noise) <= other*(1-noise)
}

// isRoundedFar reports whether a payout lacks a large part of what was due, and only rounding excuses that.
func (e *examiner) isRoundedFar(b *bet, paid, due float64) bool {
	return paid < due*(1-largePart) && !e.isBelow(b, paid, due)
}

// playOut leaves in the comparison the outcome that a bet is settled by, and reports whether there is one. That is
// the record's own while the seed is secret, or where the two differ: that is a finding of its own.
func (e *examiner) playOut(s *seed, b *bet, c *comparison) (ok bool) {
	set := c.setup
	switch {
	case set.teller == nil && set.usual == nil, set.isDefaulted, c.agreement == verify.StandIn, errors.Is(c.cause, errUnsettled):
		return false
	case c.agreement.Agrees():
		return true
	case set.asMultiplier || e.kindOf(b).certainty == records.Paid || set.reporter() == nil:
		return false
	}
	c.outcome, ok = set.reporter().Read(e.resultOf(s, b))
	return ok
}

// due takes a bet that is played out. It is false where the player's choices are not known.
func (e *examiner) due(b *bet, c *comparison, teller *derive.Teller) (settlement, bool) {
	if teller == nil {
		return settlement{}, false
	}
	table, w := teller.Table(), &e.wager
	if !e.readWager(b, c.setup, table) {
		return settlement{}, false
	}
	if w.Picks != nil && table.Kind() == "poker" { // a record may give the final hand, of which the first deal's cards were held
		dealt := c.outcome.Values()[:min(5, len(c.outcome.Values()))]
		w.Picks = slices.DeleteFunc(w.Picks, func(card int64) bool { return !slices.Contains(dealt, card) })
	}
	if w.Direction == 0 && b.payout > 0 && table.Kind() == "line" {
		w.Direction = winningSide(c.outcome, b.target)
	}
	due, err := teller.Due(c.outcome, *w)
	if e.mayHaveLeft(b, table) && e.isBelow(b, b.payout, due.Least*b.stake) {
		return settlement{}, false
	}
	return settlement{min(due.Least*b.stake, c.setup.limit), due.Most * b.stake}, err == nil
}

// heldAgainstSteps settles a multiplier by the steps that the record shows. By the outcome alone that of any safe
// step agrees, and 0x is undecided.
func (e *examiner) heldAgainstSteps(b *bet, c *comparison) verify.Agreement {
	shown, isMultiplier := derive.ReadMultiplier(e.bets.result(b))
	teller := c.setup.teller
	isOpen := c.agreement.Agrees() || c.agreement == verify.Undecided
	if !isOpen || !isMultiplier || teller == nil || !e.kindOf(b).hasPicks || !e.readWager(b, c.setup, teller.Table()) {
		return c.agreement
	}
	switch due, err := teller.Due(c.outcome, e.wager); {
	case err != nil:
	case c.agreement == verify.Undecided && shown == 0 && due.Most == 0: // the player went a step too far
		return verify.Same
	case teller.Table().HasSteps() && shown+multiplierStep < due.Least*(1-noise):
		return verify.Undecided
	}
	return c.agreement
}

// mayHaveLeft reports whether a win may be one that the player cashed out before its target.
func (e *examiner) mayHaveLeft(b *bet, table *derive.PayTable) bool {
	return table.CashesOutEarly() && !e.kindOf(b).cashedOut && b.payout > 0 && !e.isBelow(b, b.payout, b.stake)
}

// directionOf returns the side of its line that a bet was on: as its record says, or as its result and payout show. That may be 0.
func (e *examiner) directionOf(b *bet, set *setup) derive.Direction {
	if given := e.kindOf(b).direction; given != 0 || math.IsNaN(b.payout) || set.reporter() == nil {
		return given
	}
	outcome, ok := set.reporter().Read(e.bets.result(b))
	switch {
	case !ok:
		return 0
	case b.payout > 0:
		return winningSide(outcome, b.target)
	}
	return -winningSide(outcome, b.target)
}

func winningSide(o derive.Outcome, target float64) derive.Direction {
	switch roll, _ := o.Number(); {
	case roll > target:
		return derive.Over
	case roll < target:
		return derive.Under
	}
	return 0
}

// readWager puts what the player chose in the examiner's wager, and reports whether that could be read.
func (e *examiner) readWager(b *bet, set *setup, table *derive.PayTable) (ok bool) {
	k, w := e.kindOf(b), &e.wager
	*w = derive.Wager{Direction: k.direction}
	if b.target > 0 {
		w.Target = b.target
	}
	switch picks := e.picksOf(b); {
	case picks == "":
		return true
	case k.picksAreSteps:
		steps, err := strconv.Atoi(picks)
		w.Steps = steps
		return err == nil
	case table.Kind() == "fields":
		e.chips, ok = appendChips(e.chips[:0], picks)
		w.Chips = e.chips
		return ok
	case set.reporter() == nil:
		return false
	default:
		w.Picks, ok = set.reporter().Values(e.picks[:0], picks)
		e.picks = w.Picks
	}
	for i := range w.Picks {
		w.Picks[i] += int64(set.shift)
	}
	return ok
}

// appendChips reads "red", or "17=0.5 red=2" with amounts in any unit.
func appendChips(chips []derive.Chip, text string) (_ []derive.Chip, ok bool) {
	total, priced := 0.0, 0
	for word := range records.Words(text) {
		field, amount, hasAmount := strings.Cut(word, "=")
		share := 1.0
		if hasAmount {
			var err error
			if share, err = strconv.ParseFloat(amount, 64); err != nil {
				return chips, false
			}
			priced++
		}
		chips, total = append(chips, derive.Chip{On: field, Share: share}), total+share
	}
	for i := range chips {
		chips[i].Share /= total
	}
	return chips, total > 0 && (priced == len(chips) || len(chips) == 1)
}

// tableUse counts the wins that a table which is not sure was held against.
type tableUse struct {
	table          *derive.PayTable
	standing       standing
	byTable, below int
}

// countPayouts notes how the seed's wins fit each table that is only presumed.
func (e *examiner) countPayouts(s *seed) {
	for _, index := range s.bets {
		b := e.bets.at(index)
		if !b.is(byTable|belowTable) || b.status == Repeated {
			continue
		}
		set := e.setupOf(s, b)
		if set.standing == sure {
			continue
		}
		at := slices.IndexFunc(s.tables, func(use tableUse) bool { return use.table == set.table })
		if at < 0 {
			at, s.tables = len(s.tables), append(s.tables, tableUse{table: set.table, standing: set.standing})
		}
		if b.is(byTable) {
			s.tables[at].byTable++
		} else {
			s.tables[at].below++
		}
	}
}
