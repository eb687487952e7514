package client

import (
	"context"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// What a player's calls take and return.
type (
	// Secret is a player's secret.
	Secret = verify.Secret
	// Claim is a player's record of play under one seed.
	Claim = verify.Claim
	// Range is a run of nonces, both ends included.
	Range = derive.Range
	// Pin is a player's note that they saw a seed logged before they played.
	Pin = verify.Pin
	// Verdict is what the log proves of a Claim.
	Verdict = verify.Verdict
	// Check is one line of a Verdict.
	Check = verify.Check
)

// The states of a Check.
const (
	Proven = verify.Proven
	Failed = verify.Failed
	Open   = verify.Open
)

// What a Verdict's Checks come to.
const (
	StatusOK        = verify.StatusOK
	StatusFailed    = verify.StatusFailed
	StatusUnchecked = verify.StatusUnchecked
)

// ParseSecret reads a player's secret in its exported form.
func ParseSecret(text string) (*Secret, error) { return verify.ParseSecret(text) }

// Verify checks a player's record against the log. Only the hash and the operator's name are sent.
//
// A verdict comes back whenever the log gave a sound answer, be it that it shows no such seed. An
// error is bad input, or one of ErrUnreachable and its kin.
func (c *Client) Verify(ctx context.Context, claim Claim) (*Verdict, error) {
	return c.log.Verify(ctx, claim)
}

// Pin checks a seed before play. If its checks come to StatusOK, it also returns the pin to keep.
func (c *Client) Pin(ctx context.Context, claim Claim) (*Verdict, *Pin, error) {
	return c.log.Pin(ctx, claim)
}
