//go:build unix

package torture

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/keys/vaulttest"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// Each fault alone, under logd's default settings.

func onSQLite(t *testing.T, witnesses int) *site {
	t.Parallel()
	return newSite(t, storetest.Place{Dir: t.TempDir()}, witnesses)
}

// rolledBack returns a stopped log that lacks three entries which its witness has cosigned.
func rolledBack(t *testing.T) *site {
	s := onSQLite(t, 1)
	s.stop(os.Interrupt)
	putBack := s.snapshot()
	s.start()
	s.write(3)
	s.first().AwaitManifest()
	s.awaitCosigned(s.witnesses...)
	s.stop(os.Interrupt)
	putBack()
	return s
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s *site) metrics() string {
	text, err := s.first().Fetch(s.t.Context(), "metrics")
	must(s.t, err)
	return string(text)
}

func TestRestartsDoNotWearARefusalDown(t *testing.T) {
	s := rolledBack(t)
	d := s.first()
	if d.TryStart() == logdtest.Running { // the witness may take longer than a start waits
		s.awaitRefusal(d)
	}
	s.wantStillRefused(d)
	wantText(t, d.Said(), fmt.Sprint("the witness w0.example shows that the log has signed for ", s.witnesses[0].Size()), "logd overrule witnesses")
	unit, err := os.ReadFile(filepath.Join(testenv.Root(t), "deploy", "logd.service"))
	must(t, err)
	wantText(t, string(unit), "\nRestartPreventExitStatus=4\n")

	d.Run(refused, "operator", "add", testenv.Signer(t, "other.example").Key.String())
	wantText(t, d.Run(0, "operator", "list"), "casino.example")
	wantText(t, d.Run(0, "overrule", "witnesses"), "overruled the witness w0.example")
	behave(honest, s.witnesses...)
	s.start()
	s.write(1)
}

func TestALogThatCannotHearItsWitnessSignsNothing(t *testing.T) {
	s := rolledBack(t)
	behave(witnesstest.Away, s.witnesses...)
	s.start()
	s.wantHeld("with its witness away")
	wantText(t, s.metrics(), `seedlog_held{cause="witnesses"} 1`)
	behave(honest, s.witnesses...)
	if signed := s.awaitRefusal(s.first()); signed > 0 {
		t.Fatalf("it has signed %d forks", signed)
	}
}

func TestAStoppedLogAdmitsNobodyPastItsWitness(t *testing.T) {
	s := rolledBack(t)
	key := testenv.Signer(t, "other.example").Key.String()
	behave(witnesstest.Away, s.witnesses...)
	wantText(t, s.first().Run(3, "operator", "add", key), "too few witnesses")
}

func TestTheOwnerCanStartALogWithoutItsWitness(t *testing.T) {
	s := onSQLite(t, 1)
	s.stop(os.Interrupt)
	behave(witnesstest.Away, s.witnesses...)
	s.start()
	s.wantHeld("with its witness away")
	s.first().Run(0, "overrule", "witnesses")
	s.awaitReady()
	s.write(1)
}

func TestACopyBesideTheLiveLogStops(t *testing.T) {
	s := onSQLite(t, 1)
	s.stop(os.Interrupt)
	twin := s.newLogd(storetest.Place{Dir: s.copyFolder()}, s.first().Flags)
	s.start()
	twin.Start()
	s.awaitReady(twin)
	s.write(3)
	s.awaitCosigned(s.witnesses...)
	s.awaitRefusal(twin)
	s.write(1)
	s.awaitCosigned(s.witnesses...)
}

// The bounds hold however slow the machine is: time can only add to what is allowed.
func TestWitnessesAreAskedPolitely(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		t.Parallel()
		s := newSite(t, place, 3)
		asked, limited := s.witnesses[0], s.witnesses[2]
		behave(witnesstest.Manner{Status: http.StatusTooManyRequests, RetryAfter: "600"}, limited)
		before, limitedBefore, start := len(asked.Requests()), len(limited.Requests()), time.Now()
		finish := s.load()
		testenv.Eventually(t, "six requests come", func() bool { return len(asked.Requests()) >= before+6 })
		finish()
		if got, took := len(asked.Requests())-before, time.Since(start); got > 3+int(took/time.Second) {
			t.Errorf("a witness got %d requests in %v", got, took)
		}
		if got := len(limited.Requests()) - limitedBefore; got != 1 {
			t.Errorf("the witness that wants a pause got %d requests", got)
		}
	})
}

