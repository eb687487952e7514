// Package evidence is the file that backs a monitor's finding, and the offline check of it.
//
// A file holds a claim and signed data, and no prose: what it shows is worked out anew by whoever
// checks it. The monitor runs the same check before it accuses anyone.
package evidence

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/seedlog/seedlog/api"
)

// Format names the JSON form of File. The evidence of a fork is a trust.Fork.
const Format = "seedlog-finding/v2"

// FormatV1 has the same fields. Its bundles hold no proof from the index.
const FormatV1 = "seedlog-finding/v1"

// Kind says what a finding is about.
type Kind string

// Findings about an operator.
const (
	Mismatch    Kind = "mismatch"
	Unrevealed  Kind = "unrevealed"
	Withheld    Kind = "withheld"
	Reused      Kind = "reused"
	UnsafeRules Kind = "unsafe-rules"
	NeverSealed Kind = "never-sealed"
	SaltChanged Kind = "salt-changed"
	Unvouched   Kind = "unvouched"
	SaltLate    Kind = "salt-late"
)

// Findings about an operator whose rules take the salt from a beacon.
const (
	RoundLate        Kind = "round-late"
	RoundChanged     Kind = "round-changed"
	RoundOutOfOrder  Kind = "round-out-of-order"
	FalseSignature   Kind = "false-signature"
	SignatureMissing Kind = "signature-missing"
	DrawDiscarded    Kind = "draw-discarded"
)

// Findings about the log, or about what is served in its name.
const (
	Fork            Kind = "fork"
	Rollback        Kind = "rollback"
	BadTile         Kind = "bad-tile"
	ForbiddenEntry  Kind = "forbidden-entry"
	UnreadableEntry Kind = "unreadable-entry"
	TimeReversed    Kind = "time-reversed"
	BrokenFreeze    Kind = "broken-freeze"
	HiddenEntry     Kind = "hidden-entry"
	FalseIndex      Kind = "false-index"
	Unwitnessed     Kind = "unwitnessed"
	ClockAhead      Kind = "clock-ahead"
	ClockBehind     Kind = "clock-behind"
)

// Claim says who is accused of what, and where.
type Claim struct {
	Kind     Kind     `json:"kind"`
	Log      string   `json:"log"`
	Operator string   `json:"operator,omitempty"` // empty if the log is accused
	Hash     api.Hash `json:"hash,omitzero"`      // of a seed, or the id of rules
	// Entry and Line place the statement at fault; for a finding about a seed as a whole, its commit.
	// For a fork or a rollback, Entry is the size that the monitor had seen before.
	Entry uint64 `json:"entry"`
	Line  int    `json:"line,omitempty"` // from 0
	Path  string `json:"path,omitempty"` // of a bad tile
}

// ID names the finding, alike for every monitor and in every run. It is safe in a path or a URL.
func (c Claim) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%d\n%d\n%s", c.Log, c.Kind, c.Entry, c.Line, c.Path))
	return fmt.Sprintf("%s-%x", c.Kind, sum[:8])
}

// Subject names whom the claim is about, for a headline.
func (c Claim) Subject() string { return cmp.Or(c.Operator, "the log "+c.Log) }

// File is the evidence for one claim.
type File struct {
	Format string `json:"format"`
	ID     string `json:"id"`
	Claim

	// Bundle holds the entries that the claim rests on, under a checkpoint that the monitor had reached,
	// and any proof from the log's index.
	Bundle Text `json:"bundle"`
	// Later is a bundle from a successor of the log, for a seed that was left behind or given another salt there.
	Later Text `json:"later,omitempty"`
	// Earlier is the hash of the seed that a round is out of order with.
	Earlier api.Hash `json:"earlier,omitzero"`
	// Refusal is the ledger's reason against a forbidden entry.
	Refusal api.Code `json:"refusal,omitempty"`
	// AsOf is a reading of the monitor's clock: when it found no reveal or signature, when it held an entry that is
	// dated later, or when the log still lacked one that is dated earlier.
	AsOf time.Time `json:"as_of,omitzero"`
	// Answer is what the monitor was served: a checkpoint that lags or, in version 1, a look-up's bundle.
	Answer Text `json:"answer,omitempty"`
	// Tiles holds by path what the monitor was served on its way to a bad tile.
	Tiles map[string]Text `json:"tiles,omitempty"`
}

// New starts the evidence for a claim.
func New(claim Claim, bundle *api.Bundle) *File {
	return &File{Format: Format, ID: claim.ID(), Claim: claim, Bundle: bundle.Marshal()}
}

// Text is bytes that JSON holds as a string, or as {"base64": …} if they are not UTF-8.
type Text []byte

type binaryText struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	if utf8.Valid(t) {
		return json.Marshal(string(t))
	}
	return json.Marshal(binaryText{t})
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*t = Text(text)
		return nil
	}
	var binary binaryText
	err := json.Unmarshal(data, &binary)
	*t = binary.Base64
	return err
}
