//go:build unix

package log_test

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

func withDefaultDelay(c *log.Config) { c.Manifests = log.DefaultPace }

func sizeOf(running *storetest.Running) uint64 {
	latest, _ := running.Latest()
	return latest.Size
}

func completeHead(t *testing.T, running *storetest.Running, witnessed bool) *api.Bundle {
	t.Helper()
	bundle, err := running.LookUpHead(t.Context(), log.View{Complete: true, Witnessed: witnessed})
	must(t, err)
	return bundle
}

func TestAManifestFollowsEachEntryAndAnIdleLogDoesNotGrow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		place := storetest.Place{Dir: t.TempDir()}
		running := place.Start(t, withDefaultDelay)
		w := storetest.NewWorkload(t, place.Folder(), running.Send)
		for range 3 {
			w.Add(t, running.Send, 5)
			covered := sizeOf(running)
			if completeHead(t, running, false).Stamp != nil {
				t.Fatal("entries that no manifest covers are stamped")
			}
			time.Sleep(2 * time.Second)
			equal(t, "the manifest", completeHead(t, running, false).Index.Manifest, covered)
			time.Sleep(time.Hour)
			running.Cover(t.Context(), log.View{}, api.MaxNumber)
			equal(t, "the size of an idle log", sizeOf(running), covered+1)
			latest, _ := running.Latest()
			stamp, key := completeHead(t, running, false).Stamp, running.Key()
			if time.Since(stamp.Time) > time.Second || !ed25519.Verify(key.Public[:], api.StampText(stamp.Time, latest.Text()), stamp.Signature) {
				t.Fatalf("the stamp is %+v", stamp)
			}
		}
	})
}

// A log that was rolled back would fork by any entry that it added by itself.
func TestAStartAddsNoManifestUntilSomeoneWhoIsNotAheadAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		place := storetest.Place{Dir: t.TempDir()}
		running, _ := place.Fill(t, 9)
		running.Stop()
		must(t, os.RemoveAll(filepath.Join(place.Dir, datadir.IndexFolder)))
		running = place.Start(t, withDefaultDelay)
		running.Cover(t.Context(), log.View{Since: 10}, 9)
		time.Sleep(time.Minute)
		equal(t, "the size", sizeOf(running), 9)
		running.Cover(t.Context(), log.View{Since: 9}, 9)
		equal(t, "the manifest", completeHead(t, running, false).Index.Manifest, 9)
	})
}

func TestAFrozenDatabaseGivesNoManifestAndNoStamp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		place := storetest.Place{Dir: t.TempDir()}
		running, w := place.Fill(t, 4)
		setFrozen := func(frozen bool) {
			_, err := log.ChangeStatus(t.Context(), place.Open(t), func(status *log.Status) error {
				status.Frozen = frozen
				return nil
			})
			must(t, err)
			time.Sleep(time.Minute)
		}
		running.Cover(t.Context(), log.View{}, 4)
		setFrozen(true)
		if head := completeHead(t, running, false); head.Index == nil || head.Stamp != nil {
			t.Errorf("got %+v", head)
		}
		setFrozen(false)
		w.Add(t, running.Send, 1)
		setFrozen(true)
		running.Cover(t.Context(), log.View{}, 6)
		time.Sleep(time.Minute)
		equal(t, "the size", sizeOf(running), 6)
	})
}

func TestAnOldCosignedCheckpointKeepsItsProofs(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 30)
	running.Cover(t.Context(), log.View{}, 30)
	w.Add(t, running.Send, 2)
	cosigned, _ := running.Latest()
	must(t, running.SetCosigned(t.Context(), cosigned))
	w.Add(t, running.Send, 400)
	running.Cover(t.Context(), log.View{}, api.MaxNumber)
	running.Stop()
	running = place.Start(t)
	if head := completeHead(t, running, true); head.Index.Manifest != 30 || head.Stamp != nil {
		t.Errorf("got the manifest %d and the stamp %v", head.Index.Manifest, head.Stamp)
	}
	equal(t, "the newest manifest", completeHead(t, running, false).Index.Manifest, 433)
}
