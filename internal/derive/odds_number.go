package derive

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
)

// negligible is a chance that an exact answer may leave out, such as that of a digest running out.
const negligible = 1e-12

// model works out the distribution of a game's outcomes from its blocks, taking digests to be
// uniform. Where it cannot, or its work runs out, it sets failed, and its answers mean nothing.
type model struct {
	game    *Game
	inputs  Inputs
	roller  *Roller    // holds the parameters
	pinned  *Game      // the game's parameters, each with its one value
	example Outcome    // shows the size of the board and of the rows
	number  node       // the outcome, or the sum of a list
	listed  []weighted // its values, once they have been worked out
	tallies map[block]*tally
	checked bool // every roll has a number
	work    int64
	failed  bool
}

func newModel(g *Game, params map[string]string) (*model, error) {
	m := &model{game: g, inputs: g.sampleInputs(), number: g.result, tallies: map[block]*tally{}, pinned: &Game{params: g.Params()}}
	for _, param := range g.params {
		if params[param.Name] != "" || !param.Text {
			m.inputs.Params[param.Name] = params[param.Name]
		}
	}
	m.inputs.ServerSeed = unrelatedSeed(0)
	var err error
	if m.roller, err = g.Roller(m.inputs); err != nil {
		return nil, err
	}
	if m.example, err = m.roller.Roll(g.rules.firstNonce); err != nil {
		return nil, err
	}
	for i := range g.params {
		m.pinned.params[i].Min, m.pinned.params[i].Max = m.roller.numbers[i], m.roller.numbers[i]
	}
	if g.result.depth == 1 {
		m.number = node{block: &foldBlock{"sum", g.result}, bounds: everyValue}
	}
	return m, nil
}

// spend reports whether the model can go on after so much more work.
func (m *model) spend(steps int64) bool {
	if !m.failed && steps > m.work {
		m.failed = true
	} else if !m.failed {
		m.work -= steps
	}
	return !m.failed
}

// require fails the model unless something holds, and reports whether it can go on.
func (m *model) require(holds bool) bool {
	m.failed = m.failed || !holds
	return !m.failed
}

// chance returns the chance that the game's number is in a span.
func (m *model) chance(s span) float64 {
	if !m.checked {
		m.checked = m.require(m.mass(m.number, everyValue) > 1-1e-9)
	}
	return m.mass(m.number, s)
}

// numbers lists the values of the game's number.
func (m *model) numbers() []weighted {
	if m.listed != nil {
		return m.listed
	}
	m.chance(everyValue)
	numbers := m.outcomes(m.number)
	if !m.failed {
		m.listed = numbers
	}
	return numbers
}

// mass returns the chance that a block's one value is in a span.
func (m *model) mass(n node, s span) float64 {
	if t := m.tallies[n.block]; t != nil && m.spend(8) {
		return t.mass(s)
	}
	s = span{max(s.low, n.bounds.low), min(s.high, n.bounds.high)}
	if !m.spend(8) || s.low > s.high {
		return 0
	}
	switch b := n.block.(type) {
	case fieldBlock:
		return m.drawMass(0, s)
	case *drawBlock:
		size := b.of.value(m.roller)
		return m.drawMass(size, span{s.low - b.first, min(s.high-b.first, size-1)})
	case *formulaBlock:
		return m.formulaMass(b, s)
	case *lookupBlock:
		if b.bands {
			return m.mass(b.from, b.within(s))
		}
		chances := map[int64]float64{}
		for i, value := range b.values {
			chances[value] += m.mass(b.from, span{int64(i), int64(i)})
		}
		m.tallies[b] = newTally(chances)
	case *gridBlock:
		chances := map[int64]float64{}
		for i, row := range b.values {
			inRow := m.mass(b.row, span{int64(i), int64(i)})
			for j, value := range row {
				chances[value] += float64(inRow * m.mass(b.column, span{int64(j), int64(j)}))
			}
		}
		m.tallies[b] = newTally(chances)
	case *foldBlock:
		m.tallies[b] = newTally(m.fold(b))
	default:
		m.failed = true
	}
	return m.mass(n, s)
}

// within returns the values that fall into a span of bands.
func (b *lookupBlock) within(bands span) span {
	if bands.high < 0 {
		return span{1, 0}
	}
	values := span{b.values[max(0, bands.low)], maxExact}
	if bands.high+1 < int64(len(b.values)) {
		values.high = b.values[bands.high+1] - 1
	}
	return values
}

// coarseness returns how many low bits of a bare field the model leaves out, so that the rest are a value.
func (s *stream) coarseness() uint { return max(s.Bits, 53) - 53 }

// accepted returns how many fields a draw among so many numbers accepts. Size 0 is a bare field.
func (s *stream) accepted(size int64) float64 {
	if s.Reduce == reduceUnbiased && size > 0 {
		return float64(s.highest-surplus(s.highest, uint64(size))) + 1
	}
	return float64(s.highest) + 1
}

// favoured returns how many of a draw's numbers have one field more than the others.
func (s *stream) favoured(size int64) int64 {
	if s.Reduce == reduceUnbiased {
		return 0
	}
	return int64(surplus(s.highest, uint64(size)))
}

