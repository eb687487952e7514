//go:build unix

package recovery_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/ledger/archive"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/recovery"
	"github.com/seedlog/seedlog/internal/tree/index"
)

func filesIn(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	must(t, err)
	return paths
}

// savedSize returns how many entries a start would find in the first index.
func savedSize(t *testing.T, place storetest.Place) uint64 {
	t.Helper()
	holds := func(uint64, api.Hash) (bool, error) { return true, nil }
	opened, err := archive.Open(t.Context(), archive.Config{Folder: place.Folder().Path("index"), Origin: storetest.Origin, Holds: holds})
	must(t, err)
	defer opened.Close()
	return opened.Size()
}

func TestFsckFindsAndReindexMendsEachFileOfTheIndex(t *testing.T) {
	t.Parallel()
	original := storetest.Place{Dir: t.TempDir()}
	running, _ := original.Fill(t, 40)
	running.Stop()
	run, err := os.Create(original.Folder().Path("index/run-41-42")) // a real one takes thousands of full entries
	must(t, err)
	must(t, index.WriteRun(t.Context(), run, index.Span{First: 41, End: 42}, []index.Part{{Pairs: []index.Pair{{Entry: 41}}}}))
	must(t, run.Close())
	sound(t, original)

	for file, named := range map[string]string{"head": "head", "journal": "journal", "journal.ends": "journal", "run-41-42": "run-41-42"} {
		place := storetest.Place{Dir: t.TempDir()}
		must(t, os.CopyFS(place.Dir, os.DirFS(original.Dir)))
		path := filepath.Join(place.Dir, "index", file)
		info, err := os.Stat(path)
		must(t, err)
		flip(t, path, 8*(int(info.Size())-1))
		report, err := recovery.Fsck(t.Context(), job(place))
		must(t, err)
		if report.Count != 1 || report.Remedy != recovery.ByReindex || !strings.Contains(report.Problems[0].What, "index/"+named+" ") {
			t.Fatalf("%s: fsck found %+v", file, report)
		}
		if done, err := recovery.Reindex(t.Context(), job(place)); err != nil || done.AwaitsRestart {
			t.Fatalf("%s: reindex gave %+v, %v", file, done, err)
		}
		sound(t, place)
		if size := savedSize(t, place); size != 40 {
			t.Errorf("%s: the new index has %d entries", file, size)
		}
	}
}

func TestARunningLogTakesANewIndexAtItsNextStart(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, _ := place.Fill(t, 40)
		running.Stop()
		replicas := []*storetest.Running{place.Start(t)}
		if place.Database != "" {
			replicas = append(replicas, place.Start(t))
			replicas[1].Stop()
			replicas[1] = place.Start(t)
		}
		for _, journal := range filesIn(t, place.Dir, "index*/journal") {
			flip(t, journal, 8*10)
		}
		report, err := recovery.Fsck(t.Context(), job(place))
		if err != nil || report.Count != len(replicas) {
			t.Fatalf("beside the running log, fsck gave %+v, %v", report, err)
		}
		err = replicas[0].Inspect(func(view *ledger.View) { view.TimeOf(0) })
		refused(t, errors.New(server.NextStep(err)), "logd reindex")
		if done, err := recovery.Reindex(t.Context(), job(place)); err != nil || !done.AwaitsRestart {
			t.Fatalf("reindex gave %+v, %v", done, err)
		}
		for _, replica := range replicas {
			replica.Stop()
			must(t, place.Start(t).Inspect(func(view *ledger.View) { view.TimeOf(0) }))
		}
		sound(t, place)
		if left := filesIn(t, place.Dir, "*.next"); left != nil {
			t.Errorf("%q are left", left)
		}
	})
}

func TestReplaysKeepTheirIndexBesideTheDataAndLeaveNothing(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, _ := place.Fill(t, 5)
	running.Stop()
	const pattern = "*scratch*"
	killed := filepath.Join(place.Dir, "seedlog-scratch-1", "index")
	must(t, os.MkdirAll(killed, 0o700))
	watched := job(place)
	watched.Progress = func(_, _ uint64) {
		sound(t, place) // which must spare a scratch folder that is in use
		if found := filesIn(t, place.Dir, pattern); len(found) != 1 || found[0] == filepath.Dir(killed) {
			t.Errorf("during a replay there are %q", found)
		}
	}
	backup := filepath.Join(t.TempDir(), "backup")
	must(t, errOf(recovery.Backup(t.Context(), watched, backup, false)))
	must(t, errOf(recovery.Reindex(t.Context(), job(storetest.Place{Dir: backup}))))
	if left := slices.Concat(filesIn(t, place.Dir, pattern), filesIn(t, backup, pattern), filesIn(t, backup, "index*")); left != nil {
		t.Errorf("%q are left", left)
	}
	must(t, os.MkdirAll(killed, 0o700))
	place.Start(t)
	if left := filesIn(t, place.Dir, pattern); left != nil {
		t.Errorf("a start has left %q", left)
	}
}

func TestRestoreAndMigrateLeaveAReadyIndex(t *testing.T) {
	t.Parallel()
	old := storetest.Place{Dir: t.TempDir()}
	old.Fill(t, 30)
	place := storetest.Place{Dir: t.TempDir()}
	must(t, errOf(recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backUp(t, old, true)})))
	restored := savedSize(t, place)
	must(t, os.RemoveAll(place.Folder().Path("index")))
	must(t, errOf(recovery.Migrate(t.Context(), job(place), storetest.Cluster(t).Database(t))))
	if moved := savedSize(t, place); restored != 30 || moved != 30 {
		t.Errorf("the index has %d entries after a restore, and %d after a move", restored, moved)
	}
}
