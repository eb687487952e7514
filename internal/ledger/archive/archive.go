// Package archive keeps a ledger's past in a folder, so that memory does not grow with the log.
//
// The journal (journal.go) has the ledger's record of each entry. The index (runs.go) finds the
// entries of a seed or channel, and is the one that the log's manifests commit to. A snapshot
// (save.go) has what is open, for a quick start. All of it is derived from the entries: whatever a
// kill leaves unfinished is dropped at the next start, and made again.
package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// ErrInUse says that another process has the folder.
var ErrInUse = errors.New("another process is using the index")

// IsDamage reports whether an error says that an archive is not as it was written.
func IsDamage(err error) bool {
	return errors.Is(err, index.ErrDamaged) || errors.Is(err, errJournalDamaged) || errors.Is(err, ledger.ErrBadRecord)
}

// Config says which archive to open.
type Config struct {
	Folder string // "" for a temporary one, which Close removes
	Origin string
	// Holds reports whether the log begins with the tree that the folder was last saved for. If it
	// does not, the archive starts empty. Nil stands for never.
	Holds func(size uint64, root api.Hash) (bool, error)
}

// Archive is a ledger and its past. One goroutine at a time may apply entries to Ledger and call
// Capture or Save, and one at a time may run what Capture returns. Any may do the rest.
type Archive struct {
	Ledger *ledger.State

	folder    string
	temporary bool
	lock      *flock.Flock
	salt      ledger.Salt
	journal   *journal

	mu       sync.RWMutex
	size     uint64
	current  []*index.Run // they tile the entries below covered
	covered  uint64
	fresh    freshPairs   // of the entries from covered on
	names    []index.Pair // in the order of their entries
	builds   map[index.Span]*build
	kept     []index.Span // of earlier editions: see Keep
	obsolete []index.Span // their files go once a save has made their successors last

	lastNames   atomic.Pointer[namesRun]
	namesKnown  uint64 // a start found the names' pairs of so many entries in the head
	lookedAhead uint64 // the size, in units of mergedAhead, at which merges were last started

	unsaved    int // bytes of records since the last snapshot
	merging    sync.WaitGroup
	mergeUntil context.Context
	stopMerges context.CancelFunc
}

// Open loads the archive as it was last saved. The caller replays the entries from Size on.
func Open(ctx context.Context, config Config) (a *Archive, err error) {
	a = &Archive{folder: config.Folder, temporary: config.Folder == ""}
	if a.temporary {
		a.folder, err = os.MkdirTemp("", "seedlog-index-")
	} else {
		err = os.MkdirAll(a.folder, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("making a folder for the index: %w", err)
	}
	a.lock = flock.New(a.path("lock"))
	if locked, err := a.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w in %s", ErrInUse, a.folder)
	}
	if err := a.load(ctx, config); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *Archive) path(name string) string { return filepath.Join(a.folder, name) }

func (a *Archive) load(ctx context.Context, config Config) error {
	saved, holds := readHead(a.folder), false
	if saved != nil && config.Holds != nil {
		var err error
		holds, err = config.Holds(saved.Size, saved.Root)
		if err != nil {
			return err
		}
	}
	if holds {
		if err := a.restore(ctx, config.Origin, saved); !IsDamage(err) {
			return err
		}
		a.release()
	}
	if err := errors.Join(removeIfThere(a.path(headFile)), removeIfThere(a.path(snapshotFile))); err != nil {
		return err
	}
	empty := &head{}
	rand.Read(empty.Salt[:])
	return a.restore(ctx, config.Origin, empty)
}

// restore brings the index and the ledger to a saved size, from their files and then from the journal.
func (a *Archive) restore(ctx context.Context, origin string, saved *head) (err error) {
	a.mergeUntil, a.stopMerges = context.WithCancel(context.Background())
	a.salt, a.names, a.namesKnown = saved.Salt, saved.Names, saved.Size
	a.lastNames.Store(nil)
	a.journal, err = openJournal(a.folder, saved.Size)
	if err != nil {
		return err
	}
	if err := a.openRuns(saved.Size); err != nil {
		return err
	}
	err = a.journal.each(ctx, a.covered, func(entry uint64, record []byte) error {
		pairs, err := ledger.AppendPairs(nil, entry, record)
		if err != nil {
			return err
		}
		a.addPairs(entry, pairs)
		return a.Tend(ctx)
	})
	if err != nil {
		return err
	}
	a.Ledger = ledger.New(origin, a.salt, a)
	if snapshot := a.readSnapshot(saved.Size); snapshot != nil {
		if err := a.Ledger.LoadSnapshot(snapshot); err != nil {
			return err
		}
	}
	return a.journal.each(ctx, a.Ledger.Size(), func(entry uint64, record []byte) error {
		a.unsaved += len(record)
		return a.Ledger.Restore(entry, record)
	})
}

// Size returns the number of entries that the ledger has settled.
func (a *Archive) Size() uint64 {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.size
}

// Add implements ledger.Archive. It touches only memory: Tend writes.
func (a *Archive) Add(entry uint64, record []byte, pairs []index.Pair) {
	a.journal.add(record)
	a.unsaved += len(record)
	a.addPairs(entry, pairs)
}

// Record implements ledger.Archive.
func (a *Archive) Record(entry uint64) ([]byte, error) { return a.journal.read(entry) }

// Find implements ledger.Archive.
func (a *Archive) Find(subject, first uint64) (index.Cursor, error) {
	a.mu.RLock()
	runs, loose := a.current, a.fresh.of(subject, first)
	a.mu.RUnlock()
	for len(runs) > 0 && runs[0].End <= first {
		runs = runs[1:]
	}
	return index.Find(subject, runs, loose)
}

// Tend moves what has piled up in memory to disk, and starts the merges that will soon be needed.
// Call it after every few entries. After an error that is no damage, it can be called again.
func (a *Archive) Tend(ctx context.Context) error {
	if err := a.journal.flushIfFull(); err != nil {
		return err
	}
	a.mu.Lock()
	size, isFull := a.size, len(a.fresh.pairs) >= maxFreshPairs
	a.mergeAhead()
	a.mu.Unlock()
	if !isFull {
		return nil
	}
	_, err := a.Edition(ctx, size)
	return err
}

// IsOverfull reports whether Tend has fallen so far behind that entries should wait for it.
func (a *Archive) IsOverfull() bool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return len(a.fresh.pairs) >= 16*maxFreshPairs || a.journal.isOverfull()
}

// Close stops the merges and releases the folder. It saves nothing.
func (a *Archive) Close() error {
	a.release()
	err := a.lock.Close()
	if a.temporary {
		return errors.Join(err, os.RemoveAll(a.folder))
	}
	return err
}

func (a *Archive) release() {
	a.mu.Lock()
	if a.stopMerges != nil {
		a.stopMerges()
	}
	a.mu.Unlock()
	a.merging.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, b := range a.builds {
		b.file.Close()
	}
	if a.journal != nil {
		a.journal.close()
	}
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
