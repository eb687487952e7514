// Package verify holds a player's record against what a log has proven, and gives the verdict.
// It has no network, clock or storage, and the browser runs the same code as the command line.
package verify

import (
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Status sums up a verification. The values are the programs' exit statuses.
type Status int

// The statuses.
const (
	StatusOK        Status = 0
	StatusFailed    Status = 1
	StatusUnchecked Status = 3
)

// State is how a check came out.
type State string

// The states of a check.
const (
	Proven State = "proven"
	Failed State = "failed"
	Open   State = "open" // neither: the evidence at hand cannot tell
)

// Basis says what a failed check rests on.
type Basis string

// The bases of a failure.
const (
	Signed     Basis = "signed" // statements in the log, which anyone can check
	YourRecord Basis = "record" // the log against what the user supplied, which may hold a slip
)

// Check is one line of a verdict.
type Check struct {
	ID     string `json:"id"`
	State  State  `json:"state"`
	Reason string `json:"reason"`
	Next   string `json:"next,omitempty"` // what the reader can do about it
	Basis  Basis  `json:"basis,omitempty"`
	// Essential marks an open check without which the matter counts as unchecked.
	Essential bool `json:"essential,omitempty"`
}

// Checks is a checklist.
type Checks []Check

// Provenf adds a check that is proven.
func (c *Checks) Provenf(id, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Proven}, format, args)
}

// Failedf adds a check that has failed.
func (c *Checks) Failedf(id string, basis Basis, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Failed, Basis: basis}, format, args)
}

// Openf adds an open check that the verdict can do without.
func (c *Checks) Openf(id, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Open}, format, args)
}

// Uncheckedf adds an open check that is essential.
func (c *Checks) Uncheckedf(id, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Open, Essential: true}, format, args)
}

// add returns the check so that the caller can set its Next at once.
func (c *Checks) add(check Check, format string, args []any) *Check {
	check.Reason = fmt.Sprintf(format, args...)
	*c = append(*c, check)
	return &(*c)[len(*c)-1]
}

// Status sums up the checks. Under strict, every open check is essential.
func (c Checks) Status(strict bool) Status {
	switch {
	case slices.ContainsFunc(c, func(check Check) bool { return check.State == Failed }):
		return StatusFailed
	case len(c) == 0, slices.ContainsFunc(c, func(check Check) bool { return check.State == Open && (strict || check.Essential) }):
		return StatusUnchecked
	}
	return StatusOK
}

// Summary is the checklist in a sentence. It never says "fair": the checks say what is known.
func (c Checks) Summary(strict bool) string {
	counts := map[State]int{}
	for _, check := range c {
		counts[check.State]++
	}
	tally := fmt.Sprintf("%d proven, %d failed, %d open", counts[Proven], counts[Failed], counts[Open])
	switch c.Status(strict) {
	case StatusFailed:
		return "A check failed: " + tally + "."
	case StatusUnchecked:
		return "This cannot be fully checked: " + tally + "."
	}
	return "No check failed: " + tally + "."
}

// Verdict is what the log proves of a claim.
type Verdict struct {
	Hash     api.Hash     `json:"hash"`
	Operator string       `json:"operator,omitempty"`
	Phase    ledger.Phase `json:"phase,omitempty"`
	Rules    string       `json:"rules,omitempty"` // the name of built-in rules, or else the document's id
	Game     string       `json:"game,omitempty"`
	Checks   Checks       `json:"checks"`
	Rolls    []Roll       `json:"rolls,omitempty"`

	Seed *trust.Seed `json:"-"` // nil if the log shows none
}

// Roll is one derived outcome.
type Roll struct {
	Nonce    uint64         `json:"nonce"` // for a chain, the game's number
	Outcome  derive.Outcome `json:"outcome"`
	Expected string         `json:"expected,omitempty"`
	Matches  *bool          `json:"matches,omitempty"`

	game   *derive.Game
	inputs derive.Inputs
}

// Explain returns the steps of the roll's derivation.
func (r Roll) Explain() ([]derive.Step, error) {
	roller, err := r.game.Roller(r.inputs)
	if err != nil {
		return nil, err
	}
	return roller.Explain(r.Nonce)
}
