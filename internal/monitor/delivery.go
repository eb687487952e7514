package monitor

import (
	"context"
	"database/sql"
)

// A sink has taken every event up to its mark. One that takes them by topic is further on with some topics.

const undelivered = "WHERE serial > coalesce((SELECT delivered FROM sinks WHERE name = ?), 0)"

// Undelivered returns the next events past a sink's mark, the oldest first.
func (s *Store) Undelivered(ctx context.Context, sink string, limit int) ([]Event, error) {
	return s.events(ctx, undelivered+" ORDER BY serial LIMIT ?", sink, limit)
}

// Backlog counts the events past a sink's mark.
func (s *Store) Backlog(ctx context.Context, sink string) (count int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT count(*) FROM events "+undelivered, sink).Scan(&count)
	return count, err
}

// MarkDelivered records that a sink has taken the events up to that one.
func (s *Store) MarkDelivered(ctx context.Context, sink string, last Event) error {
	_, err := s.db.ExecContext(ctx, "INSERT OR REPLACE INTO sinks VALUES (?, ?)", sink, last.Serial)
	return err
}

// EventsAfter returns the events that follow a serial number, the oldest first.
func (s *Store) EventsAfter(ctx context.Context, serial int64, limit int) ([]Event, error) {
	return s.events(ctx, "WHERE serial > ? ORDER BY serial LIMIT ?", serial, limit)
}

// Marks is how far a sink has come, by the events' serial numbers.
type Marks struct {
	All    int64
	Topics map[string]int64 // those that are further on
}

// Marks returns how far a sink has come.
func (s *Store) Marks(ctx context.Context, sink string) (Marks, error) {
	marks := Marks{Topics: map[string]int64{}}
	err := s.db.QueryRowContext(ctx, "SELECT coalesce(max(delivered), 0) FROM sinks WHERE name = ?", sink).Scan(&marks.All)
	if err != nil {
		return marks, err
	}
	err = s.each(ctx, func(rows *sql.Rows) error {
		var topic string
		var serial int64
		err := rows.Scan(&topic, &serial)
		marks.Topics[topic] = serial
		return err
	}, "SELECT topic, delivered FROM topics WHERE sink = ?", sink)
	return marks, err
}

// Advance moves on a sink's mark, and those of the given topics.
func (s *Store) Advance(ctx context.Context, sink string, marks Marks) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	for topic, serial := range marks.Topics {
		if _, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO topics VALUES (?, ?, ?)", sink, topic, serial); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO sinks VALUES (?, ?)", sink, marks.All); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM topics WHERE sink = ? AND delivered <= ?", sink, marks.All); err != nil {
		return err
	}
	return tx.Commit()
}
