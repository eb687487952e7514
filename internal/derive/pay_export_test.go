package derive

import "math"

// OutcomeOf makes an outcome of the game from its values. For rows, width is their length.
func OutcomeOf(g *Game, width int, values ...int64) Outcome {
	return Outcome{display: &g.display, values: values, width: width, tiles: g.display.tiles.max, unrounded: math.NaN()}
}

// SetEffort bounds the work of the teller's odds.
func (t *Teller) SetEffort(effort int64) { t.odds.effort = effort }
