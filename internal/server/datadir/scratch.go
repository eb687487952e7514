package datadir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const scratchPrefix = "seedlog-scratch-"

// Scratch is a folder for the index of one replay. Its owner holds a lock in it, so any later process
// can tell one that a kill has left behind, and removes that.
type Scratch struct {
	dir  string
	lock *flock.Flock
}

// NewScratch makes one beside the data, which has room for an index. Only where it cannot write
// there does it use the system's temporary folder.
func (o Options) NewScratch() (*Scratch, error) {
	scratch, err := newScratch(o.Dir)
	if err == nil {
		return scratch, nil
	}
	scratch, tempErr := newScratch(os.TempDir())
	if tempErr != nil {
		return nil, fmt.Errorf("a replay needs room for an index: %w\nset TMPDIR to a folder that has it", errors.Join(err, tempErr))
	}
	return scratch, nil
}

func newScratch(parent string) (*Scratch, error) {
	sweep(parent)
	for {
		dir, err := os.MkdirTemp(parent, scratchPrefix)
		if err != nil {
			return nil, err
		}
		scratch, err := lockScratch(dir)
		if scratch != nil {
			return scratch, nil
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) { // else another process's sweep was quicker
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
}

// lockScratch returns nil if another process has the folder, or has just removed it.
func lockScratch(dir string) (*Scratch, error) {
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	if !exists(lock.Path()) {
		return nil, lock.Close()
	}
	return &Scratch{dir, lock}, nil
}

// sweep removes the scratch folders that have no owner. What it cannot remove is no reason to stop.
func sweep(parent string) {
	listing, _ := os.ReadDir(parent)
	for _, file := range listing {
		if !file.IsDir() || !strings.HasPrefix(file.Name(), scratchPrefix) {
			continue
		}
		if scratch, _ := lockScratch(filepath.Join(parent, file.Name())); scratch != nil {
			scratch.Close()
		}
	}
}

// Index returns the path for the replay's index.
func (s *Scratch) Index() string { return filepath.Join(s.dir, IndexFolder) }

// replace moves a folder to a path, so that nobody finds a part of it there, or of the one before.
func (s *Scratch) replace(path, with string) error {
	old := filepath.Join(s.dir, "old")
	if err := os.Rename(path, old); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return errors.Join(os.Rename(with, path), os.RemoveAll(old))
}

// Close removes the folder.
func (s *Scratch) Close() error {
	_ = os.RemoveAll(s.dir) // Windows keeps the lock's file until it is closed
	return errors.Join(s.lock.Close(), os.RemoveAll(s.dir))
}
