package verify

import (
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/internal/derive"
)

// A history's column holds one kind of result throughout, so these read it more strictly than ReplayShown reads one claim.

// ReadPaths has the replay take a path of L and R too, if the game's outcome is the end of one.
func (r *Replay) ReadPaths() {
	if turns, has := r.Game.Turns(); has {
		r.shown = &shown{turns: turns, inHistory: true}
	}
}

// ReadMultipliers has the replay take every result for what the outcome pays. The teller may be nil.
func (r *Replay) ReadMultipliers(teller *derive.Teller) {
	r.shown = &shown{isColumn: true, teller: teller, chosen: true, binds: true, isOwn: teller != nil && teller.Table() == r.Game.PayTable()}
}

func (r *Replay) columnAgreement(outcome derive.Outcome, result string) (Agreement, error) {
	multiplier, isNumber := derive.ReadMultiplier(result)
	if !isNumber {
		return NotCompared, ResultError{errors.New("it is no multiplier")}
	}
	return r.multiplierAgreement(outcome, result, multiplier, false, NotCompared), nil
}

// Difference words a result that differs from one of the replay's outcomes.
func (r *Replay) Difference(outcome derive.Outcome, result string) string {
	derived := outcome.String()
	if pays := r.shown.paysText(outcome); pays != "" {
		derived += ", which " + pays
	}
	return fmt.Sprintf("the seed gives %s, and your record says %.80s", derived, result)
}
