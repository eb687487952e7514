package derive

import "slices"

// span holds every whole number from low to high.
type span struct{ low, high int64 }

func spanOf(values []int64) span { return span{slices.Min(values), slices.Max(values)} }

var everyValue = span{-maxExact, maxExact}

func (s span) has(value int64) bool { return value >= s.low && value <= s.high }

func (s span) size() int64 { return s.high - s.low + 1 }

func (s span) halves() (below, above span) {
	middle := s.low + (s.high-s.low)/2
	return span{s.low, middle}, span{middle + 1, s.high}
}
