package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
)

// Where no table counts, one that does not still serves as a yardstick: another edge cuts all wins alike.

// evenness holds the wins of each game against each other.
type evenness map[*derive.Game]*gameWins

type gameWins struct {
	count     int
	prizes    map[prize]bounds // on the multiplier that each was paid
	share     bounds           // on what all were paid, as a part of what the yardstick gives
	paid, due float64          // in all

	isOffTable      bool // some do not fit the presumed table, or there is none
	hasUnpaid       bool
	hasUnevenPrize  bool
	fitsNoOtherList bool // the game has no list of prizes, or a win is too far below it
}

// prize tells apart the wins that some table may pay differently.
type prize struct {
	params     string
	target     float64
	side       derive.Direction
	picks      int
	multiplier float32 // by the yardstick, without a float's noise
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

	// Another list may pay so small a part of the presumed one: for one prize, and for all wins together.
	leastOfPrize, leastOfAll = 0.5, 0.9
)

// addWin passes over losses, and the bets that a table which counts has settled.
func (t *tally) addWin(s *seed, b *bet, set *setup) {
	mayHaveWon := b.is(settled) && (b.payout > 0 || b.is(belowTable))
	if !mayHaveWon || b.is(unpaid|paidShort) || t.countsTable(set.reading) {
		return
	}
	yardstick := cmp.Or(set.usual, set.teller)
	if yardstick.Table().Kind() == "target" && yardstick == set.usual { // it pays the same everywhere
		return
	}
	c := t.compare(s, b)
	if !t.playOut(s, b, &c) {
		return
	}
	due, ok := t.due(b, &c, yardstick)
	if !ok || due.least == 0 {
		return
	}
	if yardstick == set.usual { // its leeway spans all edges, and a casino has only one
		due.least /= 1 - yardstick.Table().Leeway()
	}
	wins := t.evenness.of(set.game)
	paid := 0.0
	if b.payout > 0 {
		paid = b.payout
	}
	slack := t.rounding(b, paid/b.stake) + noise*paid
	wins.add(paid, slack+multiplierStep*b.stake, due)
	wins.isOffTable = wins.isOffTable || !b.is(byTable)
	wins.hasUnpaid = wins.hasUnpaid || (paid == 0 && t.isBelow(b, 0, due.least))
	wins.fitsNoOtherList = wins.fitsNoOtherList || !slices.Contains(listedKinds, yardstick.Table().Kind()) ||
		yardstick.LacksChoice() || paid+slack < leastOfPrize*due.least
	if !yardstick.LacksChoice() {
		key := prize{t.kindOf(b).params, t.wager.Target, t.wager.Direction, len(t.wager.Picks), float32(due.most / b.stake)}
		wins.addPrize(key, (paid-slack)/b.stake, (paid+slack)/b.stake)
	}
}

func (e evenness) of(game *derive.Game) *gameWins {
	if e[game] == nil {
		e[game] = &gameWins{prizes: map[prize]bounds{}, share: unbounded}
	}
	return e[game]
}

func (w *gameWins) add(paid, slack float64, due settlement) {
	w.count++
	w.paid += paid
	w.due += due.least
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
	fitsOtherList := !w.fitsNoOtherList && w.paid >= leastOfAll*w.due
	return !w.hasUnpaid && !w.hasUnevenPrize && (!w.share.isEmpty() || fitsOtherList)
}

// uneven counts the wins of the games in which some may have been paid short.
func (e evenness) uneven() (count int) {
	for _, wins := range e {
		if wins.isOffTable && !wins.areEven() {
			count += wins.count
		}
	}
	return count
}
