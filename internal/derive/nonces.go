package derive

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// Range is the nonces from First to Last, both included.
type Range struct{ First, Last uint64 }

// ParseRange reads one nonce, such as "38", or a range, such as "0-99" or "0..99".
func ParseRange(text string) (Range, error) {
	first, last, isRange := strings.Cut(strings.NewReplacer("..", "-", "–", "-").Replace(text), "-")
	if !isRange {
		last = first
	}
	from, firstErr := strconv.ParseUint(strings.TrimSpace(first), 10, 64)
	to, lastErr := strconv.ParseUint(strings.TrimSpace(last), 10, 64)
	if firstErr != nil || lastErr != nil {
		return Range{}, fmt.Errorf("%.50q is not a nonce: give a whole number such as 38, or a range such as 0-99", text)
	}
	if from > to {
		return Range{}, fmt.Errorf("the range runs backwards: write %d-%d", to, from)
	}
	return Range{from, to}, nil
}

// Single reports whether the range is one nonce.
func (r Range) Single() bool { return r.First == r.Last }

// All yields the nonces in order.
func (r Range) All() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for nonce := r.First; nonce <= r.Last; nonce++ {
			if !yield(nonce) || nonce == r.Last {
				return
			}
		}
	}
}

// String returns what ParseRange reads.
func (r Range) String() string {
	if r.Single() {
		return strconv.FormatUint(r.First, 10)
	}
	return fmt.Sprintf("%d-%d", r.First, r.Last)
}
