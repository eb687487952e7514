package outbox

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
)

// ReadPending is Outbox.Pending for the file at path, whether or not a process has it open. It needs no key and no
// log. The file does not say which calls are refused, and has a call's channel only if the call gave a tag.
func ReadPending(ctx context.Context, path string, selection client.Selection, visit func(client.PendingCall) error) error {
	return withSelected(ctx, path, selection, visit, func(*store) error { return nil })
}

// DropPending is Outbox.DropAll for the file at path, which no process may have open.
func DropPending(ctx context.Context, path string, selection client.Selection) (dropped int, err error) {
	if _, err := os.Stat(path); err != nil {
		return 0, fmt.Errorf("opening the outbox: %w", err)
	}
	lock, err := lockFile(path, "drop its calls through that process, or stop it first")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	var ids []int64
	collect := func(call client.PendingCall) error {
		ids = append(ids, call.ID)
		return nil
	}
	if err := withSelected(ctx, path, selection, collect, func(s *store) error { return s.Update(ctx, nil, ids) }); err != nil {
		return 0, err
	}
	return len(ids), nil
}

func withSelected(ctx context.Context, path string, selection client.Selection, visit func(client.PendingCall) error, then func(*store) error) error {
	matches, err := selection.Matcher()
	if err != nil {
		return err
	}
	if selection.Standing != "" {
		return errors.New("only the process that has an outbox open knows which of its calls are refused")
	}
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("opening the outbox: %w", err)
	}
	db, err := sqlitedb.Open(ctx, path, format)
	if err != nil {
		return err
	}
	defer db.Close()
	s := &store{db: db}
	err = s.Load(ctx, func(record client.Record) error {
		call, isCall, err := record.Call()
		if err != nil || !isCall || !matches(call) {
			return err
		}
		return visit(call)
	})
	if err != nil {
		return err
	}
	return then(s)
}
