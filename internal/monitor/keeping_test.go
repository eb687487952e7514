package monitor_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (w *watcher) findings(closedToo bool) []monitor.Finding {
	w.t.Helper()
	findings, err := w.Store.Findings(w.t.Context(), nil, closedToo)
	logtest.Must(w.t, err)
	return findings
}

// acknowledge marks all that is open, from outside the monitor.
func (w *watcher) acknowledge(note string) {
	w.t.Helper()
	store, err := monitor.OpenStore(w.t.Context(), w.config.State)
	logtest.Must(w.t, err)
	defer store.Close()
	_, err = store.Acknowledge(w.t.Context(), monitor.Acknowledgement{Time: w.config.Now(), Note: note}, w.findings(false)...)
	logtest.Must(w.t, err)
}

func (w *watcher) evidenceFolder() string {
	return strings.TrimSuffix(w.config.State, ".db") + "-evidence"
}

func bytesIn(t testing.TB, path string) (sum int64) {
	t.Helper()
	logtest.Must(t, filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			sum += info.Size()
		}
		return err
	}))
	return sum
}

func TestAnAcknowledgedFindingStaysAndHoldsNoPlace(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch(func(c *monitor.Config) { c.MaxOpen = 1 })
	first := casino.retire("a")
	casino.retire("b")
	log.wait(time.Hour)
	w.expect("unrevealed")
	w.acknowledge("lost in a crash")
	w.expect("acknowledged unrevealed", "unrevealed")
	w.restart()
	w.expect()
	equal(t, "the counts", w.Status().Open.Sum(), monitor.OpenCount{Count: 1, Acknowledged: 1, Full: true})
	f := w.Census()[0]
	equal(t, "the findings, and the overdue seeds", fmt.Sprint(f.Findings, f.OpenFindings, f.Acknowledged, f.Overdue), "2 2 1 2")

	casino.send(first.reveal())
	w.expect("closed unrevealed")
	equal(t, "the counts", w.Status().Open.Sum(), monitor.OpenCount{Count: 1, Full: true})
	equal(t, "the closed finding's note", w.findings(true)[0].Acknowledged.Note, "lost in a crash")
}

func TestAnAcknowledgementEndsWithTheDispute(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	s, thief := casino.commit("a", 0), casino.spare()
	log.registrar.send(api.Revoke(thief.key, thief.send(s.wrongReveal())))
	w.expect("mismatch?")
	w.acknowledge("a thief signed this")
	w.expect("acknowledged mismatch?")
	casino.send(api.Affirm(s.hash, w.findings(false)[0].Entry, 0))
	w.expect("changed mismatch")
	equal(t, "the findings that set the status", w.Status().OpenFindings(), 1)
}

func TestAnAcknowledgedForkCoversNoLaterOne(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	for forks := 1; forks <= 2; forks++ {
		casino.pad(5)
		w.expect()
		size := len(log.leaves)
		lost := log.rewind(size - 2)
		casino.pad(2)
		w.expectProblem(trust.ErrFork, "fork")
		w.acknowledge("a bad restore, which is being undone")
		w.expectProblem(trust.ErrFork, slices.Repeat([]string{"acknowledged fork"}, forks)...)
		log.rewind(size - 2)
		for _, leaf := range lost {
			log.append(leaf)
		}
	}
}

func TestEvidenceStaysWithinItsBound(t *testing.T) {
	const bound = 100 << 10
	log := newFakeLog(t)
	casino, other, w := log.admit("casino"), log.admit("other"), log.watch(func(c *monitor.Config) { c.MaxEvidence = bound })
	var reveals []api.Statement
	for i := range 60 {
		reveals = append(reveals, casino.retire(fmt.Sprint(i)).reveal())
	}
	log.wait(2 * time.Hour)
	logtest.Must(t, w.Sync(t.Context()))
	flood := w.Status().Open.Sum()
	equal(t, fmt.Sprint("that some of the flood waits: ", flood), flood.Full && flood.Count < 60, true)
	equal(t, "the overdue seeds", w.Census()[0].Overdue, 60)

	other.send(other.commit("a", 0).wrongReveal())
	logtest.Must(t, w.Sync(t.Context()))
	equal(t, "the findings with another operator's", w.Status().OpenFindings(), flood.Count+1)

	log.wait(time.Hour)
	casino.sendAll(reveals)
	for i := range 10 {
		other.send(other.commit(fmt.Sprint(i), 0).wrongReveal())
	}
	w.restart()
	logtest.Must(t, w.Sync(t.Context()))
	logtest.Must(t, w.Sync(t.Context()))
	equal(t, "the open findings", w.Status().OpenFindings(), 11)
	equal(t, "the late reveals", w.Census()[0].Late, 60)
	equal(t, "the size that the monitor counts", w.Status().EvidenceBytes, bytesIn(t, w.evidenceFolder()))
	equal(t, "that it is within the bound", w.Status().EvidenceBytes <= bound, true)
	equal(t, "the file of the first closed finding", w.findings(true)[0].Evidence, "")
	for _, finding := range w.findings(false) {
		w.check(finding.Event())
	}
}

