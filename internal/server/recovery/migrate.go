package recovery

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres"
	"github.com/seedlog/seedlog/internal/log/sqlite"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// ToSQLite is the destination of a Migrate to the data folder's own database file.
const ToSQLite = "sqlite"

var errMovedElsewhere = errors.New("the log has already moved from this database, or is moving to another one than that\n" +
	"serve it from where it has moved, or finish the move by giving the same --to again")

// Migrate moves a log to an empty PostgreSQL database or to ToSQLite. It copies, then retires the
// source for good, copies what replicas have added meanwhile, and only then makes the copy live.
// So the log is never live in two places, and a move that was broken off can be run again.
func Migrate(ctx context.Context, job Job, to string) (Summary, error) {
	moved := job.Folder
	switch {
	case postgres.IsURL(to):
		moved.Database = to
	case to != ToSQLite:
		return Summary{}, errors.New("--to must be a postgres:// URL, or the word sqlite")
	case !job.Folder.Shared():
		return Summary{}, errors.New("give the PostgreSQL database to move from with --database")
	default:
		moved.Database = ""
	}
	s, err := job.open(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer s.store.Close()
	release, err := job.Folder.LockAll(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer release() //nolint:errcheck // only locks

	head, checkpoint, err := s.head(ctx)
	if err != nil {
		return Summary{}, err
	}
	if head.Role == log.Backup {
		return Summary{}, head.MustBeLive()
	}
	store, err := openDestination(ctx, moved, head.Status)
	if err != nil {
		return Summary{}, err
	}
	defer store.Close()
	copied, entries, err := s.copyTo(ctx, store, checkpoint)
	if err != nil {
		return Summary{}, err
	}
	defer entries.Close()
	if err := retire(ctx, s.store, copied.head.Move, nil); err != nil {
		return Summary{}, err
	}

	cosigned, _ := trust.ParseCheckpoint(head.Cosigned) // the early ones below it are final
	head, checkpoint, err = s.head(ctx)
	if err == nil {
		err = copied.fill(ctx, entries, checkpoint)
	}
	if err == nil {
		err = copied.fillEarly(ctx, entries, s.store, max(cosigned.Size, 1)-1, passOverDamage)
	}
	if err == nil && !moved.Shared() { // at no step may the folder's record stand in the way of the next run
		err = moved.RecordKind()
	}
	if err == nil {
		err = copied.finish(ctx, checkpoint, head.Cosigned, log.Status{Frozen: head.Frozen, Standing: head.Standing})
	}
	if err != nil {
		return Summary{}, fmt.Errorf("%w\nthe old database is retired and the new one is unfinished: run the same command again", err)
	}
	if err := moved.RecordKind(); err != nil {
		return Summary{}, err
	}
	entries.leaveIndex(ctx)
	return summarise(checkpoint, head.Status), nil
}

// openDestination opens where a log is to move, given the status of where it is.
func openDestination(ctx context.Context, to datadir.Options, source log.Status) (store log.Store, err error) {
	if to.Shared() {
		store, err = postgres.Open(ctx, to.Database)
	} else {
		store, err = sqlite.Open(ctx, to.Path(datadir.DatabaseFile))
	}
	if err != nil {
		return nil, err
	}
	found, err := store.Head(ctx)
	switch {
	case err != nil && !errors.Is(err, log.ErrNoLog):
	case source.Role == log.Moved && (found.Role != log.Incomplete || found.Move != source.Move):
		err = errMovedElsewhere
	case found.Role == log.Moved && !to.Shared(): // the log has been here before
		store.Close()
		if _, err := setAside(to); err != nil {
			return nil, err
		}
		return openDestination(ctx, to, source)
	default:
		return store, nil
	}
	store.Close()
	return nil, err
}

// retire makes sure that nothing is ever signed in a database again. If final is not nil, it does so
// only while that is the database's checkpoint.
func retire(ctx context.Context, store log.Store, move string, final []byte) error {
	return store.Append(ctx, func(head log.Head) (*log.Round, error) {
		if head.Role == log.Moved && head.Move != move {
			return nil, errMovedElsewhere
		}
		if final != nil && !bytes.Equal(final, head.Checkpoint) {
			return nil, errors.New("the database to be replaced is still growing: stop every replica, and run this again")
		}
		round := head.Unchanged()
		round.Status.Role, round.Status.Move = log.Moved, move
		return round, nil
	})
}
