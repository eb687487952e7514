package verifier

import (
	"slices"
	"strings"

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
	State     State         `json:"state"`
	Headline  string        `json:"headline"`
	Detail    string        `json:"detail,omitempty"`
	Values    []Value       `json:"values,omitempty"`
	Stats     []Value       `json:"stats,omitempty"`
	Rolls     []Roll        `json:"rolls,omitempty"`
	MoreRolls int           `json:"more_rolls,omitempty"` // derived and checked, but not shown
	Checks    verify.Checks `json:"checks,omitempty"`
	Charts    []string      `json:"charts,omitempty"` // SVG from package chart
	Lists     []List        `json:"lists,omitempty"`
	Downloads []Download    `json:"downloads,omitempty"`
	Links     []Value       `json:"links,omitempty"` // each text is a fragment for this page
	Games     []Game        `json:"games,omitempty"` // for the form to offer
	Table     *Table        `json:"table,omitempty"` // of the demonstration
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

// checklist starts the answer to a verification.
func checklist(checks verify.Checks) *Answer {
	answer := &Answer{State: states[checks.Status(false)], Checks: slices.Clone(checks)}
	answer.Headline, answer.Detail, _ = strings.Cut(checks.Summary(false), ": ")
	for i, check := range checks {
		answer.Checks[i].Next = advise(check.Next)
	}
	return answer
}

// advise points to the page's own parts where advice names a command that they stand in for.
func advise(next string) string {
	switch {
	case strings.Contains(next, "logcli tag"):
		return "Enter the tag that you play under, or give the casino your own from “Before you play”."
	case strings.Contains(next, "logcli pin"):
		return "Next time, pin the hash under “Before you play”."
	}
	return forPage(next)
}

// forPage names the form's fields in a message that names logcli's flags.
var forPage = strings.NewReplacer(
	"with --nonce", "under “Nonce”",
	"with --client-seed", "under “Client seed”",
	"with --server-seed", "under “Server seed”",
	"with --salt", "under “Salt”",
	"with --param ", "among the game's settings, as ",
	"with --game", "under “Game”",
	"with --seeds FILE", "under “Revealed server seeds”",
	"with --column, or give it with --client-seed", "under “Columns”, or give it under “Client seed”",
	"with --column ", "under “Columns”, as ",
	"with --offline --rules NAME", "by choosing its rules under “Check against”",
	"with --operator", "under “Casino”",
).Replace
