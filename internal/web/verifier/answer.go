package verifier

import (
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/player/audit/overview"
	"github.com/seedlog/seedlog/internal/verify"
)

// State sums up an answer. The first four are logcli's exit statuses.
type State string

// The states.
const (
	OK        State = "ok"
	Failed    State = "failed"
	BadInput  State = "input"
	Unchecked State = "unchecked"
	Note      State = "note" // nothing was checked
)

// Answer is what a page shows, from the top down. static/types.d.ts says the same in TypeScript.
// All of it is plain text, except for the charts.
type Answer struct {
	State     State        `json:"state"`
	Grade     verify.Grade `json:"grade,omitempty"`
	Headline  string       `json:"headline"`
	Detail    string       `json:"detail,omitempty"`
	Ways      []Value      `json:"ways,omitempty"` // links like those below, which stand right under the verdict
	Values    []Value      `json:"values,omitempty"`
	Facts     []Value      `json:"facts,omitempty"`
	Audit     *Audit       `json:"audit,omitempty"`
	Rolls     []Roll       `json:"rolls,omitempty"`
	MoreRolls uint64       `json:"more_rolls,omitempty"` // not shown
	Previous  []PastGame   `json:"previous,omitempty"`
	Checks    []Check      `json:"checks,omitempty"`
	Lists     []List       `json:"lists,omitempty"`
	Downloads []Download   `json:"downloads,omitempty"`
	Links     []Value      `json:"links,omitempty"` // each text is a fragment for this page
	Games     []Game       `json:"games,omitempty"` // for the form to offer
	Table     *Table       `json:"table,omitempty"` // of the demonstration
	// Apart means that the files just added are no part of a history, so the page does not hold on to them.
	Apart bool `json:"apart,omitempty"`
}

// Audit is a history's overview, with how many of its records came to what.
type Audit struct {
	*overview.Overview
	Counts []Value `json:"counts"`
}

// Check is a check as the page lists it.
type Check struct {
	verify.Check
	Label string `json:"label"`
}

// Value is a text with its label.
type Value struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// List is lines under a title.
type List struct {
	Title  string   `json:"title"`
	Lines  []string `json:"lines"`
	Code   bool     `json:"code,omitempty"`
	Folded bool     `json:"folded,omitempty"`
}

// Download is a file to save.
type Download struct {
	Label string `json:"label"`
	Name  string `json:"name"`
	Text  string `json:"text"`
	// Action, in place of a name and a text, is the request that makes the file.
	Action string `json:"action,omitempty"`
}

var states = map[verify.Status]State{verify.StatusOK: OK, verify.StatusFailed: Failed, verify.StatusUnchecked: Unchecked}

// verdictAnswer starts the answer that shows a verdict.
func verdictAnswer(ruling verify.Ruling, checks verify.Checks) *Answer {
	return &Answer{
		State: states[ruling.Grade.Status()], Grade: ruling.Grade, Headline: ruling.Title(), Detail: ruling.Paragraphs, Checks: listed(checks),
	}
}

// listed puts what decides the verdict first, and mere remarks last.
func listed(checks verify.Checks) (list []Check) {
	for _, check := range checks {
		list = append(list, Check{check, check.Label()})
	}
	slices.SortStableFunc(list, func(a, b Check) int {
		if a.Grade == verify.GradeProven && b.Grade == verify.GradeProven {
			return strings.Compare(b.Label, a.Label) // "proven" before "note"
		}
		return a.Compare(&b.Check)
	})
	return list
}
