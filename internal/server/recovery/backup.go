package recovery

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/sqlite"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// Backup writes a checked copy of a log, which may be running, to a folder that is new or empty.
// Whatever the log's store, the copy is a SQLite file, which no logd will serve.
func Backup(ctx context.Context, job Job, dir string, withKeys bool) (Summary, error) {
	if listing, err := os.ReadDir(dir); len(listing) > 0 {
		return Summary{}, fmt.Errorf("%s is not empty, and a backup never writes over another: choose a new folder", dir)
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return Summary{}, fmt.Errorf("%w: a backup is a folder, so choose a new one", err)
	}
	s, err := job.open(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer s.store.Close()
	if withKeys && (job.Folder.Key != "" || !job.Folder.Has(datadir.LogKeyFile)) {
		return Summary{}, fmt.Errorf("the log's key is not kept at %s: "+
			"back it up where it is, and leave out --with-keys", job.Folder.Path(datadir.LogKeyFile))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Summary{}, err
	}
	backup := datadir.Options{Dir: dir}
	summary, err := s.backUp(ctx, backup.Path(datadir.DatabaseFile))
	if err != nil {
		return Summary{}, errors.Join(err, removeDatabase(backup.Path(datadir.DatabaseFile)))
	}
	return summary, errors.Join(copyIdentity(job.Folder, backup, withKeys), files.SyncFolder(filepath.Dir(filepath.Clean(dir))))
}

func (s *subject) backUp(ctx context.Context, path string) (_ Summary, err error) {
	head, checkpoint, err := s.head(ctx)
	if err != nil {
		return Summary{}, err
	}
	if head.Role == log.Moved { // a scheduled backup must not go on copying the place that the log has left
		return Summary{}, head.MustBeLive()
	}
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return Summary{}, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	copied, entries, err := s.copyTo(ctx, store, checkpoint)
	if err != nil {
		return Summary{}, err
	}
	defer entries.Close()
	status := log.Status{Role: log.Backup, Frozen: head.Frozen, Standing: log.Standing{Refusal: head.Standing.Refusal}}
	if err := copied.finish(ctx, checkpoint, head.Cosigned, status); err != nil {
		return Summary{}, err
	}
	return summarise(checkpoint, log.Status{Frozen: head.Frozen || entries.IsFrozen()}), store.Flush(ctx)
}
