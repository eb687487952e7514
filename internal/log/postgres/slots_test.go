//go:build unix

package postgres_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/log/witness"
)

func TestReplicasShareSlots(t *testing.T) {
	cluster := storetest.Cluster(t)
	for name, reach := range map[string]func(t *testing.T, url string) string{
		"directly":          func(_ *testing.T, url string) string { return url },
		"through PgBouncer": func(t *testing.T, url string) string { return cluster.Pooled(t, url) },
	} {
		t.Run(name, func(t *testing.T) {
			direct := cluster.Database(t)
			place := storetest.Place{Database: reach(t, direct)}
			var racers sync.WaitGroup
			var winners atomic.Int32
			for range 4 { // which also race to make the table
				pacer := place.Open(t).(witness.Pacer)
				racers.Go(func() {
					switch wait, err := pacer.Reserve(t.Context(), "slot", time.Hour); {
					case err != nil || wait > time.Hour+time.Minute || wait > 0 && wait < 50*time.Minute:
						t.Errorf("the wait is %v (%v)", wait, err)
					case wait == 0:
						winners.Add(1)
					}
				})
			}
			racers.Wait()
			if winners.Load() != 1 {
				t.Fatalf("%d replicas got the slot", winners.Load())
			}

			pacer := place.Open(t).(witness.Pacer)
			wantFree := func(slot, when string) {
				t.Helper()
				if wait, err := pacer.Reserve(t.Context(), slot, time.Hour); wait != 0 || err != nil {
					t.Errorf("%s, the wait is %v (%v)", when, wait, err)
				}
			}
			wantFree("another", "for another slot")
			storetest.Must(t, pacer.Extend(t.Context(), "slot", 0))
			wantFree("slot", "once it has ended")
			storetest.Must(t, pgtest.Exec(direct, "UPDATE seedlog_slots SET taken = taken + '1 year', ends = ends + '1 year'"))
			wantFree("slot", "after the server's clock has been set back")
		})
	}
}
