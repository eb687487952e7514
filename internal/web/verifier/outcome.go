package verifier

import (
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// shownRolls is how many outcomes a page draws.
const shownRolls = 100

// Roll is an outcome as its game shows it.
type Roll struct {
	Nonce    *uint64        `json:"nonce,omitempty"` // nil where the game has none
	Unit     string         `json:"unit,omitempty"`  // what the nonce is called
	Text     string         `json:"text"`
	Display  derive.Display `json:"display"`
	Rows     [][]int64      `json:"rows"`
	Labels   []string       `json:"labels"` // of the values, row after row
	Expected string         `json:"expected,omitempty"`
	Matches  *bool          `json:"matches,omitempty"`
	Pays     string         `json:"pays,omitempty"`
	Steps    []derive.Step  `json:"steps"`
}

// PastGame is a game of a chain that follows from the hash of a later one.
type PastGame struct {
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
	Hash    string `json:"hash"`
}

// addRolls draws a verdict's first rolls. Where there are too many, those that differ come first.
// The unit is what their numbers count, or "" if they have none.
func (a *Answer) addRolls(verdict *verify.Verdict, unit string) error {
	var rolls []verify.Roll
	for roll, err := range verdict.Rolls() {
		if err != nil {
			return err
		}
		if roll.Expected == "" && len(rolls) == shownRolls {
			break // the range may be vast, and nothing in it can differ
		}
		rolls = append(rolls, roll.Clone())
	}
	if len(rolls) > shownRolls {
		differs := func(roll verify.Roll) bool { return roll.Matches == nil || !*roll.Matches }
		differing := slices.DeleteFunc(slices.Clone(rolls), func(roll verify.Roll) bool { return !differs(roll) })
		rolls = append(differing, slices.DeleteFunc(rolls, differs)...)[:shownRolls]
	}
	a.MoreRolls = verdict.RollCount() - uint64(len(rolls))
	for _, roll := range rolls {
		steps, err := roll.Explain()
		if err != nil {
			return err
		}
		outcome := roll.Outcome
		shown := Roll{
			Text: outcome.String(), Display: outcome.Display(), Rows: outcome.Rows(), Labels: outcome.Labels(),
			Expected: roll.Expected, Matches: roll.Matches, Steps: steps, Pays: roll.PaysText(),
		}
		if unit != "" {
			shown.Nonce, shown.Unit = &roll.Nonce, unit
		}
		a.Rolls = append(a.Rolls, shown)
	}
	return nil
}

// unitOf returns what a claim's rolls are numbered by.
func unitOf(kind derive.Kind, claim verify.Claim, logged bool) string {
	switch {
	case kind == derive.Chain && (logged || claim.Nonces != nil):
		return "game"
	case claim.Nonces != nil:
		return "nonce"
	}
	return ""
}
