// Package sqlitedb opens the project's SQLite files: durable, private, and with a format version.
package sqlitedb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// ErrNewer marks a file that a later version of the program has written.
var ErrNewer = errors.New("upgrade the program")

// Format describes one kind of file.
type Format struct {
	Name string // for messages, as in "log database"
	ID   int32  // SQLite's application_id, which tells the kinds apart
	// Migrations[i] is the SQL that takes a file from version i to version i+1.
	Migrations []string
	// Pragmas are set on every connection, as in "cache_size(-8000)".
	Pragmas []string
}

// Open opens a file, creating it if need be, and brings it to the format's newest version. Every
// commit is synced, and every transaction that is not read-only takes the write lock at once.
func Open(ctx context.Context, path string, format Format) (*sql.DB, error) {
	// SQLite would create the file for all to read. Its other files take this one's mode. The file
	// must not be opened if it exists: closing it would drop the locks of this process's connections.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	pragmas := append([]string{"busy_timeout(10000)", "synchronous(FULL)", "fullfsync(1)"}, format.Pragmas...)
	db, err := Connect(path, url.Values{"_pragma": pragmas, "_txlock": {"immediate"}})
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, db, format); err != nil {
		db.Close()
		return nil, fmt.Errorf("opening the %s %s: %w", format.Name, path, err)
	}
	return db, nil
}

// Connect opens a file as it is, with the driver's options. No character of the path is special.
func Connect(path string, options url.Values) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: rooted, RawQuery: options.Encode()}).String())
}

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func versionOf(ctx context.Context, db querier, format Format) (version int, err error) {
	var id int32
	var tables int
	err = db.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables)
	switch {
	case err != nil:
		return 0, err
	case id != format.ID && (tables > 0 || version != 0):
		return 0, errors.New("it is some other SQLite file: choose another path")
	case version < 0 || version > len(format.Migrations):
		return 0, fmt.Errorf("it has format version %d, and this program knows up to %d: %w", version, len(format.Migrations), ErrNewer)
	}
	return version, nil
}

func migrate(ctx context.Context, db *sql.DB, format Format) error {
	version, err := versionOf(ctx, db, format)
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil || version == len(format.Migrations) {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	// Another process may have been quicker.
	version, err = versionOf(ctx, tx, format)
	if err != nil {
		return err
	}
	script := strings.Join(format.Migrations[version:], ";\n") +
		fmt.Sprintf(";\nPRAGMA application_id = %d; PRAGMA user_version = %d", format.ID, len(format.Migrations))
	if _, err := tx.ExecContext(ctx, script); err != nil {
		return err
	}
	return tx.Commit()
}
