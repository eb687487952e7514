package monitor_test

import (
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestTheLogsClockNeitherShortensNorPutsOffGrace(t *testing.T) {
	for finding, skew := range map[string]time.Duration{"clock-behind": -25 * time.Hour, "clock-ahead": 365 * 24 * time.Hour} {
		log := newFakeLog(t)
		casino := log.admit("casino")
		now := log.now.Add(48 * time.Hour)
		w := log.watch(func(c *monitor.Config) { c.Now = func() time.Time { return now } })
		w.expect()
		log.now = now.Add(skew)
		casino.retire("table")
		promised := casino.commitment(newSeed(), "promised", 0)
		promised.RevealBy = now.Add(24 * time.Hour).Unix()
		casino.send(promised)
		equal(t, "the check", w.check(w.expect(finding)[0]), verify.StatusUnchecked)
		now = now.Add(59 * time.Minute)
		w.expect()
		now = now.Add(time.Minute)
		w.expect("unrevealed")
	}
}

func TestAStaleCopyVouchesOnlyForItsLastEntry(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	casino.retire("table")
	copied := log.now
	w := log.watch(fromCopy, func(c *monitor.Config) { c.Now = func() time.Time { return copied.Add(1000 * time.Hour) } })
	w.expect()
	log.wait(time.Hour)
	casino.pad(1)
	w.expect("unrevealed")
}

func TestNobodyIsJudgedBeforeTheReplayHasCaughtUp(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	s := casino.retire("table")
	casino.pad(300)
	casino.send(s.reveal())
	log.wait(24 * time.Hour)
	log.tamper = func(path string, body []byte) []byte {
		if path == "tile/entries/001.p/51" {
			return nil
		}
		return body
	}
	w := log.watch()
	w.expectProblem(trust.ErrUnreachable)
	equal(t, "the count of entries", w.Status().Replayed, 256)
	w.restart()
	log.tamper = nil
	w.expect()
}

func TestARevealBeyondDeadWitnessesCounts(t *testing.T) {
	log := newFakeLog(t)
	log.requireWitness()
	casino := log.admit("casino")
	s := casino.retire("table")
	log.cosigned = len(log.leaves)
	casino.send(s.reveal(), api.Reveal(casino.commit("other", 0).hash, newSeed().text, 1))
	log.wait(24 * time.Hour)
	log.watch().expect("mismatch", "unwitnessed")
	log.watch(fromCopy).expect()
}

func TestAClockThatRunsAhead(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	log.wait(time.Hour)
	casino.pad(3)
	log.wait(-time.Hour)
	w.expect("clock-ahead")
	log.watch(fromCopy).expect("clock-ahead")
	log.wait(52 * time.Minute)
	w.restart()
	w.expect()
	log.wait(8 * time.Minute)
	w.expect("closed clock-ahead")
}

func TestAClockThatStandsStill(t *testing.T) {
	log := newFakeLog(t)
	casino, now := log.admit("casino"), log.now
	clock := func(c *monitor.Config) { c.Now = func() time.Time { return now } }
	w, ofCopy := log.watch(clock), log.watch(clock, fromCopy)
	step := func(want ...string) {
		t.Helper()
		now = now.Add(6 * time.Minute)
		casino.pad(1)
		w.restart()
		w.expect(want...)
		ofCopy.expect()
	}
	step()
	step()
	step() // the first entry that is too old may only have been held up
	step("clock-behind")
	step()
	log.now = now
	step("closed clock-behind")
}

func TestHonestClocksGiveNoFinding(t *testing.T) {
	for _, skew := range []time.Duration{-9 * time.Minute, 0, 9 * time.Minute} {
		log := newFakeLog(t)
		casino := log.admit("casino")
		casino.pad(300)
		log.wait(1000 * time.Hour)
		own := skew
		w := log.watch(func(c *monitor.Config) { c.Now = func() time.Time { return log.now.Add(own) } })
		w.expect() // it catches up on old entries
		for _, away := range []time.Duration{0, 0, time.Second, 100 * time.Hour, 100 * time.Hour, 0} {
			casino.pad(1)
			log.wait(away)
			w.restart()
			w.expect()
		}

		held := api.MarshalEntry(log.now, casino.sign(casino.commitment(newSeed(), "held", 0)))
		log.wait(3 * time.Hour) // the database's standby is away
		w.expect()
		log.append(held)
		w.expect()
		casino.pad(1)
		w.expect()

		own = 1000 * time.Hour // the monitor's own clock leaps, and is put right
		w.expect()
		own = skew
		casino.pad(1)
		w.expect()
	}
}
