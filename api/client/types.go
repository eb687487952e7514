package client

import (
	"os"

	"github.com/seedlog/seedlog/internal/derive"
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
	// Rules is a checked rules document.
	Rules = derive.Rules
	// Inputs are what one of its games derives outcomes from.
	Inputs = derive.Inputs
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

// LoadRules returns the built-in rules of that name, or else the rules document in that file.
func LoadRules(nameOrPath string) (*Rules, error) { return derive.Load(nameOrPath, os.ReadFile) }

// ParseRules checks a rules document.
func ParseRules(document []byte) (*Rules, error) { return derive.Parse(document) }
