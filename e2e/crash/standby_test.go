//go:build unix

package crash

import (
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func (d *logd) failedRounds() int { return strings.Count(d.said(), "a round failed") }

func TestNoReceiptIsLostWithThePrimary(t *testing.T) {
	servers := pgtest.StartPair(t)
	place := storetest.Place{Dir: t.TempDir(), Database: servers.Database(t)}
	replicas := []*logd{newLogd(t, place), newLogd(t, place)}
	workload := storetest.NewWorkload(t, place.Folder(), replicas[0].submit)
	var finishes []func()
	for _, replica := range replicas {
		finishes = append(finishes, replica.load(workload))
		replica.awaitReceipts(3 * senders)
	}
	// The senders repeat their notes, so later rounds meet the commit that the first has left.
	endure := func(replica *logd) {
		goal := replica.failedRounds() + 2
		testenv.Eventually(t, "two more rounds fail", func() bool { return replica.failedRounds() >= goal })
		for _, path := range []string{"checkpoint", "v1/head", "v1/entries/1", "v1/operators/casino.example"} {
			_, err := replica.fetch(t.Context(), path)
			must(t, err)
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
			select {
			case <-replica.exited:
				t.Fatal("a replica has shown entries that were lost with the primary")
			default:
			}
			return workload.Send(t.Context(), replica.submit, workload.Channel()()) == nil
		})
		finishes[i]()
	}
	for _, replica := range replicas {
		replica.audit(workload)
	}
}

func TestReplicasWorkThroughPgBouncer(t *testing.T) {
	cluster := storetest.Cluster(t)
	direct := storetest.Place{Dir: t.TempDir(), Database: cluster.Database(t)}
	pooled := storetest.Place{Dir: direct.Dir, Database: cluster.Pooled(t, direct.Database)}
	replicas := []*logd{newLogd(t, pooled), newLogd(t, pooled), newLogd(t, direct)}
	workload := storetest.NewWorkload(t, direct.Folder(), replicas[0].submit)
	finish := replicas[0].load(workload)
	workload.Add(t, replicas[1].submit, 300) // past a full tile
	finish()
	for _, replica := range replicas {
		replica.audit(workload)
		if said := replica.said(); strings.Contains(said, "PostgreSQL:") {
			t.Errorf("the database gave an error:\n%s", said)
		}
	}
}
