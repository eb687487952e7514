package postgres

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// The slots by which replicas share their witnesses' rate. They are no part of the log, so their
// table is made when first needed, and is unlogged: it costs no sync and waits for no standby.
const (
	createSlots = `CREATE UNLOGGED TABLE IF NOT EXISTS seedlog_slots (
		name text PRIMARY KEY, taken timestamptz NOT NULL, ends timestamptz NOT NULL)`
	takeSlot = `INSERT INTO seedlog_slots AS slot VALUES ($1::text, now(), now() + $2::bigint * interval '1 microsecond')
		ON CONFLICT (name) DO UPDATE SET taken = excluded.taken, ends = excluded.ends`
	// A slot that was taken in the future tells of a server whose clock has been set back.
	ifSlotIsFree = ` WHERE slot.ends <= now() OR slot.taken > now() + interval '1 minute'`
	selectWait   = `SELECT (extract(epoch FROM ends - now()) * 1e6)::bigint FROM seedlog_slots WHERE name = $1::text`
)

// Reserve implements witness.Pacer.
func (s *Store) Reserve(ctx context.Context, slot string, span time.Duration) (wait time.Duration, err error) {
	err = s.withSlots(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		taken, err := conn.Exec(ctx, takeSlot+ifSlotIsFree, slot, span.Microseconds())
		if err != nil || taken.RowsAffected() == 1 {
			return err
		}
		var microseconds int64
		err = conn.QueryRow(ctx, selectWait, slot).Scan(&microseconds)
		wait = max(time.Duration(microseconds)*time.Microsecond, time.Millisecond)
		return err
	})
	return wait, err
}

// Extend implements witness.Pacer.
func (s *Store) Extend(ctx context.Context, slot string, span time.Duration) error {
	return s.withSlots(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, takeSlot, slot, span.Microseconds())
		return err
	})
}

// withSlots runs a query, after making the table if that is missing.
func (s *Store) withSlots(ctx context.Context, query talk) error {
	if err := s.read(ctx, query); !hasCode(err, undefinedTable) {
		return err
	}
	createErr := s.read(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, createSlots)
		return err
	})
	if err := s.read(ctx, query); err != nil { // the table may be another replica's work
		return cmp.Or(createErr, err)
	}
	return nil
}
