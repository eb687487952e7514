package archive

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sort"

	"github.com/seedlog/seedlog/internal/tree/index"
)

// maxFreshPairs is how many pairs wait in memory before they are sorted into runs.
const maxFreshPairs = 1 << 17

// freshPairs are the pairs that no run has yet, in the order of their entries.
type freshPairs struct {
	pairs []index.Pair
	// The pairs of each bucket of subjects are chained from the newest. Places count from 1.
	newest []int32
	older  []int32
}

const freshBuckets = 2 * maxFreshPairs

// Submitters choose subjects, so they must not know which ones share a bucket.
var placement = maphash.MakeSeed()

func bucketOf(subject uint64) uint64 { return maphash.Comparable(placement, subject) % freshBuckets }

func newFreshPairs() freshPairs { return freshPairs{newest: make([]int32, freshBuckets)} }

func (f *freshPairs) add(p index.Pair) {
	newest := &f.newest[bucketOf(p.Subject)]
	f.pairs, f.older = append(f.pairs, p), append(f.older, *newest)
	*newest = int32(len(f.pairs))
}

// of returns a subject's pairs from an entry on.
func (f *freshPairs) of(subject, first uint64) (pairs []index.Pair) {
	for place := f.newest[bucketOf(subject)]; place != 0 && uint64(f.pairs[place-1].Entry) >= first; place = f.older[place-1] {
		if p := f.pairs[place-1]; p.Subject == subject {
			pairs = append(pairs, p)
		}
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

// sortPairs first deals the pairs out by the top bits of their subjects. Those are hashes, so few pairs stay together.
func sortPairs(pairs []index.Pair) []index.Pair {
	width := bits.Len(uint(len(pairs)))
	pileOf := func(p index.Pair) uint64 { return p.Subject >> (64 - width) }
	starts := make([]int32, 1<<width+1)
	for _, p := range pairs {
		starts[pileOf(p)]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	sorted := make([]index.Pair, len(pairs))
	for _, p := range slices.Backward(pairs) {
		starts[pileOf(p)]--
		sorted[starts[pileOf(p)]] = p
	}
	for i := range 1 << width {
		if pile := sorted[starts[i]:starts[i+1]]; len(pile) > 1 {
			slices.SortFunc(pile, index.Pair.Compare)
		}
	}
	return slices.Compact(sorted) // an entry may say several things under one key
}
