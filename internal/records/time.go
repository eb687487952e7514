package records

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A time is believed from the start of 1971 to the end of 2100, in Unix seconds.
const earliest, latest = 31_536_000, 4_133_980_799

// moment is a time that has been read. Without a zone, it is read as if it were in UTC.
type moment struct {
	seconds int64
	hasZone bool
}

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

// readTime never guesses, since verdicts rest on times. It is false for text that could be read
// two ways, and for a date without a time of day.
func readTime(text string) (moment, bool) {
	var at moment
	var ok bool
	if strings.Contains(text, ":") {
		at, ok = readDateAndClock(text)
	} else {
		at, ok = readDigits(text)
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
		number, _, isNumber = plainDecimal(Fold(text))
	}
	if !isNumber || len(text) == len("20060102150405") {
		for _, layout := range []string{"20060102150405", "20060102T150405", "20060102T150405Z0700"} {
			if at, err := time.Parse(layout, text); err == nil {
				return moment{at.Unix(), strings.Contains(layout, "Z")}, true
			}
		}
	}
	if isNumber && number < 1e5 && number != math.Trunc(number) { // a spreadsheet's count of days
		const daysBefore1970 = 25569
		return moment{int64(math.Round((number - daysBefore1970) * 86400)), false}, true
	}
	if len(text) == len("200601021504") && strings.HasPrefix(text, "20") { // or milliseconds of 1976
		return moment{}, false
	}
	for range 3 { // the believable spans of seconds, milli-, micro- and nanoseconds do not overlap
		if number >= latest+1 {
			number /= 1000
		}
	}
	return moment{int64(min(number, latest+1)), true}, isNumber
}

var (
	// clockPattern's groups are the hour, minute and second; A or P; a name for UTC; and an offset's sign, hours and minutes.
	clockPattern = regexp.MustCompile(`(?i)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?: ?([ap])\.? ?m\b\.?)?` +
		`(?: ?(z|utc|gmt)\b)?(?: ?([-+])(\d\d?):??(\d\d)?(?: |$|\[|,))?`)
	// zoneName is "(Central European Time)", "Europe/Paris]" or "CET". Such names are not unique, so they count as no zone.
	zoneName = regexp.MustCompile(`\(.*\)|\[?[A-Za-z_/]+\]|^ ?(UTC|MSK|[A-Z]{1,3}[DSE]T|[A-Z]{2}T)\b`)
)

func readDateAndClock(text string) (moment, bool) {
	if at, ok := readISO(text); ok {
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
	date, isDate := readDate(before + " " + withoutZoneName(after))
	clock, isClock := secondsOfDay(group(1), group(2), group(3), group(4))
	offset, isOffset := secondsOfDay(group(7), group(8), "", "")
	if group(6) == "-" {
		offset = -offset
	}
	at := moment{date.Unix() + clock - offset, group(5) != "" || group(6) != ""}
	return at, isDate && isClock && isOffset && max(offset, -offset) <= 14*3600
}

// readISO reads the usual spellings quickly.
func readISO(text string) (moment, bool) {
	if len(text) < len(time.DateTime) || text[4] != '-' {
		return moment{}, false
	}
	layout := time.DateTime
	if text[len(time.DateOnly)] == 'T' {
		layout = time.RFC3339
	}
	at, err := time.Parse(layout, text)
	return moment{at.Unix(), layout == time.RFC3339}, err == nil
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

// order gives the places of the year, the month and the day among a date's three parts.
type order struct{ year, month, day int }

var yearFirst, dayFirst, monthFirst = order{0, 1, 2}, order{2, 1, 0}, order{2, 0, 1}

// readDate tries every order in which people write such a date, and is true if all that fit agree.
func readDate(text string) (time.Time, bool) {
	parts, ok := dateParts(text)
	if !ok {
		return time.Time{}, false
	}
	orders := []order{yearFirst, dayFirst, monthFirst}
	switch hasName := monthNamed(parts[0]) != 0 || monthNamed(parts[1]) != 0; {
	case hasName && len(parts[0]) != 4: // 02-Jan-27, as Excel writes it
		orders = []order{dayFirst, monthFirst}
	case strings.Count(text, ".") >= 2: // nobody who writes dots puts the month first
		orders = []order{yearFirst, dayFirst}
	}
	var found time.Time
	for _, o := range orders {
		date, fits := dateOf(parts[o.year], parts[o.month], parts[o.day])
		if fits && !found.IsZero() && !date.Equal(found) {
			return time.Time{}, false
		}
		if fits {
			found = date
		}
	}
	return found, !found.IsZero()
}

// dateParts returns a date's three numbers, one of which may be a month's name.
func dateParts(text string) (parts []string, ok bool) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" ,./-年月日", r) }) {
		letters := strings.TrimLeft(word, "0123456789")
		digits := word[:len(word)-len(letters)]
		switch {
		case digits != "" && slices.Contains([]string{"", "T", "t", "st", "nd", "rd", "th"}, letters):
			parts = append(parts, digits)
		case monthNamed(word) != 0:
			parts = append(parts, word)
		case !isWeekday(word) && !slices.Contains([]string{"at", "of", "Uhr"}, word):
			return nil, false
		}
	}
	return parts, len(parts) == 3
}

func dateOf(year, month, day string) (time.Time, bool) {
	y, m, d := atoi(year), max(time.Month(atoi(month)), monthNamed(month)), atoi(day)
	if len(year) == 2 {
		y += 2000
	}
	date := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	return date, (len(year) == 2 || len(year) == 4) && isDigit(year[0]) && len(day) <= 2 && date.Month() == m && date.Day() == d
}

// monthNamed takes an English name, whole or cut short, and gives 0 for any other word.
func monthNamed(word string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return month
		}
	}
	return 0
}

func isWeekday(word string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}
