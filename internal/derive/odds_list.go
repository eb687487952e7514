package derive

import (
	"maps"
	"math"
	"math/bits"
	"slices"
)

const (
	maxListed = 1 << 17 // outcomes that a model may list
	// slightBias is the unevenness of a draw that an exact answer for a deal leaves out. It is
	// above that of dealing 52 cards from 32 bits.
	slightBias = 1e-7
)

// weighted is an outcome with its chance.
type weighted struct {
	values      []int64
	probability float64
}

// outcomes lists every outcome of a block.
func (m *model) outcomes(n node) []weighted {
	if n.depth == 0 {
		return m.values(n, n.bounds, nil)
	}
	switch b := n.block.(type) {
	case *repeatBlock:
		each, all := m.outcomes(b.each), []weighted{{probability: 1}}
		for range b.count.value(m.roller) {
			all = m.extend(all, len(each), func(_ []int64, i int) weighted { return each[i] })
		}
		return all
	case *dealBlock:
		return m.deals(b)
	case *foldBlock:
		all := m.outcomes(b.from)
		for _, o := range all {
			slices.Sort(o.values)
		}
		return all
	case *lookupBlock:
		all := m.outcomes(b.from)
		for _, o := range all {
			for i, value := range o.values {
				o.values[i] = m.lookUp(b, value)
			}
		}
		return all
	}
	m.failed = true
	return nil
}

func (m *model) lookUp(b *lookupBlock, value int64) int64 {
	if b.bands {
		m.require(b.band(value) >= 0)
		return b.band(value)
	}
	if !m.require(value >= 0 && value < int64(len(b.values))) {
		return 0
	}
	return b.values[value]
}

// values appends the values within a span that a block of one number can give.
func (m *model) values(n node, s span, found []weighted) []weighted {
	mass := m.mass(n, s)
	switch {
	case mass == 0 || !m.require(len(found) < maxListed):
		return found
	case s.low == s.high:
		return append(found, weighted{[]int64{s.low}, mass})
	}
	below, above := s.halves()
	return m.values(n, above, m.values(n, below, found))
}

// extend follows each outcome with each of so many continuations.
func (m *model) extend(all []weighted, ways int, next func(before []int64, way int) weighted) []weighted {
	if len(all) == 0 || !m.require(len(all)*ways <= maxListed) {
		return nil
	}
	longer := make([]weighted, 0, len(all)*ways)
	for _, o := range all {
		for way := range ways {
			more := next(o.values, way)
			if !m.spend(16 + 8*int64(len(o.values)+len(more.values))) {
				return nil
			}
			longer = append(longer, weighted{slices.Concat(o.values, more.values), o.probability * more.probability})
		}
	}
	return longer
}

func (m *model) deals(b *dealBlock) []weighted {
	count, of := b.count.value(m.roller), b.of.value(m.roller)
	m.require(!b.shuffle || m.isEven(b))
	all := []weighted{{probability: 1}}
	for left := of; left > of-count; left-- {
		all = m.extend(all, int(left), func(taken []int64, position int) weighted {
			value := b.first + int64(position)
			for _, gone := range slices.Sorted(slices.Values(taken)) {
				if gone <= value {
					value++
				}
			}
			return weighted{[]int64{value}, m.drawMass(left, span{int64(position), int64(position)})}
		})
	}
	return all
}

// isEven reports whether every order of a deal is as likely as any other.
func (m *model) isEven(b *dealBlock) bool {
	s, of := &m.game.stream, b.of.value(m.roller)
	last := of - b.count.value(m.roller) + 1
	if b.shuffle {
		last = 2
	}
	for size := of; size >= last && m.spend(8); size-- {
		if s.Window != nil || m.runsOut(size) >= negligible || s.favoured(size) > 0 && float64(size)/s.accepted(size) > slightBias {
			return false
		}
	}
	return true
}

