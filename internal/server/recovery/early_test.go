//go:build unix

package recovery_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/server/recovery"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// cosignLatest gives the log its newest checkpoint with some signature lines, which only verifiers check.
func cosignLatest(t *testing.T, running *storetest.Running, lines ...string) string {
	t.Helper()
	latest, _ := running.Latest()
	for _, line := range lines {
		latest.Raw = slices.Concat(latest.Raw, []byte("— "+line+"\n"))
	}
	must(t, running.SetCosigned(t.Context(), latest))
	return string(latest.Raw)
}

// startCosigned starts a restored log. A restore takes no newest checkpoint whose cosignatures are made up.
func startCosigned(t *testing.T, place storetest.Place, newest string) *storetest.Running {
	t.Helper()
	running := place.Start(t)
	checkpoint, err := trust.ParseCheckpoint([]byte(newest))
	must(t, err)
	must(t, place.Open(t).SetCosigned(t.Context(), checkpoint.Size, checkpoint.Raw))
	must(t, running.Refresh(t.Context()))
	return running
}

// wantEarly demands that entries are proven under those checkpoints, and these against the newest.
func wantEarly(t *testing.T, running *storetest.Running, want map[uint64]string) {
	t.Helper()
	latest, _ := running.Latest()
	answer, err := running.LookUpEarly(t.Context(), append(slices.Collect(maps.Keys(want)), latest.Size-1, latest.Size), latest.Size)
	must(t, err)
	got := map[uint64]string{}
	for _, text := range answer.Bundles {
		bundle, err := api.ParseBundle([]byte(text))
		must(t, err)
		under, err := log.OpenCheckpoint(running.Key(), bundle.Checkpoint)
		must(t, err)
		must(t, proof.VerifyConsistency(rfc6962.DefaultHasher, under.Size, latest.Size, bundle.Consistency.Path, under.Root[:], latest.Root[:]))
		for _, entry := range bundle.Entries {
			must(t, under.Includes(entry))
			got[entry.Index] = string(bundle.Checkpoint)
		}
	}
	if !maps.Equal(got, want) || !answer.Pending {
		t.Fatalf("got %v, pending %v\nwant %v", got, answer.Pending, want)
	}
}

func TestEarlyCheckpointsAreKeptAndGoWithTheLog(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, w := place.Fill(t, 3)
		first := cosignLatest(t, running, "quick AAAAAAAA") + "— slow AAAAAAAC\n"
		cosignLatest(t, running, "quick AAAAAAAB", "slow AAAAAAAC") // a renewal, and a slower witness
		running.AddManifest(t)
		cosignLatest(t, running, "quick AAAAAAAD")
		w.Add(t, running.Send, 296)
		second := cosignLatest(t, running, "quick AAAAAAAE")
		w.Add(t, running.Send, 1)
		running.AddManifest(t)
		third := cosignLatest(t, running, "quick AAAAAAAF")
		w.Add(t, running.Send, 1)
		want := map[uint64]string{0: first, 2: first, 3: second, 255: second, 299: second, 300: third, 301: third}
		wantEarly(t, running, want)
		if kept, err := place.Open(t).Early(t.Context(), 0, 999, 9); err != nil || len(kept) != 3 {
			t.Fatalf("it has kept %d checkpoints (%v)", len(kept), err)
		}

		restored := storetest.Place{Dir: t.TempDir()}
		must(t, errOf(recovery.Restore(t.Context(), job(restored), recovery.Sources{Backup: backUp(t, place, true)})))
		moved := storetest.Place{Dir: restored.Dir, Database: storetest.Cluster(t).Database(t)}
		must(t, errOf(recovery.Migrate(t.Context(), job(restored), moved.Database)))
		wantEarly(t, startCosigned(t, moved, third), want)
	})
}

func TestADamagedEarlyCheckpointIsNeverServed(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, w := place.Fill(t, 3)
		first := cosignLatest(t, running, "w AAAAAAAA")
		backup := backUp(t, place, true)
		w.Add(t, running.Send, 1)
		second := cosignLatest(t, running, "w AAAAAAAB")
		w.Add(t, running.Send, 1)
		tamper(t, place, "UPDATE $early SET checkpoint = (SELECT cosigned FROM $head) WHERE size = 3")
		refused(t, errOf(running.LookUpEarly(t.Context(), []uint64{1}, 0)), "early checkpoint of size 3")
		refused(t, errOf(recovery.Backup(t.Context(), job(place), t.TempDir(), false)), "early checkpoint of size 3")
		if report, err := recovery.Fsck(t.Context(), job(place)); err != nil || report.Count != 1 || report.Remedy != recovery.ByRestore {
			t.Fatalf("fsck gave %+v, %v", report, err)
		}
		running.Stop()
		from := recovery.Sources{Backup: backup, Replaces: place.Database}
		if place.Database != "" {
			place.Database = storetest.Cluster(t).Database(t)
		}
		must(t, errOf(recovery.Restore(t.Context(), job(place), from)))
		wantEarly(t, startCosigned(t, place, second), map[uint64]string{2: first, 3: second})
	})
}

func TestManyEarlyEntriesComeInPages(t *testing.T) {
	t.Parallel()
	running, w := storetest.Place{Dir: t.TempDir()}.Fill(t, 2)
	const size = 600
	for range size - 2 {
		must(t, w.Send(t.Context(), running.Send, w.FullBatch()))
	}
	cosignLatest(t, running)
	var got []uint64
	pages := 0
	for more := uint64(0); pages == 0 || more > 0; pages++ {
		answer, err := running.LookUpEarly(t.Context(), log.Range(more, size-more), 0)
		must(t, err)
		for _, text := range answer.Bundles {
			bundle, err := api.ParseBundle([]byte(text))
			must(t, err)
			for _, entry := range bundle.Entries {
				got = append(got, entry.Index)
			}
		}
		more = answer.More
	}
	if pages != 2 || !slices.Equal(got, log.Range(0, size)) {
		t.Errorf("%d pages hold the entries %v", pages, got)
	}
}
