package outbox

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"os"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
)

// MaxReceiptBytes bounds the receipts that an outbox keeps. The oldest make way.
const MaxReceiptBytes = 256 << 20

// Receipts are written before a caller has them, so that they outlive a kill. They are synced only
// after syncDelay, so that a call waits for the log's disk alone.
const syncDelay = time.Second

const receiptsAtATime = 256

// receipts is the writing side of the table of that name. The store's mu guards it.
type receipts struct {
	conn     *sql.Conn // one that does not sync
	bytes    int64
	maxBytes int64
	syncing  *time.Timer // set while a sync is due
}

func (s *store) openReceipts(ctx context.Context) (err error) {
	s.receipts.conn, err = s.db.Conn(ctx)
	if err != nil {
		return err
	}
	if _, err := s.receipts.conn.ExecContext(ctx, `PRAGMA synchronous = NORMAL; PRAGMA secure_delete = 0`); err != nil {
		return err
	}
	return s.db.QueryRowContext(ctx, `SELECT ifnull(sum(length(receipt)), 0) FROM receipts`).Scan(&s.receipts.bytes)
}

func (s *store) KeepReceipts(ctx context.Context, receipts []*api.Receipt) error {
	for _, receipt := range receipts {
		if err := s.keep(ctx, receipt); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) keep(ctx context.Context, receipt *api.Receipt) error {
	digest, text := sha256.Sum256(receipt.Entry), receipt.Marshal()
	s.mu.Lock()
	defer s.mu.Unlock()
	result, err := s.receipts.conn.ExecContext(ctx, `INSERT OR IGNORE INTO receipts (entry, digest, receipt) VALUES (?, ?, ?)`,
		receipt.Index, digest[:], text)
	if err != nil {
		return err
	}
	added, err := result.RowsAffected()
	if err != nil {
		return err
	}
	s.receipts.bytes += added * int64(len(text))
	if s.receipts.syncing == nil {
		s.receipts.syncing = time.AfterFunc(syncDelay, s.syncReceipts)
	}
	for s.receipts.bytes > s.receipts.maxBytes {
		var freed int64
		const dropOldest = `DELETE FROM receipts WHERE id = (SELECT min(id) FROM receipts) RETURNING length(receipt)`
		if err := s.receipts.conn.QueryRowContext(ctx, dropOldest).Scan(&freed); err != nil {
			return err
		}
		s.receipts.bytes -= freed
	}
	return nil
}

func (s *store) syncReceipts() {
	s.mu.Lock()
	s.receipts.syncing = nil
	s.mu.Unlock()
	_, _ = s.db.Exec(`PRAGMA wal_checkpoint(PASSIVE)`) // a failing disk shows in the next write, and closing syncs too
}

func (s *store) LastReceipt(ctx context.Context) (*api.Receipt, error) {
	var text []byte
	// Notes that travel side by side are kept in any order, so the last row need not be the last entry.
	err := s.db.QueryRowContext(ctx, `SELECT receipt FROM receipts WHERE id > (SELECT max(id) - 64 FROM receipts)
		ORDER BY +entry DESC LIMIT 1`).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	receipt, _ := api.ParseReceipt(text) // a damaged receipt must not keep the calls from their log
	return receipt, nil
}

// Receipts lists the newest receipts that the operator has had, for the entries from an index on, in
// the order of those. They were verified when they came. An error ends the list.
func (o *Outbox) Receipts(ctx context.Context, from uint64) iter.Seq2[*api.Receipt, error] {
	return listReceipts(ctx, o.store.db, from)
}

// ReadReceipts is Outbox.Receipts for the file at path, whether or not a process has it open. It
// needs no key and no log.
func ReadReceipts(ctx context.Context, path string, from uint64) iter.Seq2[*api.Receipt, error] {
	return func(yield func(*api.Receipt, error) bool) {
		if _, err := os.Stat(path); err != nil {
			yield(nil, fmt.Errorf("opening the outbox: %w", err))
			return
		}
		db, err := sqlitedb.Open(ctx, path, format)
		if err != nil {
			yield(nil, err)
			return
		}
		defer db.Close()
		listReceipts(ctx, db, from)(yield)
	}
}

// bookmark is a place in the list of receipts. Two logs, or one that forks, give two for one index.
type bookmark struct {
	entry  uint64
	digest []byte
}

// listReceipts reads in pages, so that a slow reader holds no transaction open.
func listReceipts(ctx context.Context, db *sql.DB, from uint64) iter.Seq2[*api.Receipt, error] {
	return func(yield func(*api.Receipt, error) bool) {
		at := bookmark{entry: min(from, api.MaxNumber), digest: []byte{0}}
		for {
			page, err := readPage(ctx, db, &at)
			for _, receipt := range page {
				if !yield(receipt, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, fmt.Errorf("reading the outbox's receipts: %w", err))
			}
			if err != nil || len(page) < receiptsAtATime {
				return
			}
		}
	}
}

// readPage returns the receipts after a bookmark, and moves it on.
func readPage(ctx context.Context, db *sql.DB, at *bookmark) (page []*api.Receipt, _ error) {
	rows, err := db.QueryContext(ctx, `SELECT entry, digest, receipt FROM receipts WHERE (entry, digest) > (?, ?)
		ORDER BY entry, digest LIMIT ?`, at.entry, at.digest, receiptsAtATime)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text []byte
		if err := rows.Scan(&at.entry, &at.digest, &text); err != nil {
			return page, err
		}
		receipt, err := api.ParseReceipt(text)
		if err != nil {
			return page, fmt.Errorf("that of entry %d is damaged: %w", at.entry, err)
		}
		page = append(page, receipt)
	}
	return page, rows.Err()
}
