package monitor_test

import (
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestTheLogsClockNeitherShortensNorPutsOffGrace(t *testing.T) {
	for _, skew := range []time.Duration{-24 * time.Hour, 365 * 24 * time.Hour} {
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
		w.expect()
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
	log.cosigned, log.lookups = len(log.leaves), len(log.leaves)
	casino.send(s.reveal(), api.Reveal(casino.commit("other", 0).hash, newSeed().text, 1))
	log.wait(24 * time.Hour)
	log.watch().expect("mismatch", "unwitnessed")
	log.watch(fromCopy).expect()
}
