//go:build unix

package recovery_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

// versionOf returns a database's format version, and whether it has the journals of version 1.
func versionOf(t *testing.T, place storetest.Place) (version int, hasJournals bool) {
	t.Helper()
	if place.Database != "" {
		conn, err := pgx.Connect(t.Context(), place.Database)
		must(t, err)
		defer conn.Close(t.Context())
		row := conn.QueryRow(t.Context(), "SELECT version, to_regclass('seedlog_journals') IS NOT NULL FROM seedlog_head")
		must(t, row.Scan(&version, &hasJournals))
		return version, hasJournals
	}
	db, err := sql.Open("sqlite", place.Folder().Path(datadir.DatabaseFile))
	must(t, err)
	defer db.Close()
	row := db.QueryRow("SELECT user_version, (SELECT count(*) > 0 FROM sqlite_schema WHERE name = 'journals') FROM pragma_user_version")
	must(t, row.Scan(&version, &hasJournals))
	return version, hasJournals
}

func TestOnlyAStartMigratesADatabase(t *testing.T) {
	t.Parallel()
	stored := filepath.Join(testenv.Root(t), "e2e", "formats", "testdata", "v1")
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		must(t, os.CopyFS(place.Dir, os.DirFS(filepath.Join(stored, "log"))))
		if place.Database != "" {
			dump, err := os.ReadFile(filepath.Join(stored, "postgres.sql"))
			must(t, err)
			must(t, pgtest.Exec(place.Database, string(dump)))
		}
		unmigrated, err := place.Folder().OpenStore(t.Context())
		must(t, err)
		defer unmigrated.Close()
		size := sound(t, place).Size
		old, err := unmigrated.Head(t.Context())
		must(t, err)
		must(t, unmigrated.SetCosigned(t.Context(), size, old.Checkpoint))

		backup := storetest.Place{Dir: backUp(t, place, false)}
		must(t, errOf(recovery.Reindex(t.Context(), job(place))))
		if version, hasJournals := versionOf(t, place); version != 1 || !hasJournals || savedSize(t, place) != size {
			t.Fatal("a log that the earlier release may be serving was migrated, or has no index ready")
		}
		folder, err := datadir.Open(t.Context(), place.Folder())
		must(t, err)
		defer folder.Close()
		if version, hasJournals := versionOf(t, place); version != 2 || hasJournals || sound(t, place).Size != size {
			t.Fatalf("after a start the version is %d, with journals %v", version, hasJournals)
		}
		for _, store := range []log.Store{folder.Config.Store, backup.Open(t)} {
			if kept, err := store.Early(t.Context(), 0, size, 9); err != nil || len(kept) != 1 || !bytes.Equal(kept[0].Checkpoint, old.Checkpoint) {
				t.Errorf("the early checkpoints are %v (%v)", kept, err)
			}
		}
	})
}
