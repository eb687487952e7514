//go:build unix

package pgtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Pair is a primary whose commits wait for one synchronous standby. Either can Crash and Resume.
type Pair struct {
	Primary, Standby *Cluster
}

// StartPair runs a pair until the test ends, and skips the test if PostgreSQL is not installed.
func StartPair(t testing.TB) *Pair {
	t.Helper()
	p := &Pair{Primary: Start(t)}
	p.Standby = &Cluster{Password: p.Primary.Password}
	t.Cleanup(func() {
		p.Primary.Close()
		p.Standby.Close()
	})
	if err := p.NewStandby(); err != nil {
		t.Fatal(err)
	}
	return p
}

// Database returns the URL of a place for one log. It names both servers, so it outlasts a Failover.
func (p *Pair) Database(t testing.TB) (url string) {
	t.Helper()
	return strings.Replace(p.Primary.Database(t), p.Primary.Address, p.Primary.Address+","+p.Standby.Address, 1)
}

// Failover loses the primary for good, and promotes the standby with whatever it has received.
// The two swap places. The new primary commits alone until NewStandby.
func (p *Pair) Failover() error {
	_ = p.Primary.Crash()  // it may be down already
	_ = p.Standby.Resume() // it may be up already
	p.Primary, p.Standby = p.Standby, p.Primary
	return p.Primary.run("pg_ctl", "promote")
}

// NewStandby replaces the standby with a copy of the primary at the same address, and returns when
// commits wait for it.
func (p *Pair) NewStandby() error {
	primary, standby := p.Primary, p.Standby
	standby.destroy()
	if err := standby.makeFolder(); err != nil {
		return err
	}
	if err := standby.run("pg_basebackup", "--dbname="+primary.superuser(), "--checkpoint=fast", "--no-sync", "--no-manifest"); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(standby.dir, "data", "standby.signal"), nil, 0o644); err != nil {
		return err
	}
	if err := standby.listen(fmt.Sprintf("primary_conninfo = '%s'", primary.superuser()), "wal_retrieve_retry_interval = 100ms"); err != nil {
		return err
	}
	for _, statement := range []string{
		"ALTER SYSTEM SET wal_keep_size = '1GB'", // for a standby that has been away
		"ALTER SYSTEM SET synchronous_standby_names = '*'",
		"SELECT pg_reload_conf()",
	} {
		if err := primary.Admin(statement); err != nil {
			return err
		}
	}
	return p.AwaitStandby()
}

// AwaitStandby returns when the standby is connected and synchronous.
func (p *Pair) AwaitStandby() error {
	return p.Primary.Await("EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming')")
}
