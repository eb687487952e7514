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

// Share words RevealedShare. An operator that plays only chains may have nothing that is known to be
// revealed in full, and 0% would misdescribe it.
func (f Figures) Share() string {
	if f.InPart > 0 && f.InPart == f.Revealed {
		return "in part"
	}
	return Percent(f.RevealedShare)
}

// OpenNote explains the figures to whoever might take an open seed for a fault.
const OpenNote = "An open seed is no fault until it is overdue: a player may keep one for years. But its bets cannot be checked yet."

// ChainNote explains Figures.InPart.
const ChainNote = "A chain counts as revealed in part until the next one numbers its games on from its last link. That alone is no fault."
