package derive

import (
	"slices"
	"strings"
)

// IsFiller reports whether a text that should be random, as a seed, a hash or a salt is, is a word or a pattern.
func IsFiller(shown string) bool {
	shown = bare(shown)
	isWord := !strings.ContainsAny(shown, "0123456789") && strings.Trim(shown, "abcdef") != ""
	return isWord || shown == "" || strings.Index((shown + shown)[1:], shown) < len(shown)-1
}

// IsGuiseOf reports whether a text may be one of the known ones: masked, in part, or in another spelling.
func IsGuiseOf(shown string, known ...string) bool {
	shown = bare(shown)
	return IsMasked(shown) || slices.ContainsFunc(known, func(value string) bool {
		value = bare(value)
		return value != "" && (strings.Contains(value, shown) || strings.Contains(shown, value))
	})
}

// IsMasked reports whether a text has the marks by which a page leaves some of it out.
func IsMasked(text string) bool {
	return slices.ContainsFunc([]string{"..", "…", "***", "•", "xxxxxx", "XXXXXX"}, func(mark string) bool { return strings.Contains(text, mark) })
}

// Unguarded returns a text without the ' before it, by which an export keeps a spreadsheet from running a cell.
func Unguarded(text string) string { return strings.TrimPrefix(text, "'") }

func bare(text string) string {
	return strings.TrimPrefix(strings.ToLower(strings.Trim(strings.TrimFunc(text, isInvisible), `"'`)), "0x")
}

// CouldBeSeed reports whether a text has the shape of the envelope's seeds, or of an actual one, which may be "".
func (e Envelope) CouldBeSeed(shown, actual string) bool {
	if own, ok := e.ShapeFor(actual); ok && own.Fits(shown) == nil {
		return true
	}
	return e.Commit != "" && (e.Fits(shown) == nil || e.Fits(bare(shown)) == nil)
}
