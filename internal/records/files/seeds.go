package files

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/seedlog/seedlog/internal/records"
)

// maxSeedList is how much of a file with no header is searched for seeds. It holds 60,000 of them.
const maxSeedList = 4 << 20

// head keeps the start of what is written to it.
type head struct{ bytes.Buffer }

func (h *head) Write(more []byte) (int, error) {
	h.Buffer.Write(more[:min(len(more), maxSeedList-h.Len())])
	return len(more), nil
}

// text returns the start of a file, given what has not been read of it, and whether that is all.
func (h *head) text(rest io.Reader) (text string, isWhole bool) {
	_, err := io.Copy(&h.Buffer, io.LimitReader(rest, int64(maxSeedList-h.Len())))
	isWhole = err == nil && h.Len() < maxSeedList
	decoded, _ := io.ReadAll(records.Text(&h.Buffer)) // it is in memory
	return string(decoded), isWhole
}

// jsonList starts a JSON array of long strings, which holds no records.
var jsonList = regexp.MustCompile(`^\s*\[\s*"[^"]{16}`)

func isBetweenWords(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+/._-", r)
}

// findSeeds reports whether text has words that may be seeds, and whether it also has short numbers, as bets do.
func findSeeds(text string) (hasSeeds, hasNumbers bool) {
	const shortestSeed = 16
	for line := range strings.Lines(text) {
		_, _, isLink := records.LinkIn(line)
		for found := range strings.FieldsFuncSeq(line, isBetweenWords) {
			if strings.ContainsAny(found, "0123456789") {
				isGamesNumber := isLink && strings.Trim(found, "0123456789") == ""
				hasSeeds = hasSeeds || len(found) >= shortestSeed
				hasNumbers = hasNumbers || (len(found) < shortestSeed && !isGamesNumber)
			}
		}
	}
	return hasSeeds, hasNumbers
}
