// Package sqlite keeps a log in one SQLite file.
//
// Every table is keyed by a rising number, so a round only appends. Nothing is keyed by a hash:
// the index is in a folder of its own.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
)

const maxConnections = 8

var format = sqlitedb.Format{
	Name: "log database",
	ID:   0x53644c67, // "SdLg"
	Migrations: []string{`
		CREATE TABLE head (
			id INTEGER PRIMARY KEY CHECK (id = 1), key TEXT NOT NULL, salt BLOB NOT NULL, salt_sum INTEGER NOT NULL,
			checkpoint BLOB NOT NULL, status TEXT NOT NULL,
			cosigned BLOB, cosigned_size INTEGER NOT NULL, cosigned_sum INTEGER NOT NULL) STRICT;
		CREATE TABLE entries (idx INTEGER PRIMARY KEY, hash BLOB NOT NULL, entry BLOB NOT NULL) STRICT;
		CREATE TABLE journals (idx INTEGER PRIMARY KEY, journal BLOB NOT NULL) STRICT;
		CREATE TABLE tiles (position INTEGER PRIMARY KEY, hashes BLOB NOT NULL) STRICT`, `
		DROP TABLE journals;
		CREATE TABLE early (size INTEGER PRIMARY KEY, checkpoint BLOB NOT NULL, sum INTEGER NOT NULL) STRICT;
		INSERT INTO early SELECT cosigned_size, cosigned, cosigned_sum FROM head WHERE cosigned_size > 0`,
	},
	// A page holds a full batch, so one read fetches it. Writes wait while the write-ahead log is
	// moved into the file, so that is done every 4 MiB.
	Pragmas: []string{"page_size(16384)", "wal_autocheckpoint(256)", "journal_size_limit(67108864)"},
}

// Store is a log.Store.
type Store struct {
	db   *sql.DB
	path string
	file os.FileInfo // what was at the path when it was opened
	// oldest is the least version that the tables may have. Only Open migrates them.
	oldest int

	head, swap, addEntry, entries, entryRange, tile *sql.Stmt
}

// Open opens the file, and creates or migrates it if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	return open(ctx, path, len(format.Migrations))
}

// OpenAsItIs opens a file without migrating it, as an earlier release may be serving it.
func OpenAsItIs(ctx context.Context, path string) (*Store, error) { return open(ctx, path, 1) }

// open brings a file to the oldest version, unless it has a later one that this program knows.
func open(ctx context.Context, path string, oldest int) (*Store, error) {
	wanted := format
	wanted.Migrations = format.Migrations[:oldest]
	db, err := sqlitedb.Open(ctx, path, wanted)
	if errors.Is(err, sqlitedb.ErrNewer) && oldest < len(format.Migrations) {
		return open(ctx, path, oldest+1)
	}
	if errors.Is(err, sqlitedb.ErrNewer) {
		if readable, readErr := OpenToRead(ctx, path); readErr == nil {
			readable.Close()
			return nil, &log.DamageError{What: "the format version in its header has been altered"}
		}
	}
	if err != nil {
		return nil, classify(err)
	}
	if err := checkWritable(ctx, db); err != nil {
		db.Close()
		return nil, err
	}
	return prepare(ctx, db, path, oldest)
}

// OpenToRead opens a file that nothing is writing, and leaves it as it is. The file may be on a
// read-only disk, or have a damaged header.
func OpenToRead(ctx context.Context, path string) (*Store, error) {
	options := url.Values{"mode": {"ro"}}
	if _, err := os.Stat(path + "-wal"); err != nil { // an immutable file's write-ahead log is not read
		options.Set("immutable", "1")
	}
	db, err := sqlitedb.Connect(path, options)
	if err != nil {
		return nil, err
	}
	if err := refuseNewer(ctx, db, path); err != nil {
		db.Close()
		return nil, classify(err)
	}
	return prepare(ctx, db, path, 1)
}

func prepare(ctx context.Context, db *sql.DB, path string, oldest int) (_ *Store, err error) {
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	s := &Store{db: db, path: path, oldest: oldest}
	s.file, err = os.Stat(path)
	if err != nil {
		db.Close()
		return nil, err
	}
	for statement, query := range map[**sql.Stmt]string{
		&s.head:       "SELECT key, salt, checkpoint, cosigned, status FROM head",
		&s.swap:       "UPDATE head SET checkpoint = ?, status = ? WHERE checkpoint = ?",
		&s.addEntry:   "INSERT INTO entries VALUES (?, ?, ?)",
		&s.entries:    "SELECT idx, hash, entry FROM json_each(?) CROSS JOIN entries ON idx = value",
		&s.entryRange: "SELECT idx, hash, entry FROM entries WHERE idx BETWEEN ? AND ? ORDER BY idx",
		&s.tile:       "SELECT hashes FROM tiles WHERE position = ?",
	} {
		*statement, err = db.PrepareContext(ctx, query)
		if err != nil {
			db.Close()
			return nil, classify(fmt.Errorf("opening the log database %s: %w", path, err))
		}
	}
	return s, nil
}

