package derive

import (
	"math"
	"strings"
)

// Reporter reads what a casino reported as an outcome, so that a bet can be settled while its seed is
// still secret. It is not safe for concurrent use.
type Reporter struct {
	shape  Outcome // some outcome under the parameters
	bounds span
	values []int64
}

// Reporter prepares for results of the game under those parameters.
func (g *Game) Reporter(params map[string]string) (*Reporter, error) {
	in := g.sampleInputs()
	in.ServerSeed, in.Params = unrelatedSeed(0), params
	shape, err := g.rollOnce(in, g.rules.firstNonce)
	return &Reporter{shape: shape, bounds: g.result.bounds}, err
}

// Read returns the outcome that a whole result stands for. It is valid until the next.
func (r *Reporter) Read(claimed string) (Outcome, bool) {
	o, d := r.shape, r.shape.display
	if len(claimed) > maxClaimLength {
		return Outcome{}, false
	}
	isWhole := false
	if d.Depth == 0 {
		units, err := d.readValue(strings.TrimSpace(claimed))
		whole, onlyNoise := withoutNoise(units)
		if !onlyNoise || (d.truncated && units < whole) { // a hair below a border may have been rounded down
			whole = math.Floor(units)
		}
		r.values, isWhole = append(r.values[:0], int64(whole)), err == nil && (onlyNoise || d.truncated)
	} else {
		values, regular, err := o.readList(r.values[:0], claimed)
		r.values, isWhole = values, err == nil && regular && len(values) == len(o.values)
	}
	for _, value := range r.values {
		isWhole = isWhole && r.bounds.has(value)
	}
	o.values, o.unrounded = r.values, math.NaN()
	return o, isWhole
}

// Values reads a list of the game's values, such as the tiles or the cards that a player picked.
func (r *Reporter) Values(into []int64, list string) ([]int64, bool) {
	flat := *r.shape.display
	flat.Depth = 1
	values, regular, err := Outcome{display: &flat}.readList(into, list)
	return values, err == nil && regular
}
