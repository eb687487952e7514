package verify

import (
	"slices"
	"strings"
)

// Grade is how far a verdict goes. A better grade is a larger one.
type Grade uint8

// The grades. The zero Grade is none.
const (
	// GradeFailed means that signed statements, or the player's record held against them, contradict the casino.
	GradeFailed Grade = iota + 1
	// GradeUnproven means that it cannot be checked, or that something points to a cheat. It accuses nobody.
	GradeUnproven
	// GradeMatches means that everything checks, but some cheat is not ruled out.
	GradeMatches
	// GradeProven means that the casino had no move left.
	GradeProven
)

var gradeNames = [...]string{GradeFailed: "failed", GradeUnproven: "unproven", GradeMatches: "matches", GradeProven: "proven"}

func (g Grade) String() string { return gradeNames[g] }

// MarshalText implements encoding.TextMarshaler.
func (g Grade) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// Status is a program's exit status.
type Status int

// The statuses of a verdict.
const (
	StatusOK        Status = 0
	StatusFailed    Status = 1
	StatusUnchecked Status = 3
)

// Status returns the exit status for the grade.
func (g Grade) Status() Status {
	if g == GradeMatches {
		return StatusOK
	}
	return g.StrictStatus()
}

// StrictStatus is Status for one who accepts nothing short of proof.
func (g Grade) StrictStatus() Status {
	switch g {
	case GradeProven:
		return StatusOK
	case GradeFailed:
		return StatusFailed
	}
	return StatusUnchecked
}

// Ruling is a verdict in brief. Most people read nothing else.
type Ruling struct {
	Grade   Grade  `json:"grade"`
	Summary string `json:"summary"` // the worst reason, the bets that it covers, and what to do
	// Paragraphs is the summary for a page.
	Paragraphs string `json:"-"`
}

func newRuling(grade Grade, paragraphs ...string) Ruling {
	paragraphs = slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" })
	return Ruling{grade, strings.Join(paragraphs, " "), strings.Join(paragraphs, "\n\n")}
}

var titles = [...]string{GradeFailed: "Failed", GradeUnproven: "Unproven", GradeMatches: "Matches, but not proof", GradeProven: "Proven"}

// Title returns the grade as a page's heading.
func (r Ruling) Title() string { return titles[r.Grade] }

// Line returns the ruling as the last line of a text.
func (r Ruling) Line() string { return "Verdict: " + r.Grade.String() + ". " + r.Summary }
