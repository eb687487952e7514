package derive

import (
	"maps"
	"slices"
)

const (
	minSamples = 100
	maxSamples = 1 << 20
	// rollsPerSeed keeps a sample from resting on one seed, at little cost.
	rollsPerSeed = 1024
)

// sample is a game's outcomes under a fixed series of seeds.
type sample struct {
	size    int
	example Outcome
	values  []int64 // outcome after outcome, for a list or rows
	number  *model  // for one number: a model that answers from the sample
	effort  int64
}

// rollCost estimates the steps that a sampled roll takes.
func (g *Game) rollCost() int64 {
	digests := 1 + leastAccepted*g.result.draws/g.stream.fieldsPerDigest()/2
	if g.stream.Advance == advanceDraw {
		digests += g.result.draws
	}
	if !g.UsesNonce() {
		digests += 4 // each roll needs a roller of its own
	}
	return 64*digests*int64(len(g.stream.steps)) + 8*g.result.values + 2*g.result.work
}

func (m *model) drawSample(effort int64) (*sample, error) {
	g, in := m.game, m.inputs
	s := &sample{size: int(min(maxSamples, effort/g.rollCost())), example: m.example, effort: effort}
	if s.size < minSamples {
		return nil, errTooMuchWork
	}
	var roller *Roller
	counts := map[int64]float64{}
	for i := range s.size {
		nonce := uint64(i % rollsPerSeed)
		if nonce == 0 || !g.UsesNonce() {
			in.ServerSeed = unrelatedSeed(i)
			var err error
			if roller, err = g.Roller(in); err != nil {
				return nil, err
			}
		}
		outcome, err := roller.Roll(nonce)
		if err != nil {
			return nil, err
		}
		if g.result.depth == 0 {
			counts[outcome.values[0]]++
		} else {
			s.values = append(s.values, outcome.values...)
		}
	}
	if g.result.depth == 0 {
		for value := range counts {
			counts[value] /= float64(s.size)
		}
		s.number = &model{game: g, number: g.result, tallies: map[block]*tally{g.result.block: newTally(counts)}, checked: true}
	}
	return s, nil
}

func (s *sample) chances(v *variant, w Wager) ([]Chance, error) {
	p := v.payer
	if m := s.number; m != nil {
		m.work, m.failed = s.effort, false
		chances, err := p.chances(v, m, w)
		if err == nil && m.failed {
			err = errTooMuchWork
		}
		return chances, err
	}
	settle := func(o Outcome) (payment, error) { return p.pay(v, o, w) }
	if poker, ok := p.(*pokerPayer); ok {
		if s.effort < pokerCost {
			return nil, errTooMuchWork
		}
		settle = poker.bestPlay()
	}
	if int64(len(s.values))*int64(len(w.Picks)) > 16*s.effort {
		return nil, errTooMuchWork
	}
	counts, o := map[float64]int{}, s.example
	for o.values = range slices.Chunk(s.values, len(s.example.values)) {
		paid, err := settle(o)
		if err != nil {
			return nil, err
		}
		counts[paid.stated]++
	}
	var chances []Chance
	for _, multiplier := range slices.Sorted(maps.Keys(counts)) {
		chances = append(chances, Chance{multiplier, float64(counts[multiplier]) / float64(s.size)})
	}
	return chances, nil
}
