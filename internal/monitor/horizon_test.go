package monitor_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const week = 7 * 24 * time.Hour

func TestAReplayedViewIsStaleAndAccusesNobody(t *testing.T) {
	log := newFakeLog(t).indexed()
	casino := log.admit("casino")
	s := casino.retire("a")
	log.manifest()
	then, now := log.now, log.now.Add(week)
	w := log.watch(func(c *monitor.Config) { c.Now = func() time.Time { return now } })
	w.expectProblem(trust.ErrStale)
	equal(t, "the time of the view", w.Status().AsOf, then)

	log.now = now
	log.index.unstamped = true
	w.expectProblem(trust.ErrStale)
	log.tamper = func(path string, body []byte) []byte {
		if path == "v1/head" {
			return nil
		}
		return body
	}
	w.expectProblem(trust.ErrStale) // it passes itself off as static files
	log.watch(fromCopy).expect()

	log.tamper, log.index.unstamped, log.now = nil, false, then.Add(time.Second)
	casino.send(s.reveal())
	log.now = now
	w.expect()
	equal(t, "the time of an idle log", w.Status().AsOf, now)
}

func TestOnlyWitnessesShowThatAWitnessedViewIsCurrent(t *testing.T) {
	log := newFakeLog(t).indexed()
	log.requireWitness()
	log.now = time.Now() // the witness goes by the true clock
	log.admit("casino").retire("a")
	log.manifest()
	log.wait(12 * time.Minute) // a log of 1.0 may not have asked it again yet
	w := log.watch()
	w.expect()
	log.wait(week)
	w.expectProblem(trust.ErrStale)
	log.watch().expectProblem(trust.ErrStale)
}

func TestAnOldAnswerOfASuccessorAccusesNobody(t *testing.T) {
	old, next := logtest.Start(t), logtest.Start(t)
	casino, s := old.Admit("casino.example"), newSeed()
	casino.Send(casino.Commit(s.hash, "table", 0, casino.Publish("classic")))
	casino.Send(api.Abandon(s.hash, api.Lost))
	watchReal(t, old, func(c *monitor.Config) { c.Grace = 0 }).expect("unrevealed") // which gives the log a manifest
	next.Readmit(casino)
	policy, err := trust.ParsePolicy(logtest.PolicyOf(next, old))
	logtest.Must(t, err)
	both := func(c *monitor.Config) { c.Grace, c.Policy, c.Origin, c.Warn = 0, policy, old.Origin, nil }
	undated := func(c *monitor.Config) {
		c.Transport = func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
			if strings.HasPrefix(url, next.URL+"/") {
				url = strings.Replace(url, "complete=true", "complete=false", 1)
			}
			return online.HTTP(nil)(ctx, url, body)
		}
	}
	watchReal(t, old, both, undated).expectProblem(trust.ErrUnreachable)
	watchReal(t, old, both).expect("unrevealed")
}

func TestAStampFromTheFutureProvesNothing(t *testing.T) {
	log := newFakeLog(t).indexed()
	log.now = time.Now().Add(-2 * time.Hour)
	log.admit("casino").retire("a")
	log.now = time.Now()
	w := log.watch()
	event := w.expect("unrevealed")[0]
	equal(t, "the check", w.check(event), verify.StatusOK)

	var file evidence.File
	logtest.Must(t, json.Unmarshal(w.evidence(event), &file))
	bundle, err := api.ParseBundle(file.Bundle)
	logtest.Must(t, err)
	bundle.Stamp = log.stamp(log.now.Add(2*time.Hour), bundle.Checkpoint)
	file.Bundle = bundle.Marshal()
	equal(t, "the check with that stamp", w.statusOf(&file), verify.StatusUnchecked)
}
