package derive

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"sync"

	"github.com/seedlog/seedlog/internal/beacon"
)

// sampleInputs has everything but a server seed, with each parameter in mid-range.
func (g *Game) sampleInputs() Inputs {
	in := Inputs{ClientSeed: "10", Salt: "10", Params: map[string]string{}}
	if g.rules.beacon != nil {
		in.Salt = beacon.Signature{}.String()
	}
	for _, param := range g.params {
		in.Params[param.Name] = "10"
		if !param.Text {
			in.Params[param.Name] = strconv.FormatInt(param.Min+(param.Max-param.Min)/2, 10)
		}
	}
	return in
}

// samples yields the game's outcomes under some unrelated seeds.
func (g *Game) samples() iter.Seq2[Outcome, error] {
	in := g.sampleInputs()
	return func(yield func(Outcome, error) bool) {
		for i := range min(1024, g.affordableRolls(1<<15/len(g.rules.games))) {
			in.ServerSeed = unrelatedSeed(i)
			if !yield(g.rollOnce(in, g.rules.firstNonce)) {
				return
			}
		}
	}
}

// Spread returns the lowest and the highest value in a sample of the game's outcomes, as players see them.
func (g *Game) Spread() (low, high string, ok bool) {
	low, high = g.spread()
	return low, high, low != ""
}

// sampleSpread returns "" twice if the game cannot be sampled.
func (g *Game) sampleSpread() (low, high string) {
	var values []int64
	for outcome, err := range g.samples() {
		if err != nil {
			return "", ""
		}
		values = append(values, outcome.values...)
	}
	if len(values) == 0 {
		return "", ""
	}
	return string(g.display.appendValue(nil, slices.Min(values))), string(g.display.appendValue(nil, slices.Max(values)))
}

// variant returns a copy of the game, to be changed before it is used.
func (g *Game) variant() *Game {
	copied := new(*g)
	copied.spread = sync.OnceValues(copied.sampleSpread)
	return copied
}

// affordableRolls returns how many rolls cost about as much as so many draws, so that sampling a
// heavy game takes no longer than sampling a light one.
func (g *Game) affordableRolls(draws int) int {
	return max(2, draws/int(1+g.result.draws+g.result.work/16))
}

func unrelatedSeed(i int) string {
	return fmt.Sprintf("%x", sha256.Sum256(strconv.AppendInt(nil, int64(i), 10)))
}

func (g *Game) rollOnce(in Inputs, nonce uint64) (Outcome, error) {
	roller, err := g.Roller(in)
	if err != nil {
		return Outcome{}, err
	}
	return roller.Roll(nonce)
}
