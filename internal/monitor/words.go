package monitor

import "github.com/seedlog/seedlog/internal/present/words"

// Percent writes a share, or a dash for nil.
func Percent(share *float64) string {
	if share == nil {
		return "-"
	}
	return words.Percent(*share)
}

// Span writes a length of time, or a dash if it is taken over no seeds.
func Span(seconds int64, seeds uint64) string {
	if seeds == 0 {
		return "-"
	}
	return words.Span(seconds)
}
