package records

import (
	"math"
	"slices"
	"strings"
	"time"
)

// order gives the places of the year, the month and the day among a date's three parts.
type order struct{ year, month, day int }

var yearFirst, dayFirst, monthFirst = order{0, 1, 2}, order{2, 1, 0}, order{2, 0, 1}

// readDate tries every order in which people write such a date. Where those that fit disagree, the
// moment lies midway between their midnights, and its days reach all of them.
func readDate(text string) (moment, bool) {
	parts, ok := dateParts(text)
	if !ok {
		return moment{}, false
	}
	orders := []order{yearFirst, dayFirst, monthFirst}
	switch hasName := monthNamed(parts[0]) != 0 || monthNamed(parts[1]) != 0; {
	case hasName && len(parts[0]) != 4: // 02-Jan-27, as Excel writes it
		orders = []order{dayFirst, monthFirst}
	case strings.Count(text, ".") >= 2: // nobody who writes dots puts the month first
		orders = []order{yearFirst, dayFirst}
	}
	var readings []int64
	for _, o := range orders {
		if date, fits := dateOf(parts[o.year], parts[o.month], parts[o.day]); fits {
			readings = append(readings, date.Unix())
		}
	}
	if len(readings) == 0 {
		return moment{}, false
	}
	first, last := slices.Min(readings), slices.Max(readings)
	days := ((last-first)/secondsInDay + 1) / 2
	return moment{seconds: first + days*secondsInDay, days: uint8(days), isAmbiguous: days > 0}, days < math.MaxUint8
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
