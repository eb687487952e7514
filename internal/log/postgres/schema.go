package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// migrations[i] takes the tables from version i to version i+1. Every table is keyed by a rising
// number. Compressing would cost more time than it saves.
var migrations = []string{`
	CREATE TABLE seedlog_head (
		version integer NOT NULL, id integer PRIMARY KEY CHECK (id = 1), key text NOT NULL, salt bytea NOT NULL,
		checkpoint bytea NOT NULL, status text NOT NULL, cosigned bytea, cosigned_size bigint NOT NULL);
	CREATE TABLE seedlog_entries (idx bigint PRIMARY KEY, hash bytea NOT NULL, entry bytea NOT NULL)
		WITH (toast_tuple_target = 8160);
	CREATE TABLE seedlog_journals (idx bigint PRIMARY KEY, journal bytea NOT NULL);
	CREATE TABLE seedlog_tiles (level integer, idx bigint, hashes bytea NOT NULL, PRIMARY KEY (level, idx));
	ALTER TABLE seedlog_entries ALTER entry SET STORAGE EXTERNAL;
	ALTER TABLE seedlog_journals ALTER journal SET STORAGE EXTERNAL;
	ALTER TABLE seedlog_tiles ALTER hashes SET STORAGE EXTERNAL`, `
	DROP TABLE seedlog_journals;
	CREATE TABLE seedlog_early (size bigint PRIMARY KEY, checkpoint bytea NOT NULL);
	INSERT INTO seedlog_early SELECT cosigned_size, cosigned FROM seedlog_head WHERE cosigned_size > 0`,
}

const selectVersion = "SELECT version FROM seedlog_head"

func checkVersion(version int) error {
	if version < 1 || version > len(migrations) {
		return fmt.Errorf("the log's tables in PostgreSQL have format version %d, and this program knows up to %d: "+
			"upgrade the program", version, len(migrations))
	}
	return nil
}

// migrate brings the tables to the newest version, in one transaction and between two rounds.
func (s *Store) migrate(ctx context.Context) error {
	return s.use(ctx, s.writers, createTimeout, func(ctx context.Context, conn *pgx.Conn) error {
		batch, err := s.begin(ctx, conn)
		if err != nil {
			return err
		}
		var version int
		batch.Queue(settings(createTimeout))
		batch.Queue(takeLock)
		batch.Queue(selectVersion).QueryRow(func(row pgx.Row) error { return row.Scan(&version) }) // another replica may have been quicker
		if err := conn.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		if err := checkVersion(version); err != nil {
			return err
		}
		finish := fmt.Sprintf("; UPDATE seedlog_head SET version = %d; COMMIT", len(migrations))
		_, err = conn.Exec(ctx, strings.Join(migrations[version:], ";")+finish)
		return err
	})
}
