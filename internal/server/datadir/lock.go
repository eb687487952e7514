package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/files"
)

// A process that serves a folder holds a seat in it: a lock, and the high-water mark of the same
// suffix. With SQLite there is one seat. With PostgreSQL each replica takes the first that is free.
const maxSeats = 64

// ErrInUse says that another process has the folder open.
var ErrInUse = errors.New("another logd is using this data folder")

func seatSuffix(seat int) string {
	if seat == 1 {
		return ""
	}
	return fmt.Sprintf(".%d", seat)
}

// closers releases what it was given, the last first.
type closers []func() error

func (c *closers) add(release func() error) { *c = append(*c, release) }

// Close may be called more than once.
func (c *closers) Close() (err error) {
	for _, release := range slices.Backward(*c) {
		err = errors.Join(err, release())
	}
	*c = nil
	return err
}

// lockStart waits until no other process is starting in the folder or replacing its database.
func (o Options) lockStart(ctx context.Context) (*flock.Flock, error) {
	lock := flock.New(o.Path(startLockFile))
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	return lock, err
}

// takeSeat takes the first free seat in a range.
func (o Options) takeSeat(first, last int, held *closers) (seat int, err error) {
	for seat = first; seat <= last; seat++ {
		lock := flock.New(o.Path(lockFile + seatSuffix(seat)))
		if locked, err := lock.TryLock(); err != nil {
			return 0, err
		} else if locked {
			held.add(lock.Close)
			return seat, nil
		}
	}
	return 0, fmt.Errorf("%s: %w: stop it first, or choose another --data", o.Dir, ErrInUse)
}

// LockAll keeps every logd out of the folder until release is called, or gives ErrInUse.
func (o Options) LockAll(ctx context.Context) (release func() error, err error) {
	start, err := o.lockStart(ctx)
	if err != nil {
		return nil, err
	}
	held := &closers{start.Close}
	for seat := 1; seat <= maxSeats; seat++ {
		if !o.Has(lockFile + seatSuffix(seat)) {
			continue
		}
		if _, err := o.takeSeat(seat, seat, held); err != nil {
			held.Close()
			return nil, err
		}
	}
	return held.Close, nil
}

// HighWater returns the highest of the folder's marks. Its size is 0 if there is none.
func (o Options) HighWater() (size uint64, root api.Hash, err error) {
	listed, err := os.ReadDir(o.Dir)
	for _, file := range listed {
		if suffix, isMark := strings.CutPrefix(file.Name(), MarkFile); !isMark || strings.Trim(suffix, ".0123456789") != "" {
			continue
		}
		marked, markedRoot, err := log.ReadMark(o.Path(file.Name()))
		if err != nil {
			return 0, api.Hash{}, err
		}
		if marked > size {
			size, root = marked, markedRoot
		}
	}
	return size, root, err
}

// SaveReceiptsMark raises the folder's high water to a tree that receipts have shown.
func (o Options) SaveReceiptsMark(size uint64, root api.Hash) error {
	mark, err := log.OpenMark(o.Path(ReceiptsMarkFile))
	if err != nil {
		return err
	}
	return errors.Join(mark.Save(size, root), mark.Close(), files.SyncFolder(o.Dir))
}

// seatMark saves to one seat's mark, and loads the highest of all.
type seatMark struct {
	*log.FileMark
	folder Options
}

func (m seatMark) Load() (uint64, api.Hash, error) { return m.folder.HighWater() }
