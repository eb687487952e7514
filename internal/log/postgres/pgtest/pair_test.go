//go:build unix

package pgtest_test

import (
	"testing"

	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
)

func TestAPairKeepsWhatWasAcknowledgedAndLosesTheRest(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	pair := pgtest.StartPair(t)
	url := pair.Database(t) + "&target_session_attrs=primary"
	must(pgtest.Exec(url, "CREATE TABLE kept ()"))
	must(pair.Standby.Crash())
	waiting := make(chan error)
	go func() { waiting <- pgtest.Exec(url, "CREATE TABLE lost ()") }()
	must(pair.Primary.Await("EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep')"))
	must(pair.Failover())
	if <-waiting == nil {
		t.Fatal("a commit was acknowledged without the standby")
	}
	must(pair.NewStandby())
	must(pgtest.Exec(url, "TABLE kept; CREATE TABLE lost ()"))
}