func TestASlowWitnessGetsIntoABusyLog(t *testing.T) {
	s := onSQLite(t, 3)
	behave(witnesstest.Manner{Delay: 400 * time.Millisecond}, s.witnesses[2])
	policy, _, err := s.first().Place.Folder().Policy()
	must(t, err)
	defer s.load()()
	sizes := map[uint64]bool{}
	testenv.Eventually(t, "three checkpoints have every cosignature", func() bool {
		if checkpoint, _ := policy.OpenCheckpoint(s.head(true).Raw); len(checkpoint.Cosignatures) == 3 && checkpoint.Size > 2 {
			sizes[checkpoint.Size] = true
		}
		return len(sizes) >= 3
	})
}

func TestALostVolumeMakesNoNewLog(t *testing.T) {
	t.Parallel()
	d := logdtest.New(t, program(t), storetest.Place{Dir: t.TempDir()}, "--url", "https://"+storetest.Origin)
	wantNoLog := func() {
		t.Helper()
		if status := d.TryStart(); status != 1 || d.Place.Folder().Has(datadir.LogKeyFile) {
			t.Fatalf("on an empty folder, logd has made a key or its status is %d", status)
		}
	}
	wantNoLog()
	wantText(t, d.Said(), "logd init")
	d.Run(2, "init")
	wantText(t, d.Run(0, "init", "--url", "https://"+storetest.Origin), "created the log "+storetest.Origin)
	wantText(t, d.Run(2, "init", "--url", "https://other.example"), "holds a log already")
	d.Start()
	d.Kill()
	d.Place.Dir = t.TempDir()
	wantNoLog()
}

func TestRestoreAdvisesNoUnfreezeUntilItHasTheReceipts(t *testing.T) {
	s := onSQLite(t, 0)
	d, backup := s.first(), filepath.Join(t.TempDir(), "backup")
	size := d.AwaitManifest() + 1
	d.Run(0, "backup", backup, "--with-keys")
	s.write(1)
	d.AwaitManifest()
	s.write(1)
	s.stop(os.Kill)
	d.Place.Dir = t.TempDir()
	advice := d.Run(0, "restore", "--backup", backup)
	if strings.Contains(advice, "--undo") || !strings.Contains(advice, "casino.example") {
		t.Fatalf("with two entries lost, the advice is:\n%s", advice)
	}
	d.Run(1, "restore", "--receipts", s.workload.HandOver(t, size+1))
	d.Run(1, "freeze", "--undo")
	wantText(t, d.Run(0, "restore", "--receipts", s.workload.HandOver(t, size)), "2 from the receipts", "1 made again", "logd freeze --undo")
}

// withOldEntries returns a log whose entries were made when the clock was off by that much.
func withOldEntries(t *testing.T, off time.Duration) *site {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running := place.Start(t, func(config *log.Config) { config.Now = func() time.Time { return time.Now().Add(off) } })
	s := &site{t: t, workload: storetest.NewWorkload(t, place.Folder(), running.Send)}
	running.Stop()
	s.replicas = append(s.replicas, s.newLogd(place, nil))
	return s
}

const year = 365 * 24 * time.Hour

func TestAnImplausibleTimeWaitsForTheOwnersWord(t *testing.T) {
	for name, off := range map[string]time.Duration{"a leap since the last entry": -year, "an entry from the future": year} {
		t.Run(name, func(t *testing.T) {
			s := withOldEntries(t, off)
			s.start()
			s.wantHeld("after " + name)
			wantText(t, s.metrics(), `seedlog_held{cause="clock"} 1`, "seedlog_clock_offset_seconds ")
			testenv.Eventually(t, "logd names the way out", func() bool {
				return strings.Contains(s.first().Said(), "logd overrule clock")
			})
			s.first().Run(0, "overrule", "clock")
			s.awaitReady()
			s.write(1)
		})
	}
}

func TestOnlyALocalLogComesBackFromAHolidayUnasked(t *testing.T) {
	s := withOldEntries(t, -30*24*time.Hour)
	s.first().Flags = []string{"--url", "https://" + storetest.Origin}
	s.start()
	s.wantHeld("under a public URL")
	s.stop(os.Interrupt)
	s.first().Flags = []string{"--url", "http://localhost"}
	s.start()
	s.write(1)
}

