package verify

import (
	"slices"
	"testing"
)

func TestAnyTwoSeedsShareAPivotBetweenThem(t *testing.T) {
	var seqs []uint64
	for seq := range uint64(70) {
		seqs = append(seqs, seq)
	}
	seqs = append(seqs, 1023, 1024, 1025, 999_999, 1<<32-1, 1<<32, 1<<33+5)
	for i, earlier := range seqs {
		for _, later := range seqs[i+1:] {
			parts := func(at uint64) bool {
				return earlier <= at && at < later && (at == earlier || slices.Contains(pivots(earlier), at))
			}
			if !slices.ContainsFunc(pivots(later), parts) {
				t.Errorf("nothing lies between seeds %d and %d", earlier, later)
			}
		}
	}
}
