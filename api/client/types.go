package client

import (
	"os"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Types that the client takes and returns.
type (
	// Policy is a parsed trust policy.
	Policy = trust.Policy
	// Checkpoint is a verified checkpoint.
	Checkpoint = trust.Checkpoint
	// Seed is a seed's verified history.
	Seed = trust.Seed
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
	// Rules is a checked rules document.
	Rules = derive.Rules
	// Inputs are what one of its games derives outcomes from.
	Inputs = derive.Inputs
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

// The ways in which a verification can end without a verdict. Test for them with errors.Is. The
// first three are evidence against a file or the log, and the rest accuse nobody.
const (
	ErrForged      = trust.ErrForged
	ErrFork        = trust.ErrFork
	ErrBrokenRules = trust.ErrBrokenRules
	ErrUnwitnessed = trust.ErrUnwitnessed
	ErrBadAnswer   = trust.ErrBadAnswer
	ErrStale       = trust.ErrStale
	ErrUnreachable = trust.ErrUnreachable
	ErrNotLogged   = trust.ErrNotLogged
)

// ParsePolicy reads a C2SP tlog-policy file.
func ParsePolicy(text []byte) (*Policy, error) { return trust.ParsePolicy(text) }

// ParseSecret reads a player's secret as logcli secret export prints it.
func ParseSecret(text string) (*Secret, error) { return verify.ParseSecret(text) }

// LoadRules returns the built-in rules of that name, or else the rules document in that file.
func LoadRules(nameOrPath string) (*Rules, error) { return derive.Load(nameOrPath, os.ReadFile) }

// ParseRules checks a rules document.
func ParseRules(document []byte) (*Rules, error) { return derive.Parse(document) }