// share returns the part of the accepted fields that gives a draw within a span.
func (s *stream) share(size int64, values span) float64 {
	if size == 0 {
		return float64(values.size()) / float64(s.highest>>s.coarseness()+1)
	}
	favoured := s.favoured(size)
	favouredBelow := func(value int64) int64 {
		if s.Reduce != reduceScale {
			return min(value, favoured)
		}
		high, low := bits.Mul64(uint64(value), uint64(favoured)) // scaling spreads them evenly
		count, rest := bits.Div64(high, low, uint64(size))
		return int64(count + min(1, rest))
	}
	each := (s.accepted(size) - float64(favoured)) / float64(size)
	return (float64(each*float64(values.size())) + float64(favouredBelow(values.high+1)-favouredBelow(values.low))) / s.accepted(size)
}

// runsOut bounds the chance that a draw finds no acceptable field.
func (m *model) runsOut(size int64) float64 {
	s := &m.game.stream
	rejected := 1 - s.accepted(size)/math.Ldexp(1, int(s.Bits))
	if rejected == 0 || s.endless() {
		return 0
	}
	fields, draws := s.fieldsPerDigest(), m.game.result.draws
	if s.Advance == advanceDraw {
		draws = 1
	}
	return choose(fields, draws-1) * math.Pow(rejected, float64(fields-draws+1))
}

// drawMass returns the chance that a draw among so many numbers is in a span of them.
func (m *model) drawMass(size int64, values span) float64 {
	s := &m.game.stream
	if values.low > values.high || !m.require(m.windowIsHarmless(size)) {
		return 0
	}
	mass := s.share(size, values)
	out := m.runsOut(size)
	ownDigest := m.game.result.draws == 1 || s.Advance == advanceDraw
	if out < negligible || !m.require(ownDigest && s.Fallback != nil && !s.Leftover && s.Window == nil) {
		return mass
	}
	fallback := int64(*s.Fallback >> s.coarseness())
	if size > 0 {
		fallback = int64(*s.Fallback % uint64(size))
	}
	if values.has(fallback) {
		return float64(mass*(1-out)) + out
	}
	return mass * (1 - out)
}

// windowIsHarmless reports whether the bits that place the window tell nothing of the field, which
// may overlap them. A long number's odd remainder says next to nothing about a field's size.
func (m *model) windowIsHarmless(size int64) bool {
	s := &m.game.stream
	bySize := size == 0 || s.Reduce == reduceScale
	return s.Window == nil || s.Window.Bits >= 56 && s.Window.Modulo%2 == 1 && bySize && m.game.result.draws == 1
}

func (m *model) formulaMass(b *formulaBlock, s span) float64 {
	stream, x := &m.game.stream, b.x.bounds
	if b.ofField {
		x.high = int64(stream.highest >> stream.coarseness())
	}
	mass := m.search(b, x, s)
	if b.Bust == nil {
		return mass
	}
	// The bust is independent of x only if x leaves the digest's end alone.
	m.require(m.game.result.draws == 1 && stream.Window == nil && stream.Reduce != reduceUnbiased && stream.Below == nil)
	bust := 1 / float64(b.Bust.OneIn)
	if s.has(b.Bust.Gives) {
		return float64(mass*(1-bust)) + bust
	}
	return mass * (1 - bust)
}

// search returns the chance that x is in a span and the formula's value in another. It halves the
// first until the formula's bounds settle the second, so the formula need not be monotonic.
func (m *model) search(b *formulaBlock, x, s span) float64 {
	mass := m.mass(b.x, x)
	if mass == 0 || !m.spend(8*b.program.work()) {
		return 0
	}
	scale := 1.0
	if b.ofField {
		scale = math.Ldexp(1, int(m.game.stream.coarseness()))
	}
	low, high := b.program.bounds(m.pinned, float64(x.low)*scale, float64(x.high)*scale)
	// Next to a division by zero no bounds hold, so a sliver there is judged by its ends.
	if x.low == x.high || math.IsInf(low, -1) && mass < 1e-9 {
		first, last := b.program.run(m.roller, float64(x.low)*scale), b.program.run(m.roller, float64(x.high)*scale)
		low, high = min(first, last), max(first, last)
	}
	value := func(unrounded float64) float64 { return max(-maxExact, min(b.limit(b.round(unrounded)), maxExact)) }
	low, high = value(low), value(high)
	switch {
	case low >= float64(s.low) && high <= float64(s.high):
		return mass
	case high < float64(s.low) || low > float64(s.high) || math.IsNaN(low):
		return 0
	}
	below, above := x.halves()
	return m.search(b, below, s) + m.search(b, above, s)
}

// tally is a distribution that lists its values.
type tally struct {
	values  []int64   // rising
	chances []float64 // of each
	tails   []float64 // of each or any later
}

func newTally(chances map[int64]float64) *tally {
	t := &tally{values: slices.Sorted(maps.Keys(chances)), tails: make([]float64, len(chances)+1)}
	for _, value := range t.values {
		t.chances = append(t.chances, chances[value])
	}
	for i, chance := range slices.Backward(t.chances) {
		t.tails[i] = t.tails[i+1] + chance
	}
	return t
}

func (t *tally) mass(s span) float64 {
	start, _ := slices.BinarySearch(t.values, s.low)
	end, _ := slices.BinarySearchFunc(t.values, s.high+1, cmp.Compare)
	switch {
	case start >= end:
		return 0
	case end == start+1: // a difference of tails would lose a small chance
		return t.chances[start]
	}
	return max(t.tails[start]-t.tails[end], t.chances[start], t.chances[end-1])
}

// choose returns the number of ways to pick k of n.
func choose(n, k int64) float64 {
	if k < 0 || k > n {
		return 0
	}
	ways := 1.0
	for i := range min(k, n-k) {
		ways = ways * float64(n-i) / float64(i+1)
	}
	return ways
}
