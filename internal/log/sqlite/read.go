package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/seedlog/seedlog/internal/log"
)

// blob takes over the bytes of a column. The driver has already copied them out of SQLite for this
// row alone, and Scan would copy them once more.
type blob []byte

func (b *blob) Scan(value any) error {
	*b, _ = value.([]byte) // anything else is damage, and reads as missing
	return nil
}

// Entries implements log.Store.
func (s *Store) Entries(ctx context.Context, indexes []uint64) ([]log.Entry, error) {
	if len(indexes) == 0 {
		return nil, nil
	}
	// Reads are short, and watching for cancellation costs the driver a goroutine for each.
	ctx = context.WithoutCancel(ctx)
	var rows *sql.Rows
	var err error
	if first, last := indexes[0], indexes[len(indexes)-1]; last-first == uint64(len(indexes)-1) {
		rows, err = s.entryRange.QueryContext(ctx, first, last)
	} else {
		list, _ := json.Marshal(indexes) // numbers cannot fail
		rows, err = s.entries.QueryContext(ctx, string(list))
	}
	if err != nil {
		return nil, classify(err)
	}
	defer rows.Close()
	entries := make([]log.Entry, len(indexes))
	for i := 0; rows.Next(); {
		var index int64
		var hash, entry blob
		if err := rows.Scan(&index, &hash, &entry); err != nil {
			return nil, classify(err)
		}
		for i < len(indexes)-1 && indexes[i] < uint64(index) {
			i++
		}
		if indexes[i] == uint64(index) {
			entries[i].Bytes = entry
			copy(entries[i].Hash[:], hash)
		}
	}
	return entries, classify(rows.Err())
}

// Tile implements log.Store.
func (s *Store) Tile(ctx context.Context, level int, index uint64) (hashes []byte, err error) {
	err = s.tile.QueryRowContext(context.WithoutCancel(ctx), tilePosition(level, index)).Scan(&hashes)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return hashes, classify(err)
}
