package records

import (
	"crypto/sha256"
	"iter"
	"strconv"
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

// LinkIn reads a line with one whole number and one hash, which may be a game of a chain.
func LinkIn(line string) (number uint64, hash string, found bool) {
	var numbers, hashes int
	for word := range Words(line) {
		for part := range strings.SplitSeq(word, "=") {
			if len(part) == 2*sha256.Size {
				hash, hashes = part, hashes+1
			} else if read, ok := plainNumber(strings.TrimPrefix(part, "#")); ok {
				number, numbers = read, numbers+1
			}
		}
	}
	return number, hash, numbers == 1 && hashes == 1
}

func plainNumber(text string) (uint64, bool) {
	if text == "" || text[0] < '0' || text[0] > '9' { // ParseUint's error would cost an allocation for each word
		return 0, false
	}
	number, err := strconv.ParseUint(text, 10, 64)
	return number, err == nil
}
