//go:build unix

// Package torture puts a real logd through rollbacks, copies, wrong clocks and lost servers, first one
// at a time and then mixed, and demands that it never forks.
package torture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must = storetest.Must

// refused is logd's exit status once a witness has refused it.
const refused = 4

var (
	building sync.Mutex
	built    string
)

// program returns a logd whose wall clock a test can step. SEEDLOG_TORTURE_LOGD names another to try.
func program(t *testing.T) string {
	building.Lock()
	defer building.Unlock()
	if path := cmp.Or(os.Getenv("SEEDLOG_TORTURE_LOGD"), built); path != "" {
		return path
	}
	root := testenv.Root(t)
	replace := map[string]string{filepath.Join(root, "internal/log/clock/wall.go"): filepath.Join(root, "e2e/torture/testdata/wall.go")}
	text, err := json.Marshal(map[string]any{"Replace": replace})
	must(t, err)
	overlay, path := filepath.Join(t.TempDir(), "overlay.json"), filepath.Join(root, "bin", "test", "logd-with-stepped-clock")
	must(t, os.WriteFile(overlay, text, 0o600))
	if out, err := testenv.GoBuild(root, "-overlay", overlay, "-o", path, "./cmd/logd").CombinedOutput(); err != nil {
		t.Fatalf("building logd: %v\n%s", err, out)
	}
	built = path
	return built
}

// site is one log with all around it. More than half of its witnesses make a quorum.
type site struct {
	t         *testing.T
	replicas  []*logdtest.Logd // they share a folder
	witnesses []*witnesstest.Witness
	workload  *storetest.Workload
	stepFile  string
}

// newSite starts a log, with two replicas if it is on PostgreSQL.
func newSite(t *testing.T, place storetest.Place, witnesses int, flags ...string) *site {
	s := &site{t: t, stepFile: filepath.Join(t.TempDir(), "step")}
	for i := range witnesses {
		witness := witnesstest.Listen(t, fmt.Sprintf("w%d.example", i))
		s.witnesses = append(s.witnesses, witness)
		flags = append(flags, witness.Flag())
	}
	s.replicas = append(s.replicas, s.newLogd(place, flags))
	if place.Database != "" {
		s.replicas = append(s.replicas, s.newLogd(place, flags))
	}
	s.start()
	s.awaitReady()
	s.workload = storetest.NewWorkload(t, place.Folder(), s.first().Submit)
	s.awaitCosigned(s.witnesses...)
	return s
}

func (s *site) newLogd(place storetest.Place, flags []string) *logdtest.Logd {
	d := logdtest.New(s.t, program(s.t), place, flags...)
	d.Env = []string{"CLOCK_STEP_FILE=" + s.stepFile}
	return d
}

func (s *site) first() *logdtest.Logd { return s.replicas[0] }

func (s *site) start() {
	s.t.Helper()
	for _, replica := range s.replicas {
		replica.Start()
	}
}

func (s *site) stop(signal os.Signal) {
	for _, replica := range s.replicas {
		replica.Stop(signal)
	}
}

func (s *site) stepClock(step time.Duration) {
	must(s.t, files.Write(s.stepFile, []byte(step.String()), files.Private))
}

func behave(manner witnesstest.Manner, witnesses ...*witnesstest.Witness) {
	for _, witness := range witnesses {
		witness.Behave(manner)
	}
}

var honest witnesstest.Manner

func (s *site) isReady(d *logdtest.Logd) bool {
	_, err := d.Fetch(s.t.Context(), "readyz")
	return err == nil
}

func (s *site) awaitReady(others ...*logdtest.Logd) {
	s.t.Helper()
	for _, d := range slices.Concat(s.replicas, others) {
		testenv.Eventually(s.t, "logd is ready", func() bool {
			if status := d.Status(); status != logdtest.Running {
				s.t.Fatalf("logd has ended with status %d", status)
			}
			return s.isReady(d)
		})
	}
}

