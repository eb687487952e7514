package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seedlog/seedlog/internal/log"
)

// PostgreSQL hides a commit until its synchronous standby has it, unless the wait is broken off: by
// a time-out, by an administrator or by a restart. Such a commit looks like any other, and would be
// lost with the primary. So the store hands out only heads that it knows to be replicated:
//
//   - one that it has committed itself, without the wait being broken off;
//   - one that it has read in a transaction which then wrote to the WAL and committed likewise, as
//     a standby takes the WAL in order;
//   - any, while the server is set to wait for no standby.

// rememberedHeads is above one, as a read may return a head that a commit has just replaced.
const rememberedHeads = 16

// writeToWAL changes no table, so it takes no lock and gives other processes no new head to confirm.
// While no standby is connected it writes nothing, so that the commit does not wait in vain.
const writeToWAL = "SELECT pg_logical_emit_message(true, 'seedlog', ''::text) WHERE EXISTS (SELECT FROM pg_stat_replication)"

var (
	errUnreplicated = errors.New("its synchronous standby has not confirmed the log's last commit: " +
		"bring the standby back, or take it out of synchronous_standby_names")
	errStandby  = errors.New("the server is a standby, and may be behind: connect to the primary")
	errLockLost = errors.New("the head changed under the write lock, as it can after a failover or a long wait")
)

// headID is the part of a head that must not be lost. A cosigned checkpoint can be had again.
type headID struct {
	checkpoint string
	status     log.Status
}

func idOf(head log.Head) headID { return headID{string(head.Checkpoint), head.Status} }

func (s *Store) remember(head log.Head) { s.replicated.Add(idOf(head), struct{}{}) }

// replicatedHead returns the head that was read, or a later one, once it is known to be replicated.
func (s *Store) replicatedHead(ctx context.Context, row headRow) (log.Head, error) {
	if row.hasStandby && !s.replicated.Contains(idOf(row.Head)) {
		err := retryStale(func() error { return s.use(ctx, s.writers, answerTimeout, s.confirm(&row)) })
		if err != nil {
			return log.Head{}, err
		}
		if err := row.parse(nil); err != nil {
			return log.Head{}, err
		}
	}
	s.remember(row.Head)
	return row.Head, nil
}

// confirm reads the head anew, since this connection may lead to another server than the last did.
func (s *Store) confirm(row *headRow) talk {
	return func(ctx context.Context, conn *pgx.Conn) error {
		batch, err := s.begin(ctx, conn)
		if err != nil {
			return err
		}
		wrote := false
		batch.Queue(roundSettings)
		batch.Queue(selectHead).QueryRow(row.scan)
		batch.Queue(writeToWAL).Exec(func(tag pgconn.CommandTag) error {
			wrote = tag.RowsAffected() > 0
			return nil
		})
		batch.Queue("COMMIT")
		err = conn.SendBatch(ctx, batch).Close()
		standbyIsAway := err == nil && row.hasStandby && !wrote
		if standbyIsAway || pgconn.Timeout(err) {
			return errUnreplicated
		}
		return err
	}
}

// A commit whose wait is cancelled succeeds, with a warning. Its words depend on the server's
// language, and the name of the function that sends it does not.
const waitCancelled = "SyncRepWaitForLSN"

func noteCancelledWait(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == waitCancelled {
		conn.CustomData()[waitCancelled] = true
	}
}

// takeCancelledWait reports whether a wait has been cancelled since it was last called.
func takeCancelledWait(conn *pgconn.PgConn) bool {
	_, cancelled := conn.CustomData()[waitCancelled]
	delete(conn.CustomData(), waitCancelled)
	return cancelled
}
