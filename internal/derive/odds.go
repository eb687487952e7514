package derive

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
)

const (
	// fullEffort is the work, in steps of roughly ten nanoseconds, that one answer may take to work
	// out exactly, and again to sample.
	fullEffort = 1 << 26
	maxCached  = 1 << 18 // chances that a teller remembers
)

// Odds describe the payout of one wager, per unit staked.
type Odds struct {
	Return    float64 `json:"return"`
	Deviation float64 `json:"deviation"`
	WinChance float64 `json:"win_chance"` // of being paid more than the stake
	Exact     bool    `json:"exact"`
	Error     float64 `json:"error"`   // the standard error of a sampled Return
	Samples   int     `json:"samples"` // 0 if exact
}

// Chance is one multiplier that a wager can be paid.
type Chance struct {
	Multiplier  float64 `json:"multiplier"`
	Probability float64 `json:"probability"`
}

var errTooMuchWork = errors.New("the odds of this game take more work than is allowed")

// oddsCache is what a teller keeps between questions.
type oddsCache struct {
	sync.Mutex
	effort  int64
	spent   int64
	model   *model
	sample  *sample // nil until an exact answer has failed
	answers map[string]*answer
	size    int
	key     []byte
}

type answer struct {
	odds    Odds
	chances []Chance
}

// Odds returns the odds of a wager: exact where the game's document gives the distribution, and
// otherwise from a fixed sample of seeds. They use the multipliers that the table states, and know of
// no cap on amounts. A wager may give Steps in place of Picks. Video poker is played with the best holds.
func (t *Teller) Odds(w Wager) (Odds, error) {
	a, err := t.answer(w)
	if err != nil {
		return Odds{}, err
	}
	return a.odds, nil
}

// Chances returns the distribution behind [Teller.Odds], by rising multiplier. The slice must not be changed.
func (t *Teller) Chances(w Wager) ([]Chance, error) {
	a, err := t.answer(w)
	if err != nil {
		return nil, err
	}
	return a.chances, nil
}

func (t *Teller) answer(w Wager) (*answer, error) {
	if len(t.variants) > 1 {
		choice := t.Missing()[0]
		return nil, &ChoiceError{Name: choice, Missing: true, Allowed: "one of " + strings.Join(valuesOf(t.variants, choice), ", ")}
	}
	c := &t.odds
	c.Lock()
	defer c.Unlock()
	if c.model == nil {
		m, err := newModel(t.table.game, t.params)
		if err != nil {
			return nil, err
		}
		c.model = m
	}
	w = t.essential(w, c.model.example)
	c.key = w.appendKey(c.key[:0])
	if a := c.answers[string(c.key)]; a != nil {
		return a, nil
	}
	a, err := t.workOut(w)
	if err != nil {
		return nil, err
	}
	if c.size += len(a.chances) + len(c.key)/16; c.answers == nil || c.size > maxCached {
		c.answers, c.size = map[string]*answer{}, 0
	}
	c.answers[string(c.key)] = a
	return a, nil
}

// essential keeps the part of a wager that its odds depend on, and makes picks out of a bare number of them.
func (t *Teller) essential(w Wager, example Outcome) Wager {
	w.Steps = min(w.Steps, maxItems+1)
	switch t.variants[0].payer.(type) {
	case *linePayer:
		return Wager{Target: w.Target, Direction: w.Direction}
	case *targetPayer:
		return Wager{Target: w.Target}
	case *fieldsPayer:
		return Wager{Chips: w.Chips}
	case *stepsPayer, *productPayer:
		return Wager{Steps: w.Steps}
	case *minesPayer, *hitsPayer:
		return Wager{Picks: boardPicks(w, example.board())}
	case *climbPayer:
		if len(w.Picks) == 0 {
			return Wager{Picks: slices.Repeat([]int64{example.display.First}, max(0, w.Steps))}
		}
		return Wager{Picks: w.Picks}
	}
	return Wager{}
}

