package recovery

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// databaseFiles are the suffixes of a SQLite database's files. Its own comes last, so that a move
// which is cut short never leaves a write-ahead log to be applied to another database.
var databaseFiles = []string{"-shm", "-wal", "-journal", ""}

// removeDatabase removes an unfinished copy.
func removeDatabase(path string) (err error) {
	for _, suffix := range databaseFiles {
		err = errors.Join(err, os.RemoveAll(path+suffix))
	}
	return err
}

// setAside moves a folder's SQLite database into a new folder within it, whose path it returns.
func setAside(folder datadir.Options) (kept string, err error) {
	for _, suffix := range databaseFiles {
		file := datadir.DatabaseFile + suffix
		if !folder.Has(file) {
			continue
		}
		if kept == "" {
			kept, err = os.MkdirTemp(folder.Dir, time.Now().UTC().Format("replaced-20060102-150405-"))
			if err != nil {
				return "", err
			}
		}
		if err := os.Rename(folder.Path(file), filepath.Join(kept, file)); err != nil {
			return "", err
		}
	}
	if kept != "" {
		err = errors.Join(files.SyncFolder(kept), files.SyncFolder(folder.Dir))
	}
	return kept, err
}

// copyFiles copies those of the files that one folder has and the other has not.
func copyFiles(from, to datadir.Options, mode os.FileMode, names ...string) error {
	for _, file := range names {
		if !from.Has(file) || to.Has(file) {
			continue
		}
		content, err := os.ReadFile(from.Path(file))
		if err != nil {
			return err
		}
		if err := files.Write(to.Path(file), content, mode); err != nil {
			return err
		}
	}
	return nil
}

// copyIdentity copies what a log has besides its database.
func copyIdentity(from, to datadir.Options, withKeys bool) error {
	err := copyFiles(from, to, files.Public, datadir.PolicyFile, datadir.RegistrarPubFile)
	if err == nil && withKeys {
		err = copyFiles(from, to, files.Private, datadir.LogKeyFile, datadir.RegistrarKeyFile)
	}
	return errors.Join(err, files.SyncFolder(to.Dir))
}
