// Package trust checks what a log says: checkpoints against a trust policy, entries against
// checkpoints, and statements against the ledger. It believes the policy and nothing else.
package trust

import (
	"errors"
	"fmt"
)

// Problem is a kind of Error. Test for one with errors.Is.
type Problem string

// The problems. Only the first three accuse anyone, and each of those rests on the data at hand.
const (
	ErrForged      Problem = "forged"      // a signature or proof is wrong, or comes from no trusted log
	ErrFork        Problem = "fork"        // the log has signed two histories
	ErrBrokenRules Problem = "broken"      // the log has taken an entry that the ledger forbids
	ErrUnwitnessed Problem = "unwitnessed" // too few witnesses have cosigned
	ErrUnlisted    Problem = "unlisted"    // a part of a file is from a log that the policy lacks
	ErrBadAnswer   Problem = "bad answer"  // the server's answer does not verify, or lacks a part
	ErrStale       Problem = "stale"       // the server is behind a checkpoint that it gave before
	ErrUnreachable Problem = "unreachable"
	ErrNotLogged   Problem = "not logged"
)

func (p Problem) Error() string { return string(p) }

// Errorf makes an error of this kind. It takes %w like fmt.Errorf.
func (p Problem) Errorf(format string, args ...any) error {
	return &Error{Problem: p, err: fmt.Errorf(format, args...)}
}

// Absentf is Errorf for something that an answer lacks. CompletenessOf gives back how far that is proven.
func (p Problem) Absentf(complete Completeness, format string, args ...any) error {
	return &Error{p, fmt.Errorf(format, args...), complete}
}

// CompletenessOf returns how far the absence that an error reports is proven.
func CompletenessOf(err error) Completeness {
	if absent, ok := errors.AsType[*Error](err); ok {
		return absent.complete
	}
	return Completeness{}
}

// Error is a verification that did not succeed. Any other error from this package is bad input.
type Error struct {
	Problem  Problem
	err      error
	complete Completeness
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return errors.Unwrap(e.err) }

// Is matches the error's Problem.
func (e *Error) Is(target error) bool { return target == error(e.Problem) }

// ExitStatus tells "proved false" from "could not be checked".
func (e *Error) ExitStatus() int {
	if e.Problem == ErrForged || e.Problem == ErrFork || e.Problem == ErrBrokenRules {
		return 1
	}
	return 3
}
