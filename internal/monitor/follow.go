package monitor

import (
	"context"
	"errors"
	"time"

	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

const (
	// outageNotice is how long the log must be unreadable before a notice says so.
	outageNotice = time.Minute
	// maxPause is the longest wait between rounds that fail.
	maxPause = 10 * time.Second
)

// Follow makes a round at every interval until the context ends, and outlasts any trouble with the log.
func (m *Monitor) Follow(ctx context.Context, interval time.Duration) error {
	delay, lastWarning := interval, ""
	for {
		switch err := m.Sync(ctx); {
		case err != nil && !isPassing(err):
			return err
		case err == nil || ctx.Err() != nil:
			delay, lastWarning = interval, ""
		default:
			delay = max(interval, min(2*delay, maxPause))
			if errors.As(err, new(otherLogError)) { // this one is well, and its findings must not wait
				delay = interval
			}
			if err.Error() != lastWarning {
				lastWarning = err.Error()
				m.warn(err)
			}
		}
		if !m.config.Pause(ctx, delay) {
			return nil
		}
	}
}

// health is how the last rounds went.
type health struct {
	caughtUp     time.Time
	problem      error
	failingSince time.Time
	noticed      bool // that the log is unreachable
	census       census

	isUnready    bool // see checkReady
	askedReadyAt time.Time

	mirrorProblem  error // why the mirror cannot be written
	mirrorFailedAt time.Time
}

func (m *Monitor) noteHealth(problem error) {
	h, now := &m.health, m.config.Now()
	h.problem = problem
	outage := evidence.Claim{Entry: m.tree.Size()}
	switch {
	case problem == nil:
		if h.noticed {
			m.notify(Reachable, outage, "", "The log can be read again.")
		}
		h.caughtUp, h.failingSince, h.noticed = now, time.Time{}, false
	case h.failingSince.IsZero():
		h.failingSince = now
	case !h.noticed && now.Sub(h.failingSince) >= outageNotice:
		h.noticed = true
		m.notify(Unreachable, outage, "",
			"The log could not be read to its end, or has taken no entries, since %s. That accuses nobody, but nothing new is being checked.",
			words.When(h.failingSince))
	}
}

func (m *Monitor) warn(err error) {
	if m.config.Warn != nil {
		m.config.Warn(err)
	}
}
