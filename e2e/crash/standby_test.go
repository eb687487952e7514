//go:build unix

package crash

import (
	"strings"
	"testing"

	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func failedRounds(d *logdtest.Logd) int { return strings.Count(d.Said(), "a round failed") }

func TestNoReceiptIsLostWithThePrimary(t *testing.T) {
	servers := pgtest.StartPair(t)
	place := storetest.Place{Dir: t.TempDir(), Database: servers.Database(t)}
	replicas := []*logdtest.Logd{logdtest.Start(t, place), logdtest.Start(t, place)}
	workload := storetest.NewWorkload(t, place.Folder(), replicas[0].Submit)
	var finishes []func()
	for _, replica := range replicas {
		finishes = append(finishes, replica.Load(workload))
		replica.AwaitReceipts(3 * logdtest.Senders)
	}
	// The senders repeat their notes, so later rounds meet the commit that the first has left.
	endure := func(replica *logdtest.Logd) {
		goal := failedRounds(replica) + 2
		testenv.Eventually(t, "two more rounds fail", func() bool { return failedRounds(replica) >= goal })
		for _, path := range []string{"checkpoint", "v1/head", "v1/entries/1", "v1/operators/casino.example"} {
			_, err := replica.Fetch(t.Context(), path)
			must(t, err)
		}
		if _, err := replica.Fetch(t.Context(), "readyz"); err == nil {
			t.Error("a replica that cannot sign is ready")
		}
	}

	must(t, servers.Standby.Crash())
	endure(replicas[0])
	endure(replicas[1])
	must(t, servers.Primary.Crash())
	must(t, servers.Primary.Resume())
	endure(replicas[0])
	must(t, servers.Failover())

	for i, replica := range replicas {
		testenv.Eventually(t, "writes resume", func() bool {
			if replica.Status() != logdtest.Running {
				t.Fatal("a replica has shown entries that were lost with the primary")
			}
			return workload.Send(t.Context(), replica.Submit, workload.Channel()()) == nil
		})
		finishes[i]()
	}
	for _, replica := range replicas {
		replica.Audit(workload)
	}
}

func TestReplicasWorkThroughPgBouncer(t *testing.T) {
	cluster := storetest.Cluster(t)
	direct := storetest.Place{Dir: t.TempDir(), Database: cluster.Database(t)}
	pooled := storetest.Place{Dir: direct.Dir, Database: cluster.Pooled(t, direct.Database)}
	replicas := []*logdtest.Logd{logdtest.Start(t, pooled), logdtest.Start(t, pooled), logdtest.Start(t, direct)}
	workload := storetest.NewWorkload(t, direct.Folder(), replicas[0].Submit)
	finish := replicas[0].Load(workload)
	workload.Add(t, replicas[1].Submit, 300) // past a full tile
	finish()
	for _, replica := range replicas {
		replica.Audit(workload)
		if said := replica.Said(); strings.Contains(said, "PostgreSQL:") {
			t.Errorf("the database gave an error:\n%s", said)
		}
	}
}
