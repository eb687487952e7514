package records

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seedlog/seedlog/internal/present/words"
)

// A time is believed from the start of 1971 to the end of 2100, in Unix seconds.
const earliest, latest = 31_536_000, 4_133_980_799

// moment is a time that has been read. Without a zone, it is read as if it were in UTC.
type moment struct {
	seconds     int64
	hasZone     bool
	days        uint8 // by which it may be off, either way
	isAmbiguous bool  // its date can be read in several ways
}

const secondsInDay = 86400

// timeText returns a row's time, which some files spread over a date column and a clock column.
func (r *row) timeText() string {
	date, clock := r.text(Date), r.text(Time)
	if clock == "" {
		return date
	}
	if colon := strings.IndexByte(clock, ':'); date != "" && (colon == 1 || colon == 2) {
		return date + " " + clock
	}
	return clock
}

// readTime never guesses, since verdicts rest on times. A date that could be read two ways,
// or has no time of day, gives a moment that spans every reading.
func readTime(text string) (moment, bool) {
	var at moment
	var ok bool
	if strings.Contains(text, ":") {
		at, ok = readDateAndClock(text)
	} else {
		at, ok = readDigits(text)
	}
	if !ok {
		at, ok = readDate(text)
		at.seconds += secondsInDay / 2
		at.days++
	}
	if !ok || at.seconds < earliest || at.seconds > latest {
		return moment{}, false
	}
	return at, true
}

// readDigits reads a time without a colon: a date and time run together, a spreadsheet's number, or a Unix time.
func readDigits(text string) (moment, bool) {
	number, _, isNumber := plainDecimal(text)
	if !isNumber && groupedWhole.MatchString(text) {
		number, _, isNumber = plainDecimal(words.Fold(text))
	}
	if !isNumber || len(text) == len("20060102150405") {
		for _, layout := range []string{"20060102150405", "20060102T150405", "20060102T150405Z0700"} {
			if at, err := time.Parse(layout, text); err == nil {
				return moment{seconds: at.Unix(), hasZone: strings.Contains(layout, "Z")}, true
			}
		}
	}
	if isNumber && number < 1e5 && number != math.Trunc(number) { // a spreadsheet's count of days
		const daysBefore1970 = 25569
		return moment{seconds: int64(math.Round((number - daysBefore1970) * secondsInDay))}, true
	}
	if len(text) == len("200601021504") && strings.HasPrefix(text, "20") { // ambiguous: a date and time, or Unix milliseconds of 1976
		return moment{}, false
	}
	for range 3 { // the believable spans of seconds, milli-, micro- and nanoseconds do not overlap
		if number >= latest+1 {
			number /= 1000
		}
	}
	return moment{seconds: int64(min(number, latest+1)), hasZone: true}, isNumber
}

var (
	// clockPattern's groups are the hour, minute and second; A or P; a name for UTC; and an offset's sign, hours and minutes.
	clockPattern = regexp.MustCompile(`(?i)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?: ?([ap])\.? ?m\b\.?)?` +
		`(?: ?(z|utc|gmt)\b)?(?: ?([-+])(\d\d?):??(\d\d)?(?: |$|\[|,))?`)
	// zoneName is "(Central European Time)", "Europe/Paris]" or "CET". Such names are not unique, so they count as no zone.
	zoneName = regexp.MustCompile(`\([^.]{3,}\)|\[?[A-Za-z_/]+\]|^ ?(UTC|MSK|[A-Z]{1,3}[DSE]T|[A-Z]{2}T)\b`)
)

func readDateAndClock(text string) (moment, bool) {
	if at, ok := readUsual(text); ok {
		return at, true
	}
	text = strings.Join(strings.Fields(text), " ")
	place := clockPattern.FindStringSubmatchIndex(text)
	if place == nil {
		return moment{}, false
	}
	group := func(n int) string {
		if place[2*n] < 0 {
			return ""
		}
		return text[place[2*n]:place[2*n+1]]
	}
	before, after := text[:place[0]], text[place[1]:]
	if endsInDigit(before) || (after != "" && endsInDigit(text[:place[1]]) && endsInDigit(after[:1])) {
		return moment{}, false
	}
	at, isDate := readDate(before + " " + withoutZoneName(after))
	clock, isClock := secondsOfDay(group(1), group(2), group(3), group(4))
	offset, isOffset := secondsOfDay(group(7), group(8), "", "")
	if group(6) == "-" {
		offset = -offset
	}
	at.seconds += clock - offset
	at.hasZone = group(5) != "" || group(6) != ""
	return at, isDate && isClock && isOffset && max(offset, -offset) <= 14*3600
}

// readUsual reads what programs mostly write, far sooner than the general way does.
func readUsual(text string) (moment, bool) {
	var layout string
	switch {
	case len(text) < len(time.DateTime):
		return moment{}, false
	case text[3] == ',':
		layout = "Mon, 02 Jan 2006 15:04:05 GMT"
	case text[len(time.DateOnly)] == 'T':
		layout = time.RFC3339
	default:
		layout = time.DateTime
	}
	at, err := time.Parse(layout, text)
	return moment{seconds: at.Unix(), hasZone: layout != time.DateTime}, err == nil
}

func endsInDigit(text string) bool { return text != "" && isDigit(text[len(text)-1]) }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func withoutZoneName(text string) string {
	if text == "" || monthNamed(firstWord(text)) != 0 {
		return text
	}
	return zoneName.ReplaceAllString(text, "")
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	return word
}

// secondsOfDay takes a clock's digits, and "a" or "p" if it counts to twelve.
func secondsOfDay(hour, minute, second, half string) (int64, bool) {
	h, m, s := atoi(hour), atoi(minute), atoi(second)
	if half != "" {
		if h < 1 || h > 12 {
			return 0, false
		}
		h %= 12
	}
	if strings.EqualFold(half, "p") {
		h += 12
	}
	return int64(h*3600 + m*60 + s), h < 24 && m < 60 && s <= 60
}

// atoi gives 0 for anything but a number.
func atoi(digits string) int {
	if digits == "" {
		return 0
	}
	number, _ := strconv.Atoi(digits)
	return number
}
