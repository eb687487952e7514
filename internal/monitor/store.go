package monitor

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

var stateFormat = sqlitedb.Format{
	Name: "monitor state",
	ID:   0x736c6d6f, // "slmo"
	Migrations: []string{`
		CREATE TABLE cursor (only INTEGER PRIMARY KEY CHECK (only = 1), json TEXT NOT NULL) STRICT;
		CREATE TABLE journals (serial INTEGER PRIMARY KEY, ledger BLOB NOT NULL, suspects BLOB, ticks BLOB) STRICT;
		CREATE TABLE tiles (level INTEGER, number INTEGER, hashes BLOB NOT NULL, PRIMARY KEY (level, number)) STRICT;
		CREATE TABLE findings (id TEXT PRIMARY KEY, open INTEGER NOT NULL, json TEXT NOT NULL, cause TEXT NOT NULL) STRICT;
		CREATE TABLE events (serial INTEGER PRIMARY KEY, once TEXT UNIQUE, json TEXT NOT NULL) STRICT;
		CREATE TABLE sinks (name TEXT PRIMARY KEY, delivered INTEGER NOT NULL) STRICT`, `
		-- The ledger moves to a folder, and names seeds anew. A replay makes it, and the suspects, again.
		DROP TABLE journals;
		CREATE TABLE suspects (serial INTEGER PRIMARY KEY, list BLOB NOT NULL) STRICT;
		CREATE TABLE tallies (operator TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
		CREATE TABLE docket (serial INTEGER PRIMARY KEY, standing INTEGER NOT NULL, operator INTEGER NOT NULL, kind INTEGER NOT NULL,
			grace_from INTEGER NOT NULL, seed INTEGER NOT NULL, suspect BLOB NOT NULL) STRICT;
		CREATE INDEX docket_queues ON docket (standing, operator, kind, grace_from);
		CREATE INDEX docket_seeds ON docket (seed);
		CREATE TABLE days (operator TEXT, day INTEGER, open INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (operator, day)) STRICT;
		CREATE TABLE topics (sink TEXT, topic TEXT, delivered INTEGER NOT NULL, PRIMARY KEY (sink, topic)) STRICT;
		ALTER TABLE findings ADD COLUMN ack TEXT;
		CREATE INDEX findings_open ON findings (open);
		UPDATE findings SET cause = json_set(cause, '$.Seed', 1) WHERE cause ->> 'Seed' > 0;
		UPDATE cursor SET json = json_set(json_remove(json, '$.Salt', '$.LastDated', '$.LastTime', '$.Weighed', '$.Swept'),
			'$.IsUpgrading', json('true'))`,
	},
}

// Store is a monitor's state: a SQLite file, and folders of evidence and of the index beside it. It is safe for
// concurrent use, and may be read while a monitor runs on it.
type Store struct {
	db   *sql.DB
	path string
}

// OpenStore opens the state in a file, which may be new.
func OpenStore(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(stateFile(path))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	db, err := sqlitedb.Open(ctx, path, stateFormat)
	if err != nil {
		return nil, err
	}
	return &Store{db, path}, nil
}

// stateFile returns the path of the file, given that or a folder for it.
func stateFile(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, "monitor.db")
	}
	return path
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

// evidencePath is worked out at each read, so that the state can be moved.
func (s *Store) evidencePath(id string) string { return filepath.Join(s.evidenceFolder(), id+".json") }

func (s *Store) evidenceFolder() string { return strings.TrimSuffix(s.path, ".db") + "-evidence" }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// each calls scan for every row of a query.
func (s *Store) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *Store) findings(ctx context.Context, clause string, args ...any) (findings []Finding, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		var finding Finding
		var body, cause, ack []byte
		if err := rows.Scan(&body, &cause, &ack); err != nil {
			return err
		}
		err := errors.Join(json.Unmarshal(body, &finding), json.Unmarshal(cause, &finding.cause), json.Unmarshal(ack, &finding.Acknowledged))
		finding.Evidence = s.evidencePath(finding.ID)
		if !finding.Closed.IsZero() && !exists(finding.Evidence) {
			finding.Evidence = ""
		}
		findings = append(findings, finding)
		return err
	}, "SELECT json, cause, coalesce(ack, 'null') FROM findings "+clause, args...)
	return findings, err
}

// Findings returns the open findings that pass the filter, and with closedToo all of them, the oldest first.
func (s *Store) Findings(ctx context.Context, operators Operators, closedToo bool) ([]Finding, error) {
	return Stores{s}.Findings(ctx, Filter{Operators: operators, ClosedToo: closedToo})
}

// Finding returns the finding with that id, or nil.
func (s *Store) Finding(ctx context.Context, id string) (*Finding, error) {
	found, err := s.findings(ctx, "WHERE id = ?", id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

func (s *Store) events(ctx context.Context, clause string, args ...any) (events []Event, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		var event Event
		var body []byte
		if err := rows.Scan(&event.Serial, &body); err != nil {
			return err
		}
		err := json.Unmarshal(body, &event)
		if event.Evidence != "" {
			event.Evidence = s.evidencePath(event.ID)
		}
		events = append(events, event)
		return err
	}, "SELECT serial, json FROM events "+clause, args...)
	return events, err
}

func (s *Store) lastSerial(ctx context.Context) (serial int64, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT coalesce(max(serial), 0) FROM events").Scan(&serial)
	return serial, err
}

// tile returns the first hashes of a tile, as many as the id says.
func (s *Store) tile(ctx context.Context, id tiles.ID) (hashes []byte, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT substr(hashes, 1, ?) FROM tiles WHERE level = ? AND number = ?",
		id.Width*len(tiles.Hash{}), id.Level, id.Index).Scan(&hashes)
	if err != nil {
		return nil, fmt.Errorf("reading %s from the monitor's state: %w", id.Path(), err)
	}
	return hashes, nil
}

// fullTiles is the tiles.Source of the monitor's own tree.
func (s *Store) fullTiles(ctx context.Context) tiles.Source {
	read := map[tiles.ID]*tiles.Tile{} // a proof asks for the same few many times
	return func(level int, index uint64) (*tiles.Tile, error) {
		id := tiles.ID{Level: level, Index: index, Width: tiles.Width}
		if read[id] != nil {
			return read[id], nil
		}
		hashes, err := s.tile(ctx, id)
		if err == nil {
			read[id], err = tiles.ParseTile(hashes, tiles.Width)
		}
		return read[id], err
	}
}
