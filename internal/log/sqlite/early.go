package sqlite

import (
	"context"

	"github.com/seedlog/seedlog/internal/log"
)

// earlyVersion is the first version of the format that keeps early checkpoints.
const earlyVersion = 2

// KeepEarly implements log.Store.
func (s *Store) KeepEarly(ctx context.Context, checkpoints []log.Early) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return classify(err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	for _, early := range checkpoints {
		_, err := tx.ExecContext(ctx, `INSERT INTO early VALUES (?, ?, ?) ON CONFLICT DO UPDATE
			SET checkpoint = excluded.checkpoint, sum = excluded.sum WHERE length(excluded.checkpoint) > length(checkpoint)`,
			early.Size, early.Checkpoint, checksum(early.Size, early.Checkpoint))
		if err != nil {
			return classify(err)
		}
	}
	return classify(tx.Commit())
}

// Early implements log.Store.
func (s *Store) Early(ctx context.Context, above, upTo uint64, limit int) (found []log.Early, _ error) {
	if s.oldest < earlyVersion {
		var hasTable bool
		err := s.db.QueryRowContext(ctx, "SELECT count(*) > 0 FROM sqlite_schema WHERE name = 'early'").Scan(&hasTable)
		if err != nil || !hasTable {
			return nil, classify(err)
		}
	}
	rows, err := s.db.QueryContext(context.WithoutCancel(ctx),
		"SELECT size, checkpoint, sum FROM early WHERE size > ? AND size <= ? ORDER BY size LIMIT ?", above, upTo, limit)
	if err != nil {
		return nil, classify(err)
	}
	defer rows.Close()
	for rows.Next() {
		var size uint64
		var checkpoint blob
		var sum any
		if err := rows.Scan(&size, &checkpoint, &sum); err != nil {
			return nil, classify(err)
		}
		if size <= above { // a reader that goes on from here would never end
			return nil, &log.DamageError{What: "its early checkpoints are out of order"}
		}
		if sum != int64(checksum(size, checkpoint)) {
			checkpoint = nil
		}
		found, above = append(found, log.Early{Size: size, Checkpoint: checkpoint}), size
	}
	return found, classify(rows.Err())
}
