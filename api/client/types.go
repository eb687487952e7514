package client

import (
	"github.com/seedlog/seedlog/internal/verify"
)

// Types that the client takes and returns.
type (
	// Policy is a parsed trust policy.
	Policy = verify.Policy
	// Checkpoint is a verified checkpoint.
	Checkpoint = verify.Checkpoint
	// Seed is a seed's verified history.
	Seed = verify.Seed
	// Secret is a player's secret.
	Secret = verify.Secret
)

// The ways in which a verification can end without a verdict. Test for them with errors.Is. The
// first three are evidence against a file or the log, and the rest accuse nobody.
const (
	ErrForged      = verify.ErrForged
	ErrFork        = verify.ErrFork
	ErrBrokenRules = verify.ErrBrokenRules
	ErrUnwitnessed = verify.ErrUnwitnessed
	ErrBadAnswer   = verify.ErrBadAnswer
	ErrStale       = verify.ErrStale
	ErrUnreachable = verify.ErrUnreachable
	ErrNotLogged   = verify.ErrNotLogged
)

// ParsePolicy reads a C2SP tlog-policy file.
func ParsePolicy(text []byte) (*Policy, error) { return verify.ParsePolicy(text) }

// ParseSecret reads a player's secret as logcli secret export prints it.
func ParseSecret(text string) (*Secret, error) { return verify.ParseSecret(text) }
