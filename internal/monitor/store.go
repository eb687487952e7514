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
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "monitor.db")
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

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

// evidencePath is worked out at each read, so that the state can be moved.
func (s *Store) evidencePath(id string) string {
	return filepath.Join(strings.TrimSuffix(s.path, ".db")+"-evidence", id+".json")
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
		var body, cause []byte
		if err := rows.Scan(&body, &cause); err != nil {
			return err
		}
		err := errors.Join(json.Unmarshal(body, &finding), json.Unmarshal(cause, &finding.cause))
		finding.Evidence = s.evidencePath(finding.ID)
		findings = append(findings, finding)
		return err
	}, "SELECT json, cause FROM findings "+clause, args...)
	return findings, err
}

// Findings returns the open findings that pass the filter, and with closedToo all of them, the oldest first.
func (s *Store) Findings(ctx context.Context, operators Operators, closedToo bool) ([]Finding, error) {
	return s.findings(ctx, "WHERE "+admitted+" AND (open OR ?2) ORDER BY rowid", operators.asJSON(), closedToo)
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

// admitted is Operators.Include in SQL. Its parameter is the list as JSON.
const admitted = `(?1 IN ('null', '[]') OR json ->> 'operator' IS NULL OR json ->> 'operator' IN (SELECT value FROM json_each(?1)))`

func (o Operators) asJSON() string {
	text, _ := json.Marshal(o) // strings cannot fail
	return string(text)
}

// Recent returns the last events that pass the filter, the newest first.
func (s *Store) Recent(ctx context.Context, operators Operators, limit int) ([]Event, error) {
	return s.events(ctx, "WHERE "+admitted+" ORDER BY serial DESC LIMIT ?2", operators.asJSON(), limit)
}

// OpenPage returns some of the open findings that pass the filter: those about the log first, then
// signed wrongs, then unrevealed seeds, and within each the newest first.
func (s *Store) OpenPage(ctx context.Context, operators Operators, offset, limit int) ([]Finding, error) {
	return s.findings(ctx, "WHERE open AND "+admitted+` ORDER BY json ->> 'operator' IS NOT NULL, json ->> 'kind' = 'unrevealed', rowid DESC
		LIMIT ?2 OFFSET ?3`, operators.asJSON(), limit, offset)
}

const undelivered = "WHERE serial > coalesce((SELECT delivered FROM sinks WHERE name = ?), 0)"

// Undelivered returns the next events that a sink has not taken, the oldest first.
func (s *Store) Undelivered(ctx context.Context, sink string, limit int) ([]Event, error) {
	return s.events(ctx, undelivered+" ORDER BY serial LIMIT ?", sink, limit)
}

// Backlog counts the events that a sink has not taken.
func (s *Store) Backlog(ctx context.Context, sink string) (count int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT count(*) FROM events "+undelivered, sink).Scan(&count)
	return count, err
}

// MarkDelivered records that a sink has taken the events up to that one.
func (s *Store) MarkDelivered(ctx context.Context, sink string, last Event) error {
	_, err := s.db.ExecContext(ctx, "INSERT OR REPLACE INTO sinks VALUES (?, ?)", sink, last.Serial)
	return err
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
