//go:build unix

package crash

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func TestReplicasShareTheirManifests(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir(), Database: storetest.Cluster(t).Database(t)}
	replicas := []*logdtest.Logd{logdtest.Start(t, place), logdtest.Start(t, place)}
	w := storetest.NewWorkload(t, place.Folder(), replicas[0].Submit)
	for round := range 6 {
		writer, other := replicas[round%2], replicas[1-round%2]
		w.Add(t, writer.Submit, 1+50*round)
		var asking sync.WaitGroup
		if round%3 == 0 { // both are asked at once
			asking.Go(func() { _, _ = other.Fetch(t.Context(), fmt.Sprint("v1/head?covering=", api.MaxNumber)) })
		}
		index := writer.AwaitManifest()
		asking.Wait()
		bundles := [2]*api.Bundle{}
		for i, d := range replicas {
			bundles[i] = d.LookUp("v1/operators/casino.example?complete=true")
			bundles[i].Stamp = nil
		}
		// A replica proves with its own index, and only once that has the manifest's roots.
		if bundles[0].Index == nil || bundles[0].Receipt(index) == nil || !bytes.Equal(bundles[0].Marshal(), bundles[1].Marshal()) {
			t.Fatalf("under manifest %d the replicas answer:\n%s\n%s", index, bundles[0].Marshal(), bundles[1].Marshal())
		}
	}

	// Unasked, they cover a new entry once, and then the log does not grow: not by itself, by readers or by a restart.
	w.Add(t, replicas[0].Submit, 1)
	testenv.Eventually(t, "a manifest comes", func() bool {
		metrics, err := replicas[0].Fetch(t.Context(), "metrics")
		return err == nil && bytes.Contains(metrics, []byte("\nseedlog_uncovered_entries 0\n"))
	})
	covered := replicas[0].LookUp("v1/head").Checkpoint
	replicas[1].Kill()
	replicas[1].Start()
	time.Sleep(3 * log.DefaultPace.Delay / 2)
	for _, d := range replicas {
		d.AwaitManifest()
		if now := d.LookUp("v1/head").Checkpoint; !bytes.Equal(now, covered) {
			t.Fatalf("the idle log has grown from:\n%s\nto:\n%s", covered, now)
		}
		d.Audit(w) // which refuses two manifests in a row
	}
}

// A run becomes a file only after thousands of full batches.
func TestKillDuringMerges(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	d := logdtest.New(t, testenv.Build(t, "./cmd/logd"), place, "--operator-rate", "0")
	d.Start()
	w := storetest.NewWorkload(t, place.Folder(), d.Submit)
	var senders errgroup.Group
	var finishing atomic.Bool
	for range logdtest.Senders {
		senders.Go(func() (err error) {
			for err == nil && !finishing.Load() {
				err = w.Deliver(t.Context(), d.Submit, w.FullBatch())
			}
			return err
		})
	}
	list := func(pattern string) []string {
		paths, err := filepath.Glob(filepath.Join(place.Dir, pattern))
		must(t, err)
		return paths
	}
	// killAt kills a process once it has begun a new file, and reports whether that was still there.
	killAt := func(process *os.Process, pattern string, old []string) bool {
		isNew := func(path string) bool { return !slices.Contains(old, path) }
		for deadline := time.Now().Add(logdtest.Patience); !slices.ContainsFunc(list(pattern), isNew); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("no %s has come", pattern)
			}
		}
		must(t, process.Kill())
		_, _ = process.Wait() // its owner may be quicker
		return slices.ContainsFunc(list(pattern), isNew)
	}
	const drafts = "index/.draft-*"
	for cutShort := 0; cutShort < 2; {
		if killAt(d.Process, drafts, list(drafts)) {
			cutShort++
		}
		d.Kill()
		d.Launch()
	}
	d.AwaitReceipts(logdtest.Senders + 1)
	finishing.Store(true)
	must(t, senders.Wait())
	d.AwaitManifest()

	fsck := exec.Command(d.Program, "fsck", "--data", place.Dir)
	must(t, fsck.Start())
	if !killAt(fsck.Process, "*scratch*/index/journal", nil) {
		t.Fatal("fsck was not cut short")
	}
	d.Audit(w)
	if left := append(list("*scratch*"), list(drafts)...); left != nil || list("index/run-*") == nil {
		t.Errorf("%q are left, or no run is a file", left)
	}
}
