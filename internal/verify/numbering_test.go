package verify_test

import (
	"testing"

	"github.com/seedlog/seedlog/internal/verify"
)

// The least numbers of wins whose chance is below one in a million were computed exactly, with Python's fractions.
func TestSkippedWinsAreADoubtOnlyBeyondChance(t *testing.T) {
	for _, c := range []struct {
		rolls, least int
		chance       float64
	}{{20, 20, 0.5}, {100, 74, 0.495}, {1000, 29, 0.01}, {3000, 2776, 0.9}} {
		for wins, isDoubt := range map[int]bool{0: false, c.least - 1: false, c.least: true, c.rolls: true} {
			var skipped verify.Skipped
			for i := range c.rolls {
				skipped.Between.Add(i < wins, c.chance)
			}
			if got := skipped.Checks(); (got != nil) != isDoubt {
				t.Errorf("%d wins of %d at %g: %+v", wins, c.rolls, c.chance, got)
			}
		}
	}
}

func TestALongGapCannotDrownSkippedWins(t *testing.T) {
	var skipped verify.Skipped
	for i := range 10_000 {
		skipped.Outside.Add(i%2 == 0, 0.5)
	}
	for range 20 {
		skipped.Between.Add(true, 0.5)
	}
	if skipped.Checks() == nil {
		t.Error("20 wins of 20 passed")
	}
}
