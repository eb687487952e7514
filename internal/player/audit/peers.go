package audit

import (
	"math"

	"github.com/seedlog/seedlog/internal/derive"
)

// Where no table settles a payout, the bets beside it may still show that something is amiss.

// detail is how closely a record lets its payout be checked.
type detail uint8

const (
	unsettled detail = iota
	bounded          // it lacks a choice of the player's, so only the least that any would pay is known
	onOffer          // it has a multiplier, and no amounts
	complete
	detailCount
)

// details counts the bets of each file and game by their detail. A casino that blanks a cell in
// the wins that it did not pay leaves them poorer than the rest.
type details struct {
	table[detailKey, [detailCount]int]
}

type detailKey struct {
	source uint32
	game   *derive.Game
}

func (d *details) add(key detailKey, of detail) {
	_, counts := d.find(key, func(key detailKey) (detailKey, [detailCount]int) { return key, [detailCount]int{} })
	counts[of]++
}

// poorer counts the bets with less detail than another of their file and game.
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
func (t *tally) addDetail(b *bet, set *setup, isSettled bool) {
	k, teller := t.kindOf(b), t.tellerThatCounts(set)
	if teller == nil && set.teller != nil || !b.agreement.Agrees() || b.stake == 0 || b.is(stillOpen) || b.is(badAmount) {
		return
	}
	of := complete
	switch {
	case !isSettled && b.stake > 0 && teller != nil && teller.Table().CashesOutEarly(): // a round that was lost by hand has no target
		return
	case !isSettled:
		of = unsettled
	case !t.isMoney(b):
		of = onOffer
	case lacksSide(k, teller), teller.LacksChoice():
		of = bounded
	}
	t.details.add(detailKey{t.playOf(b).source, set.game}, of)
}

func lacksSide(k *kind, teller *derive.Teller) bool {
	return k.direction == 0 && teller.Table().Kind() == "line"
}

// diceWins holds wins against each other, where the casino's table is not known. The same line must pay the same.
type diceWins map[line]multipliers

type line struct {
	kind   uint32
	game   *derive.Game
	target float64
	side   derive.Direction
}

// multipliers bounds what all the wins on a line were paid, allowing for rounding. They were paid unevenly if least is above most.
type multipliers struct {
	least, most float64
	wins        int
}

func (t *tally) addDiceWin(b *bet, set *setup) {
	const maxLines = 1 << 16
	key := line{b.kind, set.game, b.target, t.directionOf(b, set)}
	paid, known := t.diceWins[key]
	if !known {
		if len(t.diceWins) == maxLines {
			return
		}
		paid.most = math.Inf(1)
	}
	slack := t.rounding(b, b.payout/b.stake) + noise*b.payout
	t.diceWins[key] = multipliers{max(paid.least, (b.payout-slack)/b.stake), min(paid.most, (b.payout+slack)/b.stake), paid.wins + 1}
}

func (d diceWins) uneven() (wins int) {
	for _, paid := range d {
		if paid.least > paid.most {
			wins += paid.wins
		}
	}
	return wins
}
