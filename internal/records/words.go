package records

import (
	"iter"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
)

// Words yields the words of a line, between any of the marks that lists and JSON have.
func Words(line string) iter.Seq[string] {
	return strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;|:\"'[]{}", r) })
}

// LooksLikeSeed reports whether a word is as long and as mixed as a server seed or a hash.
func LooksLikeSeed(word string) bool {
	return len(word) >= 32 && derive.IsToken(word) && strings.ContainsAny(word, "0123456789") && !strings.Contains(word, ".")
}