func TestAWitnessVouchesForALongPause(t *testing.T) {
	s := withOldEntries(t, -year)
	s.first().Flags = []string{witnesstest.Listen(t, "w.example").Flag()}
	s.start()
	s.write(1)
}

func TestAClockThatTheWitnessesContradictSignsNothing(t *testing.T) {
	s := onSQLite(t, 3)
	s.stop(os.Interrupt)
	behave(witnesstest.Manner{Skew: -time.Hour}, s.witnesses...)
	s.start()
	s.wantHeld("an hour ahead of its witnesses")
	behave(honest, s.witnesses...)
	s.awaitReady()
}

func TestAStepOfTheClockOutlastsARestart(t *testing.T) {
	s := onSQLite(t, 0)
	testenv.Eventually(t, "the time is on record", func() bool { return s.first().Place.Folder().Has(datadir.ClockFile) })
	s.stepClock(time.Hour)
	s.wantHeld("after a step of its clock")
	if runtime.GOOS == "linux" || runtime.GOOS == "darwin" { // elsewhere a new process knows nothing of the machine's uptime
		s.stop(os.Kill)
		s.start()
		s.wantHeld("after a step and a restart")
	}
	s.stepClock(0)
	s.write(1)
}

func TestReadinessFollowsTheSigner(t *testing.T) {
	t.Parallel()
	vault, place := vaulttest.Start(t, "token"), storetest.Place{Dir: t.TempDir()}
	must(t, os.WriteFile(place.Folder().Path("new-log"), nil, 0o600)) // which says that the key is unused
	s := &site{t: t}
	d := s.newLogd(place, []string{"--log-key", "hashivault://log"})
	d.Env = []string{"VAULT_ADDR=" + vault.URL, "VAULT_TOKEN=token"}
	s.replicas = append(s.replicas, d)
	s.start()
	s.workload = storetest.NewWorkload(t, place.Folder(), d.Submit)
	vault.With(func(state *vaulttest.State) { state.Token = "another" })
	s.wantHeld("with its key service refusing")
	vault.With(func(state *vaulttest.State) { state.Token = "token" })
	s.awaitReady() // with no write to show it
	s.write(1)
}

func TestALoggedFreezeEndsInAManifest(t *testing.T) {
	for name, isRunning := range map[string]bool{"running": true, "stopped": false} {
		t.Run(name, func(t *testing.T) {
			s := onSQLite(t, 1)
			d := s.first()
			if !isRunning {
				s.stop(os.Interrupt)
			}
			var frozen struct{ Size uint64 }
			must(t, json.Unmarshal([]byte(d.Run(0, "freeze", "--logged", "--json")), &frozen))
			s.stop(os.Kill)
			s.start()
			last := d.LookUp("v1/head?complete=true")
			if s.head(false).Size != frozen.Size || last.Receipt(frozen.Size-1) == nil {
				t.Fatalf("the freeze left %d entries, and the head is:\n%s", frozen.Size, last.Marshal())
			}
		})
	}
}

func TestAnEntryStaysUnderTheCheckpointThatAWitnessFirstSaw(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		t.Parallel()
		s := newSite(t, place, 1, "--witness-interval=50ms")
		policy, _, err := place.Folder().Policy()
		must(t, err)
		for range 3 {
			s.write(1)
			size := s.head(false).Size
			testenv.Eventually(t, "it is served as cosigned", func() bool { return s.head(true).Size >= size })
		}
		receipts := s.workload.ReceiptsFrom(0)[2:]
		for i, receipt := range receipts[:2] {
			text, err := s.replicas[len(s.replicas)-1].Fetch(t.Context(), fmt.Sprint("v1/early/", receipt.Index))
			must(t, err)
			var answer api.EarlyBundles
			must(t, json.Unmarshal(text, &answer))
			bundle, err := api.ParseBundle([]byte(strings.Join(answer.Bundles, "")))
			must(t, err)
			proven, err := policy.OpenBundle(bundle)
			must(t, err)
			if proven.Entry(receipt.Index) == nil || proven.Checkpoint.Size > receipts[i+1].Index {
				t.Errorf("entry %d comes as:\n%s", receipt.Index, bundle.Marshal())
			}
		}
	})
}
