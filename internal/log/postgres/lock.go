package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// The write lock is an advisory lock of the transaction, which waiters get in turn and which no
// reader needs. Its key holds the id of the head's table, so logs in other schemas have their own.
const (
	lockClass = 0x53644c67 // "SdLg"

	// maxSilence is how long the holder may keep the server waiting before it loses its session.
	maxSilence = 2 * time.Second
	// lockAttempt is how often a waiter looks for such a holder, and lockPatience when it gives up.
	lockAttempt  = 500 * time.Millisecond
	lockPatience = 10 * time.Second
	// A commit gets answerTimeout, and this much more for each byte: a second for 4 MB.
	timePerByte = 250 * time.Nanosecond
)

// settings hold for one transaction, whatever the server, the role or the URL say. Only remote_apply,
// which waits for more than "on" does, is left as it is. Warnings tell of a cancelled wait for a standby.
func settings(lockTimeout time.Duration) string {
	return fmt.Sprintf(`SELECT
		set_config('synchronous_commit',
			CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
		set_config('client_min_messages', 'warning', true), set_config('plan_cache_mode', 'force_generic_plan', true),
		set_config('lock_timeout', '%d', true), set_config('idle_in_transaction_session_timeout', '%d', true),
		set_config('statement_timeout', '%d', true)`,
		lockTimeout.Milliseconds(), maxSilence.Milliseconds(), createTimeout.Milliseconds())
}

var (
	roundSettings = settings(lockAttempt)
	takeLock      = fmt.Sprintf("SELECT pg_advisory_xact_lock(%d, 'seedlog_head'::regclass::oid::integer)", lockClass)

	// The server's own time-out runs only between exchanges. A holder that falls silent halfway
	// through sending its round would keep the lock for ever, so a waiter ends its session.
	evictSilentHolder = fmt.Sprintf(`SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND granted AND classid = %d AND objid = 'seedlog_head'::regclass AND objsubid = 2
		AND datname = current_database() AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '%d ms'`,
		lockClass, maxSilence.Milliseconds())
)

// write takes the write lock, and commits what fill queues. Fill returns the size of that in bytes.
func (s *Store) write(ctx context.Context, fill func(headRow, *pgx.Batch) (int, error)) error {
	var held session
	var row headRow
	err := retryStale(func() (err error) {
		held, err = s.acquire(ctx, s.writers)
		if err != nil {
			return err
		}
		err = held.lock(ctx, &row)
		if err != nil {
			held.release()
		}
		return err
	})
	if err == nil {
		defer held.release()
	}
	if err := row.parse(err); err != nil {
		return err
	}
	batch := &pgx.Batch{}
	size, err := fill(row, batch)
	if err != nil {
		return err
	}
	batch.Queue("COMMIT")
	return held.exchange(ctx, answerTimeout+time.Duration(size)*timePerByte, func(ctx context.Context, conn *pgx.Conn) error {
		return conn.SendBatch(ctx, batch).Close()
	})
}

// lock begins a transaction, takes the write lock and reads the head.
func (s session) lock(ctx context.Context, row *headRow) error {
	for deadline := time.Now().Add(lockPatience); ; {
		syncs := true
		err := s.exchange(ctx, answerTimeout, func(ctx context.Context, conn *pgx.Conn) error {
			batch, err := s.store.begin(ctx, conn)
			if err != nil {
				return err
			}
			batch.Queue(roundSettings)
			batch.Queue(selectSyncs).QueryRow(func(row pgx.Row) error { return row.Scan(&syncs) })
			batch.Queue(takeLock)
			batch.Queue(selectHead).QueryRow(row.scan)
			return conn.SendBatch(ctx, batch).Close()
		})
		if !syncs {
			return errNoSync
		}
		if !hasCode(err, lockNotAvailable) || time.Now().After(deadline) || ctx.Err() != nil {
			return err
		}
		err = s.exchange(ctx, answerTimeout, func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "ROLLBACK; "+evictSilentHolder)
			return err
		})
		if err != nil {
			return err
		}
	}
}
