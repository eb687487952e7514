package monitor

import (
	"time"

	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// openTime returns for how many milliseconds between two Unix milliseconds the log was not frozen.
func (m *Monitor) openTime(from, to int64) int64 {
	return evidence.OpenTime(m.freezes, m.ledger.TimeOf, time.UnixMilli(from), time.UnixMilli(to)).Milliseconds()
}

// isGraceOver reports whether a grace period that began at that Unix millisecond has run out. It
// stands still while the log is frozen, as nobody can reveal then.
func (m *Monitor) isGraceOver(began int64) bool {
	return m.openTime(began, m.cursor.AsOf.UnixMilli()) >= m.config.Grace.Milliseconds()
}

// mayHaveMovedTo reports whether the log is frozen, and names that log as its successor, or none.
func (m *Monitor) mayHaveMovedTo(origin string) bool {
	return m.freezes.IsFrozen() && (m.freezes.Successor == nil || m.freezes.Successor.Key.Name == origin)
}
