package monitor

import (
	"fmt"
	"math"
)

// Percent writes a share, or a dash for nil. It rounds down, so that only a clean record shows as 100%.
func Percent(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%g%%", math.Floor(*share*10000+1e-9)/100)
}

// Unit is a unit of time.
type Unit struct {
	Name    string
	Seconds int64
}

// UnitFor returns the largest unit of which that many seconds are at least two.
func UnitFor(seconds int64) Unit {
	for _, unit := range []Unit{{"days", 86400}, {"h", 3600}, {"min", 60}} {
		if seconds >= 2*unit.Seconds {
			return unit
		}
	}
	return Unit{"s", 1}
}

// Span writes a length of time, or a dash if it is taken over no seeds.
func Span(seconds int64, seeds uint64) string {
	if seeds == 0 {
		return "-"
	}
	unit := UnitFor(seconds)
	return fmt.Sprintf("%d %s", seconds/unit.Seconds, unit.Name)
}
