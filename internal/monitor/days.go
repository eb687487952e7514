package monitor

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Each operator has a record for each UTC day, of the seeds that it committed then. They stay on disk.

const secondsPerDay = 24 * 60 * 60

// dayOf counts days from the Unix epoch.
func dayOf(second int64) int64 { return second / secondsPerDay }

// Days is a period of whole UTC days, both ends included. An end that is zero is open.
type Days struct{ Since, Until time.Time }

// ParseDays reads two ends, each empty, a date, or a count of days such as 30d. That many end with today.
func ParseDays(since, until string, now time.Time) (days Days, err error) {
	days.Since, err = parseDay(since, now)
	if err == nil {
		days.Until, err = parseDay(until, now)
	}
	if err == nil && !days.Until.IsZero() && days.Until.Before(days.Since) {
		err = errors.New("the period ends before it begins")
	}
	return days, err
}

func parseDay(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, text)
	digits, isCount := strings.CutSuffix(text, "d")
	if count, wrong := strconv.ParseUint(digits, 10, 16); isCount && wrong == nil && count > 0 {
		day, err = time.Unix(max(dayOf(now.Unix())+1-int64(count), 0)*secondsPerDay, 0).UTC(), nil
	}
	if err != nil || day.Unix() < 0 {
		return time.Time{}, fmt.Errorf("%.40q is no day: give a date such as 2027-01-31, or 30d for the last 30 days", text)
	}
	return day, nil
}

// IsAll reports whether both ends are open.
func (d Days) IsAll() bool { return d.Since.IsZero() && d.Until.IsZero() }

// Dates returns the two ends as ParseDays reads them.
func (d Days) Dates() (since, until string) {
	date := func(day time.Time) string {
		if day.IsZero() {
			return ""
		}
		return day.Format(time.DateOnly)
	}
	return date(d.Since), date(d.Until)
}

// String words the period, as in "from 2027-01-01 to 2027-01-31".
func (d Days) String() string {
	switch since, until := d.Dates(); {
	case d.IsAll():
		return "at any time"
	case until == "":
		return "since " + since
	case since == "":
		return "up to " + until
	default:
		return "from " + since + " to " + until
	}
}

// MarshalJSON implements json.Marshaler.
func (d Days) MarshalJSON() ([]byte, error) {
	since, until := d.Dates()
	return json.Marshal(struct {
		Since string `json:"since,omitempty"`
		Until string `json:"until,omitempty"`
	}{since, until})
}

func (d Days) numbers() (first, last int64) {
	if d.Until.IsZero() {
		return dayOf(d.Since.Unix()), math.MaxInt32
	}
	return dayOf(d.Since.Unix()), dayOf(d.Until.Unix())
}

// writeDays adds to the stored days what has been counted since the last commit.
func (t *tally) writeDays(ctx context.Context, tx *sql.Tx, operator string) error {
	for day, counted := range t.newDays {
		var stored []byte
		before := newRecord()
		err := tx.QueryRowContext(ctx, "SELECT json FROM days WHERE operator = ? AND day = ?", operator, day).Scan(&stored)
		if err == nil {
			err = json.Unmarshal(stored, before)
		}
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		before.add(counted)
		stored, _ = json.Marshal(before) // numbers cannot fail
		_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO days VALUES (?, ?, ?, ?)", operator, day, before.open(), string(stored))
		if err != nil {
			return err
		}
	}
	clear(t.newDays)
	return nil
}

// recordOver sums an operator's days, and counts its open seeds from before them.
func (s *Store) recordOver(ctx context.Context, operator string, days Days) (sum *record, openBefore int64, err error) {
	first, last := days.numbers()
	sum = newRecord()
	err = s.each(ctx, func(rows *sql.Rows) error {
		var stored sql.RawBytes
		var day record
		if err := rows.Scan(&stored); err != nil {
			return err
		}
		err := json.Unmarshal(stored, &day)
		sum.add(&day)
		return err
	}, "SELECT json FROM days WHERE operator = ? AND day BETWEEN ? AND ?", operator, first, last)
	if err == nil {
		const before = "SELECT coalesce(sum(open), 0) FROM days WHERE operator = ? AND day < ?"
		err = s.db.QueryRowContext(ctx, before, operator, first).Scan(&openBefore)
	}
	return sum, openBefore, err
}

// over returns a status whose figures are of the seeds that were committed in a period.
func (s *Store) over(ctx context.Context, status *Status, days Days) (*Status, error) {
	if days.IsAll() {
		return status, nil
	}
	over := *status
	over.Period, over.Operators = days, make([]Figures, len(status.Operators))
	for i, all := range status.Operators {
		sum, openBefore, err := s.recordOver(ctx, all.Operator, days)
		if err != nil {
			return nil, err
		}
		over.Operators[i] = all.over(days, sum, openBefore)
	}
	return &over, nil
}
