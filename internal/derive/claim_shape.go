package derive

import (
	"strings"
	"unicode"
)

// HasShape reports whether a claim is written like the game's outcomes, of which one is given. If not, it may be
// something else that casinos call a result: a multiplier, a payout, a score or a count.
func (g *Game) HasShape(o Outcome, claimed string) bool {
	claimed = strings.TrimFunc(claimed, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
	number, places, isNumber := readMultiplier(strings.TrimLeft(claimed, "+-"))
	switch {
	case !isNumber:
		return len(o.values) <= 2 || !isScore(claimed)
	case len(o.values) > 1, g.display.Places == 0 && places > 1: // a spreadsheet writes 3 as 3.0, but not as 3.00
		return false
	}
	bounds, one := g.result.bounds, powersOfTen[g.display.Places]
	if fold, folds := g.result.block.(*foldBlock); folds && fold.kind == "sum" { // its own bounds hold every number
		each, most := fold.from.bounds, float64(fold.from.values)
		bounds = span{int64(max(-maxExact, most*float64(min(0, each.low)))), int64(min(maxExact, most*float64(max(0, each.high))))}
	}
	if number != 0 { // a formula that is off by one gives a number just out of range, but 0 is a loss
		bounds = span{bounds.low - one, bounds.high + one}
	}
	_, isOutcome := (&Reporter{shape: o, bounds: bounds}).Read(claimed)
	return isOutcome
}

// isScore reports whether a claim is two bare numbers, such as "21 18" or "3/10".
func isScore(claimed string) bool {
	numbers := strings.FieldsFunc(claimed, func(r rune) bool { return strings.ContainsRune(" ,/|;", r) })
	return len(numbers) == 2 && strings.Trim(numbers[0]+numbers[1], "0123456789") == ""
}
