package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// roll derives the claim's nonces, and holds the outcomes against the results that it expects.
func (h *hearing) roll(inputsAt func(nonce uint64) derive.Inputs) (err error) {
	var roller *derive.Roller
	var current derive.Inputs
	var wrong []Roll
	for nonce := range h.Nonces.All() {
		inputs := inputsAt(nonce)
		if inputs.Salt = h.Salt; h.game.UsesSalt() {
			if start := h.seed.StartAt(nonce); start != nil && start.Salt != "" {
				inputs.Salt = start.Salt
			} else if h.Salt == "" {
				return errors.New("the rolls need the salt, which is not in the log: give it with --salt")
			}
		}
		if roller == nil || inputs.ServerSeed != current.ServerSeed || inputs.Salt != current.Salt {
			if roller, err = h.game.Roller(inputs); err != nil {
				return err
			}
			current = inputs
		}
		outcome, err := roller.Roll(nonce)
		if err != nil {
			h.Checks.Uncheckedf("results", "The rules give no outcome for nonce %d: %v.", nonce, err)
			return nil
		}
		roll := Roll{Nonce: nonce, Outcome: outcome.Clone(), game: h.game, inputs: inputs}
		if len(h.Expect) > 0 {
			roll.Expected = h.Expect[nonce-h.Nonces.First]
			matches, err := outcome.Matches(roll.Expected)
			if err != nil {
				return fmt.Errorf("the expected result for nonce %d: %w", nonce, err)
			}
			if roll.Matches = &matches; !matches {
				wrong = append(wrong, roll)
			}
		}
		h.Rolls = append(h.Rolls, roll)
	}
	h.Checks.OpenInputs(h.game)
	h.checkResults(wrong)
	return nil
}

// OpenInputs adds a check for each input of a game that nothing fixes, unless there is one.
func (c *Checks) OpenInputs(game *derive.Game) {
	lacks := func(id string) bool {
		return !slices.ContainsFunc(*c, func(check Check) bool { return check.ID == id })
	}
	if game.UsesSalt() && lacks("salt") {
		c.Openf("salt", "No log shows the salt of these games, so that rests on your record.")
	}
	if open := game.OpenParams(); len(open) > 0 && lacks("parameters") {
		c.Openf("parameters", "The outcome also depends on %s, which the log does not fix.", strings.Join(open, " and "))
	}
}

func (h *hearing) checkResults(wrong []Roll) {
	unit := "nonce"
	if h.seed.Envelope.Kind == derive.Chain {
		unit = "game"
	}
	switch {
	case len(h.Expect) == 0:
		h.Checks.Openf("results", "You gave no result to compare.").Next = "Hold the outcomes against what the casino showed you."
	case len(wrong) == 0 && len(h.Expect) == 1:
		h.Checks.Provenf("results", "The result that you were shown is what the seed gives.")
	case len(wrong) == 0:
		h.Checks.Provenf("results", "All %d results that you were shown are what the seed gives.", len(h.Expect))
	default:
		first := wrong[0]
		reason := fmt.Sprintf("At %s %d the seed gives %s, and your record says %.80s.", unit, first.Nonce, first.Outcome, first.Expected)
		if len(wrong) > 1 {
			reason += fmt.Sprintf(" %d of %d results differ.", len(wrong), len(h.Expect))
		}
		h.Checks.Failedf("results", YourRecord, "%s", reason).Next = words.Sentence(h.game.Slip(first.inputs, first.Nonce, first.Expected))
	}
}
