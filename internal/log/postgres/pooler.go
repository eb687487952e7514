package postgres

import (
	"cmp"
	"context"
	"maps"

	"github.com/jackc/pgx/v5"
)

// A pooler such as PgBouncer may give each transaction another session, and refuses most settings
// when a client connects. Behind one, no statement is prepared by name, and each transaction
// applies the URL's settings for itself.

// startupParameters are those that libpq sends too, so that a pooler deals with them as it does for psql.
var startupParameters = map[string]bool{"application_name": true, "client_encoding": true, "options": true}

// adaptToPooler looks for a pooler, and if there is one changes the configuration to suit it.
func (s *Store) adaptToPooler(ctx context.Context, config *pgx.ConnConfig) error {
	pooled := config.Copy()
	maps.DeleteFunc(pooled.RuntimeParams, func(name, _ string) bool { return !startupParameters[name] })
	if pooled.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		pooled.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout+answerTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, pooled)
	if err != nil {
		return &failure{cause: err}
	}
	defer conn.Close(ctx)
	var backend int64
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()").Scan(&backend); err != nil {
		return &failure{cause: err}
	}
	// A pooler greets its client with a process id of its own making.
	if backend == int64(conn.PgConn().PID()) {
		return nil
	}
	s.localSettings = config.RuntimeParams
	maps.DeleteFunc(s.localSettings, func(name, _ string) bool { return startupParameters[name] })
	*config = *pooled
	return nil
}

// begin returns the first batch of a transaction, for the caller to add to and send.
func (s *Store) begin(ctx context.Context, conn *pgx.Conn) (*pgx.Batch, error) {
	batch := &pgx.Batch{}
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED") // so the head is read as it is once the lock is won
	if len(s.localSettings) == 0 {
		return batch, nil
	}
	for name, value := range s.localSettings {
		batch.Queue("SELECT set_config($1, $2, true)", name, value)
	}
	// The driver has a batch's statements parsed before any runs, so search_path must go ahead of them.
	return &pgx.Batch{}, conn.SendBatch(ctx, batch).Close()
}

// withSettings runs a query under the URL's settings.
func (s *Store) withSettings(query talk) talk {
	if len(s.localSettings) == 0 {
		return query
	}
	return func(ctx context.Context, conn *pgx.Conn) error {
		if _, err := s.begin(ctx, conn); err != nil {
			return err
		}
		queryErr := query(ctx, conn)
		_, err := conn.Exec(ctx, "COMMIT") // which rolls back if the query has failed
		return cmp.Or(queryErr, err)
	}
}
