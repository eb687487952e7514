package index

import (
	"math"
	"slices"
)

// sorted is pairs in rising order: a stored run, the shown pages of one, or a slice.
type sorted interface {
	count() uint64
	// search returns how many pairs lie below p.
	search(p Pair) (uint64, error)
	at(position uint64) (Pair, error)
}

func (w *walker) at(position uint64) (Pair, error) {
	leaf, err := w.node(0, position/leafPairs)
	if err != nil {
		return Pair{}, err
	}
	return readPair(leaf[position%leafPairs*pairSize:]), nil
}

type sortedSlice []Pair

func (s sortedSlice) count() uint64                    { return uint64(len(s)) }
func (s sortedSlice) at(position uint64) (Pair, error) { return s[position], nil }

func (s sortedSlice) search(p Pair) (uint64, error) {
	position, _ := slices.BinarySearchFunc(s, p, Pair.Compare)
	return uint64(position), nil
}

// Cursor finds the pairs of one subject in several runs. It is not safe for concurrent use.
type Cursor struct{ sources []sorted }

// Find returns a cursor over the runs that may have the subject, and over loose pairs, which it takes over.
func Find(subject uint64, runs []*Run, loose []Pair) (c Cursor, _ error) {
	for _, run := range runs {
		mayHold, err := run.MayHold(subject)
		if err != nil {
			return Cursor{}, err
		}
		if mayHold {
			c.sources = append(c.sources, &walker{Run: run})
		}
	}
	if len(loose) > 0 {
		slices.SortFunc(loose, Pair.Compare)
		c.sources = append(c.sources, sortedSlice(slices.Compact(loose)))
	}
	return c, nil
}

// First returns the lowest pair from one to another, both included.
func (c Cursor) First(from, to Pair) (first Pair, found bool, _ error) {
	for _, source := range c.sources {
		position, err := source.search(from)
		if err != nil {
			return Pair{}, false, err
		}
		if position == source.count() {
			continue
		}
		p, err := source.at(position)
		if err != nil {
			return Pair{}, false, err
		}
		if !to.less(p) {
			first, to, found = p, p, true
		}
	}
	return first, found, nil
}

// Last returns the highest pair from one to before another.
func (c Cursor) Last(from, end Pair) (last Pair, found bool, _ error) {
	for _, source := range c.sources {
		position, err := source.search(end)
		if err != nil {
			return Pair{}, false, err
		}
		if position == 0 {
			continue
		}
		p, err := source.at(position - 1)
		if err != nil {
			return Pair{}, false, err
		}
		if !p.less(from) {
			last, from, found = p, p, true
		}
	}
	return last, found, nil
}

// Append adds the pairs from one to another, both included. They rise within each run.
func (c Cursor) Append(pairs []Pair, from, to Pair) ([]Pair, error) {
	for _, source := range c.sources {
		position, err := source.search(from)
		for ; err == nil && position < source.count(); position++ {
			var p Pair
			p, err = source.at(position)
			if err != nil || to.less(p) {
				break
			}
			pairs = append(pairs, p)
		}
		if err != nil {
			return nil, err
		}
	}
	return pairs, nil
}

// All returns the bounds of a key's pairs.
func (k Key) All() (from, to Pair) { return k.At(0), k.At(math.MaxUint32) }

// AllOf returns the bounds of a subject's pairs.
func AllOf(subject uint64) (from, to Pair) {
	return Key{subject, 0}.At(0), Key{subject, math.MaxUint32}.At(math.MaxUint32)
}

// SeedPairs returns the pairs of the seeds that have a hash's subject, without their links.
func (c Cursor) SeedPairs(subject uint64) (pairs []Pair, _ error) {
	for from, to := AllOf(subject); ; {
		p, found, err := c.First(from, to)
		if err != nil || !found {
			return pairs, err
		}
		if p.Key != p.Links() {
			pairs, err = c.Append(pairs, p, p.At(math.MaxUint32))
		}
		if err != nil || p.Detail == math.MaxUint32 {
			return pairs, err
		}
		from = Key{subject, p.Detail + 1}.At(0)
	}
}
