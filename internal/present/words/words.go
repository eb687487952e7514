// Package words writes numbers, times and sentences for people. The browser's verifier imports it,
// so it uses little of the standard library and nothing else.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Integer is any type that holds a count.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Grouped writes a count with commas: 1,234,567.
func Grouped[N Integer](count N) string { return GroupedAny(count) }

// GroupedAny is Grouped for templates, whose functions cannot be generic.
func GroupedAny(count any) string {
	text := fmt.Sprintf("%d", count)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Plural writes a count and its noun: "1 bet", "1,000 bets".
func Plural[N Integer](count N, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return Grouped(count) + " " + noun
}

// Entries counts a log's entries, ungrouped like their indexes.
func Entries(count uint64) string {
	if count == 1 {
		return "1 entry"
	}
	return fmt.Sprintf("%d entries", count)
}

// Percent writes a share. It rounds down, so that only the whole shows as 100%.
func Percent(share float64) string {
	const slack = 1e-9 // 0.29 * 10000 is a hair below 2900
	return fmt.Sprintf("%g%%", math.Floor(share*10000+slack)/100)
}

// Sentence gives a hint or an error's text a capital and a full stop.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

// Safe escapes everything in one line of foreign text that could steer a terminal, line breaks
// included.
func Safe(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Quoted writes foreign text as one word of a command that the reader may paste into a shell.
func Quoted(text string) string {
	isSpecial := func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+-./:=_", r))
	}
	if text != "" && !strings.ContainsFunc(text, isSpecial) {
		return text
	}
	return "'" + strings.ReplaceAll(Safe(text), "'", `'"'"'`) + "'"
}

// When writes a moment, in UTC and to the second.
func When(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Unit is a unit of time.
type Unit struct {
	Name    string
	Seconds int64
}

// UnitFor returns the largest unit of which that many seconds are at least two.
func UnitFor(seconds int64) Unit {
	for _, unit := range []Unit{{"days", 86400}, {"h", 3600}, {"min", 60}} {
		if seconds >= 2*unit.Seconds {
			return unit
		}
	}
	return Unit{"s", 1}
}

// Span writes a length of time, rounded down: "90 s", "5 min", "36 h", "61 days".
func Span(seconds int64) string {
	unit := UnitFor(seconds)
	return Grouped(seconds/unit.Seconds) + " " + unit.Name
}
