//go:build unix

package recovery_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	cosign "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/recovery"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var (
	must    = storetest.Must
	refused = storetest.Refused
)

func job(place storetest.Place) recovery.Job { return recovery.Job{Folder: place.Folder()} }

func sound(t *testing.T, place storetest.Place) *recovery.Report {
	t.Helper()
	report, err := recovery.Fsck(t.Context(), job(place))
	must(t, err)
	if report.Count != 0 {
		t.Fatalf("fsck found %+v", report.Problems)
	}
	return report
}

// carriesOn demands that a place holds every receipt, and takes more.
func carriesOn(t *testing.T, place storetest.Place, w *storetest.Workload) {
	t.Helper()
	running := place.Start(t)
	defer running.Stop()
	w.Add(t, running.Send, 3)
	if size := w.Audit(t, running.Fetch); sound(t, place).Size != size {
		t.Fatalf("fsck did not check all %d entries", size)
	}
}

func backUp(t *testing.T, place storetest.Place, withKeys bool) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "backup")
	_, err := recovery.Backup(t.Context(), job(place), dir, withKeys)
	must(t, err)
	return dir
}

// mirror copies a log's tiles to a folder, under a checkpoint with a stranger's signature too.
func mirror(t *testing.T, running *storetest.Running) string {
	t.Helper()
	dir := t.TempDir()
	latest, _ := running.Latest()
	for level := tiles.EntriesLevel; level < tiles.Levels(latest.Size); level++ {
		for index := uint64(0); tiles.At(level, index, latest.Size).Width > 0; index++ {
			path := tiles.At(level, index, latest.Size).Path()
			content, err := running.Fetch(t.Context(), path)
			must(t, err)
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
			must(t, os.WriteFile(filepath.Join(dir, path), content, 0o600))
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "checkpoint"), []byte(string(latest.Raw)+"— stranger AAAAAAAAAAAA\n"), 0o600))
	return dir
}

func TestBackupAndFsckWhileServing(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, w := place.Fill(t, 300)
		must(t, os.Remove(place.Folder().Path(datadir.LogKeyFile)))
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan error)
		go func() {
			var err error
			for next := w.Channel(); err == nil; {
				err = w.Deliver(ctx, running.Send, next())
			}
			stopped <- err
		}()
		backup := storetest.Place{Dir: backUp(t, place, false)}
		sound(t, place)
		stop()
		if err := <-stopped; !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if report := sound(t, backup); report.Size < 300 || report.Role != "backup" {
			t.Fatalf("the backup is %+v", report)
		}
		if backup.Folder().Has(datadir.RegistrarKeyFile) {
			t.Fatal("the backup holds a private key")
		}
		_, err := recovery.Backup(t.Context(), job(place), backup.Dir, false)
		refused(t, err, "never writes over")
	})
}

func TestABackupCannotBeServed(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	place.Fill(t, 3)
	backup := storetest.Place{Dir: backUp(t, place, true)}
	_, err := backup.TryStart(t)
	refused(t, err, "is a backup")
	_, err = recovery.Freeze(t.Context(), job(backup), false)
	refused(t, err, "is a backup")
	_, err = recovery.Migrate(t.Context(), job(backup), "postgres://seedlog@"+storetest.Cluster(t).Address+"/postgres")
	refused(t, err, "is a backup")
}

func TestRestoreCatchesUpFromAMirror(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 270)
	backup := backUp(t, place, false)
	w.Add(t, running.Send, 10)
	behind := mirror(t, running)
	w.Add(t, running.Send, 240)
	current := mirror(t, running)
	_, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	refused(t, err, "another logd")
	running.Stop()
	must(t, os.WriteFile(place.Folder().Path(datadir.DatabaseFile), []byte("all that is left of the database"), 0o600))

	_, err = recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	refused(t, err, "signed for 520", "entry 270", "successor")
	_, err = recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup, Mirror: behind})
	refused(t, err, "entry 280")
	server := httptest.NewServer(http.FileServer(http.Dir(current)))
	defer server.Close()
	restored, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup, Mirror: server.URL})
	must(t, err)
	if restored.Frozen || restored.Taken["the backup"] != 270 || restored.Taken["the mirror"] != 250 {
		t.Fatalf("restored %+v", restored)
	}
	if kept, err := os.ReadFile(filepath.Join(restored.Kept, datadir.DatabaseFile)); string(kept) != "all that is left of the database" {
		t.Fatalf("the old database is now %q (%v)", kept, err)
	}
	carriesOn(t, place, w)
}

func TestRestoreAfterACrashKeepsTheWriteAheadLog(t *testing.T) {
	t.Parallel()
	place, crashed := storetest.Place{Dir: t.TempDir()}, storetest.Place{Dir: t.TempDir()}
	_, w := place.Fill(t, 9)
	must(t, os.CopyFS(crashed.Dir, os.DirFS(place.Dir)))
	restored, err := recovery.Restore(t.Context(), job(crashed), recovery.Sources{})
	must(t, err)
	if !(datadir.Options{Dir: restored.Kept}).Has("log.db-wal") || crashed.Folder().Has("log.db-wal") {
		t.Fatal("the write-ahead log did not go with its database")
	}
	carriesOn(t, crashed, w)
}

