//go:build unix

package postgres_test

import (
	"errors"
	"flag"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// What both stores do alike is tested in the package above.

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // they mostly wait for time-outs; the command line still wins
	storetest.Main(m)
}

var must = storetest.Must

func created(t *testing.T, url string) log.Store {
	store := open(t, url)
	must(t, store.Create(t.Context(), log.Head{Checkpoint: []byte("empty")}))
	return store
}

func write(t *testing.T, store log.Store, checkpoint string, whileLocked func()) error {
	return store.Append(t.Context(), func(log.Head) (*log.Round, error) {
		whileLocked()
		return &log.Round{Entries: []log.Entry{{Bytes: []byte("entry of " + checkpoint)}}, Checkpoint: []byte(checkpoint)}, nil
	})
}

func holds(t *testing.T, store log.Store, want string) {
	t.Helper()
	head, err := store.Head(t.Context())
	must(t, err)
	if string(head.Checkpoint) != want {
		t.Fatalf("the checkpoint is %q, want %q", head.Checkpoint, want)
	}
}

func TestAPausedHolderLosesTheLock(t *testing.T) {
	t.Parallel()
	url := storetest.Cluster(t).Database(t)
	paused, other := created(t, url), open(t, url)
	err := write(t, paused, "late", func() {
		holds(t, other, "empty")
		must(t, write(t, other, "in time", func() {}))
	})
	if !api.HasCode(err, api.CodeUnavailable) {
		t.Fatalf("the paused writer's commit gave %v", err)
	}
	holds(t, paused, "in time")
}

// No time-out of the server's own runs while it waits for the rest of a pipeline.
func TestAHolderCutOffHalfwayLosesTheLock(t *testing.T) {
	t.Parallel()
	cluster := storetest.Cluster(t)
	url, proxy := cluster.Database(t), cluster.Proxy(t)
	other, distant := created(t, url), open(t, proxy.Through(url))
	cut, late := proxy.CutBefore("entry of late"), make(chan error)
	go func() { late <- write(t, distant, "late", func() {}) }()
	<-cut
	must(t, write(t, other, "in time", func() {}))
	if err := <-late; !errors.Is(err, log.ErrUnreachable) {
		t.Fatalf("the cut-off writer's commit gave %v", err)
	}
	proxy.Mend()
	holds(t, distant, "in time")
}

func TestCommitsAreAlwaysSynchronous(t *testing.T) {
	url := storetest.Cluster(t).Database(t)
	store := created(t, url+"&synchronous_commit=off&default_transaction_isolation=serializable")
	must(t, pgtest.Exec(url, `ALTER TABLE seedlog_entries ADD CHECK (
		current_setting('synchronous_commit') = 'on' AND current_setting('transaction_isolation') = 'read committed')`))
	must(t, write(t, store, "durable", func() {}))
}

func TestAStricterCommitIsKept(t *testing.T) {
	url := storetest.Cluster(t).Database(t)
	store := created(t, url+"&synchronous_commit=remote_apply")
	must(t, pgtest.Exec(url, "ALTER TABLE seedlog_entries ADD CHECK (current_setting('synchronous_commit') = 'remote_apply')"))
	must(t, write(t, store, "applied", func() {}))
}

func TestLogsBehindOnePoolerKeepToTheirSchemas(t *testing.T) {
	cluster := storetest.Cluster(t)
	first := cluster.Pooled(t, cluster.Database(t))
	server, _, _ := strings.Cut(first, "?")
	_, options, _ := strings.Cut(cluster.Database(t), "?")
	one, other := created(t, first), created(t, server+"?"+options)
	must(t, write(t, one, "one", func() { must(t, write(t, other, "other", func() {})) }))
	for range 4 {
		holds(t, one, "one")
		holds(t, other, "other")
	}
	// No setting stays behind in a session, and a URL without any needs none.
	bare := open(t, server+"?sslmode=disable")
	for range 4 {
		if _, err := bare.Head(t.Context()); !errors.Is(err, log.ErrNoLog) {
			t.Fatalf("the default schema gave %v", err)
		}
	}
}

func TestASlotIsKeptBehindAPooler(t *testing.T) {
	cluster := storetest.Cluster(t)
	store, err := postgres.Open(t.Context(), cluster.Pooled(t, cluster.Database(t)))
	must(t, err)
	defer store.Close()
	for _, isFree := range []bool{true, false} {
		if wait, err := store.Reserve(t.Context(), "slot", time.Hour); err != nil || (wait == 0) != isFree {
			t.Fatalf("the wait is %v, and the error %v", wait, err)
		}
	}
}

func TestAClosedIdleConnectionIsNotNoticed(t *testing.T) {
	url := storetest.Cluster(t).Database(t)
	store := created(t, url+"&application_name=idle")
	const closeAll = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'idle'"
	must(t, pgtest.Exec(url, closeAll))
	must(t, write(t, store, "after", func() {}))
	holds(t, store, "after")
	must(t, pgtest.Exec(url, closeAll))
	holds(t, store, "after")
}

func TestNoErrorShowsThePassword(t *testing.T) {
	address := storetest.Cluster(t).Address
	for _, url := range []string{
		"postgres://seedlog:hunter2@" + address + "/postgres",
		"postgres://seedlog@" + address + "/postgres?password=hunter2",
		"postgres://seedlog:hunter2@" + testenv.FreeAddress(t) + "/postgres",
		"postgres://seedlog:a@hunter2@" + address + "/postgres",
		"postgres://seedlog:1/hunter2@" + address + "/postgres",
		"postgres://seedlog:1/hunter2?x@" + address + "/postgres",
		"postgres://seedlog:%hunter2@" + address + "/postgres",
		"postgres://seedlog:hunter2@" + address + "/postgres?sslmode=maybe",
		"mysql://seedlog:hunter2@" + address,
	} {
		if _, err := postgres.Open(t.Context(), url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}

func TestAServerThatDoesNotSyncIsRefused(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Start(t)
	url := cluster.Database(t)
	store := created(t, url)
	must(t, cluster.Set("fsync = off"))
	_, err := postgres.Open(t.Context(), url)
	storetest.Refused(t, err, "fsync = on")
	storetest.Refused(t, write(t, store, "unsafe", func() {}), "fsync = on")
	holds(t, store, "empty")
}

func TestASilentHostIsPassedOver(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	created(t, strings.Replace(storetest.Cluster(t).Database(t), "@", "@"+silent.Addr().String()+",", 1))
}
