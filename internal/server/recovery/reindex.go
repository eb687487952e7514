package recovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Reindexed is the outcome of Reindex.
type Reindexed struct {
	Summary
	AwaitsRestart bool `json:"awaits_restart,omitempty"` // a logd is running, and takes the new index when it next starts
}

// Reindex writes a log's tiles, and the indexes of its folder, anew. It writes nothing unless the entries
// are sound. The log may be running: tiles get only what should be there already, and an index that
// is in use is left alone.
func Reindex(ctx context.Context, job Job) (Reindexed, error) {
	s, err := job.open(ctx)
	if err != nil {
		return Reindexed{}, err
	}
	defer s.store.Close()
	head, checkpoint, err := s.head(ctx)
	if err == nil {
		err = s.checkHashes(ctx, checkpoint)
	}
	if err != nil {
		return Reindexed{}, err
	}
	entries, err := s.newWalk(ctx, readStore(s.store))
	if err != nil {
		return Reindexed{}, err
	}
	defer entries.Close()
	done := Reindexed{Summary: summarise(checkpoint, head.Status)}
	err = entries.to(ctx, checkpoint, func(replayed log.Round) error { return s.putTiles(ctx, replayed.Derived) })
	if err != nil || head.Role != log.Live {
		return done, err
	}
	if err := entries.offerIndex(ctx); err != nil {
		return done, fmt.Errorf("writing the index: %w", err)
	}
	release, err := job.Folder.LockAll(ctx)
	if errors.Is(err, datadir.ErrInUse) {
		done.AwaitsRestart = true
		return done, nil
	} else if err != nil {
		return done, err
	}
	return done, errors.Join(job.Folder.TakeIndexes(), release())
}

func (s *subject) checkHashes(ctx context.Context, checkpoint trust.Checkpoint) error {
	var tree tiles.Tree
	err := s.scan(ctx, readStore(s.store), 0, checkpoint.Size, func(_ uint64, entries []log.Entry) error {
		for _, entry := range entries {
			if !entry.Intact() {
				return log.AlteredEntry(tree.Size())
			}
			tree.Append(entry.Hash)
		}
		return nil
	})
	if err == nil && tree.Root() != checkpoint.Root {
		return errWrongRoot
	}
	return err
}

func (s *subject) putTiles(ctx context.Context, derived log.Derived) error {
	if derived.Tiles == nil {
		return nil
	}
	return s.store.Append(ctx, func(head log.Head) (*log.Round, error) {
		round := head.Unchanged()
		round.Derived = derived
		return round, nil
	})
}
