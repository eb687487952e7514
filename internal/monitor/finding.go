package monitor

import (
	"fmt"
	"regexp"
	"time"

	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// Finding is something that an operator or the log must answer for.
type Finding struct {
	ID string `json:"id"`
	evidence.Claim
	// Disputed means that it rests on a key which is said to be stolen, or is not vouched for.
	Disputed bool `json:"disputed,omitempty"`
	// Complete means that the evidence against an operator proves that it leaves nothing out.
	Complete bool `json:"complete,omitempty"`
	// Harmless marks a late or misplaced round that has done no harm so far.
	Harmless bool `json:"harmless,omitempty"`
	// Unwitnessed is the size of the evidence's checkpoint, for as long as that lacks the policy's quorum.
	Unwitnessed uint64 `json:"unwitnessed,omitempty"`

	Logged     time.Time `json:"logged,omitzero"` // the log's time for the entry, if an operator is accused
	Summary    string    `json:"summary"`
	Evidence   string    `json:"evidence"` // the path of its file; empty once that is removed
	Opened     time.Time `json:"opened"`
	Closed     time.Time `json:"closed,omitzero"`
	Resolution string    `json:"resolution,omitempty"` // why it was closed

	Acknowledged *Acknowledgement `json:"acknowledged,omitempty"`

	cause suspect // zero for a finding about what was served
}

// isWellAfter reports whether the finding opened when, by the log's own date, it had an entry that it did not show.
func (f *Finding) isWellAfter(logged time.Time) bool {
	return f.Opened.Sub(logged) > evidence.ClockSlack
}

// withdrawn begins the resolution of a finding that no longer counts against anyone.
const withdrawn = "Withdrawn: "

// findingID matches what evidence.Claim.ID returns.
var findingID = regexp.MustCompile(`^[a-z-]+-[0-9a-f]{16}$`)

// EventType says what happened.
type EventType string

// The types of event.
const (
	Opened       EventType = "finding"
	Changed      EventType = "changed" // an open finding became disputed, or ceased to be disputed or harmless
	Closed       EventType = "closed"
	Acknowledged EventType = "acknowledged"
	Notice       EventType = "notice" // accuses nobody
	Test         EventType = "test"
)

// The kinds of notice.
const (
	RulesChanged  evidence.Kind = "rules-changed"
	GamesAdded    evidence.Kind = "games-added"
	HashShared    evidence.Kind = "hash-shared"
	DrawVoided    evidence.Kind = "draw-voided"
	DrawImported  evidence.Kind = "draw-imported"
	RoundRetried  evidence.Kind = "round-retried"
	GamesVoided   evidence.Kind = "games-voided"
	KeyAdmitted   evidence.Kind = "key-admitted"
	KeyRevoked    evidence.Kind = "key-revoked"
	KeyRestored   evidence.Kind = "key-restored"
	KeyVouched    evidence.Kind = "key-vouched"
	KeyDisowned   evidence.Kind = "key-disowned"
	Affirmed      evidence.Kind = "affirmed"
	Frozen        evidence.Kind = "frozen"
	Thawed        evidence.Kind = "thawed"
	Unreachable   evidence.Kind = "unreachable"
	Reachable     evidence.Kind = "reachable"
	MirrorDamaged evidence.Kind = "mirror-damaged"
	MirrorFailing evidence.Kind = "mirror-failing"
)

// Event is one alert. Its ID, Type and Time together tell a repeated delivery.
type Event struct {
	Type EventType `json:"type"`
	Time time.Time `json:"time"`
	ID   string    `json:"id"`
	evidence.Claim
	Disputed bool   `json:"disputed,omitempty"`
	Summary  string `json:"summary"`
	Evidence string `json:"evidence,omitempty"`
	Note     string `json:"note,omitempty"` // of an acknowledgement

	Serial int64 `json:"-"` // its place among all events
	// once is a key against repeats. If it is set, only the first event with that key is kept.
	once string
}

// Title names the event in a few words.
func (e Event) Title() string {
	if e.Type == Test {
		return "test alert"
	}
	if e.Disputed {
		return fmt.Sprintf("%s: %s (disputed), %s", e.Type, e.Kind, e.Subject())
	}
	return fmt.Sprintf("%s: %s, %s", e.Type, e.Kind, e.Subject())
}

// Event returns the finding's opening or, once it is closed, its closing.
func (f *Finding) Event() Event {
	event := Event{Type: Opened, Time: f.Opened, ID: f.ID, Claim: f.Claim, Disputed: f.Disputed, Summary: f.Summary, Evidence: f.Evidence}
	if !f.Closed.IsZero() {
		event.Type, event.Time, event.Summary = Closed, f.Closed, f.Resolution
	}
	if f.Acknowledged != nil {
		event.Note = f.Acknowledged.Note
	}
	return event
}
