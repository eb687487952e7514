package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// MaxNote is the most characters in a note.
const MaxNote = 1000

// Acknowledgement is the word of whoever runs the monitor on an open finding. It changes nothing in the evidence.
type Acknowledgement struct {
	Time time.Time `json:"time"`
	Note string    `json:"note"`
}

// Check refuses a note that is empty, too long or not text.
func (a Acknowledgement) Check() error {
	if strings.TrimSpace(a.Note) == "" || !utf8.ValidString(a.Note) || utf8.RuneCountInString(a.Note) > MaxNote {
		return fmt.Errorf("the note must be text of 1 to %d characters, which the dashboard will show", MaxNote)
	}
	return nil
}

// Acknowledge marks findings, or gives them a new note, and returns those that were still open. A
// monitor that runs on the state takes that in with its next round.
func (s *Store) Acknowledge(ctx context.Context, ack Acknowledgement, findings ...Finding) (marked []Finding, _ error) {
	ack.Time = ack.Time.UTC().Truncate(time.Millisecond)
	stored, err := json.Marshal(ack)
	if err := errors.Join(ack.Check(), err); err != nil {
		return nil, err
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	for _, finding := range findings {
		result, err := tx.ExecContext(ctx, "UPDATE findings SET ack = ? WHERE id = ? AND open", string(stored), finding.ID)
		if err != nil {
			return nil, err
		}
		if count, _ := result.RowsAffected(); count == 0 { // SQLite always knows
			continue
		}
		finding.Acknowledged = &ack
		event := finding.Event()
		event.Type, event.Time, event.Evidence = Acknowledged, ack.Time, finding.ID+".json"
		text, err := json.Marshal(event)
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO events (json) VALUES (?)", string(text))
		}
		if err != nil {
			return nil, err
		}
		marked = append(marked, finding)
	}
	return marked, tx.Commit()
}

// readAcknowledgements takes in those that have come since the last round. It goes by their events,
// which are in order, and believes the findings' rows.
func (m *Monitor) readAcknowledgements(ctx context.Context) error {
	last, err := m.Store.lastSerial(ctx)
	if err != nil || last == m.readSerial {
		return err
	}
	marked, err := m.Store.findings(ctx, `WHERE open AND id IN
		(SELECT json ->> 'id' FROM events WHERE serial > ? AND json ->> 'type' = ?)`, m.readSerial, Acknowledged)
	if err != nil {
		return err
	}
	m.readSerial = last
	for _, stored := range marked {
		if finding := m.open[stored.ID]; finding != nil {
			m.forget(finding)
			finding.Acknowledged = stored.Acknowledged
			m.remember(finding)
		}
	}
	if len(marked) > 0 && m.config.OnEvents != nil {
		m.config.OnEvents()
	}
	return nil
}
