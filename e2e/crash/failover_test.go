//go:build unix

package crash

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
)

// pair is two replicas under load. The victim reaches PostgreSQL through a proxy.
type pair struct {
	t                testing.TB
	cluster          *pgtest.Cluster
	proxy            *pgtest.Proxy
	victim, survivor *logdtest.Logd
	workload         *storetest.Workload
	finish           []func()
}

func startPair(t testing.TB) *pair {
	p := &pair{t: t, cluster: storetest.Cluster(t)}
	p.proxy = p.cluster.Proxy(t)
	place := storetest.Place{Dir: t.TempDir(), Database: p.cluster.Database(t)}
	p.survivor = logdtest.Start(t, place)
	p.victim = logdtest.Start(t, storetest.Place{Dir: place.Dir, Database: p.proxy.Through(place.Database)})
	p.workload = storetest.NewWorkload(t, place.Folder(), p.victim.Submit)
	p.finish = []func(){p.victim.Load(p.workload), p.survivor.Load(p.workload)}
	return p
}

// Bytes that the victim sends only while it holds the write lock.
const (
	beforeCheckpoint = storetest.Origin + "\n" // the first statement of a commit
	beforeEntries    = "seedlog/v1"            // a later one
)

// holdLock stops the victim's traffic at a moment when it has the write lock.
func (p *pair) holdLock(before string) {
	select {
	case <-p.proxy.CutBefore(before):
	case <-time.After(logdtest.Patience):
		p.t.Fatal("the victim never wrote")
	}
}

// An outage's begin returns when the clock starts for writes to resume.
var outages = []struct {
	name       string
	begin, end func(*pair)
}{
	{
		"kill",
		func(p *pair) { p.holdLock(beforeEntries); p.victim.Kill(); p.proxy.Mend() },
		func(p *pair) { p.victim.Start() },
	},
	{
		"pause",
		func(p *pair) { p.holdLock(beforeCheckpoint); must(p.t, p.victim.Process.Signal(syscall.SIGSTOP)) },
		func(p *pair) { p.proxy.Mend(); must(p.t, p.victim.Process.Signal(syscall.SIGCONT)) },
	},
	{
		"cut",
		func(p *pair) { p.holdLock(beforeEntries) },
		func(p *pair) {
			_, err := p.victim.Fetch(p.t.Context(), "v1/head") // from what it has
			must(p.t, err)
			p.proxy.Mend()
		},
	},
	{
		"restart",
		func(p *pair) { must(p.t, p.cluster.Crash()); must(p.t, p.cluster.Resume()) },
		func(*pair) {},
	},
}

// endure returns how long writes took to resume on the survivor, and sees them resume on the victim.
func (p *pair) endure(begin, end func(*pair)) time.Duration {
	p.victim.AwaitReceipts(3 * logdtest.Senders)
	begin(p)
	start := time.Now()
	p.survivor.AwaitReceipts(logdtest.Senders + 1) // more than can have been on their way
	took := time.Since(start)
	end(p)
	p.victim.AwaitReceipts(logdtest.Senders + 1)
	return took
}

func (p *pair) audit() {
	for _, finish := range p.finish {
		finish()
	}
	for _, replica := range []*logdtest.Logd{p.survivor, p.victim} {
		replica.Audit(p.workload)
		if strings.Contains(replica.Said(), p.cluster.Password) {
			p.t.Error("logd has printed the database's password")
		}
	}
}

func TestFailover(t *testing.T) {
	p := startPair(t)
	for _, outage := range outages {
		t.Logf("%s: writes resumed after %v", outage.name, p.endure(outage.begin, outage.end))
	}
	p.audit()
}

func BenchmarkFailover(b *testing.B) {
	for _, outage := range outages {
		b.Run(outage.name, func(b *testing.B) {
			p := startPair(b)
			var worst time.Duration
			for b.Loop() {
				worst = max(worst, p.endure(outage.begin, outage.end))
			}
			p.audit()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(worst.Seconds(), "worst-s-to-resume")
		})
	}
}
