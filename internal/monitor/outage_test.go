package monitor_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// pausing makes a monitor's pauses pass on the log's clock, and has something happen in each.
func (l *fakeLog) pausing(meanwhile func()) func(*monitor.Config) {
	return func(c *monitor.Config) {
		c.Recovery, c.Warn = monitor.DefaultRecovery, nil
		c.Pause = func(_ context.Context, d time.Duration) bool {
			l.wait(d)
			meanwhile()
			return true
		}
	}
}

func TestAnOutageStopsTheClocks(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	honest, withheld := casino.retire("a"), casino.retire("b")
	log.wait(20 * time.Minute)
	w.expect()
	log.down = true
	log.wait(time.Minute)
	w.expectProblem(trust.ErrUnreachable)
	log.wait(5 * time.Hour)
	log.down = false
	w.restart()
	w.expect()

	log.wait(40*time.Minute - time.Second)
	casino.send(honest.reveal())
	w.expect()
	log.wait(time.Second)
	equal(t, "the seed that is still owed", w.expect("unrevealed")[0].Hash, withheld.hash)
	equal(t, "the late reveals", w.Census()[0].Late, 0)
}

func TestARunThatMissedAnOutageLetsCasinosCatchUp(t *testing.T) {
	for _, hasState := range []bool{true, false} {
		log := newFakeLog(t)
		casino := log.admit("casino")
		honest, withheld := casino.retire("a"), casino.retire("b")
		w := log.watch(log.pausing(func() { casino.send(honest.reveal()) }))
		if hasState {
			w.expect()
		}
		log.wait(5 * time.Hour)
		w.restart()
		logtest.Must(t, w.CatchUp(t.Context()))
		equal(t, "the open findings at the end of the run", w.Status().OpenFindings(), 1)
		equal(t, "the seed that is still owed", w.expect("unrevealed")[0].Hash, withheld.hash)
		equal(t, "the late reveals", w.Census()[0].Late, 0)
	}
}

func TestALogThatOnlyServesReadsStopsTheClocksUntilItTakesAnEntry(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	casino.retire("a")
	w := log.watch(func(c *monitor.Config) {
		c.Transport = func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
			if strings.HasSuffix(url, "/readyz") {
				return remote.Answer{Status: http.StatusServiceUnavailable}, nil
			}
			return log.transport(ctx, url, body)
		}
	})
	w.expect()
	log.wait(2 * time.Hour)
	w.expectProblem(trust.ErrUnreachable)
	casino.pad(1)
	w.expect()
	log.wait(time.Hour)
	casino.pad(1)
	w.expect("unrevealed")
}

func TestAnOutageMakesNoCopycatOfTheCasino(t *testing.T) {
	log := newFakeLog(t)
	casino, copycat, w := log.admit("casino"), log.admit("copycat"), log.watch()
	s := casino.commit("table", 0)
	copycat.send(copycat.commitment(s, "table", 0))
	copycat.send(s.reveal()) // it plays at the casino, which has just shown it the seed
	w.expect()
	outage := func(length time.Duration) {
		log.down = true
		log.wait(length)
		w.expectProblem(trust.ErrUnreachable)
		log.down = false
	}
	outage(5 * time.Hour)
	casino.send(s.reveal())
	w.expect()
	log.wait(24 * time.Hour)
	w.expect()

	for range 40 { // until the first is forgotten
		outage(time.Second)
		w.expect()
		log.wait(time.Second)
		w.expect()
	}
	casino.spare() // news of its keys has its shelved suspects heard again
	w.expect()
}

func TestARevealThatTheLogKeptBackIsNotLate(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	seed := casino.retire("a")
	log.wait(2 * time.Hour)
	w := log.watch()
	w.expect("unrevealed")

	log.wait(-90 * time.Minute)
	casino.send(seed.reveal())
	log.wait(91 * time.Minute)
	if resolution := w.expect("closed unrevealed")[0].Summary; !strings.Contains(resolution, "The log has kept it back") {
		t.Error(resolution)
	}
}
