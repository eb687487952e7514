//go:build unix

package postgres_test

import (
	"errors"
	"testing"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

const waitsForStandby = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"

func open(t *testing.T, url string) log.Store { return storetest.Place{Database: url}.Open(t) }

// withholds demands that a store gives its head neither to a reader nor to a round.
func withholds(t *testing.T, store log.Store) {
	t.Helper()
	head, readErr := store.Head(t.Context())
	roundErr := store.Append(t.Context(), func(given log.Head) (*log.Round, error) {
		head = given
		return nil, nil
	})
	if head.Checkpoint != nil || !errors.Is(readErr, log.ErrUnreachable) || !errors.Is(roundErr, log.ErrUnreachable) {
		t.Fatalf("the store gave the checkpoint %q, and the errors %v and %v", head.Checkpoint, readErr, roundErr)
	}
}

// Each of these makes a commit visible that the standby lacks.
var brokenWaits = map[string]func(*pgtest.Cluster) error{
	"time-out":  func(*pgtest.Cluster) error { return nil },
	"cancel":    func(c *pgtest.Cluster) error { return c.Admin("SELECT pg_cancel_backend(pid) " + waitsForStandby) },
	"terminate": func(c *pgtest.Cluster) error { return c.Admin("SELECT pg_terminate_backend(pid) " + waitsForStandby) },
	"restart":   func(c *pgtest.Cluster) error { return errors.Join(c.Crash(), c.Resume()) },
}

func TestAHeadIsWithheldUntilTheStandbyHasIt(t *testing.T) {
	t.Parallel()
	testBrokenWaits(t, false, "time-out", "cancel", "terminate", "restart")
}

// After a restart, PgBouncer would refuse clients for 15 s.
func TestAHeadIsWithheldBehindAPooler(t *testing.T) {
	t.Parallel()
	testBrokenWaits(t, true, "time-out", "cancel", "terminate")
}

func testBrokenWaits(t *testing.T, isPooled bool, names ...string) {
	pair := pgtest.StartPair(t)
	for _, name := range names {
		passed := t.Run(name, func(t *testing.T) {
			url := pair.Primary.Database(t) + "&client_min_messages=error"
			if isPooled {
				url = pair.Primary.Pooled(t, url)
			}
			writer, follower := created(t, url), open(t, url)
			holds(t, writer, "empty")
			holds(t, follower, "empty")
			must(t, pair.Standby.Crash())
			holds(t, follower, "empty")

			outcome := make(chan error)
			go func() { outcome <- write(t, writer, "unreplicated", func() {}) }()
			must(t, pair.Primary.Await("EXISTS (SELECT "+waitsForStandby+")"))
			must(t, brokenWaits[name](pair.Primary))
			if err := <-outcome; !errors.Is(err, log.ErrUnreachable) {
				t.Errorf("the commit gave %v", err)
			}
			must(t, pair.Primary.Await("NOT EXISTS (SELECT "+waitsForStandby+")"))
			stores := []log.Store{writer, follower, open(t, url)}
			for _, store := range stores {
				withholds(t, store)
			}

			must(t, pair.Standby.Resume())
			must(t, pair.AwaitStandby())
			for _, store := range stores {
				holds(t, store, "unreplicated")
			}
		})
		if !passed {
			return // the standby may be down, and the next case would wait for it
		}
	}
}

func TestAStandbyThatIsNotTheSynchronousOneConfirmsNothing(t *testing.T) {
	t.Parallel()
	pair := pgtest.StartPair(t)
	url := pair.Database(t)
	created(t, url)
	await := func(names string) {
		must(t, pair.Primary.Admin("ALTER SYSTEM SET synchronous_standby_names = '"+names+"'"))
		must(t, pair.Primary.Admin("SELECT pg_reload_conf()"))
	}
	await("another")
	must(t, pair.Primary.Await("EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'async')"))
	store := open(t, url)
	withholds(t, store)
	await("")
	testenv.Eventually(t, "the head is given out", func() bool {
		_, err := store.Head(t.Context())
		return err == nil
	})
}

func TestAHeadIsConfirmedOnceByEachOtherProcess(t *testing.T) {
	t.Parallel()
	pair := pgtest.StartPair(t)
	must(t, pair.Primary.Admin("CREATE EXTENSION pg_walinspect"))
	url := pair.Database(t)
	writer, follower := created(t, url), open(t, url)
	holds(t, writer, "empty")
	start, err := pair.Primary.Ask("pg_current_wal_flush_lsn()")
	must(t, err)
	confirmed := func(want string) {
		t.Helper()
		got, err := pair.Primary.Ask("SELECT count(*) FROM pg_get_wal_records_info('" + start + "', pg_current_wal_flush_lsn()) " +
			"WHERE resource_manager = 'LogicalMessage'")
		must(t, err)
		if got != want {
			t.Fatalf("%s confirmations were written, want %s", got, want)
		}
	}
	must(t, write(t, writer, "own", func() {}))
	holds(t, writer, "own")
	confirmed("0")
	for range 20 {
		holds(t, follower, "own")
		holds(t, writer, "own")
	}
	confirmed("1")

	must(t, pair.Standby.Crash())
	must(t, pair.Primary.Await("NOT EXISTS (SELECT FROM pg_stat_replication)"))
	withholds(t, open(t, url))
	confirmed("1")
}
