package audit

import (
	"fmt"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
)

// ReportFormat names the JSON form of a Report.
const ReportFormat = "seedlog-audit-report/v1"

// maxListed bounds a report's lists of findings and problems. Its counts and its CSV hold all.
const maxListed = 1000

// Status is what became of a record. The last two are not bets.
type Status uint8

// The statuses.
const (
	Verified Status = iota + 1
	Mismatch
	AwaitingReveal
	NotLogged
	Unsupported
	NoSeedData
	Repeated
	BadRow
)

var statusNames = [...]string{"", "verified", "mismatch", "awaiting reveal", "not logged", "unsupported game", "no seed data", "repeated", "bad row"}

func (s Status) String() string { return statusNames[s] }

// MarshalText implements encoding.TextMarshaler.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Counts has one count for each Status. They add up to the records read.
type Counts struct {
	Verified       int `json:"verified"`
	Mismatch       int `json:"mismatch"`
	AwaitingReveal int `json:"awaiting_reveal"`
	NotLogged      int `json:"not_logged"`
	Unsupported    int `json:"unsupported_game"`
	NoSeedData     int `json:"no_seed_data"`
	Repeated       int `json:"repeated"`
	BadRows        int `json:"bad_rows"`
}

func (c *Counts) at(s Status) *int {
	return [...]*int{&c.Verified, &c.Mismatch, &c.AwaitingReveal, &c.NotLogged, &c.Unsupported, &c.NoSeedData, &c.Repeated, &c.BadRows}[s-1]
}

// Count is how many records have a status.
type Count struct {
	Status  Status
	Records int
}

// List returns the counts in the order of the statuses.
func (c Counts) List() (list []Count) {
	for s := Verified; s <= BadRow; s++ {
		list = append(list, Count{s, *c.at(s)})
	}
	return list
}

// Report is the outcome of an audit. Its strings may hold any text from the user's files.
type Report struct {
	Format  string        `json:"format"`
	Status  verify.Status `json:"status"`
	Summary string        `json:"summary"`       // in a sentence or two
	Log     string        `json:"log,omitempty"` // its origin; "" without one
	Files   int           `json:"files"`
	Records int           `json:"records"`
	Counts  Counts        `json:"counts"`

	FindingCount int       `json:"finding_count"`
	Findings     []Finding `json:"findings"` // the first thousand, mismatches first
	Problems     []Problem `json:"problems"` // the first thousand bad rows and files
	Notes        []Note    `json:"notes"`    // why bets went unchecked, and what stays unproven

	Missing uint64        `json:"missing_nonces"`
	Seeds   []*SeedReport `json:"seeds"`
	Returns []*Return     `json:"returns"`

	audit    *Audit
	accounts *accounts
}

// StrictStatus is the Status, unless a finding, a gap or an open check leaves something to ask.
func (r *Report) StrictStatus() verify.Status {
	open := r.FindingCount > 0 || r.Missing > 0
	for _, s := range r.Seeds {
		for _, run := range s.Runs {
			open = open || run.Checks.Status(true) != verify.StatusOK
		}
	}
	if open && r.Status == verify.StatusOK {
		return verify.StatusUnchecked
	}
	return r.Status
}

// SeedReport is what became of one server seed, or of one hash chain.
type SeedReport struct {
	Hash     api.Hash     `json:"hash,omitzero"`
	Operator string       `json:"operator,omitempty"`
	Phase    ledger.Phase `json:"phase,omitempty"`
	Rules    string       `json:"rules,omitempty"`
	Counts   Counts       `json:"counts"`
	Runs     []*Run       `json:"runs"`

	Served  *int64 `json:"served,omitempty"` // the count of bets that the operator signed
	Missing uint64 `json:"missing_nonces"`
	Gaps    []Gap  `json:"gaps,omitempty"`
	Beyond  int    `json:"beyond_count"`
}

// Run is the bets under a seed that share their checks, as those with one client seed do.
type Run struct {
	ClientSeed string        `json:"client_seed,omitempty"`
	FirstNonce uint64        `json:"first_nonce"`
	LastNonce  uint64        `json:"last_nonce"`
	Bets       int           `json:"records"`
	Checks     verify.Checks `json:"checks"`

	shown, salt string
	disputed    bool          // a disputed key signed for an input of its outcomes
	ceiling     Status        // the best that its bets can come to
	obstacle    *verify.Check // why that is not Verified
}

// Gap is nonces that the history has no record of. Exports are often incomplete, so it proves nothing.
type Gap struct {
	First uint64   `json:"first"`
	Last  uint64   `json:"last"`
	Game  string   `json:"game,omitempty"`  // that of the bet before
	Rolls []string `json:"rolls,omitempty"` // what they would have rolled, for a seed's first hundred
}

func (g Gap) String() string {
	text := fmt.Sprintf("nonce %d", g.First)
	if g.Last > g.First {
		text = fmt.Sprintf("nonces %d to %d", g.First, g.Last)
	}
	if len(g.Rolls) > 0 {
		text += " would have rolled, as " + g.Game + ": " + strings.Join(g.Rolls, ", ")
	}
	if len(g.Rolls) > 0 && uint64(len(g.Rolls)) <= g.Last-g.First {
		text += ", …"
	}
	return text
}

// FindingKind says what a Finding is.
type FindingKind string

// The kinds of finding. Only the first two make a mismatch.
const (
	FailedCheck FindingKind = "failed check"
	WrongResult FindingKind = "wrong result"
	Conflict    FindingKind = "conflict"
	Unpaid      FindingKind = "unpaid win"
	BeyondCount FindingKind = "beyond count"
)

// Finding is something to ask the casino about. One that covers many bets names the first.
type Finding struct {
	Kind   FindingKind  `json:"kind"`
	Basis  verify.Basis `json:"basis"`
	Reason string       `json:"reason"`
	Next   string       `json:"next,omitempty"`
	Bet    Bet          `json:"bet"`
}

// Bet is one record, and what became of it.
type Bet struct {
	File       string   `json:"file"`
	Line       int      `json:"line"`
	ID         string   `json:"id,omitempty"`
	Hash       api.Hash `json:"hash,omitzero"`
	ClientSeed string   `json:"client_seed,omitempty"`
	Nonce      *uint64  `json:"nonce,omitempty"`
	Game       string   `json:"game,omitempty"`
	Result     string   `json:"result,omitempty"`
	Derived    string   `json:"derived,omitempty"`
	Status     Status   `json:"status"`
	Reason     string   `json:"-"`
}

// String names the bet so that the player can find it.
func (b Bet) String() string {
	name := "bet"
	if b.ID != "" {
		name += " " + b.ID
	}
	if b.Nonce != nil {
		name += fmt.Sprintf(", nonce %d", *b.Nonce)
	}
	return fmt.Sprintf("%s of seed %s (%s:%d)", name, b.Hash.Short(), b.File, b.Line)
}

// Problem is a row or a file that could not be read.
type Problem struct {
	File  string `json:"file"`
	Line  int    `json:"line,omitempty"` // 0 for the whole file
	Cause string `json:"cause"`
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Cause
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Cause)
}

// Note says why some bets were not checked, or what stays unproven of those that were.
type Note struct {
	Status Status `json:"status"` // of those bets
	Bets   int    `json:"bets"`
	Reason string `json:"reason"` // where it differs from seed to seed, the first's
	Next   string `json:"next,omitempty"`
}
