package audit

import (
	"cmp"
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
)

// Where no table settles a payout, the bets beside it may still show that something is amiss.

// detail is how closely a record lets its payout be checked.
type detail uint8

const (
	unsettled detail = iota
	unlisted         // it names a choice that the table lacks
	bounded          // it lacks a choice of the player's, so only the least that any would pay is known
	onOffer          // it has a multiplier, and no amounts
	complete
	detailCount
)

// details counts the bets of each game, by its name, by their detail. A casino that blanks a cell in
// the wins that it did not pay leaves them poorer than the rest, whichever file it puts them in.
type details struct {
	table[string, [detailCount]int]
}

func (d *details) add(game string, of detail) {
	_, counts := d.find(game, func(game string) (string, [detailCount]int) { return game, [detailCount]int{} })
	counts[of]++
}

// poorer counts the bets with less detail than another of their game.
func (d *details) poorer() (bets int) {
	for _, counts := range d.values {
		below := 0
		for _, count := range counts {
			if count > 0 {
				bets += below
				below = count
			}
		}
	}
	return bets
}

// addDetail passes over the bets that have nothing due, or that another check speaks of.
// A table that does not count shows as well as any what a record lacks.
func (t *tally) addDetail(s *seed, b *bet, set *setup) {
	k, teller := t.kindOf(b), cmp.Or(t.tellerThatCounts(set), set.teller)
	isSettled := b.is(settled)
	if !b.agreement.Agrees() || b.stake == 0 || b.is(stillOpen) || b.is(badAmount) || (set.table == nil && set.usual == nil) {
		return
	}
	of := complete
	switch {
	case !isSettled && t.isBelowTarget(b, set):
		return
	case teller == nil && t.hasStandIn(s, b, set):
		of = unlisted
	case !isSettled:
		of = unsettled
	case !t.isMoney(b):
		of = onOffer
	case lacksSide(k, teller), lacksPicks(k, teller), teller.LacksChoice():
		of = bounded
	}
	t.details.add(set.game.Name(), of)
}

// hasStandIn reports whether a bet that no teller settles can still be measured.
func (t *tally) hasStandIn(s *seed, b *bet, set *setup) bool {
	y := t.yardstickOf(b, set)
	if !y.isStandIn {
		return false
	}
	_, _, ok := t.measure(s, b, y)
	return ok
}

// lacksPicks is for the games that can be settled in part without them: by the number of steps, or by every way to hold.
func lacksPicks(k *kind, teller *derive.Teller) bool {
	return (!k.hasPicks || k.picksAreSteps) && slices.Contains([]string{"mines", "climb", "poker"}, teller.Table().Kind())
}

func lacksSide(k *kind, teller *derive.Teller) bool {
	return k.direction == 0 && teller.Table().Kind() == "line"
}
