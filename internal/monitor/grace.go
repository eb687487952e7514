package monitor

import (
	"time"

	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// openTime returns for how many milliseconds between two Unix milliseconds the log could take a
// reveal: it was not frozen, and had no outage.
func (m *Monitor) openTime(from, to int64) (open int64) {
	for _, up := range (stretch{from, to}).without(m.cursor.Uptime.Outages) {
		open += evidence.OpenTime(m.freezes, m.ledger.TimeOf, time.UnixMilli(up.From), time.UnixMilli(up.To)).Milliseconds()
	}
	return open
}

// surelyOpenTime is openTime without the last silence, which may have been an outage that nobody saw.
func (m *Monitor) surelyOpenTime(from, to int64) (open int64) {
	for _, heard := range (stretch{from, to}).without([]stretch{m.cursor.Uptime.Silence}) {
		open += m.openTime(heard.From, heard.To)
	}
	return open
}

// isGraceOver reports whether a grace period that began at that Unix millisecond has run out. It
// stands still while nobody can reveal. If it ran out in a silence, operators get a moment to send
// what they hold, and the round is marked as having spared someone.
func (m *Monitor) isGraceOver(began int64) bool {
	now, grace := m.cursor.AsOf.UnixMilli(), m.config.Grace.Milliseconds()
	if m.cursor.Uptime.isDown() {
		now = min(now, m.cursor.Uptime.Alive)
	}
	if now-began < grace || m.openTime(began, now) < grace {
		return false
	}
	if m.recoveryLeft() > 0 && m.surelyOpenTime(began, now) < grace {
		m.hasSpared = true
		return false
	}
	return true
}

// mayHaveMovedTo reports whether the log is frozen, and names that log as its successor, or none.
func (m *Monitor) mayHaveMovedTo(origin string) bool {
	return m.freezes.IsFrozen() && (m.freezes.Successor == nil || m.freezes.Successor.Key.Name == origin)
}
