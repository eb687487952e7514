package words

import (
	"strings"
	"unicode"
)

// Fold drops case, spaces and punctuation from a name.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		r = Narrow(r)
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Narrow returns the ASCII for a full-width character, as East Asian keyboards type them.
func Narrow(r rune) rune {
	if r >= '！' && r <= '～' {
		return r - '！' + '!'
	}
	return r
}
