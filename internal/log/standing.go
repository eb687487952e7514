package log

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Standing is where a database stands with the log's witnesses. It is kept in the database, so it
// binds every replica and outlasts every restart, and it goes when the right database is put back.
type Standing struct {
	Refusal   Refusal `json:"refusal,omitzero"`
	Overruled string  `json:"overruled,omitempty"` // witnesses whose word no longer stops the log, parted by spaces
	Waived    int64   `json:"waived,omitempty"`    // when the owner let it sign without hearing them, in Unix seconds
}

// WaiverLife is how long a process may take up a waiver. It is short, as a snapshot may hold one.
const WaiverLife = 10 * time.Minute

// Refusal is a witness's word that it has cosigned a tree which the database does not hold.
type Refusal struct {
	Witness string `json:"witness"` // its name in the policy
	Signed  uint64 `json:"signed"`  // the size of the witness's tree
	Size    uint64 `json:"size"`    // of the database, at the time
}

func (r Refusal) Error() string {
	return describeBehind(r.Size, r.Signed, "the witness "+r.Witness)
}

// Err returns the Refusal, or nil if there is none.
func (s Standing) Err() error {
	if s.Refusal == (Refusal{}) {
		return nil
	}
	return s.Refusal
}

// Overrules reports whether the owner has set a witness's word aside.
func (s Standing) Overrules(witness string) bool {
	return slices.Contains(strings.Fields(s.Overruled), plain(witness))
}

// IsWaived reports whether the owner has just let the log sign without hearing its witnesses.
func (s Standing) IsWaived(now time.Time) bool {
	return s.Waived != 0 && now.Sub(time.Unix(s.Waived, 0)).Abs() <= WaiverLife
}

// Overrule takes the owner's word that the database is current.
func (s *Standing) Overrule(now time.Time) {
	s.Overruled = strings.TrimSpace(s.Overruled + " " + s.Refusal.Witness)
	s.Refusal = Refusal{}
	s.Waived = now.Unix()
}

// Reinstate lets an overruled witness stop the log again.
func (s *Standing) Reinstate(witness string) {
	others := slices.DeleteFunc(strings.Fields(s.Overruled), func(name string) bool { return name == plain(witness) })
	s.Overruled = strings.Join(others, " ")
}

// plain returns a witness's name in ASCII. A policy may name it in bytes that JSON cannot hold.
func plain(witness string) string {
	quoted := strconv.QuoteToASCII(witness)
	return quoted[1 : len(quoted)-1]
}

// Standing returns the database's standing, as it was last read.
func (l *Log) Standing() Standing { return l.status.Load().Standing }

// ChangeStanding changes the database's standing, under its write lock.
func (l *Log) ChangeStanding(ctx context.Context, change func(*Standing)) error {
	_, err := ChangeStatus(ctx, l.config.Store, func(status *Status) error {
		change(&status.Standing)
		return nil
	})
	if err != nil {
		return err
	}
	return l.Refresh(ctx)
}

// Refuse stores a refusal, and stops the log. It stops even if the store fails.
func (l *Log) Refuse(ctx context.Context, refusal Refusal) {
	refusal.Witness = plain(refusal.Witness)
	_, err := ChangeStatus(context.WithoutCancel(ctx), l.config.Store, func(status *Status) error {
		status.Standing.Refusal = refusal
		return nil
	})
	if err != nil {
		err = fmt.Errorf("this refusal may not have been stored: %w", err)
	}
	l.Halt(errors.Join(refusal, err))
}
