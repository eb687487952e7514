package index

import "slices"

// Span is the entries from First to before End.
type Span struct{ First, End uint64 }

// Holds reports whether the entry is in the span.
func (s Span) Holds(entry uint64) bool { return s.First <= entry && entry < s.End }

// Size returns the number of entries.
func (s Span) Size() uint64 { return s.End - s.First }

// Runs end at multiples of a unit. Each unit is four times the one below.
const (
	smallestUnit = 1 << 8
	largestUnit  = 1 << 30
)

// Tiling returns the spans of the runs for a log's first size entries, the largest first. A run
// comes in only when the log is a quarter of a unit past its end, which is the time for merging it.
func Tiling(size uint64) (spans []Span) {
	first := uint64(0)
	for unit := uint64(largestUnit); unit >= smallestUnit; unit /= 4 {
		if end := (size - min(size, unit/4)) / unit * unit; end > first {
			spans, first = append(spans, Span{first, end}), end
		}
	}
	if size > first {
		spans = append(spans, Span{first, size})
	}
	return spans
}

// Upcoming returns the spans that lie within size entries, and that the tiling will take in as the
// log grows. They can be merged ahead.
func Upcoming(size uint64) (spans []Span) {
	current := Tiling(size)
	for unit := uint64(smallestUnit); unit <= size; unit *= 4 {
		end := size / unit * unit
		for _, span := range Tiling(end + unit/4) {
			if span.End == end && end+unit/4 > size && !slices.Contains(current, span) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}
