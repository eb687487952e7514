package client

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

// Verdict is what the log proves of a Claim.
type Verdict struct {
	Grade   Grade  `json:"grade"`
	Summary string `json:"summary"` // for the player: the worst reason, the bets that it covers, and what to do

	Hash     api.Hash `json:"hash"`
	Operator string   `json:"operator,omitempty"`
	Phase    Phase    `json:"phase,omitempty"`
	Rules    string   `json:"rules,omitempty"` // the name of built-in rules, or else the document's id
	Game     string   `json:"game,omitempty"`
	Checks   Checks   `json:"checks"`
	Rolls    []Roll   `json:"rolls,omitempty"`

	// ClientSeed is the one to play with. Only Pin sets it, given a Secret, and only if the rules take one.
	ClientSeed string `json:"client_seed,omitempty"`
	Seed       *Seed  `json:"-"` // nil if the log shows none
}

// Grade is how far a verdict goes.
type Grade string

// The grades, from the best.
const (
	// GradeProven means that the casino had no move left.
	GradeProven Grade = "proven"
	// GradeMatches means that everything checks, but some cheat is not ruled out.
	GradeMatches Grade = "matches"
	// GradeUnproven means that it cannot be checked, or that something points to a cheat. It accuses nobody.
	GradeUnproven Grade = "unproven"
	// GradeFailed means that signed statements, or the player's record held against them, contradict the casino.
	GradeFailed Grade = "failed"
)

// Status is the exit status that logcli gives for a grade.
type Status int

// The statuses.
const (
	StatusOK        Status = 0 // GradeProven or GradeMatches
	StatusFailed    Status = 1 // GradeFailed
	StatusUnchecked Status = 3 // GradeUnproven
)

// Status returns the grade's status. The zero Grade is unchecked.
func (g Grade) Status() Status { return Status(g.judged().Status()) }

// judged returns the judge's own grade. An unknown one is unproven.
func (g Grade) judged() verify.Grade {
	for grade := verify.GradeFailed; grade <= verify.GradeProven; grade++ {
		if grade.String() == string(g) {
			return grade
		}
	}
	return verify.GradeUnproven
}

// State is how a check came out.
type State string

// The states of a Check.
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
	YourRecord Basis = "record" // the log against the Claim, which may hold a slip
)

// Check is one line of a Verdict.
type Check struct {
	ID     string `json:"id"` // such as "channel" or "results": docs/players.md lists them
	State  State  `json:"state"`
	Grade  Grade  `json:"grade"` // the best that a verdict with this check can have
	Reason string `json:"reason"`
	Next   string `json:"next,omitempty"` // what the player can do about it
	Basis  Basis  `json:"basis,omitempty"`
}

// Checks is a verdict's checklist.
type Checks []Check

// Status returns the status of the worst check, which is that of the verdict's Grade. With strict,
// GradeMatches counts as unchecked.
func (c Checks) Status(strict bool) Status {
	if len(c) == 0 {
		return StatusUnchecked
	}
	worst := verify.GradeProven
	for _, check := range c {
		worst = min(worst, check.Grade.judged())
	}
	if strict {
		return Status(worst.StrictStatus())
	}
	return Status(worst.Status())
}

// Roll is one derived outcome.
type Roll struct {
	Nonce    uint64  `json:"nonce"` // for a chain, the game's number
	Outcome  Outcome `json:"outcome"`
	Expected string  `json:"expected,omitempty"`
	Matches  *bool   `json:"matches,omitempty"` // nil if no result was expected
}

func verdictOf(v *verify.Verdict) (*Verdict, error) {
	verdict := &Verdict{
		Grade: Grade(v.Grade.String()), Summary: v.Summary,
		Hash: v.Hash, Operator: v.Operator, Phase: Phase(v.Phase), Rules: v.Rules, Game: v.Game, Seed: seedOf(v.Seed),
	}
	for _, c := range v.Checks {
		verdict.Checks = append(verdict.Checks, Check{string(c.ID), State(c.State), Grade(c.Grade.String()), c.Reason, c.Next, Basis(c.Basis)})
	}
	for roll, err := range v.Rolls() {
		if err != nil {
			return nil, err
		}
		verdict.Rolls = append(verdict.Rolls, Roll{roll.Nonce, Outcome{roll.Outcome.Clone()}, roll.Expected, roll.Matches})
	}
	return verdict, nil
}
