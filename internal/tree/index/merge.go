package index

import (
	"cmp"
	"slices"
)

// Part is a source of a new run: the pairs that a run has of some entries, or else sorted pairs.
type Part struct {
	Run     *Run
	Entries Span
	Pairs   []Pair
}

// bounds returns how many pairs and subjects the parts have at most.
func bounds(parts []Part) (pairs, subjects uint64) {
	for _, part := range parts {
		pairs += part.Size()
		if part.Run != nil {
			subjects += part.Run.Subjects
		}
		for i, p := range part.Pairs {
			if i == 0 || p.Subject != part.Pairs[i-1].Subject {
				subjects++
			}
		}
	}
	return pairs, subjects
}

// Size returns how many pairs a merge reads for the part.
func (p Part) Size() uint64 {
	if p.Run != nil {
		return p.Run.Pairs
	}
	return uint64(len(p.Pairs))
}

// stream gives pairs in rising order, a batch at a time, and an empty batch at its end. A batch is
// valid until the next.
type stream interface{ next() ([]Pair, error) }

// merge joins the small parts first, so that the pairs of the largest are compared only once.
func merge(parts []Part) stream {
	parts = slices.SortedFunc(slices.Values(parts), func(a, b Part) int { return cmp.Compare(a.Size(), b.Size()) })
	var all stream = &sliceStream{}
	for i, part := range parts {
		var one stream = &sliceStream{part.Pairs}
		if part.Run != nil {
			one = newRunStream(part.Run, part.Entries)
		}
		if i > 0 {
			one = &mergedStream{sources: [2]stream{all, one}, batch: make([]Pair, min(pairsUnder(1), 1+2*part.Size()))}
		}
		all = one
	}
	return all
}

type sliceStream struct{ pairs []Pair }

func (s *sliceStream) next() (batch []Pair, _ error) {
	batch, s.pairs = s.pairs, nil
	return batch, nil
}

type runStream struct {
	walker
	entries Span
	group   uint64 // the next node of height 1
	buffer  []byte
	batch   []Pair
}

func newRunStream(run *Run, entries Span) *runStream {
	size := min(pairsUnder(1), run.Pairs)
	return &runStream{walker: walker{Run: run}, entries: entries, buffer: make([]byte, size*pairSize), batch: make([]Pair, 0, size)}
}

func (s *runStream) next() ([]Pair, error) {
	batch := s.batch[:0]
	for ; len(batch) == 0 && s.group*pairsUnder(1) < s.Pairs; s.group++ {
		stored, err := s.leaves(s.group, s.buffer)
		if err != nil {
			return nil, err
		}
		for ; len(stored) >= pairSize; stored = stored[pairSize:] {
			if p := readPair(stored); s.entries.Holds(uint64(p.Entry)) {
				batch = append(batch, p)
			}
		}
	}
	return batch, nil
}

type mergedStream struct {
	sources [2]stream
	heads   [2][]Pair // what is left of each source's batch
	batch   []Pair
}

func (s *mergedStream) next() (batch []Pair, err error) {
	for i, source := range s.sources {
		if len(s.heads[i]) == 0 {
			s.heads[i], err = source.next()
			if err != nil {
				return nil, err
			}
		}
	}
	a, b := s.heads[0], s.heads[1]
	if len(a) == 0 || len(b) == 0 {
		s.heads = [2][]Pair{}
		if len(a) == 0 {
			return b, nil
		}
		return a, nil
	}
	i, j := 0, 0
	for i < len(a) && j < len(b) && i+j < len(s.batch) {
		if a[i].less(b[j]) {
			s.batch[i+j] = a[i]
			i++
		} else {
			s.batch[i+j] = b[j]
			j++
		}
	}
	s.heads = [2][]Pair{a[i:], b[j:]}
	return s.batch[:i+j], nil
}
