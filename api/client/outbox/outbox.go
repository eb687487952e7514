// Package outbox is a client.Operator whose calls outlive a crash and an outage of the log, in an
// SQLite file, which also keeps its newest receipts. It is apart from package client so that only
// its users link a database.
package outbox

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
)

var format = sqlitedb.Format{
	Name: "outbox",
	ID:   0x736c6f62, // "slob"
	Migrations: []string{
		`CREATE TABLE calls (id INTEGER PRIMARY KEY, record BLOB NOT NULL) STRICT`,
		`CREATE TABLE receipts (
			id INTEGER PRIMARY KEY, entry INTEGER NOT NULL, digest BLOB NOT NULL, receipt BLOB NOT NULL, UNIQUE (entry, digest)
		) STRICT`,
	},
	Pragmas: []string{"secure_delete(1)"}, // a stored rotation holds a client seed
}

// Outbox has every method of a client.Durable.
type Outbox struct {
	*client.Durable

	store *store
	lock  *flock.Flock
}

// Open opens or creates the file at path, and starts to send what it holds. Each process needs a
// file of its own.
func Open(ctx context.Context, path string, log *client.Client, signer note.Signer, options client.DurableOptions) (*Outbox, error) {
	lock, err := lockFile(path, "give each process a file of its own")
	if err != nil {
		return nil, err
	}
	o := &Outbox{lock: lock}
	store, err := openStore(ctx, path)
	if err != nil {
		return nil, errors.Join(err, o.lock.Close())
	}
	o.store = store
	options.CacheFile = cmp.Or(options.CacheFile, path+".cache")
	o.Durable, err = client.NewDurable(ctx, log, signer, store, options)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the outbox %s: %w", path, err), store.close(), o.lock.Close())
	}
	return o, nil
}

// ErrInUse says that a process has the outbox open.
var ErrInUse = errors.New("is in use")

func lockFile(path, adviceIfInUse string) (*flock.Flock, error) {
	lock := flock.New(path + ".lock")
	free, err := lock.TryLock()
	switch {
	case err != nil:
		return nil, fmt.Errorf("opening the outbox %s: %w", path, err)
	case !free:
		return nil, fmt.Errorf("the outbox %s %w: %s", path, ErrInUse, adviceIfInUse)
	}
	return lock, nil
}

// Close stops sending and closes the file. Stored calls go out after the next Open.
func (o *Outbox) Close() error {
	return errors.Join(o.Durable.Close(), o.store.close(), o.lock.Close())
}

// store is a client.ReceiptStore.
type store struct {
	db *sql.DB

	mu       sync.Mutex // held across a write; SQLite's own lock would have writers sleep and poll
	receipts receipts
}

func openStore(ctx context.Context, path string) (*store, error) {
	db, err := sqlitedb.Open(ctx, path, format)
	if err != nil {
		return nil, err
	}
	s := &store{db: db, receipts: receipts{maxBytes: MaxReceiptBytes}}
	if err := s.openReceipts(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the outbox %s: %w", path, err), s.close())
	}
	return s, nil
}

func (s *store) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.receipts.syncing != nil {
		s.receipts.syncing.Stop()
	}
	if s.receipts.conn != nil {
		_ = s.receipts.conn.Close() // it only returns to the pool, and may have done so before
	}
	return s.db.Close()
}

func (s *store) Load(ctx context.Context, visit func(client.Record) error) error {
	rows, err := s.db.QueryContext(ctx, `SELECT id, record FROM calls ORDER BY id`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var record client.Record
		if err := rows.Scan(&record.ID, &record.Data); err != nil {
			return err
		}
		if err := visit(record); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *store) Update(ctx context.Context, add []client.Record, remove []int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	for _, record := range add {
		if _, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO calls VALUES (?, ?)`, record.ID, record.Data); err != nil {
			return err
		}
	}
	for _, id := range remove {
		if _, err := tx.ExecContext(ctx, `DELETE FROM calls WHERE id = ?`, id); err != nil {
			return err
		}
	}
	return tx.Commit()
}
