package monitor

import (
	"context"
	"time"

	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// closeEnough is where a finding closes. It lies below the slack, so that a clock near the limit does
// not raise an alert in every round.
const closeEnough = evidence.ClockSlack / 2

// longestDelay is how late one entry may appear in an honest log: it is dated when it is received,
// and may wait for a database's standby, or for static files to be published.
const longestDelay = 24 * time.Hour

// sighting records that the log had no more than Size entries at a time, by the monitor's clock.
type sighting struct {
	At   time.Time
	Size uint64
	// Late says that the newest entries arrived late: they are dated well before an earlier look, which lacked them.
	Late bool
}

// checkClock holds the date of the newest entry against the monitor's own clock. That entry cannot
// come from after now, nor from before a look that lacked it. Neither bound tightens when the monitor
// is catching up or was away.
func (m *Monitor) checkClock(ctx context.Context) error {
	if m.cursor.LastTime == 0 {
		return nil
	}
	newest := time.UnixMilli(m.cursor.LastTime)
	if err := m.checkClockAhead(ctx, newest); err != nil {
		return err
	}
	return m.checkClockBehind(ctx, newest)
}

func (m *Monitor) checkClockAhead(ctx context.Context, newest time.Time) error {
	now, finding := m.now(), m.openOf(evidence.ClockAhead)
	switch ahead := newest.Sub(now); {
	case finding == nil && ahead > evidence.ClockSlack:
		return m.reportClock(ctx, evidence.ClockAhead, now)
	case finding != nil && ahead <= closeEnough:
		m.close(finding, "The log's newest entry is no longer dated in the future. The entries that were keep their wrong times.")
	}
	return nil
}

func (m *Monitor) checkClockBehind(ctx context.Context, newest time.Time) error {
	// A copy may be of any age, and static files show an entry only once the witnesses have signed.
	if m.view.isCopy || (!m.view.live && m.config.Policy.NeedsWitnesses()) {
		return nil
	}
	before := m.cursor.LastLook
	current := sighting{At: m.view.asked.UTC(), Size: m.latest.Size, Late: before.Late}
	if m.isStale(m.view) { // it may be a replay, and says nothing of the time since
		current.At = m.signedAt.UTC()
	}
	// The monitor's own clock may have been set back since.
	isComparable := !before.At.IsZero() && !before.At.After(current.At)
	if isComparable && m.cursor.LastDated >= before.Size {
		behind, finding := before.At.Sub(newest), m.openOf(evidence.ClockBehind)
		current.Late = behind > evidence.ClockSlack
		lateTwice := m.view.live && before.Late && current.Late
		switch {
		case finding == nil && (lateTwice || behind > longestDelay):
			if err := m.reportClock(ctx, evidence.ClockBehind, before.At); err != nil {
				return err
			}
		case finding != nil && behind <= closeEnough:
			m.close(finding, "The log's newest entry has a time that fits. The entries that did not keep their wrong times.")
		}
	}
	m.cursor.LastLook = current
	// The first look is always saved, as a monitor that makes a single round has no other.
	isFirstRound := m.health.caughtUp.IsZero()
	m.pending.cursor = m.pending.cursor || isFirstRound || current.Late != before.Late
	return nil
}

func (m *Monitor) reportClock(ctx context.Context, kind evidence.Kind, asOf time.Time) error {
	file, err := m.newEvidence(ctx, m.claim(kind, m.cursor.LastDated))
	if err != nil {
		return err
	}
	file.AsOf = asOf
	return m.accuse(file)
}
