//go:build unix

package storetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Folder returns the place as the options of a data folder.
func (p Place) Folder() datadir.Options { return datadir.Options{Dir: p.Dir, Database: p.Database} }

// Running is a log in this process, without HTTP.
type Running struct {
	*log.Log
	// Stop closes the log and its folder. The test's end does so too.
	Stop func()
}

// TryStart opens or creates the place's log, after each adjust has seen its configuration.
func (p Place) TryStart(t testing.TB, adjust ...func(*log.Config)) (*Running, error) {
	folder, err := datadir.OpenToServe(t.Context(), p.Folder(), datadir.Name{Origin: Origin, URL: "http://localhost"})
	if err != nil {
		return nil, err
	}
	folder.Config.Manifests = log.Pace{Delay: testenv.OnDemand}
	for _, change := range adjust {
		change(&folder.Config)
	}
	opened, err := log.Open(t.Context(), folder.Config)
	if err != nil {
		folder.Close()
		return nil, err
	}
	stop := sync.OnceFunc(func() {
		opened.Close()
		folder.Close()
	})
	t.Cleanup(stop)
	return &Running{opened, stop}, nil
}

// Start is TryStart for a log that has to start.
func (p Place) Start(t testing.TB, adjust ...func(*log.Config)) *Running {
	t.Helper()
	running, err := p.TryStart(t, adjust...)
	Must(t, err)
	return running
}

// Fill starts a new log, and grows it to that size, which is at least 2.
func (p Place) Fill(t testing.TB, size int) (*Running, *Workload) {
	t.Helper()
	running := p.Start(t)
	w := NewWorkload(t, p.Folder(), running.Send)
	w.Add(t, running.Send, size-2)
	return running, w
}

// Send is a Submit.
func (r *Running) Send(ctx context.Context, note []byte) (*api.Submitted, error) {
	return r.SendSince(ctx, note, 0)
}

// SendSince is Send for a client that has seen the log at that size.
func (r *Running) SendSince(ctx context.Context, note []byte, since uint64) (*api.Submitted, error) {
	batch, err := r.Authenticate(ctx, note)
	if err != nil {
		return nil, err
	}
	return r.Submit(ctx, batch, since, func(walk func() uint64) error {
		walk()
		return nil
	})
}

// AddManifest has the log cover its entries, and returns the checkpoint that holds the manifest.
func (r *Running) AddManifest(t testing.TB) trust.Checkpoint {
	t.Helper()
	testenv.Eventually(t, "a manifest covers the log", func() bool {
		r.Cover(t.Context(), log.View{}, api.MaxNumber)
		uncovered, _ := r.Uncovered()
		return uncovered == 0
	})
	latest, _ := r.Latest()
	return latest
}

// Fetch is a tiles.Fetch.
func (r *Running) Fetch(ctx context.Context, path string) ([]byte, error) {
	if path == "checkpoint" {
		latest, _ := r.Latest()
		return latest.Raw, nil
	}
	id, err := tiles.ParsePath(path)
	if err != nil {
		return nil, err
	}
	return r.Tile(ctx, id)
}

// Refused demands an error with each of the texts in it.
func Refused(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("got %v, want an error with %q", err, text)
		}
	}
}

// Snapshot copies the place's database, which no log may be using, and returns the function that
// puts the copy back.
func (p Place) Snapshot(t testing.TB) (putBack func()) {
	t.Helper()
	if p.Database == "" {
		path := p.Folder().Path(datadir.DatabaseFile)
		content, err := os.ReadFile(path)
		Must(t, err)
		return func() { Must(t, os.WriteFile(path, content, 0o600)) }
	}
	var save, load string
	prefix := "old_" + rand.Text()
	for _, table := range []string{"head", "entries", "tiles", "early"} {
		save += fmt.Sprintf("CREATE TABLE %[2]s_%[1]s AS TABLE seedlog_%[1]s;", table, prefix)
		load += fmt.Sprintf("DELETE FROM seedlog_%[1]s; INSERT INTO seedlog_%[1]s TABLE %[2]s_%[1]s;", table, prefix)
	}
	primary := p.Database + "&target_session_attrs=read-write" // the URL may name a standby too
	Must(t, pgtest.Exec(primary, save))
	return func() { Must(t, pgtest.Exec(primary, load)) }
}