func TestRestoreKeepsCosignatures(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 3)
	private, public, err := note.GenerateKey(nil, "witness.example")
	must(t, err)
	witness, err := cosign.NewSignerForCosignatureV1(private)
	must(t, err)
	public, err = cosign.VKeyToCosignatureV1(public)
	must(t, err)
	policy := fmt.Appendf(nil, "log %s\nwitness w %s\nquorum w\n", w.Key, public)
	must(t, os.WriteFile(place.Folder().Path(datadir.PolicyFile), policy, 0o600))
	cosigned, _ := running.Latest()
	signed, err := note.Sign(&note.Note{Text: cosigned.Text()}, witness)
	must(t, err)
	cosigned.Raw = slices.Concat(cosigned.Raw, signed[len(cosigned.Text())+1:])
	must(t, running.SetCosigned(t.Context(), cosigned))
	w.Add(t, running.Send, 1)

	restored := storetest.Place{Dir: t.TempDir()}
	must(t, errOf(recovery.Restore(t.Context(), job(restored), recovery.Sources{Backup: backUp(t, place, true)})))
	if kept, _ := restored.Start(t).Cosigned(); !bytes.Equal(kept.Raw, cosigned.Raw) {
		t.Fatalf("the cosigned checkpoint is now %q", kept.Raw)
	}
}

func TestRestoreTrustsNoMirror(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, _ := place.Fill(t, 5)
	altered := mirror(t, running)
	running.Stop()
	must(t, os.Remove(place.Folder().Path(datadir.DatabaseFile)))
	flip(t, filepath.Join(altered, "tile/entries/000.p/5"), 8*10)
	stranger, _ := storetest.Place{Dir: t.TempDir()}.Fill(t, 9)
	for from, want := range map[string]string{
		altered: "entry 0 is not the one", mirror(t, stranger): "not signed by", t.TempDir(): "cannot read the mirror",
	} {
		_, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Mirror: from})
		refused(t, err, want)
	}
	_, err := place.TryStart(t)
	refused(t, err, "missing or empty")
}

func TestRestoreRefusesAnotherHistory(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 5)
	running.Stop()
	twin := storetest.Place{Dir: t.TempDir()}
	must(t, os.CopyFS(twin.Dir, os.DirFS(place.Dir)))
	running = place.Start(t)
	w.Add(t, running.Send, 1)
	running.Stop()
	w.Add(t, twin.Start(t).Send, 2)
	_, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backUp(t, twin, false)})
	refused(t, err, "another history")
}

func TestRestoreOnANewMachineIsFrozen(t *testing.T) {
	t.Parallel()
	old := storetest.Place{Dir: t.TempDir()}
	running, w := old.Fill(t, 5)
	backup := backUp(t, old, true)
	w.Add(t, running.Send, 2)
	from := recovery.Sources{Backup: backup, Mirror: mirror(t, running)}
	place := storetest.Place{Dir: filepath.Join(t.TempDir(), "new")}
	restored, err := recovery.Restore(t.Context(), job(place), from)
	must(t, err)
	running = place.Start(t)
	rotation := w.Channel()()
	if err := w.Send(t.Context(), running.Send, rotation); !api.HasCode(err, api.CodeFrozen) || restored.Doubt == "" {
		t.Fatalf("without a mark the log answered %v", err)
	}
	_, err = recovery.Freeze(t.Context(), job(place), false)
	must(t, err)
	must(t, w.Send(t.Context(), running.Send, rotation))
	w.Audit(t, running.Fetch)
}

func TestRestoreOnPostgres(t *testing.T) {
	t.Parallel()
	cluster := storetest.Cluster(t)
	old := storetest.Place{Dir: t.TempDir(), Database: cluster.Database(t)}
	running, w := old.Fill(t, 260)
	backup := backUp(t, old, false)
	w.Add(t, running.Send, 5)
	running.Stop()
	tamper(t, old, "UPDATE $entries SET entry = hash WHERE idx = 7")
	_, err := recovery.Restore(t.Context(), job(old), recovery.Sources{Backup: backup})
	refused(t, err, "never written over", "--replaces")

	place := storetest.Place{Dir: old.Dir, Database: cluster.Database(t)}
	_, err = recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	refused(t, err, "entry 260")
	_, err = place.TryStart(t)
	refused(t, err, "unfinished")
	restored, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup, Replaces: old.Database})
	must(t, err)
	if !restored.Frozen {
		t.Fatal("one replica's mark was taken to speak for all")
	}
	_, err = old.TryStart(t)
	refused(t, err, "has moved")
	_, err = recovery.Freeze(t.Context(), job(place), false)
	must(t, err)
	carriesOn(t, place, w)
}

