package verify

import (
	"fmt"
	"iter"
	"math"

	"github.com/seedlog/seedlog/internal/derive"
)

// Roll is one derived outcome.
type Roll struct {
	Nonce    uint64         `json:"nonce"` // for a chain, the game's number
	Outcome  derive.Outcome `json:"outcome"`
	Expected string         `json:"expected,omitempty"`
	Matches  *bool          `json:"matches,omitempty"` // nil if nothing is expected, or it cannot be told

	game   *derive.Game
	inputs derive.Inputs
	shown  *shown
}

// RollCount returns how many outcomes Rolls gives: none if they cannot be derived.
func (v *Verdict) RollCount() uint64 {
	if v.replay == nil {
		return 0
	}
	return min(v.nonces.Last-v.nonces.First, math.MaxUint64-1) + 1
}

// Rolls derives the claim's outcomes, in order. Each is valid until the next, unless it is cloned.
func (v *Verdict) Rolls() iter.Seq2[*Roll, error] {
	return func(yield func(*Roll, error) bool) {
		if v.replay == nil {
			return
		}
		roll := &Roll{game: v.replay.Game, shown: v.replay.shown}
		for nonce := range v.nonces.All() {
			var err error
			roll.Nonce = nonce
			if len(v.expect) == 0 {
				roll.Outcome, err = v.replay.Roll(nonce)
			} else {
				var agreement Agreement
				roll.Expected = v.expect[nonce-v.nonces.First]
				roll.Outcome, agreement, err = v.replay.Compare(nonce, roll.Expected)
				roll.Matches = nil
				if agreement.Agrees() || agreement.IsUnequal() {
					roll.Matches = new(agreement.Agrees())
				}
			}
			if err != nil {
				yield(nil, fmt.Errorf("nonce %d: %w", nonce, err))
				return
			}
			roll.inputs = v.replay.inputs
			if !yield(roll, nil) {
				return
			}
		}
	}
}

// AllRolls is Rolls as a list.
func (v *Verdict) AllRolls() (all []Roll, err error) {
	for roll, err := range v.Rolls() {
		if err != nil {
			return nil, err
		}
		all = append(all, roll.Clone())
	}
	return all, nil
}

// Clone returns a roll that outlives the next.
func (r *Roll) Clone() Roll {
	clone := *r
	clone.Outcome = r.Outcome.Clone()
	return clone
}

// Explain returns the steps of the roll's derivation.
func (r *Roll) Explain() ([]derive.Step, error) {
	roller, err := r.game.Roller(r.inputs)
	if err != nil {
		return nil, err
	}
	return roller.Explain(r.Nonce)
}

// Slip names a usual mistake that would explain why the expected result differs, or returns "".
func (r *Roll) Slip() string {
	if r.Matches == nil || *r.Matches {
		return ""
	}
	return r.game.Slip(r.inputs, r.Nonce, r.Expected)
}
