package client

import (
	"errors"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Errors that are evidence against a file or the log. Test for them with errors.Is.
var (
	ErrForged      error = trust.ErrForged      // a signature or proof is wrong, or comes from no trusted log
	ErrFork        error = trust.ErrFork        // the log has signed two histories
	ErrBrokenRules error = trust.ErrBrokenRules // the log has taken an entry that its rules forbid
)

// Errors that accuse nobody.
var (
	ErrUnwitnessed error = trust.ErrUnwitnessed // too few witnesses have cosigned
	ErrBadAnswer   error = trust.ErrBadAnswer   // the answer does not verify, or lacks a part
	ErrStale       error = trust.ErrStale       // the log is behind a checkpoint that it gave before
	ErrUnreachable error = trust.ErrUnreachable // the log does not answer, or asks for patience
	ErrNotLogged   error = trust.ErrNotLogged   // the log shows no such thing
)

// Reasons why an Operator refused a call before anything was sent or stored. The log's own refusals
// are of type *api.Error.
var (
	ErrMismatch  = errors.New("the seed does not open this hash, so it was not sent")
	ErrSwapped   = errors.New("the seed and its hash are mixed up, so neither was sent: the hash is what the player saw before play")
	ErrWrongTag  = errors.New("the seed was committed under another tag: give that one")
	ErrBadTag    = errors.New("no seed can be committed under this tag")
	ErrOutOfTurn = errors.New("this is the channel's next seed, and the one before it is still in play, so it was not sent: " +
		"rotate with the active seed, or reveal that one first")
	ErrTooLate        = errors.New("it is too late for this round")
	ErrFalseSignature = errors.New("the salt is not the beacon's signature on the round")
)

// ErrPending says that a call is stored, and will be logged when the log takes it. Play can go on
// after a start or a reveal, but a hash must not be shown: repeat its commit, and the naming of its round, until it has a receipt.
var ErrPending = errors.New("stored, and not yet logged")

// ErrUnchecked comes with ErrPending for a salt that could not be held against its seed's round, as another process
// named that and the log is away. Call Beacon.Verify before you pay by it.
var ErrUnchecked = errors.New("the salt is not checked against its round")
