package monitor

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A log gives signs of life: its entries, and its answers while it is ready for more. The time between
// two of them is an outage if a look failed in it, and else, if it is long, a silence.

const (
	// maxOutages bounds those that are kept. The shortest go first.
	maxOutages = 64
	// pastOutages is how many are kept once no grace period that spans them can be running. A reveal is held against them later.
	pastOutages = maxOutages / 2
	// askReadyEvery is how often a log without new entries is asked whether it could take any.
	askReadyEvery = 10 * time.Second
)

// stretch is the time from one Unix millisecond to another.
type stretch struct{ From, To int64 }

func (s stretch) length() int64 { return s.To - s.From }

// without returns what is left of a stretch around some others, which are in order.
func (s stretch) without(others []stretch) (left []stretch) {
	for _, other := range others {
		if other.To <= s.From || other.From >= s.To {
			continue
		}
		if other.From > s.From {
			left = append(left, stretch{s.From, other.From})
		}
		s.From = other.To
	}
	if s.From < s.To {
		left = append(left, s)
	}
	return left
}

// uptime is what the monitor knows of when the log could take entries. It is stored as JSON.
type uptime struct {
	Alive   int64     // the last sign of life
	Failed  stretch   // from the first to the last look that has failed since a good one
	Outages []stretch `json:",omitempty"` // in order
	Silence stretch   // the last
}

func (u *uptime) isDown() bool { return u.Failed != stretch{} }

func (u *uptime) addOutage(outage stretch) {
	for len(u.Outages) > 0 && u.Outages[len(u.Outages)-1].To >= outage.From {
		last := u.Outages[len(u.Outages)-1]
		outage, u.Outages = stretch{min(last.From, outage.From), max(last.To, outage.To)}, u.Outages[:len(u.Outages)-1]
	}
	u.Outages = append(u.Outages, outage)
	if len(u.Outages) > maxOutages {
		shortest := slices.MinFunc(u.Outages, func(a, b stretch) int { return cmp.Compare(a.length(), b.length()) })
		u.Outages = slices.DeleteFunc(u.Outages, func(s stretch) bool { return s == shortest })
	}
}

// recovery is how long operators get to find that the log is back. A short grace period shortens it too.
func (m *Monitor) recovery() time.Duration { return min(m.config.Recovery, 2*m.config.Grace) }

// recoveryLeft is how much of that is left after the last silence.
func (m *Monitor) recoveryLeft() time.Duration {
	return m.recovery() - m.since(time.UnixMilli(m.cursor.Uptime.Silence.To))
}

// noteLife takes a sign of life from that Unix millisecond.
func (m *Monitor) noteLife(at int64) {
	u := &m.cursor.Uptime
	gap := stretch{u.Alive, at}
	u.Alive = at
	switch {
	case gap.From == 0 || gap.length() <= 0:
	case u.isDown() && gap.From <= u.Failed.To && u.Failed.From <= gap.To:
		// Clients back off in step with an outage. A fixed span would let a flaky line stop the clocks for good.
		gap.To += min(gap.length(), m.recovery().Milliseconds())
		u.addOutage(gap)
	case gap.length() > max(m.config.Grace/2, m.recovery()+time.Second).Milliseconds():
		u.Silence = gap
	}
}

// noteFailure takes a look that found the log away, or unable to take entries.
func (m *Monitor) noteFailure() {
	u, now := &m.cursor.Uptime, m.now().UnixMilli()
	m.pending.cursor = m.pending.cursor || !u.isDown()
	u.Failed = stretch{cmp.Or(u.Failed.From, now), now}
}

// checkReady ends any outage once the replay has caught up, unless the view is stale or the log says that it can take no entry.
func (m *Monitor) checkReady(ctx context.Context) error {
	if !m.view.isCopy && m.isStale(m.view) {
		if !m.config.Policy.NeedsWitnesses() && m.asksForManifest() { // a stamp comes with that
			return nil
		}
		m.noteFailure()
		return m.staleError()
	}
	h, u := &m.health, &m.cursor.Uptime
	switch {
	case !m.view.live || m.since(time.UnixMilli(m.cursor.LastTime)) < askReadyEvery: // a new entry outweighs its word
		h.isUnready = false
	case h.isUnready || u.isDown() || m.since(h.askedReadyAt) >= askReadyEvery:
		// Only the log's own answer counts: a proxy may well refuse this path.
		answer, _ := m.config.Transport(ctx, m.url()+"/readyz", nil)
		h.askedReadyAt, h.isUnready = m.now(), answer.Status == http.StatusServiceUnavailable
	}
	if h.isUnready {
		m.noteFailure()
		return trust.ErrUnreachable.Errorf("the log can be read but takes no entries, so grace periods stand still")
	}
	m.noteLife(m.cursor.AsOf.UnixMilli())
	m.pending.cursor = m.pending.cursor || u.isDown()
	u.Failed = stretch{}
	for len(u.Outages) > pastOutages && m.openTime(u.Outages[0].To, u.Alive) > m.config.Grace.Milliseconds() {
		u.Outages = u.Outages[1:]
	}
	return nil
}

func (m *Monitor) url() string {
	listed, _ := m.config.Policy.Log(m.log.Origin())
	return cmp.Or(m.config.URL, listed.URL)
}
