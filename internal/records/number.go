package records

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/seedlog/seedlog/internal/present/words"
)

// numbers reads one file's numbers, and learns from them which decimal mark the file uses.
type numbers struct{ sawPoint, sawComma bool }

var (
	// withUnit is a number with what people put around it: a sign, brackets, a symbol or a ticker.
	withUnit = regexp.MustCompile(`^(\(|[-−])? ?(?:\p{Sc}|[A-Z]{3,5})? ?([-−+])?` +
		`([0-9.,][0-9.,' ]*?(?:[eE][-+]?[0-9]+)?) ?(?:\p{Sc}|[%xX×]|[A-Za-z]{3,5})?(\)|-)?$`)
	pointStyle = regexp.MustCompile(`^([0-9]*|[1-9][0-9]{0,2}([,' ][0-9]{3})+)(\.[0-9]+)?([eE].*)?$`)
	commaStyle = regexp.MustCompile(`^([0-9]*|[1-9][0-9]{0,2}([.' ][0-9]{3})+)(,[0-9]+)?([eE].*)?$`)
	fromPoint  = strings.NewReplacer(",", "", "'", "", " ", "")
	fromComma  = strings.NewReplacer(".", "", "'", "", " ", "", ",", ".")
)

// read returns NaN for text that is no number, or that may be either of two, as "1,234" may.
func (n *numbers) read(text string) float64 {
	if value, places, ok := plainDecimal(text); ok && (places != 3 || !n.sawComma) {
		n.sawPoint = n.sawPoint || (places > 0 && places != 3)
		return value
	}
	parts := withUnit.FindStringSubmatch(strings.Join(strings.FieldsFunc(text, unicode.IsSpace), " "))
	if parts == nil {
		return math.NaN()
	}
	digits := parts[3]
	point, comma := pointStyle.MatchString(digits), commaStyle.MatchString(digits)
	if point != comma {
		n.sawPoint, n.sawComma = n.sawPoint || point, n.sawComma || comma
	} else if strings.ContainsAny(digits, ".,") {
		comma = comma && n.sawComma && !n.sawPoint
		point = point && !comma && (n.sawPoint != n.sawComma || strings.Contains(digits, "."))
	}
	switch {
	case point:
		digits = fromPoint.Replace(digits)
	case comma:
		digits = fromComma.Replace(digits)
	default:
		return math.NaN()
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil || !isAmount(value) {
		return math.NaN()
	}
	if parts[1]+strings.Trim(parts[2], "+")+parts[4] != "" {
		return -value
	}
	return value
}

// writtenPlaces counts the digits after a number's decimal mark. It is 0 for three, which may be a group of
// thousands, and for a number with an exponent.
func writtenPlaces(text string) int {
	_, fraction, found := strings.Cut(text, ".")
	if !found {
		_, fraction, _ = strings.Cut(text, ",")
	}
	places := 0
	for places < len(fraction) && isDigit(fraction[places]) {
		places++
	}
	if rest := fraction[places:]; places == 3 || (rest != "" && strings.ContainsAny(rest, "0123456789")) {
		return 0
	}
	return places
}

// isAmount keeps sums and ratios of amounts finite.
func isAmount(value float64) bool {
	return value == 0 || (math.Abs(value) >= 1e-30 && math.Abs(value) <= 1e30)
}

// plainDecimal reads the usual case, such as -12.50, quickly and exactly.
func plainDecimal(text string) (value float64, places int, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	whole, point := uint64(0), -1
	for i := range len(digits) {
		if c := digits[i]; c == '.' && point < 0 && i > 0 {
			point, places = i, len(digits)-i-1
		} else if !isDigit(c) {
			return 0, 0, false
		} else {
			whole = whole*10 + uint64(c-'0')
		}
	}
	if len(digits) > 15 { // beyond what one division rounds rightly
		value, err := strconv.ParseFloat(text, 64)
		return value, places, err == nil && isAmount(value)
	}
	value = float64(whole) / math.Pow10(places)
	if negative {
		value = -value
	}
	return value, places, digits != ""
}

var (
	groupedWhole = regexp.MustCompile(`^[1-9][0-9]{0,2}((\.[0-9]{3})+|(,[0-9]{3})+|(['\pZ][0-9]{3})+)$`)
	zeroDecimals = regexp.MustCompile(`[.,]0+$`)
)

// readWhole reads a nonce. A wrong guess would accuse the casino, so "1.000" is read only where
// the file has shown its decimal mark.
func (n *numbers) readWhole(text string) (uint64, bool) {
	whole, err := strconv.ParseUint(text, 10, 64)
	if err == nil {
		return whole, true
	}
	grouped, zeros := groupedWhole.MatchString(text), zeroDecimals.FindString(text)
	if grouped && zeros != "" && len(text) <= len("999.000") {
		if n.sawPoint == n.sawComma {
			return 0, false
		}
		grouped = (zeros[0] == ',') == n.sawPoint
	}
	if !grouped && zeros != "" {
		text = strings.TrimSuffix(text, zeros)
		grouped = groupedWhole.MatchString(text) && !strings.Contains(text, zeros[:1])
	}
	if grouped {
		text = words.Fold(text)
	}
	whole, err = strconv.ParseUint(text, 10, 64)
	return whole, err == nil
}