// fold returns the chances of a list's sum or least value.
func (m *model) fold(b *foldBlock) map[int64]float64 {
	join := func(a, b int64) int64 { return a + b }
	if b.kind == "least" {
		join = func(a, b int64) int64 { return min(a, b) }
	}
	from := unsorted(b.from)
	if deal, ok := from.block.(*dealBlock); ok && b.kind == "least" && (!deal.shuffle || m.isEven(deal)) {
		return m.leastTaken(deal)
	}
	repeats := int64(1)
	if repeat, ok := from.block.(*repeatBlock); ok {
		from, repeats = repeat.each, repeat.count.value(m.roller)
	}
	once := map[int64]float64{}
	for _, o := range m.outcomes(from) {
		value := o.values[0]
		for _, next := range o.values[1:] {
			value = join(value, next)
		}
		once[value] += o.probability
	}
	each, chances := newTally(once), once
	for ; repeats > 1 && m.require(len(chances) < maxListed) && m.spend(8*int64(len(chances)*(len(once)+4))); repeats-- {
		before := newTally(chances)
		chances = map[int64]float64{}
		for i, a := range before.values {
			for j, b := range each.values {
				m.require(everyValue.has(join(a, b)) && len(chances) < maxListed)
				if !m.failed {
					chances[join(a, b)] += float64(before.chances[i] * each.chances[j])
				}
			}
		}
	}
	return chances
}

// unsorted returns the block that a sort puts in order, or the block itself.
func unsorted(n node) node {
	if fold, ok := n.block.(*foldBlock); ok && fold.kind == "sort" {
		return unsorted(fold.from)
	}
	return n
}

// leastTaken uses that the lowest numbers keep their positions until one of them is taken.
func (m *model) leastTaken(b *dealBlock) map[int64]float64 {
	count, of := b.count.value(m.roller), b.of.value(m.roller)
	chances, above := map[int64]float64{}, 0.0
	for least := of - count; least >= 0 && m.spend(8*count); least-- {
		atLeast := 1.0
		for left := of; left > of-count; left-- {
			atLeast *= m.drawMass(left, span{least, left - 1})
		}
		chances[b.first+least], above = atLeast-above, atLeast
	}
	return chances
}

// rows lists the outcomes of one row, or of one value of a list, if these are independent and alike.
func (m *model) rows() []weighted {
	repeat, ok := m.game.result.block.(*repeatBlock)
	if !m.require(ok) {
		return nil
	}
	rows := m.outcomes(repeat.each)
	var total float64
	for _, row := range rows {
		total += row.probability
	}
	m.require(total > 1-1e-9)
	return rows
}

// hits returns the chance that so many of the picks, which all differ, are in the outcome.
func (m *model) hits(picks []int64) []float64 {
	chances := make([]float64, len(picks)+1)
	list := unsorted(m.game.result)
	deal, isDeal := list.block.(*dealBlock)
	if !isDeal {
		for _, o := range m.outcomes(list) {
			if m.spend(int64(len(picks) * len(o.values))) {
				chances[countHits(picks, o.values)] += o.probability
			}
		}
		return chances
	}
	count, of := deal.count.value(m.roller), deal.of.value(m.roller)
	var marked uint64 // the picks' positions among the numbers left
	var inDeal int64
	for _, pick := range picks {
		if position := pick - deal.first; position >= 0 && position < of {
			marked |= 1 << position
			inDeal++
		}
	}
	if m.isEven(deal) && m.require(!math.IsInf(choose(of, count), 0)) && m.spend(inDeal*of) {
		for hits := range inDeal + 1 {
			chances[hits] = choose(inDeal, hits) / choose(of, count) * choose(of-inDeal, count-hits)
		}
		return chances
	}
	m.require(!deal.shuffle && of <= 64)
	states := map[uint64]float64{marked: 1}
	for left := of; left > of-count && m.require(len(states) < maxListed) && m.spend(16*left*int64(len(states))); left-- {
		states = m.takeOne(states, left)
	}
	for _, state := range slices.Sorted(maps.Keys(states)) {
		chances[int(inDeal)-bits.OnesCount64(state)] += states[state]
	}
	return chances
}

// takeOne removes a position from each pattern of marked positions, and closes the gap.
func (m *model) takeOne(states map[uint64]float64, left int64) map[uint64]float64 {
	next, order := map[uint64]float64{}, slices.Sorted(maps.Keys(states))
	for position := range left {
		chance, lower := m.drawMass(left, span{position, position}), uint64(1)<<position-1
		for _, state := range order {
			next[state&lower|state>>1&^lower] += float64(states[state] * chance)
		}
	}
	return next
}
