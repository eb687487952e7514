package derive

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// IsGuise reports whether a claim that does not match may still be this outcome, written in another way:
// rounded or cut, without its point, in another order, or in part.
func (o Outcome) IsGuise(claimed string) bool {
	d := o.display
	if d.Depth == 0 {
		return o.isNumberGuise(unquoted(claimed))
	}
	values, _, err := o.readList(nil, claimed)
	if err != nil || len(values) > len(o.values) {
		return false
	}
	return o.isRearranged(values) || (d.Places > 0 && o.isShortenedList(values, claimed))
}

// IsRenumbered reports whether a claim is the outcome's tiles, counted from one more or one less,
// or its whole numbers, such as a slot, counted from one more.
func (o Outcome) IsRenumbered(claimed string) bool {
	values, _, err := o.readList(nil, claimed)
	switch d := o.display; {
	case err != nil || len(values) != len(o.values):
		return false
	case d.Kind == ShowTiles:
		return o.isRearranged(shiftedBy(values, 1)) || o.isRearranged(shiftedBy(values, -1))
	default:
		return d.Kind == ShowNumber && d.Places == 0 && o.agrees(shiftedBy(values, -1))
	}
}

func (o Outcome) isNumberGuise(claimed string) bool {
	units, err := o.display.readValue(claimed)
	if err != nil || o.display.Places == 0 {
		return false
	}
	number, _ := o.Number()
	lacksPoint := !strings.ContainsAny(claimed, ".,") && units == float64(o.values[0])*float64(powersOfTen[o.display.Places])
	isRoundedUp := o.display.truncated && units == math.Round(o.unrounded)
	return lacksPoint || isRoundedUp || IsShortened(claimed, number)
}

// IsShortened reports whether a claimed number is that one, rounded or cut to the digits that it shows.
func IsShortened(claimed string, number float64) bool {
	digits, power, _ := strings.Cut(strings.ToLower(strings.Trim(claimed, "xX× ")), "e")
	exponent, _ := strconv.Atoi(power) // 0 if there is none
	digits, isNegative := strings.CutPrefix(strings.TrimPrefix(digits, "+"), "-")
	if isNegative {
		number = -number
	}
	value, places, ok := readMultiplier(digits)
	const hair = 1e-6 // of the last digit, for floating point
	lost := (number*math.Pow10(-exponent) - value) * math.Pow10(places)
	return ok && lost >= -0.5-hair && lost < 1-hair
}

func (o Outcome) isShortenedList(values []int64, claimed string) bool {
	numbers := strings.FieldsFunc(claimed, func(r rune) bool { return !strings.ContainsRune("0123456789.eE+-", r) })
	for i, number := range numbers[:min(len(numbers), len(values))] {
		if values[i] != o.values[i] && !IsShortened(number, float64(o.values[i])/float64(powersOfTen[o.display.Places])) {
			return false
		}
	}
	return len(numbers) == len(values)
}

func shiftedBy(values []int64, shift int64) []int64 {
	shifted := slices.Clone(values)
	for i := range shifted {
		shifted[i] += shift
	}
	return shifted
}

// isRearranged reports whether the values are some of the outcome's. Of turns and of rows nearly any are, as they
// have few values to choose from, so those count only in the orders that a page has a use for: backwards, or like with like.
func (o Outcome) isRearranged(values []int64) bool {
	if o.display.Depth == 2 {
		claimed, rows := slices.Collect(slices.Chunk(values, o.width)), o.Rows()
		isInOrder := slices.EqualFunc(claimed, rows, isSubset)
		slices.Reverse(rows)
		return isInOrder || slices.EqualFunc(claimed, rows, isSubset)
	}
	if o.display.Kind != ShowLabels || o.display.AnyOrder {
		return isSubset(values, o.values)
	}
	backwards := slices.Clone(o.values[:len(values)])
	slices.Reverse(backwards)
	isGrouped := len(slices.Compact(slices.Clone(values))) == len(slices.Compact(slices.Sorted(slices.Values(values))))
	return slices.Equal(values, backwards) || (isGrouped && isSubset(values, o.values))
}

func isSubset(part, whole []int64) bool {
	return isSubsequence(slices.Sorted(slices.Values(part)), slices.Sorted(slices.Values(whole)))
}

// MayBeSteps reports whether the outcome is how far a player can safely go, and a claim how far they went:
// to a cash-out, or one step too far.
func (g *Game) MayBeSteps(o Outcome, claimed string) bool {
	fold, folds := g.result.block.(*foldBlock)
	steps, err := o.display.readValue(unquoted(claimed))
	return folds && fold.kind == "least" && err == nil && steps <= float64(o.values[0]+1)
}
