package derive

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxClaimLength = 64 << 10

// Matches reports whether a result that a casino showed is this outcome. An error means that the
// claim cannot be read as a result of this game, which says nothing against the casino.
//
// Numbers are compared at the game's own precision. Floating-point noise passes, and so do further
// digits where the game rounds down; a claim with fewer digits is the number that it says. A list
// is JSON, or values between commas or spaces, or what String prints. Sets match in any order.
func (o Outcome) Matches(claimed string) (bool, error) {
	switch {
	case o.display == nil:
		return false, errors.New("there is no outcome to compare with")
	case len(claimed) > maxClaimLength:
		return false, fmt.Errorf("the claimed result is longer than %d bytes", maxClaimLength)
	case o.display.Depth == 0:
		units, err := o.display.readValue(unquoted(claimed))
		return err == nil && o.matchesNumber(units), err
	}
	var buffer [64]int64
	values, regular, err := o.readList(buffer[:0], claimed)
	if err != nil || !regular {
		return false, err
	}
	isSet := o.display.AnyOrder && o.display.Depth == 1
	switch agrees := o.agrees(values[:min(len(values), len(o.values))]); {
	case agrees && len(values) < len(o.values):
		return false, ErrPartial
	case agrees && len(values) > len(o.values) && !isSet:
		return false, fmt.Errorf("the claimed result has %d values and the game gives %d, though they begin alike: check the game's parameters",
			len(values), len(o.values))
	case o.display.Kind == ShowCards && len(values) < len(o.values) && isSubsequence(values, o.values):
		return false, errors.New("those cards are dealt, but not first: give all the cards in the order dealt, the dealer's too")
	case o.display.measured && len(values) == 1 && len(o.values) > 1:
		return false, fmt.Errorf("the game gives %d numbers, and one alone may be a multiplier: give them all", len(o.values))
	default:
		return agrees && len(values) == len(o.values), nil
	}
}

// ErrPartial means that a claimed result agrees with the outcome as far as it goes, like the first
// cards of a hand or the one mine that was hit.
var ErrPartial = errors.New("the claimed result is only a part of the outcome: give the whole result, or check the game's parameters")

// agrees reports whether the outcome begins with these values. Where order does not matter, it
// sorts each row of them, and the last may be any part of its row.
func (o Outcome) agrees(values []int64) bool {
	if !o.display.AnyOrder {
		return slices.Equal(values, o.values[:len(values)])
	}
	var buffer [64]int64
	for start, width := 0, o.rowLength(); start < len(values); start += width {
		claimed := values[start:min(start+width, len(values))]
		derived := append(buffer[:0], o.values[start:start+width]...)
		slices.Sort(claimed)
		slices.Sort(derived)
		if !isSubsequence(claimed, derived) {
			return false
		}
	}
	return true
}

