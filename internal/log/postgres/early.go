package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/seedlog/seedlog/internal/log"
)

// KeepEarly implements log.Store.
func (s *Store) KeepEarly(ctx context.Context, checkpoints []log.Early) error {
	return s.write(ctx, func(_ headRow, batch *pgx.Batch) (size int, _ error) {
		for _, early := range checkpoints {
			batch.Queue(`INSERT INTO seedlog_early AS kept VALUES ($1, $2) ON CONFLICT (size) DO UPDATE
				SET checkpoint = excluded.checkpoint WHERE length(excluded.checkpoint) > length(kept.checkpoint)`, early.Size, early.Checkpoint)
			size += len(early.Checkpoint)
		}
		return size, nil
	})
}

// Early implements log.Store.
func (s *Store) Early(ctx context.Context, above, upTo uint64, limit int) (found []log.Early, err error) {
	err = s.read(ctx, func(ctx context.Context, conn *pgx.Conn) (err error) {
		const query = "SELECT size, checkpoint FROM seedlog_early WHERE size > $1 AND size <= $2 ORDER BY size LIMIT $3"
		rows, _ := conn.Query(ctx, query, above, upTo, limit) // rows has the error
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[log.Early])
		return err
	})
	if s.isUnmigrated && hasCode(err, undefinedTable) {
		return nil, nil
	}
	return found, err
}
