package sqlite

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"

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

// Check implements log.Store. It reads every page.
func (s *Store) Check(ctx context.Context) error {
	var verdict, schema string
	if err := s.db.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return classify(err)
	}
	if verdict != "ok" {
		return &log.DamageError{What: "SQLite's check of its pages says: " + strings.Join(strings.Fields(verdict), " ")}
	}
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