// isSubsequence reports whether whole has the values of part, in that order. For sorted lists that makes
// part a subset, in which a repeated value counts as often as it occurs.
func isSubsequence(part, whole []int64) bool {
	for _, value := range whole {
		if len(part) > 0 && part[0] == value {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func (o Outcome) matchesNumber(units float64) bool {
	whole, onlyNoise := withoutNoise(units)
	derived := float64(o.values[0])
	switch {
	case onlyNoise && whole == derived:
		return true
	case math.IsNaN(o.unrounded):
		return false
	case !onlyNoise:
		return math.Floor(units) == derived || math.Floor(units) == math.Floor(o.unrounded)
	case units == whole:
		// In float64 1.15 * 100 is below 115, so a result of 1.14 is 1.15 before it is rounded down.
		unit := float64(powersOfTen[o.display.Places])
		return whole == derived+1 && float64(float64(whole/unit)*unit) == o.unrounded
	}
	// A hair below a border is the next number with noise, unless the result lies there too.
	return units < whole && o.unrounded < whole && whole-o.unrounded <= 2*noise(whole)
}

// noise bounds how far storing a whole number of units in a float32 or a float64 moves it.
func noise(whole float64) float64 { return min(0.01, max(1e-9, 1.2e-7*math.Abs(whole))) }

// withoutNoise returns the nearest whole number, and whether only noise lies between.
func withoutNoise(units float64) (float64, bool) {
	whole := math.Round(units)
	return whole, math.Abs(units-whole) <= noise(whole)
}

// readList appends a claim's values. It is not regular if it has rows of another length than the
// outcome's, or a value that lies between the game's.
func (o Outcome) readList(values []int64, claimed string) (_ []int64, regular bool, err error) {
	rowEnds, separators := "])}|;/\n", "[({,\"' \t\r\n\u00a0"
	if strings.Contains(claimed, "[") {
		rowEnds = "])}|;/" // indented JSON breaks its lines anywhere
	}
	regular = true
	rowStart, wordStart := 0, 0
	for i, r := range claimed + "]" {
		endsRow := strings.ContainsRune(rowEnds, r)
		if !endsRow && !strings.ContainsRune(separators, r) {
			continue
		}
		if word := claimed[wordStart:i]; word != "" {
			if units, err := o.display.readValue(word); err == nil {
				whole, ok := withoutNoise(units)
				values, regular = append(values, int64(whole)), regular && (ok || o.display.measured)
			} else if longer, ok := o.display.appendLetters(values, word); ok {
				values = longer
			} else {
				return nil, false, err
			}
		}
		wordStart = i + utf8.RuneLen(r)
		if length := len(values) - rowStart; endsRow && length > 0 && o.display.Depth == 2 {
			flat := rowStart == 0 && strings.Trim(claimed[i:], rowEnds+separators) == ""
			rowStart, regular = len(values), regular && (length == o.width || flat)
		}
	}
	if len(values) == 0 {
		return nil, false, errors.New("the claimed result is empty")
	}
	return values, regular, nil
}

// readValue returns a label's value, or a number in units of 10^-Places.
func (d *display) readValue(word string) (float64, error) {
	if d.spellings != nil {
		const emojiStyle = "\ufe0f" // phones put it after a suit
		if value, ok := d.spellings[strings.ToLower(strings.ReplaceAll(word, emojiStyle, ""))]; ok {
			return float64(value), nil
		}
	}
	number := word
	if d.Kind == ShowMultiplier {
		number = strings.Trim(number, "xX× ")
	}
	if strings.Contains(number, ",") {
		var ok bool
		number, ok = d.withoutCommas(number)
		if !ok {
			return 0, fmt.Errorf("the comma in the claimed result %.40q is ambiguous: write it with a decimal point and no grouping", word)
		}
	}
	if units, ok := exactUnits(number, d.Places); ok {
		return float64(units), nil
	}
	value, err := strconv.ParseFloat(number, 64)
	units := float64(value * float64(powersOfTen[d.Places]))
	if err != nil || strings.Trim(number, "0123456789.eE+-") != "" || math.Abs(units) >= maxExact {
		return 0, fmt.Errorf("%.40q is not a result of this game, whose values look like %s",
			word, d.appendValue(nil, d.First+2*powersOfTen[d.Places]))
	}
	return units, nil
}

// exactUnits reads a plain decimal that has so many places or fewer, without going through float64.
func exactUnits(number string, places int) (int64, bool) {
	integer, fraction, _ := strings.Cut(number, ".")
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > places || strings.Trim(integer, "+-") == "" {
		return 0, false
	}
	digits, err := strconv.ParseInt(integer+fraction, 10, 64)
	scale := powersOfTen[places-len(fraction)]
	return digits * scale, err == nil && digits <= (maxExact-1)/scale && digits >= (1-maxExact)/scale
}

// withoutCommas rewrites "97,86", "1,234.56" or "1.234,56" for ParseFloat.
func (d *display) withoutCommas(number string) (string, bool) {
	comma, point := strings.LastIndexByte(number, ','), strings.LastIndexByte(number, '.')
	threeDigits := len(number)-comma == 4
	grouping, end := ",", len(number)
	switch {
	case point > comma:
		end = point
	case point >= 0:
		grouping, end = ".", comma
	case d.Places == 0 || strings.Count(number, ",") > 1:
	case threeDigits && d.Places != 3:
		return "", false
	default:
		grouping, end = ".", comma
	}
	groups := strings.Split(number[:end], grouping)
	if slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 }) {
		return "", false
	}
	return strings.Join(groups, "") + strings.Replace(number[end:], ",", ".", 1), true
}
