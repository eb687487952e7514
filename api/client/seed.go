package client

import (
	"crypto/rand"
	"encoding/hex"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// NewSeed returns a random server seed that fits the rules, and its hash. It is 64 hex digits, or
// as near to that as the rules allow. Keep the seed in your own database until it is revealed.
func NewSeed(rules *Rules) (seed string, hash api.Hash) {
	envelope := rules.Envelope()
	length := min(max(64, envelope.Min), envelope.Max)
	if even := length &^ 1; even >= envelope.Min { // a seed that is hashed as bytes has whole ones
		length = even
	} else if length < envelope.Max {
		length++
	}
	random := make([]byte, (length+1)/2)
	rand.Read(random)
	seed = hex.EncodeToString(random)[:length]
	hash, _ = envelope.Commit.Hash(seed)
	return seed, hash
}

// ParseDeadline reads a Commitment's RevealBy, such as 2027-01-02T15:04:05Z, or else its
// RevealWithin, such as 10m.
func ParseDeadline(text string) (by time.Time, within time.Duration, err error) {
	if within, err = time.ParseDuration(text); err == nil && within > 0 {
		return time.Time{}, within, nil
	}
	if by, err = time.Parse(time.RFC3339, text); err != nil {
		return time.Time{}, 0, badRequest("a time to reveal by is a span such as 10m or 2h, or a moment with its zone such as 2027-01-02T15:04:05Z")
	}
	return by, 0, nil
}

// Outcome is the result of one roll of a game of some Rules.
type Outcome = derive.Outcome
