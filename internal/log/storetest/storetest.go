//go:build unix

// Package storetest runs a test on each kind of store, and gives it a log and a workload to put there.
package storetest

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/sqlite"
)

var (
	starting sync.Mutex
	cluster  *pgtest.Cluster
)

// Main is the TestMain of a package whose tests share a PostgreSQL cluster.
func Main(m *testing.M) {
	status := m.Run()
	if cluster != nil {
		cluster.Close()
	}
	os.Exit(status)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Cluster returns the shared cluster, which the first call starts.
func Cluster(t testing.TB) *pgtest.Cluster {
	t.Helper()
	pgtest.Need(t)
	starting.Lock()
	defer starting.Unlock()
	if cluster == nil {
		var err error
		cluster, err = pgtest.New()
		Must(t, err)
	}
	return cluster
}

// Place is an empty data folder and, for PostgreSQL, the URL of an empty database.
type Place struct{ Dir, Database string }

// Each runs a test on SQLite and on PostgreSQL.
func Each(t *testing.T, test func(*testing.T, Place)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, Place{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, Place{t.TempDir(), Cluster(t).Database(t)}) })
}

// Open opens the place's store until the test ends, as one more process would.
func (p Place) Open(t testing.TB) (store log.Store) {
	t.Helper()
	var err error
	if p.Database != "" {
		store, err = postgres.Open(t.Context(), p.Database)
	} else {
		store, err = sqlite.Open(t.Context(), filepath.Join(p.Dir, "log.db"))
	}
	Must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}
