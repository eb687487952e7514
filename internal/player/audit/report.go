package audit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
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
	InDoubt
	AwaitingReveal
	NotLogged
	Unsupported
	NoSeedData
	Repeated
	BadRow
)

var statusNames = [...]string{
	"", "verified", "mismatch", "in doubt", "awaiting reveal", "not logged", "unsupported game", "no seed data", "repeated", "bad row",
}

func (s Status) String() string { return statusNames[s] }

// Label is String for a reader, who would take "verified" for the verdict.
func (s Status) Label() string {
	if s == Verified {
		return "matching"
	}
	return s.String()
}

// MarshalText implements encoding.TextMarshaler.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Counts has one count for each Status. They add up to the records read.
type Counts struct {
	Verified       int `json:"verified"`
	Mismatch       int `json:"mismatch"`
	InDoubt        int `json:"in_doubt"`
	AwaitingReveal int `json:"awaiting_reveal"`
	NotLogged      int `json:"not_logged"`
	Unsupported    int `json:"unsupported_game"`
	NoSeedData     int `json:"no_seed_data"`
	Repeated       int `json:"repeated"`
	BadRows        int `json:"bad_rows"`
}

func (c *Counts) at(s Status) *int {
	return [...]*int{
		&c.Verified, &c.Mismatch, &c.InDoubt, &c.AwaitingReveal, &c.NotLogged, &c.Unsupported, &c.NoSeedData, &c.Repeated, &c.BadRows,
	}[s-1]
}

// Count is how many records have a status.
type Count struct {
	Status  Status
	Records int
}

// List returns the counts that are not zero, in the order of the statuses.
func (c Counts) List() (list []Count) {
	for s := Verified; s <= BadRow; s++ {
		if count := *c.at(s); count > 0 {
			list = append(list, Count{s, count})
		}
	}
	return list
}

// Report is the outcome of an audit. Its strings may hold any text from the user's files.
type Report struct {
	Format string `json:"format"`
	verify.Ruling
	Log     string `json:"log,omitempty"` // its origin; "" without one
	Files   int    `json:"files"`
	Records int    `json:"records"`
	Counts  Counts `json:"counts"`

	Casinos []Casino      `json:"casinos"`
	Read    []FileReading `json:"read"`

	FindingCount int              `json:"finding_count"`
	Findings     []Finding        `json:"findings"` // the first thousand, mismatches first
	Problems     []Problem        `json:"problems"` // the first thousand bad rows and files
	Concerns     []verify.Concern `json:"checks"`   // all that is not proven, the worst first

	Missing uint64        `json:"missing_nonces"`
	Seeds   []*SeedReport `json:"seeds"`
	Payouts Payouts       `json:"payouts"`
	Returns []*Return     `json:"returns"`

	judged   int // that the ruling is about
	audit    *Audit
	accounts *accounts
}

// Checklist returns the concerns as checks that say how many bets they touch, where that is not all.
func (r *Report) Checklist() (checks verify.Checks) {
	for _, concern := range r.Concerns {
		if concern.Bets > 0 && concern.Bets < r.judged && concern.ID != verify.CheckRecords && concern.ID != verify.CheckPayout {
			concern.Reason += " This concerns " + words.Plural(concern.Bets, "bet") + "."
		}
		checks = append(checks, concern.Check)
	}
	return checks
}

// SeedReport is what became of one server seed, or of one hash chain.
type SeedReport struct {
	Hash     api.Hash     `json:"hash,omitzero"`
	Operator string       `json:"operator,omitempty"`
	Phase    ledger.Phase `json:"phase,omitempty"`
	Rules    string       `json:"rules,omitempty"`
	Counts   Counts       `json:"counts"`
	Runs     []*Run       `json:"runs"`

	Checks  verify.Checks `json:"checks,omitempty"` // of its nonces
	Served  *uint64       `json:"served,omitempty"` // the count of bets that the operator signed
	Missing uint64        `json:"missing_nonces"`
	Gaps    []Gap         `json:"gaps,omitempty"`
	Beyond  uint64        `json:"beyond_count"`
}

// Run is the bets under a seed that share their checks, as those with one client seed do.
type Run struct {
	ClientSeed string        `json:"client_seed,omitempty"`
	FirstNonce uint64        `json:"first_nonce"`
	LastNonce  uint64        `json:"last_nonce"`
	Bets       int           `json:"records"`
	Checks     verify.Checks `json:"checks"`

	timing  verify.Timing
	ceiling Status // the best that its bets can come to
}

// Gap is nonces that the history has no record of.
type Gap struct {
	First uint64   `json:"first"`
	Last  uint64   `json:"last"`
	Game  string   `json:"game,omitempty"`  // that of the bet next to it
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
	PaidShort   FindingKind = "short win"
	OutOfStep   FindingKind = "out of step"
	BeyondCount FindingKind = "beyond count"
)

// Finding is something to ask the casino about. One that covers many bets names the first.
type Finding struct {
	Kind   FindingKind  `json:"kind"`
	Basis  verify.Basis `json:"basis"`
	Reason string       `json:"reason"`
	Next   string       `json:"next,omitempty"`
	Bet    Bet          `json:"bet"`
	Payout *Due         `json:"payout,omitempty"`

	check string // the reason of a FailedCheck, without what rests on the records
}

func (f Finding) String() string {
	return strings.TrimSpace(words.Sentence(fmt.Sprintf("%s: %s", f.Kind, f.Bet)) + " " + f.Reason + " " + f.Next)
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
	name := "a bet"
	switch {
	case b.ID != "" && b.Nonce != nil:
		name = fmt.Sprintf("bet %s, nonce %d", b.ID, *b.Nonce)
	case b.ID != "":
		name = "bet " + b.ID
	case b.Nonce != nil:
		name = fmt.Sprintf("nonce %d", *b.Nonce)
	}
	return fmt.Sprintf("%s of seed %s (%s:%d)", name, b.Hash.Short(), b.File, b.Line)
}

// Problem is a row or a file that could not be read.
type Problem struct {
	File  string `json:"file"`
	Line  int    `json:"line,omitempty"` // 0 for the whole file
	Cause string `json:"cause"`
	Next  string `json:"next,omitempty"`
}

func (p Problem) String() string {
	text := p.File
	if p.Line != 0 {
		text += ":" + strconv.Itoa(p.Line)
	}
	text += ": " + p.Cause
	if p.Next != "" {
		text += ". " + p.Next
	}
	return text
}
