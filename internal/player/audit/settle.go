package audit

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
)

// terms says when a bet on dice, limbo or crash wins, and how likely that is. The zero terms know neither.
type terms struct {
	faces, unit float64 // dice: how many rolls there are, and how many to a whole point
	reach       float64 // limbo: a result is x or more with the chance reach / x
	hurdle      float64 // limbo: a bet wins from its target times this
	isCrash     bool    // a bet wins if the round passes its target, though the player may have cashed out sooner
}

// limboTerms is for the built-in rules, since a rules document does not hold its pay table.
var limboTerms = map[string]terms{
	"stake": {reach: 0.99, hurdle: 1}, "stake-2020": {reach: 0.99, hurdle: 1}, "housebets": {reach: 0.99, hurdle: 1},
	"bcgame": {reach: 0.99, hurdle: 1}, "wolfbet": {reach: 0.99, hurdle: 1}, "bitsler": {reach: 0.98, hurdle: 1},
	"duel": {reach: 1, hurdle: 1 / 0.999},
}

// knownTerms saves reading a document again for every seed.
var knownTerms sync.Map

func termsOf(game *derive.Game) terms {
	if t, known := knownTerms.Load(game); known {
		return t.(terms)
	}
	var t terms
	switch rules := game.Rules(); game.Name() {
	case "limbo":
		t.hurdle = 1
		if rules.IsBuiltin() {
			t = cmp.Or(limboTerms[rules.Name()], t)
		}
	case "crash":
		t.isCrash = true
	case "dice":
		result := gjson.GetBytes(rules.Document(), "games.dice.result")
		faces, unit := result.Get("of").Float(), math.Pow10(game.Display().Places)
		if result.Get("block").Str == "draw" && !result.Get("first").Exists() && math.Abs(faces-100*unit) <= 1 {
			t = terms{faces: faces, unit: unit}
		}
	}
	if game.Rules().IsBuiltin() { // other games do not last, and would pile up
		knownTerms.Store(game, t)
	}
	return t
}

// won is false where it cannot tell, and for a roll of dice on the target, which sites settle differently.
func (t terms) won(roll, target float64, direction records.Direction) bool {
	const noise = 1e-6
	if t.isCrash {
		return target > 1 && roll > target+noise
	}
	if t.hurdle != 0 {
		return target > 1 && roll >= target*t.hurdle-noise
	}
	return t.faces != 0 && target > 0 && target < 100 && (roll-target)*float64(direction) > noise
}

// chance returns 0 where it cannot tell.
func (t terms) chance(target float64, direction records.Direction) float64 {
	switch {
	case t.reach != 0 && target > 1:
		return t.reach / (target * t.hurdle)
	case t.faces == 0 || !(target > 0 && target < 100):
	case direction == records.Under:
		return math.Ceil(target*t.unit-1e-6) / t.faces
	case direction == records.Over:
		return (t.faces - 1 - math.Floor(target*t.unit+1e-6)) / t.faces
	}
	return 0
}

// isShort reports whether a win was paid less than any such game pays. Limbo pays its target. For
// dice the pay table is not known, so it allows a house edge of a tenth.
func (t terms) isShort(b *bet, direction records.Direction) bool {
	if t.isCrash {
		return false
	}
	least := 0.99 * b.stake * b.target
	if t.hurdle == 0 {
		least = 0.9 * b.stake / t.chance(b.target, direction)
	}
	return b.payout < least && !math.IsInf(least, 0) && b.payout+min(lastPlace(b.stake), lastPlace(b.payout)) < least
}

// lastPlace returns the unit to which an amount may have been rounded: a hundredth, or less.
func lastPlace(amount float64) float64 {
	_, decimals, _ := strings.Cut(amountText(amount), ".")
	return math.Pow10(-max(2, len(decimals)))
}

// directionByPayout works out which side of its target a dice bet was on, or returns 0.
func (e *examiner) directionByPayout(b *bet) records.Direction {
	roll := e.rollOf(b, comparison{})
	switch {
	case math.IsNaN(roll+b.target+b.payout) || roll == b.target:
		return 0
	case (roll > b.target) == (b.payout > 0):
		return records.Over
	}
	return records.Under
}

// rollOf returns the roll that a bet is settled by: the record's, at the game's precision if it is verified.
func (e *examiner) rollOf(b *bet, c comparison) float64 {
	if roll, derived := c.outcome.Number(); derived && c.status == Verified {
		return roll
	}
	roll, err := strconv.ParseFloat(strings.Replace(e.bets.result(b), ",", ".", 1), 64)
	if err != nil {
		return math.NaN()
	}
	return roll
}
