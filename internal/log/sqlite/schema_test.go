package sqlite

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
)

func TestCheckFollowsMigrations(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "log.db")
	// check opens the file, runs some SQL on it, and checks it.
	check := func(open func(context.Context, string) (*Store, error), script string) error {
		store, err := open(ctx, path)
		if err != nil {
			return err
		}
		defer store.Close()
		if _, err := store.db.ExecContext(ctx, script); err != nil {
			t.Fatal(err)
		}
		return store.Check(ctx)
	}
	const nothing = "SELECT 1"
	store, err := Open(ctx, path)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(store.Create(ctx, log.Head{Checkpoint: []byte("checkpoint")}), store.Close()); err != nil {
		t.Fatal(err)
	}

	today := format.Migrations
	t.Cleanup(func() { format.Migrations = today })
	later := append(slices.Clone(today), `ALTER TABLE tiles ADD COLUMN later INTEGER;
		CREATE INDEX by_later ON tiles (later); CREATE TABLE later (id INTEGER PRIMARY KEY) STRICT`)
	format.Migrations = later
	if err := check(OpenToRead, nothing); err != nil {
		t.Errorf("an earlier release's backup: %v", err)
	}
	if err := check(Open, "VACUUM"); err != nil {
		t.Errorf("an upgraded file: %v", err)
	}

	format.Migrations = today
	if err := check(Open, nothing); !errors.Is(err, sqlitedb.ErrNewer) {
		t.Errorf("an upgraded file, in the earlier release: %v", err)
	}

	format.Migrations = later
	err = check(Open, "DROP INDEX by_later")
	if _, damaged := errors.AsType[*log.DamageError](err); !damaged {
		t.Errorf("an upgraded file that lacks an index: %v", err)
	}
}
