package monitor

import (
	"time"

	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Anyone on the path can replay a log's old answers, so only a signed time shows that a view is current.

// staleAfter is how old that time may be. A log of 1.0 renews its cosignatures every 10 minutes.
const staleAfter = 15 * time.Minute

// dateView notes the latest signed time at which the log had no entry beyond those replayed.
func (m *Monitor) dateView(v view) {
	signed, policy := time.UnixMilli(m.cursor.LastTime), m.config.Policy
	switch {
	case m.tree.Size() == 0, !policy.NeedsWitnesses() && m.ledger.LastManifest() == 0: // a log of 1.0 signs no such time
		signed = v.asked
	case policy.NeedsWitnesses(): // the log must not be able to freshen an old checkpoint by itself
		signed = verify.Latest(policy.CosignedAt(v.cosigned.Cosignatures), m.ledger.TimeOf(0))
	case v.stamp != nil && policy.IsStamped(v.newest, v.stamp):
		signed = verify.Latest(signed, v.stamp.Time)
	}
	m.signedAt = verify.Latest(m.signedAt, signed)
	if m.signedAt.After(v.asked) {
		m.signedAt = v.asked
	}
}

func (m *Monitor) isStale(v view) bool { return v.asked.Sub(m.signedAt) > staleAfter }

// horizon returns the time up to which the replay is known to hold every entry. Static files vouch
// only for the time of their last entry.
func (m *Monitor) horizon(v view) time.Time {
	switch last := time.UnixMilli(m.cursor.LastTime); {
	case !v.live && last.Before(v.asked):
		return last
	case m.isStale(v):
		return m.signedAt
	}
	return v.asked
}

// staleError is for a view that the log answers for, and that is stale.
func (m *Monitor) staleError() error {
	return trust.ErrStale.Errorf("the log's answers date from %s, so grace periods stand still. "+
		"Check your clock: if it is right, the log or its witnesses are behind, or something replays old answers", words.When(m.signedAt))
}