func TestFreeze(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, w := place.Fill(t, 2)
		next := w.Channel()
		logged, waiting := next(), next()
		must(t, w.Send(t.Context(), running.Send, logged))
		summary, err := recovery.Freeze(t.Context(), job(place), true)
		must(t, err)
		if summary.Size != 3 || !summary.Frozen {
			t.Fatalf("froze %+v", summary)
		}
		for range 2 {
			if err := w.Send(t.Context(), running.Send, waiting); !api.HasCode(err, api.CodeFrozen) || !running.Frozen() {
				t.Fatalf("a frozen log answered %v", err)
			}
			must(t, w.Send(t.Context(), running.Send, logged))
			running.Stop()
			running = place.Start(t)
		}
		_, err = recovery.Freeze(t.Context(), job(place), false)
		must(t, err)
		must(t, w.Send(t.Context(), running.Send, waiting))
	})
}

func TestMigrateThereAndBack(t *testing.T) {
	t.Parallel()
	first := storetest.Place{Dir: t.TempDir()}
	running, w := first.Fill(t, 300)
	latest, _ := running.Latest()
	must(t, running.SetCosigned(t.Context(), latest))
	shared := storetest.Place{Dir: first.Dir, Database: storetest.Cluster(t).Database(t)}
	_, err := recovery.Migrate(t.Context(), job(first), shared.Database)
	refused(t, err, "another logd")
	running.Stop()
	moved, err := recovery.Migrate(t.Context(), job(first), shared.Database)
	must(t, err)
	if moved.Root != latest.Root || sound(t, shared).Root != latest.Root {
		t.Fatal("the root has changed")
	}
	_, err = first.TryStart(t)
	refused(t, err, "--database")
	_, err = recovery.Restore(t.Context(), job(first), recovery.Sources{})
	refused(t, err, "--database")
	left := storetest.Place{Dir: t.TempDir()}
	must(t, os.CopyFS(left.Dir, os.DirFS(first.Dir)))
	must(t, os.Remove(filepath.Join(left.Dir, "uses-postgresql")))
	_, err = left.TryStart(t)
	refused(t, err, "has moved")
	_, err = recovery.Restore(t.Context(), job(left), recovery.Sources{})
	refused(t, err, "has moved")
	_, err = recovery.Migrate(t.Context(), job(left), storetest.Cluster(t).Database(t))
	refused(t, err, "already moved")

	// On the way back, a replica on another machine writes until it is stopped.
	replica := storetest.Place{Dir: left.Dir, Database: shared.Database}.Start(t)
	if _, kept := replica.Cosigned(); !kept {
		t.Fatal("the cosigned checkpoint was left behind")
	}
	back := job(shared)
	back.Progress = func(done, _ uint64) {
		if done == tiles.Width {
			w.Add(t, replica.Send, 9)
		}
	}
	moved, err = recovery.Migrate(t.Context(), back, recovery.ToSQLite)
	must(t, err)
	if moved.Size != 309 {
		t.Fatalf("moved %d entries", moved.Size)
	}
	if err := w.Send(t.Context(), replica.Send, w.Channel()()); err == nil {
		t.Fatal("the old database is still signed in")
	}
	<-replica.Stopped()
	refused(t, replica.Err(), "has moved")
	carriesOn(t, first, w)
}

func TestMigrateIsBrokenOff(t *testing.T) {
	t.Parallel()
	cluster := storetest.Cluster(t)
	from := storetest.Place{Dir: t.TempDir(), Database: cluster.Database(t)}
	running, w := from.Fill(t, 300)
	running.Stop()
	elsewhere := storetest.Place{Dir: t.TempDir(), Database: from.Database}
	must(t, os.CopyFS(elsewhere.Dir, os.DirFS(from.Dir)))
	replica := elsewhere.Start(t)
	to := storetest.Place{Dir: from.Dir, Database: cluster.Database(t)}

	for _, stopAt := range []uint64{tiles.Width, 301} { // before the source is retired, and after
		ctx, stop := context.WithCancel(t.Context())
		broken := job(from)
		broken.Progress = func(done, _ uint64) {
			switch done {
			case stopAt:
				stop()
			case 300:
				w.Add(t, replica.Send, 1)
			}
		}
		_, err := recovery.Migrate(ctx, broken, to.Database)
		stop()
		refused(t, err, "canceled")
		_, err = to.TryStart(t)
		refused(t, err, "unfinished")
	}
	if _, isRetired := errors.AsType[log.RoleError](errOf(from.TryStart(t))); !isRetired {
		t.Fatal("the source is still live")
	}
	refused(t, errOf(recovery.Migrate(t.Context(), job(from), cluster.Database(t))), "already moved")
	must(t, errOf(recovery.Migrate(t.Context(), job(from), to.Database)))
	carriesOn(t, to, w)
	refused(t, errOf(recovery.Migrate(t.Context(), job(to), to.Database)), "never written over")
}

func BenchmarkFsck(b *testing.B) {
	const entries = 5000
	place := storetest.Place{Dir: b.TempDir()}
	place.Fill(b, entries)
	for b.Loop() {
		must(b, errOf(recovery.Fsck(b.Context(), job(place))))
	}
	b.ReportMetric(float64(entries*b.N)/b.Elapsed().Seconds(), "entries/s")
}

func errOf[T any](_ T, err error) error { return err }
