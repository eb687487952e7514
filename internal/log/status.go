package log

import (
	"context"
	"slices"
	"strings"
)

// Status says what may be done with a database. The zero Status is that of a log in service.
type Status struct {
	Frozen bool // it takes no new statements
	Role   Role
	Move   string // pairs a Moved database with the Incomplete one that takes its place
}

// Role tells the one database in which a log may grow from every copy of it.
type Role int

// The roles.
const (
	Live Role = iota
	Backup
	Incomplete
	Moved
)

var roleNames = []string{"live", "backup", "incomplete", "moved"}

func (r Role) String() string { return roleNames[r] }

// FormatStatus returns the stored form. It is words, so that no flipped bit makes one status of another.
func FormatStatus(s Status) string {
	access := "open"
	if s.Frozen {
		access = "frozen"
	}
	return strings.TrimSpace(s.Role.String() + " " + access + " " + s.Move)
}

// ParseStatus is the inverse of FormatStatus.
func ParseStatus(text string) (Status, error) {
	words := append(strings.SplitN(text, " ", 3), "", "")
	status := Status{words[1] == "frozen", Role(slices.Index(roleNames, words[0])), words[2]}
	if status.Role < 0 || FormatStatus(status) != text {
		return Status{}, damaged("its status %.40q is unknown", text)
	}
	return status, nil
}

// RoleError refuses a database that is not live.
type RoleError struct{ Role Role }

func (e RoleError) Error() string {
	return map[Role]string{
		Backup:     "the database is a backup, and the log may have grown since\nrun logd restore --backup, which checks that",
		Incomplete: "the database is an unfinished copy\nrun the logd migrate or logd restore that began it again",
		Moved:      "the log has moved to another database, and signing in this one would fork it\nchange --database to where it has moved",
	}[e.Role]
}

// MustBeLive returns a RoleError unless the log may be served from the database.
func (s Status) MustBeLive() error {
	if s.Role != Live {
		return RoleError{s.Role}
	}
	return nil
}

// SetFrozen makes a log read-only, or writable again, from the next round of every process on.
// It returns the head that it found under the write lock.
func SetFrozen(ctx context.Context, store Store, frozen bool) (found Head, err error) {
	err = store.Append(ctx, func(head Head) (*Round, error) {
		round := head.Unchanged()
		found, round.Status.Frozen = head, frozen
		return round, head.MustBeLive()
	})
	return found, err
}