func (s *site) write(entries int) {
	s.t.Helper()
	s.workload.Add(s.t, s.first().Submit, entries)
}

// signs reports whether a process gives a receipt for a new note. The workload does not keep it.
func (s *site) signs(d *logdtest.Logd) bool {
	_, err := d.Submit(s.t.Context(), s.workload.Channel()())
	return err == nil
}

// wantHeld demands that every replica serves reads, signs nothing, and says that it is not ready.
func (s *site) wantHeld(why string) {
	s.t.Helper()
	for _, replica := range s.replicas {
		if _, err := replica.Submit(s.t.Context(), s.workload.Channel()()); !api.HasCode(err, api.CodeUnavailable) {
			s.t.Fatalf("%s, a write gave %v", why, err)
		}
		if _, err := replica.Fetch(s.t.Context(), "v1/operators/casino.example"); err != nil || s.isReady(replica) {
			s.t.Fatalf("%s, logd is ready, or a read gave %v", why, err)
		}
	}
}

// awaitRefusal waits for a process to end as a refused one must, and returns how often it signed meanwhile.
func (s *site) awaitRefusal(d *logdtest.Logd) (signed int) {
	s.t.Helper()
	testenv.Eventually(s.t, "logd stops", func() bool {
		if s.signs(d) {
			signed++
		}
		return d.Status() != logdtest.Running
	})
	if d.Status() != refused {
		s.t.Fatalf("logd has ended with status %d, want %d", d.Status(), refused)
	}
	return signed
}

// wantStillRefused starts a refused process while no witness can tell it again.
func (s *site) wantStillRefused(d *logdtest.Logd) {
	s.t.Helper()
	behave(witnesstest.Away, s.witnesses...)
	if status := d.TryStart(); status != refused {
		s.t.Fatalf("a restart has worn the refusal down: its status is %d", status)
	}
}

// head returns the log's newest checkpoint, or else the one that it serves to those who need witnesses.
func (s *site) head(witnessed bool) trust.Checkpoint {
	s.t.Helper()
	answer, err := s.first().Fetch(s.t.Context(), fmt.Sprint("v1/head?witnessed=", witnessed))
	must(s.t, err)
	bundle, err := api.ParseBundle(answer)
	must(s.t, err)
	checkpoint, err := trust.ParseCheckpoint(bundle.Checkpoint)
	must(s.t, err)
	return checkpoint
}

// awaitCosigned returns once the witnesses have cosigned the log's present root. Each checks that a tree
// extends its last, so all that they have ever cosigned is then known to be part of the log's history.
func (s *site) awaitCosigned(witnesses ...*witnesstest.Witness) {
	s.t.Helper()
	for _, witness := range witnesses {
		testenv.Eventually(s.t, witness.Name+" cosigns the log's root", func() bool {
			cosigned := witness.Cosigned()
			return len(cosigned) > 0 && cosigned[len(cosigned)-1].Root == s.head(false).Root
		})
	}
}

func (s *site) copyFolder() string {
	dir := s.t.TempDir()
	must(s.t, os.CopyFS(dir, os.DirFS(s.first().Place.Dir)))
	return dir
}

// snapshot copies the folder and the database of a stopped log, and returns the function that puts both back.
func (s *site) snapshot() (putBack func()) {
	place, copied := s.first().Place, s.copyFolder()
	putDatabaseBack := func() {}
	if place.Database != "" {
		putDatabaseBack = place.Snapshot(s.t)
	}
	return func() {
		must(s.t, os.RemoveAll(place.Dir))
		must(s.t, os.CopyFS(place.Dir, os.DirFS(copied)))
		putDatabaseBack()
	}
}

// load keeps every replica busy. The function that it returns sees the last notes delivered.
func (s *site) load() (finish func()) {
	var finishes []func()
	for _, replica := range s.replicas {
		finishes = append(finishes, replica.LoadEvery(100*time.Millisecond, s.workload))
	}
	return func() {
		s.t.Helper()
		for _, finish := range finishes {
			finish()
		}
	}
}