func TestEvidenceGainsItsCosignature(t *testing.T) {
	for name, hasManifests := range map[string]bool{"with manifests": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			if hasManifests {
				log.indexed()
			}
			log.requireWitness()
			casino, w := log.admit("casino"), log.watch()
			log.cosigned = len(log.leaves)
			casino.send(casino.commit("a", 0).wrongReveal())
			log.append(api.MarshalEntry(log.now.Add(-time.Second), casino.sign(casino.commitment(newSeed(), "b", 0))))
			events := w.expect("mismatch", "time-reversed")
			demandCosigned := func(want bool) {
				for _, event := range events {
					_, bundle := w.file(event)
					_, err := log.policy.OpenCheckpoint(bundle.Checkpoint)
					equal(t, "that there is a quorum for "+event.ID, err == nil, want)
					equal(t, "that it holds", w.check(event) != verify.StatusFailed, true)
				}
			}
			demandCosigned(false)

			casino.pad(2)
			log.cosigned = -1
			w.restart()
			w.expect()
			demandCosigned(true)
		})
	}
}

func TestAMirrorThatCannotBeWrittenStopsNoJudging(t *testing.T) {
	for _, blocked := range []string{"mirror", "mirror/tile"} {
		log, dir := newFakeLog(t), t.TempDir()
		obstacle := filepath.Join(dir, blocked) // a file where a folder must go
		logtest.Must(t, errors.Join(os.MkdirAll(filepath.Dir(obstacle), 0o755), os.WriteFile(obstacle, nil, 0o644)))
		casino := log.admit("casino")
		casino.pad(300)
		casino.send(casino.commit("a", 0).wrongReveal())
		w := log.watch(func(c *monitor.Config) { c.Mirror, c.Warn = filepath.Join(dir, "mirror"), nil })
		w.expect("mismatch")
		equal(t, "that a notice tells of it", slices.Contains(w.noticeKinds(), monitor.MirrorFailing), true)
		equal(t, "that the status does", w.Status().MirrorProblem != "", true)

		logtest.Must(t, os.Remove(obstacle))
		log.wait(time.Minute)
		w.expect()
		equal(t, "the problem", w.Status().MirrorProblem, "")
		for _, path := range []string{"checkpoint", "tile/entries/000", "tile/0/000"} {
			content, _ := os.ReadFile(filepath.Join(dir, "mirror", path))
			equal(t, "the likeness of "+path, string(content) == string(log.file(path)), true)
		}
	}
}

func TestAStateAndAMirrorStayWithTheirLogWhenASuccessorComes(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch(func(c *monitor.Config) { c.Mirror = t.TempDir() })
	equal(t, "that the state is fresh", w.Status().IsFresh, true)
	casino.send(casino.commit("a", 0).wrongReveal())
	w.expect("mismatch")
	logtest.Must(t, w.Close())

	successor, both := log.withOther(true)
	successor.admit("casino").retire("a")
	config := w.config
	both(&config)
	config.Origin, config.Grace = "", 0
	configs, err := config.ForEachLog(t.Context(), t.TempDir())
	logtest.Must(t, err)
	equal(t, "the old log's files", configs[1].State+configs[1].Mirror, w.config.State+w.config.Mirror)
	logs, err := monitor.OpenLogs(t.Context(), configs)
	logtest.Must(t, err)
	defer logs.Close()
	logtest.Must(t, logs.CatchUp(t.Context()))
	all := logs.Status(nil)
	equal(t, "which states are fresh", fmt.Sprint(all[0].IsFresh, all[1].IsFresh), "true false")
	equal(t, "the findings", fmt.Sprint(all.Open()), "[{unrevealed casino 1 0 0 false} {mismatch casino 1 0 0 false}]")
}
