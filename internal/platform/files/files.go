// Package files writes files so that a crash leaves the old content or the new, and never a part.
// What it reports as written is on the disk, name and folders included.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/natefinch/atomic"
)

// The modes that the project's files have. The umask does not change them.
const (
	Private fs.FileMode = 0o600
	Public  fs.FileMode = 0o644
)

// Write creates or replaces a file. It makes missing folders, for whoever may read the file.
func Write(path string, content []byte, mode fs.FileMode) error {
	return publish(path, content, mode, atomic.ReplaceFile)
}

// Create is Write that never replaces a file, even if two programs call it at once.
// If the file is there, the error is fs.ErrExist.
func Create(path string, content []byte, mode fs.FileMode) error {
	return publish(path, content, mode, os.Link)
}

// publish writes a draft beside path, and calls name to give it that path.
func publish(path string, content []byte, mode fs.FileMode, name func(draft, path string) error) error {
	dir := filepath.Dir(path)
	if err := makeFolder(dir, folderMode(mode)); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".draft-")
	if err != nil {
		return failure(path, err)
	}
	err = fill(draft, content, mode)
	if err == nil {
		err = name(draft.Name(), path)
	}
	_ = os.Remove(draft.Name()) // after a rename it is gone already
	if err != nil {
		return failure(path, err)
	}
	return SyncFolder(dir)
}

func fill(file *os.File, content []byte, mode fs.FileMode) error {
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		return err
	}
	if mode != Private { // a draft is private, and some file systems refuse any change of mode
		if err := file.Chmod(mode); err != nil {
			return err
		}
	}
	return file.Sync()
}

// failure names the file that the caller asked for, in place of the draft.
func failure(path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

// folderMode lets those who may read a file enter its folder.
func folderMode(file fs.FileMode) fs.FileMode { return file | (file&0o444)>>2 }

// makeFolder is os.MkdirAll that makes each new name durable.
func makeFolder(dir string, mode fs.FileMode) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeFolder(parent, mode); err != nil {
		return err
	}
	if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(parent)
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" { // Windows cannot sync a folder
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
