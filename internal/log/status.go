package log

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// Status says what may be done with a database. The zero Status is that of a log in service.
type Status struct {
	Frozen bool // it takes no new statements
	Role   Role
	Move   string // pairs a Moved database with the Incomplete one that takes its place

	Standing Standing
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

const standingPrefix = "witnesses/v1 "

// FormatStatus returns the stored form. It is words, so that no flipped bit makes one status of another.
// A Standing, which is rare, follows as a second line.
func FormatStatus(s Status) string {
	access := "open"
	if s.Frozen {
		access = "frozen"
	}
	text := strings.TrimSpace(s.Role.String() + " " + access + " " + s.Move)
	if s.Standing == (Standing{}) {
		return text
	}
	standing, _ := json.Marshal(s.Standing) // texts and numbers cannot fail
	return text + "\n" + standingPrefix + string(standing)
}

// ParseStatus is the inverse of FormatStatus.
func ParseStatus(text string) (Status, error) {
	first, standing, _ := strings.Cut(text, "\n")
	words := append(strings.SplitN(first, " ", 3), "", "")
	status := Status{Frozen: words[1] == "frozen", Role: Role(slices.Index(roleNames, words[0])), Move: words[2]}
	_ = json.Unmarshal([]byte(strings.TrimPrefix(standing, standingPrefix)), &status.Standing) // a fault shows in the comparison
	if status.Role < 0 || FormatStatus(status) != text {
		return Status{}, damaged("its status %.40q is unknown", text)
	}
	return status, nil
}

// RoleError refuses a database that is not live.
type RoleError struct{ Role Role }

func (e RoleError) Error() string {
	return map[Role]string{
		Backup:     "the database is a backup, and the log may have grown since",
		Incomplete: "the database is an unfinished copy",
		Moved:      "the log has moved to another database, and signing in this one would fork it",
	}[e.Role]
}

// MustBeLive returns a RoleError unless the log may be served from the database.
func (s Status) MustBeLive() error {
	if s.Role != Live {
		return RoleError{s.Role}
	}
	return nil
}

// ChangeStatus changes a live database's status, from the next round of every process on. It returns
// the head that it found under the write lock.
func ChangeStatus(ctx context.Context, store Store, change func(*Status) error) (found Head, err error) {
	err = store.Append(ctx, func(head Head) (*Round, error) {
		found = head
		if err := head.MustBeLive(); err != nil {
			return nil, err
		}
		round := head.Unchanged()
		return round, change(&round.Status)
	})
	return found, err
}
