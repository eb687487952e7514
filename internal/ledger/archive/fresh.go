package archive

import (
	"slices"
	"sort"

	"github.com/seedlog/seedlog/internal/tree/index"
)

// maxFreshPairs is how many pairs wait in memory before they are sorted into runs.
const maxFreshPairs = 1 << 17

// freshPairs are the pairs that no run has yet, in the order of their entries.
type freshPairs struct {
	pairs []index.Pair
	// Each subject's pairs are chained from the newest. Places count from 1.
	newest map[uint64]int32
	older  []int32
}

func (f *freshPairs) add(p index.Pair) {
	if f.newest == nil {
		f.newest = map[uint64]int32{}
	}
	f.pairs, f.older = append(f.pairs, p), append(f.older, f.newest[p.Subject])
	f.newest[p.Subject] = int32(len(f.pairs))
}

func (f *freshPairs) of(subject uint64) (pairs []index.Pair) {
	for place := f.newest[subject]; place != 0; place = f.older[place-1] {
		pairs = append(pairs, f.pairs[place-1])
	}
	return pairs
}

// dropBelow forgets the pairs of earlier entries.
func (f *freshPairs) dropBelow(entry uint64) {
	rest := f.pairs[placeOf(f.pairs, entry):]
	f.pairs, f.older = f.pairs[:0], f.older[:0]
	clear(f.newest)
	for _, p := range rest {
		f.add(p)
	}
}

// placeOf returns how many pairs, in the order of their entries, are of earlier ones.
func placeOf(pairs []index.Pair, entry uint64) int {
	return sort.Search(len(pairs), func(i int) bool { return uint64(pairs[i].Entry) >= entry })
}

// copyOf returns those of the pairs, in the order of their entries, that are in the span.
func copyOf(pairs []index.Pair, span index.Span) []index.Pair {
	return slices.Clone(pairs[placeOf(pairs, span.First):placeOf(pairs, span.End)])
}

func sortPairs(pairs []index.Pair) []index.Pair {
	slices.SortFunc(pairs, index.Pair.Compare)
	return slices.Compact(pairs) // an entry may say several things under one key
}
