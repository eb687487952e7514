package postgres

import (
	"context"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seedlog/seedlog/internal/log"
)

const (
	readConnections  = 8
	writeConnections = 4 // for a round and for a cosigned checkpoint, and to confirm a head for a round and for a reader

	// answerTimeout bounds each exchange with the server and, unless the URL says otherwise, connecting to a host.
	answerTimeout = 3 * time.Second
	createTimeout = 30 * time.Second
)

// SQLSTATE codes.
const (
	notNullViolation = "23502"
	uniqueViolation  = "23505"
	undefinedTable   = "42P01"
	lockNotAvailable = "55P03"
	dataCorrupted    = "XX001"
	indexCorrupted   = "XX002"
)

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == code
}

func connect(ctx context.Context, url string) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	conn := config.ConnConfig
	conn.OnNotice = noteCancelledWait
	conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary                    // a standby would pass for a stale copy
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false } // see retryStale

	// The driver gives each host its own time-out, and tries one after another.
	s := &Store{connectTimeout: conn.ConnectTimeout * time.Duration(len(hostsOf(&conn.Config)))}
	s.replicated, _ = lru.New[headID, struct{}](rememberedHeads) // fails only for a size below 1
	if err := s.adaptToPooler(ctx, conn); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	s.readers, err = pgxpool.NewWithConfig(ctx, config.Copy())
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.MinConns, config.MinIdleConns = writeConnections, 0, 0
	s.writers, err = pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		s.readers.Close()
		return nil, err
	}
	return s, nil
}

// failure is an error of the server or of the way to it.
type failure struct {
	cause error
	stale bool // a connection that had worked turned out to be closed
}

func (f *failure) Error() string   { return "PostgreSQL: " + f.cause.Error() }
func (f *failure) Unwrap() []error { return []error{f.cause, log.ErrUnreachable} }

// talk sends statements, and reads the answers.
type talk func(context.Context, *pgx.Conn) error

// session is a connection that has been taken from a pool.
type session struct {
	store *Store
	conn  *pgxpool.Conn
}

func (s *Store) acquire(ctx context.Context, pool *pgxpool.Pool) (session, error) {
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout)
	defer cancel()
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return session{}, &failure{cause: err}
	}
	return session{s, conn}, nil
}

// exchange talks to the server for a limited time. The caller's context cannot cut it short, as
// that would cost the connection.
func (s session) exchange(ctx context.Context, limit time.Duration, run talk) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	err := run(ctx, s.conn.Conn())
	if takeCancelledWait(s.conn.Conn().PgConn()) {
		err = errUnreplicated
	}
	switch {
	case err == nil:
		return nil
	case hasCode(err, notNullViolation):
		return log.ErrMoved
	case hasCode(err, dataCorrupted), hasCode(err, indexCorrupted), hasCode(err, uniqueViolation):
		return &log.DamageError{What: "PostgreSQL says: " + err.Error()}
	default:
		return &failure{cause: err, stale: s.conn.Conn().IsClosed() && ctx.Err() == nil}
	}
}

// release gives the connection back. If it has broken, the idle ones most likely have too.
func (s session) release() {
	if !s.conn.Conn().IsClosed() {
		s.conn.Release() // which closes it, should it still be in a transaction
		return
	}
	s.conn.Hijack() // frees its place in the pool at once, where Release would wait for a silent server
	s.store.readers.Reset()
	s.store.writers.Reset()
}

func (s *Store) use(ctx context.Context, pool *pgxpool.Pool, limit time.Duration, run talk) error {
	held, err := s.acquire(ctx, pool)
	if err != nil {
		return err
	}
	defer held.release()
	return held.exchange(ctx, limit, run)
}

// retryStale hides a connection that a restart or a firewall has closed while it was idle.
func retryStale(try func() error) error {
	err := try()
	if failed, ok := errors.AsType[*failure](err); ok && failed.stale {
		return try()
	}
	return err
}

func (s *Store) read(ctx context.Context, query talk) error {
	return retryStale(func() error { return s.use(ctx, s.readers, answerTimeout, s.withSettings(query)) })
}
