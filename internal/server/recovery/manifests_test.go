//go:build unix

package recovery_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

func TestLostManifestsAreMadeAgain(t *testing.T) {
	t.Parallel()
	old := storetest.Place{Dir: t.TempDir()}
	running, w := old.Fill(t, 252)
	backup := backUp(t, old, true)
	for range 4 { // manifests at 252, 255, 258 and 261: one ends a tile
		running.AddManifest(t)
		w.Add(t, running.Send, 2)
	}
	last := running.AddManifest(t)
	running.Stop()
	shown := filepath.Join(t.TempDir(), "checkpoint")
	must(t, os.WriteFile(shown, slices.Concat(last.Raw, []byte("— stranger AAAAAAAAAAAA\n")), 0o600))

	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		// A gap that is no manifest fails, and leaves nothing in the way of the next attempt.
		for _, lacking := range []string{"253", "254", "256"} {
			some := w.HandOver(t, 252)
			must(t, os.Remove(filepath.Join(some, "agent", lacking+".tlog-proof")))
			_, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup, Receipts: []string{some}})
			refused(t, err, "cannot be restored", "none of them has entry 25")
		}
		from := recovery.Sources{Backup: backup, Receipts: []string{w.HandOver(t, 252)}, Checkpoints: []string{shown}}
		restored, err := recovery.Restore(t.Context(), job(place), from)
		must(t, err)
		if restored.Root != last.Root || restored.Remade != 5 || !restored.Frozen {
			t.Fatalf("restored %+v", restored)
		}
		w.Audit(t, place.Start(t).Fetch)
	})

	t.Run("by the mark", func(t *testing.T) {
		tamper(t, old, "DELETE FROM $entries WHERE idx = 264; UPDATE $entries SET entry = hash WHERE idx = 258; UPDATE $head SET checkpoint = salt")
		restored, err := recovery.Restore(t.Context(), job(old), recovery.Sources{})
		must(t, err)
		if restored.Root != last.Root || restored.Remade != 2 || restored.Frozen {
			t.Fatalf("restored %+v", restored)
		}
		carriesOn(t, old, w)
	})
}

func TestARestoreSignsNoGuess(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 5)
	backup := backUp(t, place, false)
	w.Add(t, running.Send, 1)
	running.Stop()
	must(t, os.Remove(place.Folder().Path(datadir.DatabaseFile)))
	_, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	refused(t, err, "signed for 6", "entry 5 whole")
	_, err = recovery.Restore(t.Context(), job(place), recovery.Sources{Checkpoints: []string{place.Folder().Path(datadir.PolicyFile)}})
	refused(t, err, "is not a checkpoint")
}

// Every receipt is in the restored log, and yet a player has seen one entry more.
func TestARestoredLogAddsNothingUntilItGoesOnAsItHad(t *testing.T) {
	t.Parallel()
	old := storetest.Place{Dir: t.TempDir()}
	running, w := old.Fill(t, 4)
	repeat := w.Channel()()
	must(t, w.Send(t.Context(), running.Send, repeat))
	backup := backUp(t, old, true)
	seen := running.AddManifest(t)

	place := storetest.Place{Dir: t.TempDir()}
	must(t, errOf(recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})))
	eager := func(config *log.Config) { config.Manifests.Delay = time.Nanosecond }
	wantUnchanged := func(after string) {
		t.Helper()
		must(t, w.Send(t.Context(), running.Send, repeat)) // a round, in which a manifest that was due would come
		if latest, _ := running.Latest(); latest.Size != 5 {
			t.Fatalf("after %s the log has %d entries", after, latest.Size)
		}
	}
	running = place.Start(t, eager)
	running.Cover(t.Context(), log.View{}, 5)
	wantUnchanged("a reader of the frozen log")
	if uncovered, age := running.Uncovered(); uncovered != 5 || age != 0 {
		t.Errorf("the frozen log has %d uncovered entries, awaited for %v", uncovered, age)
	}
	running.Stop()
	must(t, errOf(recovery.Freeze(t.Context(), job(place), false)))
	running = place.Start(t, eager)
	running.Cover(t.Context(), log.View{Since: seen.Size}, 5)
	wantUnchanged("a reader who has seen more")
	refused(t, errOf(running.SendSince(t.Context(), w.Channel()(), seen.Size)), "rolled back")
	wantUnchanged("a writer who has seen more")

	w.Add(t, running.Send, 1)
	latest, _ := running.Latest()
	extends, err := running.ProveConsistency(t.Context(), seen.Size, latest.Size)
	must(t, err)
	if err := proof.VerifyConsistency(rfc6962.DefaultHasher, seen.Size, latest.Size, extends.Path, seen.Root[:], latest.Root[:]); err != nil {
		t.Fatalf("the player sees a fork: %v", err)
	}
}

func TestAHeldLogTellsHowLongItsEntriesHaveWaited(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 3)
	running.AddManifest(t)
	w.Add(t, running.Send, 2)
	running.Stop()
	running = place.Start(t, func(config *log.Config) {
		config.Now = func() time.Time { return time.Now().Add(time.Hour) }
		config.Guard = func(_, _ time.Time) *log.Hold { return &log.Hold{Cause: log.ByClock} }
	})
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	running.Cover(impatient, log.View{}, 6)
	if uncovered, age := running.Uncovered(); uncovered != 2 || age < time.Hour || age > 2*time.Hour {
		t.Errorf("%d entries are uncovered, for %v", uncovered, age)
	}
}
