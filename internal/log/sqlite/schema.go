package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
)

// selectSchema leaves out the tables that SQLite adds for itself, as on ANALYZE. It sorts, because VACUUM reorders.
const selectSchema = "(SELECT group_concat(sql, '; ' ORDER BY name) FROM sqlite_schema WHERE name NOT LIKE 'sqlite%')"

// versionOfSchema returns the version of the format that defines its tables so, or 0 if none does.
// It finds out by running the migrations in memory.
//
// Every migration has to change a definition: that tells a new version from a flipped bit in the header.
func versionOfSchema(ctx context.Context, schema string) (version int, err error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have a database of its own
	for i, migration := range format.Migrations {
		if _, err := db.ExecContext(ctx, migration); err != nil {
			return 0, err
		}
		var defined string
		if err := db.QueryRowContext(ctx, "SELECT "+selectSchema).Scan(&defined); err != nil {
			return 0, err
		}
		if slices.Equal(strings.Fields(schema), strings.Fields(defined)) {
			version = i + 1
		}
	}
	return version, nil
}

// refuseNewer fails for a file that a later program has written. If only the header says so, the header is damaged.
func refuseNewer(ctx context.Context, db *sql.DB, path string) error {
	var claimed int
	var schema string
	err := db.QueryRowContext(ctx, "SELECT user_version, "+selectSchema+" FROM pragma_user_version").Scan(&claimed, &schema)
	if err != nil || claimed <= len(format.Migrations) {
		return err
	}
	version, err := versionOfSchema(ctx, schema)
	if err == nil && version == 0 {
		return fmt.Errorf("%s has format version %d: %w", path, claimed, sqlitedb.ErrNewer)
	}
	return err
}
