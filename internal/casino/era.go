package casino

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// maxLinkSpan bounds the walk that checks a profile's links: about ten seconds.
const maxLinkSpan = 100_000_000

// LinkSpacing is the most games between two links of a built-in chain that has a terminating hash.
const LinkSpacing = 250_000

// Era is a span in which a casino played some games by one rules document. For a hash chain it is that chain.
type Era struct {
	// Document is the name of built-in rules, or a whole rules document.
	Document json.RawMessage `json:"rules"`
	From     Day             `json:"from,omitzero"`
	Until    Day             `json:"until,omitzero"`
	// Presumed means that the casino may use other rules or another salt, so these count only where most results bear them out.
	Presumed bool `json:"presumed,omitempty"`
	// Unsure means that nobody knows just when these rules gave way to very similar ones, so no result in this span can accuse.
	Unsure bool `json:"unsure,omitempty"`

	Hash    api.Hash            `json:"hash,omitzero"` // the terminating hash
	Salt    string              `json:"salt,omitempty"`
	First   uint64              `json:"first,omitempty"` // the number of the first game; 0 if it is not known
	Last    uint64              `json:"last,omitempty"`
	Links   map[uint64]api.Hash `json:"links,omitempty"` // games' hashes by their number, from which all earlier ones follow
	Refused []Refusal           `json:"refused,omitempty"`

	Note   string `json:"note,omitempty"`
	Source string `json:"source,omitempty"`

	Casino *Profile `json:"-"`
	rules  func() *derive.Rules
}

// Eras is those that something may be of.
type Eras []*Era

// Narrow keeps the eras that pass a test, unless none does, and reports whether any did.
func (e *Eras) Narrow(test func(*Era) bool) bool {
	kept := slices.DeleteFunc(slices.Clone(*e), func(era *Era) bool { return !test(era) })
	if len(kept) > 0 {
		*e = kept
	}
	return len(kept) > 0
}

// Refusal is games of a chain whose results its rules do not give.
type Refusal struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
	Why   string `json:"why"`
}

// Day is a date in UTC, written as in 2027-01-02.
type Day struct{ start time.Time }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Day) UnmarshalText(text []byte) (err error) {
	if d.start, err = time.Parse(time.DateOnly, string(text)); err != nil {
		return fmt.Errorf("%.40q is not a date such as 2027-01-02", text)
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Day) String() string { return d.start.Format(time.DateOnly) }

// IsZero reports whether no date is given.
func (d Day) IsZero() bool { return d.start.IsZero() }

// EraOf returns an era that has those rules at all times, at no known casino.
func EraOf(rules *derive.Rules) *Era { return &Era{rules: func() *derive.Rules { return rules }} }

func (e *Era) compile(p *Profile) error {
	e.Casino = p
	var name string
	switch {
	case len(e.Document) == 0:
		return errors.New("rules is missing: give the name of built-in rules, or a rules document")
	case json.Unmarshal(e.Document, &name) != nil:
		rules, err := derive.Parse(e.Document)
		if err != nil {
			return err
		}
		e.rules = func() *derive.Rules { return rules }
	case !slices.Contains(derive.BuiltinNames(), name):
		return fmt.Errorf("no built-in rules are named %.64q", name)
	default: // they are parsed only if they are used
		e.rules = func() *derive.Rules {
			rules, _ := derive.Builtin(name)
			return rules
		}
	}
	if e.Last != 0 && e.Last < e.First {
		return errors.New("its last game is before its first")
	}
	if e.HasHash() && e.First == 0 && len(e.Links)+len(e.Refused) > 0 {
		return errors.New("links and refused go by game numbers, so first must give the number of the chain's first game")
	}
	return nil
}

// checkLinks makes sure that each link follows from the next, down to the terminating hash. Verdicts take that as shown.
func (p *Profile) checkLinks() error {
	var walked uint64
	for i, era := range p.Eras {
		if !era.IsChain() && (era.HasHash() || len(era.Links)+len(era.Refused) > 0) {
			return fmt.Errorf("era %d: hash, links and refused are for rules of a hash chain", i+1)
		}
		number, link, hasEarlier := era.First-1, era.Hash, era.HasHash()
		for _, next := range slices.Sorted(maps.Keys(era.Links)) {
			if !era.HasGame(next) {
				return fmt.Errorf("era %d: game %d has a link, and is outside first and last", i+1, next)
			}
			if hasEarlier {
				if walked += min(next-number, maxLinkSpan+1); walked > maxLinkSpan {
					return fmt.Errorf("its links span more than %d games", maxLinkSpan)
				}
				if era.Rules().Envelope().Commit.Walk(era.Links[next], next-number) != link {
					return fmt.Errorf("era %d: the link of game %d does not lead to the one before it, or to the terminating hash", i+1, next)
				}
			}
			number, link, hasEarlier = next, era.Links[next], true
		}
	}
	return nil
}

// Rules returns the era's rules.
func (e *Era) Rules() *derive.Rules { return e.rules() }

// IsChain reports whether the era is a hash chain.
func (e *Era) IsChain() bool { return e.Rules().Envelope().Kind == derive.Chain }

// HasHash reports whether the chain's terminating hash is known.
func (e *Era) HasHash() bool { return e.Hash != api.Hash{} }

// HasGame reports whether a game with that number may be on the chain.
func (e *Era) HasGame(number uint64) bool {
	return number >= e.First && (e.Last == 0 || number <= e.Last)
}

// Covers reports whether a bet at that Unix time may be of the era. It allows a day for time zones. A bet
// with no time, which is 0, may be of any era that is not Unsure.
func (e *Era) Covers(unix int64) bool {
	const day = 24 * 60 * 60
	isEarly := !e.From.IsZero() && unix < e.From.start.Unix()-day
	isLate := !e.Until.IsZero() && unix > e.Until.start.Unix()+2*day
	if unix == 0 {
		return !e.Unsure
	}
	return !isEarly && !isLate
}

// Span says in words which days and games the era has. It is "" if nothing bounds them.
func (e *Era) Span() string {
	var parts []string
	if !e.From.IsZero() {
		parts = append(parts, "from "+e.From.String())
	}
	if !e.Until.IsZero() {
		parts = append(parts, "until "+e.Until.String())
	}
	if e.First != 0 {
		parts = append(parts, "from game "+words.Grouped(e.First))
	}
	if e.Last != 0 {
		parts = append(parts, "to game "+words.Grouped(e.Last))
	}
	return strings.Join(parts, " ")
}

// Refusal says why the game with that number cannot be derived, or returns "".
func (e *Era) Refusal(number uint64) string {
	for _, refusal := range e.Refused {
		if number >= refusal.First && number <= refusal.Last {
			return fmt.Sprintf("%s's games %d to %d cannot be derived: %s", e.Casino, refusal.First, refusal.Last, refusal.Why)
		}
	}
	return ""
}

// Games returns the era's games that the casino's records may mean by a name.
func (e *Era) Games(name string) []*derive.Game { return e.Casino.GamesNamed(name, e.Rules()) }