// appendKey takes an essential wager, which has either picks or chips.
func (w Wager) appendKey(key []byte) []byte {
	key = binary.BigEndian.AppendUint64(key, math.Float64bits(w.Target))
	key = binary.AppendVarint(binary.AppendVarint(key, int64(w.Direction)), int64(w.Steps))
	for _, pick := range w.Picks {
		key = binary.AppendVarint(key, pick)
	}
	for _, chip := range w.Chips {
		key = append(binary.AppendVarint(key, int64(len(chip.On))), chip.On...)
		key = binary.BigEndian.AppendUint64(key, math.Float64bits(chip.Share))
	}
	return key
}

func (t *Teller) workOut(w Wager) (*answer, error) {
	c, v, m := &t.odds, &t.variants[0], t.odds.model
	m.work = c.effort
	chances, err := v.payer.chances(v, m, w)
	c.spent += c.effort - max(0, m.work)
	if err != nil {
		return nil, err
	}
	if !m.failed {
		return t.summarise(chances, 0), nil
	}
	if c.sample == nil {
		c.spent += c.effort
		c.sample, err = m.drawSample(c.effort)
		if err != nil {
			return nil, err
		}
	}
	sampled, err := c.sample.chances(v, w)
	if err != nil {
		return nil, err
	}
	for _, possible := range chances {
		sampled = append(sampled, Chance{Multiplier: possible.Multiplier})
	}
	return t.summarise(sampled, c.sample.size), nil
}

func (t *Teller) summarise(chances []Chance, samples int) *answer {
	var top float64
	for i := range chances {
		chances[i].Multiplier = t.table.finish(exactly(chances[i].Multiplier)).stated
		top = max(top, chances[i].Multiplier)
	}
	a := &answer{Odds{Exact: samples == 0, Samples: samples}, slices.Clone(merge(chances))}
	for _, c := range a.chances {
		a.odds.Return += float64(c.Multiplier * c.Probability)
		if c.Multiplier > 1 {
			a.odds.WinChance += c.Probability
		}
	}
	var variance float64
	for _, c := range a.chances {
		variance += float64((c.Multiplier - a.odds.Return) * (c.Multiplier - a.odds.Return) * c.Probability)
	}
	a.odds.Deviation = math.Sqrt(variance)
	if n := float64(samples); n > 0 {
		// The sample may have missed a rare top prize, so the error counts one more of it.
		a.odds.Error = math.Sqrt((variance + top*top/n) / n)
	}
	return a
}

// merge sorts chances, joins those of one multiplier and drops the impossible.
func merge(chances []Chance) []Chance {
	slices.SortStableFunc(chances, func(a, b Chance) int { return cmp.Compare(a.Multiplier, b.Multiplier) })
	merged := chances[:0]
	for _, c := range chances {
		switch last := len(merged) - 1; {
		case c.Probability <= 0:
		case last >= 0 && c.Multiplier <= merged[last].Multiplier*(1+1e-13):
			merged[last].Probability += c.Probability
		default:
			merged = append(merged, c)
		}
	}
	return merged
}

func winOrLose(multiplier, chance float64) []Chance {
	return withLoss([]Chance{{multiplier, chance}})
}

// withLoss adds the rest of the probability, as a loss.
func withLoss(wins []Chance) []Chance {
	rest := 1.0
	for _, c := range wins {
		rest -= c.Probability
	}
	return append(wins, Chance{0, rest})
}

// payEach settles a wager on each of some outcomes.
func payEach(p payer, v *variant, outcomes []weighted, w Wager) ([]Chance, error) {
	chances := make([]Chance, len(outcomes))
	for i, o := range outcomes {
		paid, err := p.pay(v, Outcome{values: o.values}, w)
		if err != nil {
			return nil, err
		}
		chances[i] = Chance{paid.stated, o.probability}
	}
	return chances, nil
}
