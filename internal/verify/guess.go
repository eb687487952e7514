package verify

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Guess is a column that was taken for an input by a loose name, or against a rival. The zero Guess is none.
type Guess struct {
	Field  string
	Column string
}

// doubt adds a difference that rests on the guess, and so accuses nobody.
func (g Guess) doubt(checks *Checks, id CheckID, reason string) {
	checks.Doubtf(id, "%s That takes the column %.48q for the %s, which is a guess, so it accuses nobody.", reason, g.Column, g.Field).
		Advice = Advice{Step: NameColumn, About: g.Field}
}

// Excuse returns the checks, with each failure that rests on the player's record turned into a doubt
// if a guess is behind it. guessFor gives the zero Guess where none is.
func (checks Checks) Excuse(guessFor func(CheckID) Guess) (excused Checks) {
	for _, check := range checks {
		if guess := guessFor(check.ID); check.Grade == GradeFailed && check.Basis == YourRecord && guess != (Guess{}) {
			guess.doubt(&excused, check.ID, check.Reason)
		} else {
			excused = append(excused, check)
		}
	}
	return excused
}

// IsSignedFor reports whether the casino logged a client seed for a nonce, which bears out a guess at it.
func (c *Case) IsSignedFor(clientSeed string, nonce uint64) bool {
	if c.seed == nil || c.tag == "" {
		return false
	}
	confirming, _ := c.signedFor(clientSeed, nonce)
	return confirming != nil
}

// IsRespelt reports whether a record's client seed is the one that the casino logged, as an export cut, padded, hashed or unwrapped it.
func (c *Case) IsRespelt(shown string, nonce uint64) bool {
	originals := []string{strings.TrimSpace(shown), `"` + shown + `"`, `="` + shown + `"`}
	if strings.Contains(c.pinnedClient, shown) || strings.EqualFold(shown, fmt.Sprintf("%x", sha256.Sum256([]byte(c.pinnedClient)))) {
		originals = append(originals, c.pinnedClient)
	}
	return !c.IsSignedFor(shown, nonce) && slices.ContainsFunc(originals, func(original string) bool { return c.IsSignedFor(original, nonce) })
}
