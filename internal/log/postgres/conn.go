package postgres

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seedlog/seedlog/internal/log"
)

const (
	readConnections  = 8
	writeConnections = 2 // the sequencer's and the witnesses'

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

// IsURL reports whether a text is meant as the address of a PostgreSQL database.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// ErrBadURL does not quote the URL, as no program can find the password in a malformed one.
var ErrBadURL = errors.New("the database's URL cannot be used: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
	"percent-encode any of @ / ? # % in the password, and check the options and the files that they name")

func connect(ctx context.Context, url string) (*Store, error) {
	// A bare @ or / in a password would turn a part of it into a host's or a database's name.
	_, rest, _ := strings.Cut(url, "://")
	if at := strings.LastIndex(rest, "@"); !IsURL(url) || at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, ErrBadURL
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, ErrBadURL
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, answerTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "logd")
	conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary                    // a standby would pass for a stale copy
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false } // see retryStale
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = readConnections
	}
	ctx = context.WithoutCancel(ctx)
	// The driver gives each host its own time-out, and tries one after another.
	hosts := map[string]bool{net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))): true}
	for _, other := range conn.Fallbacks {
		hosts[net.JoinHostPort(other.Host, strconv.Itoa(int(other.Port)))] = true
	}
	s := &Store{connectTimeout: conn.ConnectTimeout * time.Duration(len(hosts))}
	if s.readers, err = pgxpool.NewWithConfig(ctx, config.Copy()); err != nil {
		return nil, err
	}
	config.MaxConns, config.MinConns, config.MinIdleConns = writeConnections, 0, 0
	if s.writers, err = pgxpool.NewWithConfig(ctx, config); err != nil {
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
func (s session) exchange(ctx context.Context, limit time.Duration, talk func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	switch err := talk(ctx, s.conn.Conn()); {
	case err == nil:
		return nil
	case hasCode(err, notNullViolation):
		return log.ErrMoved
	case hasCode(err, dataCorrupted), hasCode(err, indexCorrupted), hasCode(err, uniqueViolation):
		return &log.DamageError{What: "PostgreSQL says: " + err.Error()}
	default:
		return &failure{err, s.conn.Conn().IsClosed() && ctx.Err() == nil}
	}
}

// release gives the connection back. If it has broken, the idle ones most likely have too.
func (s session) release() {
	if !s.conn.Conn().IsClosed() {
		s.conn.Release() // which closes it, should it still be in a transaction
		return
	}
	s.conn.Hijack() // or its place in the pool stays taken until a silent server has been waited out
	s.store.readers.Reset()
	s.store.writers.Reset()
}

func (s *Store) use(ctx context.Context, pool *pgxpool.Pool, limit time.Duration, talk func(context.Context, *pgx.Conn) error) error {
	held, err := s.acquire(ctx, pool)
	if err != nil {
		return err
	}
	defer held.release()
	return held.exchange(ctx, limit, talk)
}

// retryStale hides a connection that a restart or a firewall has closed while it was idle.
func retryStale(try func() error) error {
	err := try()
	if failed, ok := errors.AsType[*failure](err); ok && failed.stale {
		return try()
	}
	return err
}

func (s *Store) read(ctx context.Context, query func(context.Context, *pgx.Conn) error) error {
	return retryStale(func() error { return s.use(ctx, s.readers, answerTimeout, query) })
}