// Close implements log.Store.
func (s *Store) Close() error { return s.db.Close() }

// Flush moves all that is committed from the write-ahead log into the file itself. Close does so too,
// but keeps quiet if it cannot.
func (s *Store) Flush(ctx context.Context) error {
	var busy, frames, moved int
	if err := s.db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved); err != nil || busy == 0 {
		return classify(err)
	}
	return fmt.Errorf("%s is in use by another program", s.path)
}

// Create implements log.Store.
func (s *Store) Create(ctx context.Context, head log.Head) error {
	result, err := s.db.ExecContext(ctx, "INSERT INTO head VALUES (1, ?, ?, ?, ?, ?, NULL, 0, ?) ON CONFLICT DO NOTHING",
		head.Key, head.Salt[:], checksum(0, head.Salt[:]), head.Checkpoint, log.FormatStatus(head.Status), checksum(0, nil))
	return oneRow(result, err, log.ErrExists)
}

func oneRow(result sql.Result, err, otherwise error) error {
	if err != nil {
		return classify(err)
	}
	if rows, err := result.RowsAffected(); err != nil || rows == 1 {
		return err
	}
	return otherwise
}

// Head implements log.Store.
func (s *Store) Head(ctx context.Context) (log.Head, error) { return s.readHead(ctx, s.head) }

func (s *Store) readHead(ctx context.Context, query *sql.Stmt) (head log.Head, err error) {
	// SQLite would go on writing to a file that has lost its name, and all of that would be lost.
	if file, err := os.Stat(s.path); errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(file, s.file) {
		return head, log.ErrReplaced
	}
	var salt []byte
	var status string
	err = query.QueryRowContext(ctx).Scan(&head.Key, &salt, &head.Checkpoint, &head.Cosigned, &status)
	if errors.Is(err, sql.ErrNoRows) {
		return head, log.ErrNoLog
	} else if err != nil {
		return head, classify(err)
	}
	copy(head.Salt[:], salt)
	head.Status, err = log.ParseStatus(status)
	return head, err
}

// Append implements log.Store.
func (s *Store) Append(ctx context.Context, build func(log.Head) (*log.Round, error)) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return classify(err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	head, err := s.readHead(ctx, tx.StmtContext(ctx, s.head))
	if err != nil {
		return err
	}
	round, err := build(head)
	if err != nil || round == nil {
		return err
	}
	if err := s.insert(ctx, tx, round); err != nil {
		return classify(err)
	}
	result, err := tx.StmtContext(ctx, s.swap).ExecContext(ctx, round.Checkpoint, log.FormatStatus(round.Status), head.Checkpoint)
	if err := oneRow(result, err, log.ErrMoved); err != nil {
		return err
	}
	return classify(tx.Commit())
}

// tilePosition keeps the tiles of one level in order, and those of level 0 last.
func tilePosition(level int, index uint64) int64 { return int64(index) - int64(level)<<56 }

func (s *Store) insert(ctx context.Context, tx *sql.Tx, round *log.Round) error {
	addEntry := tx.StmtContext(ctx, s.addEntry)
	for i, entry := range round.Entries {
		if _, err := addEntry.ExecContext(ctx, int64(round.First)+int64(i), entry.Hash[:], entry.Bytes); err != nil {
			return err
		}
	}
	for _, tile := range round.Tiles {
		position := tilePosition(tile.Level, tile.Index)
		if _, err := tx.ExecContext(ctx, "REPLACE INTO tiles VALUES (?, ?)", position, tile.Hashes); err != nil {
			return err
		}
	}
	return nil
}

// SetCosigned implements log.Store.
func (s *Store) SetCosigned(ctx context.Context, size uint64, checkpoint []byte) error {
	_, err := s.db.ExecContext(ctx, "UPDATE head SET cosigned = ?1, cosigned_size = ?2, cosigned_sum = ?3 WHERE cosigned_size <= ?2",
		checkpoint, size, checksum(size, checkpoint))
	return classify(err)
}
