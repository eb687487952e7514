package log

import (
	"errors"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger/archive"
)

// DamageError says that stored data does not fit the log's signed checkpoint.
type DamageError struct {
	What    string
	Entry   *uint64 // the one at fault, if that is known
	Derived bool    // the entries can make it again
}

func (e *DamageError) Error() string { return "the database is damaged: " + e.What }

func damaged(format string, args ...any) *DamageError {
	return &DamageError{What: fmt.Sprintf(format, args...)}
}

// AlteredEntry returns the damage of an entry that is not Intact.
func AlteredEntry(index uint64) *DamageError { return damagedEntry(index, errEntryAltered) }

func damagedEntry(index uint64, fault error) *DamageError {
	return &DamageError{What: fmt.Sprintf("entry %d %v", index, fault), Entry: &index}
}

func damagedIndex(format string, args ...any) *DamageError {
	return &DamageError{What: fmt.Sprintf(format, args...), Derived: true}
}

// indexError marks damage to the index as such, and passes any other error on.
func indexError(err error) error {
	if archive.IsDamage(err) {
		return damagedIndex("%v", err)
	}
	return err
}

// BehindError says that the store lacks entries for which the log has signed. To go on from there
// would be to sign a fork.
type BehindError struct {
	Size   uint64 // of the store
	Signed uint64
	Source string // who knows of the signed size
}

// Values of BehindError.Source.
const (
	MarkSource     = "its high-water mark"
	CosignedSource = "its last cosigned checkpoint"
)

func (e *BehindError) Error() string { return describeBehind(e.Size, e.Signed, e.Source) }

func describeBehind(size, signed uint64, source string) string {
	state := fmt.Sprintf("holds %d entries, but %s shows that the log has signed for %d: it is a stale copy", size, source, signed)
	if size >= signed {
		state = fmt.Sprintf("does not hold the %d entries that %s shows the log to have signed for: "+
			"it is of another history", signed, source)
	}
	return "the database " + state + ", and going on would fork the log"
}

// ErrReplaced says that a running log's database is no longer the one that it loaded.
var ErrReplaced = errors.New("the database was removed or replaced while it was in use")

// IsFatal reports whether an error of a running log makes it unsafe to try again.
func IsFatal(err error) bool {
	_, isDamage := errors.AsType[*DamageError](err)
	_, isBehind := errors.AsType[*BehindError](err)
	_, isNotLive := errors.AsType[RoleError](err)
	_, isRefused := errors.AsType[Refusal](err)
	return isDamage || isBehind || isNotLive || isRefused || errors.Is(err, ErrReplaced) || errors.Is(err, ErrNoLog)
}

func lacksEntries(size, seen uint64) *api.Error {
	return api.Errorf(api.CodeBehind, "the log has %d entries, and you say that it has signed for %d: "+
		"if so it was rolled back, and a new entry would fork it; give its owner your receipts", size, seen)
}

func unavailable(message string) *api.Error {
	return &api.Error{Code: api.CodeUnavailable, Message: message, RetryAfter: time.Second}
}
