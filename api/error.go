package api

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Code is the stable name of a reason for an error. Programs branch on it; messages may change.
type Code string

// Codes for a request as a whole.
const (
	CodeRefused      Code = "refused" // see the error's Lines
	CodeSyntax       Code = "syntax"
	CodeTooLarge     Code = "too_large"
	CodeWrongOrigin  Code = "wrong_origin"
	CodeUnknownKey   Code = "unknown_key"
	CodeRevokedKey   Code = "revoked_key"
	CodeBadSignature Code = "bad_signature"
	CodeBadRequest   Code = "bad_request"
	CodeUnauthorized Code = "unauthorized"
	CodeNotFound     Code = "not_found"
	CodeFrozen       Code = "frozen"       // the log takes no more entries
	CodeBehind       Code = "behind"       // the log is smaller than the client has seen it
	CodeRateLimited  Code = "rate_limited" // try again after Retry-After
	CodeUnavailable  Code = "unavailable"  // try again after Retry-After
	CodeInternal     Code = "internal"
)

// Codes for one statement. CodeSyntax, CodeUnknownKey and CodeRevokedKey serve there too.
const (
	CodeWrongSigner   Code = "wrong_signer"
	CodeBadKey        Code = "bad_key"
	CodeKeyTaken      Code = "key_taken"
	CodeBadRules      Code = "bad_rules"
	CodeUnknownRules  Code = "unknown_rules"
	CodeSequenceTaken Code = "sequence_taken"
	CodeSequenceGap   Code = "sequence_gap"
	CodeHashTaken     Code = "hash_taken"
	CodeUnknownSeed   Code = "unknown_seed"
	CodeOutOfOrder    Code = "out_of_order"
	CodeSeedShape     Code = "seed_shape"
	CodeOpensAnother  Code = "opens_another"
	CodeClosed        Code = "closed"
	CodeLimit         Code = "limit"
)

// Error is the JSON body of every answer that is not a success.
type Error struct {
	Code    Code        `json:"code"`
	Message string      `json:"message"`
	Lines   []LineError `json:"lines,omitempty"`

	// RetryAfter travels in the header of that name.
	RetryAfter time.Duration `json:"-"`
}

// LineError says why one statement was refused.
type LineError struct {
	Line  int    `json:"line"` // the statement's number in its note, from 1
	Code  Code   `json:"code"`
	Cause string `json:"cause"`
}

// Errorf makes an error about a request as a whole.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(e.Message)
	for _, line := range e.Lines {
		fmt.Fprintf(&text, "\nstatement %d: %s (%s)", line.Line, line.Cause, line.Code)
	}
	return text.String()
}

// Temporary reports whether the same request may succeed later.
func (e *Error) Temporary() bool {
	return e.Code == CodeRateLimited || e.Code == CodeUnavailable || e.Code == CodeInternal
}

// HasCode reports whether err is an *Error with that code, on the whole or on any line.
func HasCode(err error, code Code) bool {
	var e *Error
	if !errors.As(err, &e) {
		return false
	}
	for _, line := range e.Lines {
		if line.Code == code {
			return true
		}
	}
	return e.Code == code
}

// Refusal collects the bad statements of a note.
type Refusal []LineError

// Add records the statement at that index, which counts from 0.
func (r *Refusal) Add(index int, code Code, cause string) {
	*r = append(*r, LineError{Line: index + 1, Code: code, Cause: cause})
}

// Err returns the refusal as an *Error, or nil if it is empty.
func (r Refusal) Err() error {
	if len(r) == 0 {
		return nil
	}
	return &Error{Code: CodeRefused, Message: "refused, and nothing of it was logged", Lines: r}
}
