// Package postgres keeps a log in PostgreSQL, where several processes can share it.
//
// A round takes two round trips: one takes the write lock and reads the head, the other writes and
// commits. There is no leader, so nothing has to be elected when a process dies. No head leaves the
// store before the server's synchronous standby has it: replicated.go says how that is known.
package postgres

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seedlog/seedlog/internal/log"
)

const selectHead = `SELECT key, salt, checkpoint, cosigned, status,
	current_setting('synchronous_standby_names') <> '', pg_is_in_recovery() FROM seedlog_head`

// No session can set fsync for itself, and a reload can change it at any time.
const selectSyncs = "SELECT current_setting('fsync')::boolean"

var errNoSync = errors.New("PostgreSQL runs with fsync off, so a power cut could lose entries that have receipts: " +
	"set fsync = on, and reload it")

// Store is a log.Store.
type Store struct {
	// No number of readers can keep a round from its connection.
	readers, writers *pgxpool.Pool
	connectTimeout   time.Duration
	isUnmigrated     bool                         // when it was opened
	localSettings    map[string]string            // the URL's settings, if a pooler will not keep them
	replicated       *lru.Cache[headID, struct{}] // the newest heads that are known to be replicated
}

// Open connects to the database at a postgres:// URL, and migrates the tables of a log that it holds.
func Open(ctx context.Context, url string) (*Store, error) {
	s, version, err := open(ctx, url)
	if err != nil || version == len(migrations) {
		return s, err
	}
	if err := s.migrate(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// OpenAsItIs is Open with no migration, as an earlier release may be serving the log.
func OpenAsItIs(ctx context.Context, url string) (*Store, error) {
	s, version, err := open(ctx, url)
	if err == nil {
		s.isUnmigrated = version < len(migrations)
	}
	return s, err
}

func open(ctx context.Context, url string) (_ *Store, version int, _ error) {
	s, err := connect(ctx, url)
	if err != nil {
		return nil, 0, err
	}
	version, syncs := len(migrations), true
	err = s.read(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		if err := conn.QueryRow(ctx, selectSyncs).Scan(&syncs); err != nil {
			return err
		}
		return conn.QueryRow(ctx, selectVersion).Scan(&version)
	})
	switch {
	case !syncs:
		err = errNoSync
	case err == nil || isAbsent(err):
		err = checkVersion(version)
	}
	if err != nil {
		s.Close()
		return nil, 0, err
	}
	return s, version, nil
}

func isAbsent(err error) bool { return errors.Is(err, pgx.ErrNoRows) || hasCode(err, undefinedTable) }

// Close implements log.Store.
func (s *Store) Close() error {
	s.readers.Close()
	s.writers.Close()
	return nil
}

// Check implements log.Store. PostgreSQL checks its own pages as it reads them.
func (s *Store) Check(context.Context) error { return nil }

// Create implements log.Store.
func (s *Store) Create(ctx context.Context, head log.Head) error {
	exists := false
	err := s.use(ctx, s.writers, createTimeout, func(ctx context.Context, conn *pgx.Conn) error {
		batch, err := s.begin(ctx, conn)
		if err != nil {
			return err
		}
		batch.Queue(settings(createTimeout))
		batch.Queue("SELECT pg_advisory_xact_lock($1, 0)", lockClass) // replicas may start for the first time together
		batch.Queue("SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema AND tablename = 'seedlog_head')").
			QueryRow(func(row pgx.Row) error { return row.Scan(&exists) })
		if err := conn.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		batch = &pgx.Batch{}
		if !exists {
			if _, err := conn.Exec(ctx, strings.Join(migrations, ";")); err != nil {
				return err
			}
			batch.Queue("INSERT INTO seedlog_head VALUES ($1, 1, $2, $3, $4, $5, NULL, 0)",
				len(migrations), head.Key, head.Salt[:], head.Checkpoint, log.FormatStatus(head.Status))
		}
		batch.Queue("COMMIT")
		return conn.SendBatch(ctx, batch).Close()
	})
	if err == nil && exists {
		return log.ErrExists
	}
	return err
}

// headRow is the head as it is stored.
type headRow struct {
	log.Head
	salt   []byte
	status string

	hasStandby bool // commits wait for one
	isStandby  bool // a pooler can lead to one at any time
}

func (r *headRow) scan(row pgx.Row) error {
	return row.Scan(&r.Key, &r.salt, &r.Checkpoint, &r.Cosigned, &r.status, &r.hasStandby, &r.isStandby)
}

// parse completes the head, given the outcome of its query.
func (r *headRow) parse(err error) error {
	switch {
	case isAbsent(err):
		return log.ErrNoLog
	case err != nil:
		return err
	case r.isStandby:
		return &failure{cause: errStandby}
	}
	copy(r.Salt[:], r.salt)
	r.Status, err = log.ParseStatus(r.status)
	return err
}

// Head implements log.Store.
func (s *Store) Head(ctx context.Context) (log.Head, error) {
	var row headRow
	err := s.read(ctx, func(ctx context.Context, conn *pgx.Conn) error { return row.scan(conn.QueryRow(ctx, selectHead)) })
	if err := row.parse(err); err != nil {
		return log.Head{}, err
	}
	return s.replicatedHead(ctx, row)
}

// Append implements log.Store.
func (s *Store) Append(ctx context.Context, build func(log.Head) (*log.Round, error)) error {
	var round *log.Round
	err := s.write(ctx, func(locked headRow, batch *pgx.Batch) (int, error) {
		head, err := s.replicatedHead(ctx, locked)
		if err != nil {
			return 0, err
		}
		if idOf(head) != idOf(locked.Head) {
			return 0, &failure{cause: errLockLost}
		}
		round, err = build(head)
		if err != nil || round == nil {
			return 0, err
		}
		return queueRound(batch, head, round), nil
	})
	if err == nil && round != nil {
		s.remember(log.Head{Checkpoint: round.Checkpoint, Status: round.Status})
	}
	return err
}

// queueRound returns the size of the round's entries.
func queueRound(batch *pgx.Batch, head log.Head, round *log.Round) (size int) {
	// COMMIT is sent before any answer is read. So if the checkpoint has changed, the update must
	// fail and not just miss: it then writes a NULL, which the column refuses.
	batch.Queue("UPDATE seedlog_head SET checkpoint = CASE WHEN checkpoint = $1 THEN $2::bytea END, status = $3",
		head.Checkpoint, round.Checkpoint, log.FormatStatus(round.Status))
	size = queueEntries(batch, round)
	for _, tile := range round.Tiles {
		batch.Queue("INSERT INTO seedlog_tiles VALUES ($1, $2, $3) ON CONFLICT (level, idx) DO UPDATE SET hashes = excluded.hashes",
			tile.Level, tile.Index, tile.Hashes)
	}
	return size
}

// queueEntries sends a round's entries end to end, for the server to cut apart. As an array, the
// driver would copy them several times over.
func queueEntries(batch *pgx.Batch, round *log.Round) (size int) {
	parts := make([][]byte, 0, 2*len(round.Entries))
	starts, lengths := make([]int32, len(round.Entries)), make([]int32, len(round.Entries))
	for i := range round.Entries {
		entry := &round.Entries[i]
		parts = append(parts, entry.Hash[:], entry.Bytes)
		starts[i] = int32(size + 1) // SQL counts from 1
		lengths[i] = int32(len(entry.Bytes))
		size += len(entry.Hash) + len(entry.Bytes)
	}
	batch.Queue(`INSERT INTO seedlog_entries SELECT $1::bigint + n - 1, substr($2::bytea, start, 32), substr($2, start + 32, length)
		FROM unnest($3::integer[], $4::integer[]) WITH ORDINALITY AS part (start, length, n)`,
		int64(round.First), bytes.Join(parts, nil), starts, lengths)
	return size
}

// SetCosigned implements log.Store.
func (s *Store) SetCosigned(ctx context.Context, size uint64, checkpoint []byte) error {
	return s.write(ctx, func(_ headRow, batch *pgx.Batch) (int, error) {
		batch.Queue("UPDATE seedlog_head SET cosigned = $1, cosigned_size = $2 WHERE cosigned_size <= $2", checkpoint, size)
		return len(checkpoint), nil
	})
}

// Entries implements log.Store.
func (s *Store) Entries(ctx context.Context, indexes []uint64) ([]log.Entry, error) {
	if len(indexes) == 0 {
		return nil, nil
	}
	entries := make([]log.Entry, len(indexes))
	return entries, s.read(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		var index uint64
		var hash, entry []byte
		rows, _ := conn.Query(ctx, "SELECT idx, hash, entry FROM seedlog_entries WHERE idx = ANY ($1)", indexes) // rows has the error
		_, err := pgx.ForEachRow(rows, []any{&index, &hash, &entry}, func() error {
			if i, found := slices.BinarySearch(indexes, index); found {
				entries[i].Bytes = entry
				copy(entries[i].Hash[:], hash)
			}
			return nil
		})
		return err
	})
}

// Tile implements log.Store.
func (s *Store) Tile(ctx context.Context, level int, index uint64) (hashes []byte, err error) {
	err = s.read(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, "SELECT hashes FROM seedlog_tiles WHERE level = $1 AND idx = $2", level, index).Scan(&hashes)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return hashes, err
}
