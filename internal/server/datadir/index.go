package datadir

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/seedlog/seedlog/internal/platform/files"
)

// nextSuffix marks a whole index that takes the place of a seat's own, once nothing is using that.
const nextSuffix = ".next"

// Indexes returns the names of the folder's indexes, one for each seat that has been taken. They need not exist.
func (o Options) Indexes() (names []string) {
	for seat := 1; seat <= maxSeats; seat++ {
		if seat == 1 || o.Has(lockFile+seatSuffix(seat)) {
			names = append(names, IndexFolder+seatSuffix(seat))
		}
	}
	return names
}

// OfferIndex gives every seat the closed index of a scratch folder. A log may be running: it takes
// the index at its next start.
func (o Options) OfferIndex(scratch *Scratch) error {
	spare := filepath.Join(scratch.dir, "spare")
	names := o.Indexes()
	for _, name := range names[1:] {
		if err := copyIndex(scratch.Index(), spare); err != nil {
			return err
		}
		if err := scratch.replace(o.Path(name+nextSuffix), spare); err != nil {
			return err
		}
	}
	if err := scratch.replace(o.Path(names[0]+nextSuffix), scratch.Index()); err != nil {
		return err
	}
	return files.SyncFolder(o.Dir)
}

// TakeIndexes puts the offered indexes in place. The caller holds LockAll.
func (o Options) TakeIndexes() (err error) {
	for _, name := range o.Indexes() {
		err = errors.Join(err, o.takeIndex(name))
	}
	return errors.Join(err, files.SyncFolder(o.Dir))
}

// takeIndex can be cut short, and run again. The caller has the index's seat.
func (o Options) takeIndex(name string) error {
	if !o.Has(name + nextSuffix) {
		return nil
	}
	if err := os.RemoveAll(o.Path(name)); err != nil {
		return err
	}
	return os.Rename(o.Path(name+nextSuffix), o.Path(name))
}

func copyIndex(from, to string) error {
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	listing, err := os.ReadDir(to)
	if err != nil {
		return err
	}
	for _, listed := range listing {
		file, err := os.OpenFile(filepath.Join(to, listed.Name()), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return files.SyncFolder(to)
}

// IndexBytes returns the size of the files in this process's index.
func (f *Folder) IndexBytes() (size int64) {
	listing, _ := os.ReadDir(f.Config.Index) // a merge may remove any of them meanwhile
	for _, file := range listing {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
