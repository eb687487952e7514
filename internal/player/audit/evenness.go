package audit

import (
	"math"
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
)

// evenness holds the wins of each game against each other, where no table counts.
type evenness struct {
	games      map[*derive.Game]*gameWins
	yardsticks map[*reading]*yardstick
}

func newEvenness() evenness {
	return evenness{map[*derive.Game]*gameWins{}, map[*reading]*yardstick{}}
}

type gameWins struct {
	count      int
	prizes     map[prize]bounds // on the multiplier that each was paid
	share      bounds           // on what all were paid, as a part of what the yardstick gives
	paid, fair float64          // in all: the most before rounding, and the least with no edge

	isOffTable      bool // some do not fit the presumed table, or there is none
	hasUnpaid       bool
	hasUnevenPrize  bool
	fitsNoOtherList bool // the game has no list of prizes, or a win is too far below it
}

// bounds holds the values that fit some amounts, allowing for their rounding.
type bounds struct{ least, most float64 }

var unbounded = bounds{0, math.Inf(1)}

func (b bounds) within(least, most float64) bounds {
	return bounds{max(b.least, least), min(b.most, most)}
}

func (b bounds) isEmpty() bool { return b.least > b.most }

// listedKinds are the tables whose prizes each casino picks one by one.
var listedKinds = []string{"slots", "hits", "matches", "poker", "steps", "product"}

const (
	multiplierStep = 0.01 // to which a casino may round its multipliers
	maxPrizes      = 1 << 16

	largestEdge  = 0.1 // as in the usual table for dice
	leastOfPrize = 0.5 // that another list may pay, as a part of the presumed one
)

// addWin passes over losses, and the bets that a table which counts has settled.
func (t *tally) addWin(s *seed, b *bet, set *setup) {
	if b.is(unpaid|paidShort) || t.countsTable(set.reading) {
		return
	}
	y := t.yardstickOf(b, set)
	mayHaveWon := y.isStandIn || (b.is(settled) && (b.payout > 0 || b.is(belowTable|roundedFar)))
	if !mayHaveWon {
		return
	}
	table, isUsual := y.teller.Table(), y.teller == set.usual
	if isUsual && table.Kind() == "target" { // it pays the same everywhere
		return
	}
	due, won, ok := t.measure(s, b, y)
	mayBeLoss := due.least == 0 // under some choice; a stand-in's prizes must still be even
	if !ok || due.most == 0 || (mayBeLoss && !y.isStandIn) {
		return
	}
	wins := t.evenness.of(set.game)
	wins.count++
	paid := max(t.paidFor(b), 0)
	slack := t.rounding(b, paid/b.stake) + noise*paid
	wins.isOffTable = wins.isOffTable || !b.is(byTable)
	if !y.lacksChoice {
		wins.addPrize(won, (paid-slack)/b.stake, (paid+slack)/b.stake)
	}
	if mayBeLoss {
		return
	}
	if isUsual { // its leeway spans all edges, and a casino has only one
		due.least /= 1 - table.Leeway()
	}
	wins.add(paid, slack+multiplierStep*b.stake, due, returnOf(y.teller))
	wins.hasUnpaid = wins.hasUnpaid || paid == 0
	wins.fitsNoOtherList = wins.fitsNoOtherList || !slices.Contains(listedKinds, table.Kind()) ||
		y.lacksChoice || paid+slack < leastOfPrize*due.least
}

// returnOf takes a table that states no return to have no edge.
func returnOf(teller *derive.Teller) float64 {
	if stated, isStated := teller.Advertised(); isStated {
		return stated
	}
	return 1
}

func (e evenness) of(game *derive.Game) *gameWins {
	if e.games[game] == nil {
		e.games[game] = &gameWins{prizes: map[prize]bounds{}, share: unbounded}
	}
	return e.games[game]
}

func (w *gameWins) add(paid, slack float64, due settlement, tableReturn float64) {
	w.paid += paid + slack
	w.fair += due.least / tableReturn
	w.share = w.share.within((paid-slack)/due.most, (paid+slack)/due.least)
}

func (w *gameWins) addPrize(key prize, least, most float64) {
	multiplier, isKnown := w.prizes[key]
	if !isKnown {
		if len(w.prizes) == maxPrizes {
			return
		}
		multiplier = unbounded
	}
	w.prizes[key] = multiplier.within(least, most)
	w.hasUnevenPrize = w.hasUnevenPrize || w.prizes[key].isEmpty()
}

// areEven reports whether one edge, or one list of prizes, explains all the wins.
func (w *gameWins) areEven() bool {
	if w.hasUnpaid || w.hasUnevenPrize || w.paid < (1-largestEdge)*w.fair {
		return false
	}
	return !w.share.isEmpty() || !w.fitsNoOtherList
}

// uneven counts the wins of the games in which some may have been paid short.
func (e evenness) uneven() (count int) {
	for _, wins := range e.games {
		if wins.isOffTable && !wins.areEven() {
			count += wins.count
		}
	}
	return count
}
