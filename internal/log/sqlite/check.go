package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
)

// classify tells trouble that passes from damage. The queries are fixed, so any other error than
// those listed here comes from what the file holds.
func classify(err error) error {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		switch failure.Code() & 0xff {
		case codes.SQLITE_FULL, codes.SQLITE_IOERR:
			return fmt.Errorf("%w: free some space on the data folder's disk, or check the disk", err)
		case codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_NOMEM, codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN,
			codes.SQLITE_PERM, codes.SQLITE_INTERRUPT, codes.SQLITE_PROTOCOL:
			return err
		}
	}
	if _, ofPath := errors.AsType[*fs.PathError](err); ofPath || err == nil || errors.Is(err, sql.ErrTxDone) ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, sqlitedb.ErrNewer) {
		return err
	}
	return &log.DamageError{What: err.Error()}
}

// checksum covers the fields of the head that the log's signature does not.
func checksum(number uint64, data []byte) uint32 {
	return crc32.ChecksumIEEE(append(binary.BigEndian.AppendUint64(nil, number), data...))
}

// checkWritable looks at the byte of the header that makes SQLite, without a word, treat a file as read-only.
func checkWritable(ctx context.Context, db *sql.DB) error {
	var writable bool
	err := db.QueryRowContext(ctx, "SELECT substr(data, 19, 1) <= x'02' FROM sqlite_dbpage WHERE pgno = 1").Scan(&writable)
	if err == nil && !writable {
		return &log.DamageError{What: "the write version in SQLite's header has been altered"}
	}
	return classify(err)
}

// Check implements log.Store. It reads every page, unless the log is too busy for that.
func (s *Store) Check(ctx context.Context) error {
	pagesErr := s.checkPages(ctx)
	if pagesErr != nil && !errors.Is(pagesErr, log.ErrPartlyChecked) {
		return pagesErr
	}
	return cmp.Or(s.checkHead(ctx), pagesErr)
}

// maxWALGrowth is what a check may cost the disk of a running log.
const maxWALGrowth = 64 << 20

// checkPages runs SQLite's own check. That is one long read, during which the write-ahead log cannot
// be emptied. If it grows too much, only the parts that are not read along with the entries are checked.
func (s *Store) checkPages(ctx context.Context) error {
	bounded, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := s.walSize() + maxWALGrowth
	go func() {
		for bounded.Err() == nil && s.walSize() <= limit {
			time.Sleep(20 * time.Millisecond)
		}
		cancel(log.ErrPartlyChecked)
	}()
	err := s.integrityCheck(bounded, "1") // which stops at the first fault
	if err == nil || !errors.Is(context.Cause(bounded), log.ErrPartlyChecked) {
		return err
	}
	// The check of sqlite_schema takes in the list of free pages.
	return cmp.Or(s.integrityCheck(ctx, "sqlite_schema"), s.integrityCheck(ctx, "head"), log.ErrPartlyChecked)
}

func (s *Store) walSize() int64 {
	file, err := os.Stat(s.path + "-wal")
	if err != nil {
		return 0
	}
	return file.Size()
}

func (s *Store) integrityCheck(ctx context.Context, argument string) error {
	var verdict string
	if err := s.db.QueryRowContext(ctx, "PRAGMA integrity_check("+argument+")").Scan(&verdict); err != nil {
		return classify(err)
	}
	if verdict != "ok" {
		return &log.DamageError{What: "SQLite's check of its pages says: " + strings.Join(strings.Fields(verdict), " ")}
	}
	return nil
}

func (s *Store) checkHead(ctx context.Context) error {
	var schema string
	var salt, cosigned []byte
	var size uint64
	var saltSum, cosignedSum uint32
	err := s.db.QueryRowContext(ctx, "SELECT salt, salt_sum, cosigned, cosigned_size, cosigned_sum, "+selectSchema+" FROM head").
		Scan(&salt, &saltSum, &cosigned, &size, &cosignedSum, &schema)
	switch {
	case err != nil:
		return classify(err)
	case checksum(0, salt) != saltSum || checksum(size, cosigned) != cosignedSum:
		return &log.DamageError{What: "its head does not match its checksums"}
	}
	version, err := versionOfSchema(ctx, schema)
	if err == nil && version < s.oldest {
		return &log.DamageError{What: "the definition of its tables has been altered"}
	}
	return err
}
