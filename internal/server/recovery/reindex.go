package recovery

import (
	"context"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// Reindex writes a log's tiles and journals anew. It writes nothing unless the entries are sound,
// and then only what should be there already, so the log may be running.
func Reindex(ctx context.Context, job Job) (Summary, error) {
	s, err := job.open(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer s.store.Close()
	head, checkpoint, err := s.head(ctx)
	if err != nil {
		return Summary{}, err
	}
	var tree tiles.Tree
	err = s.scan(ctx, readStore(s.store), 0, checkpoint.Size, func(_ uint64, entries []log.Entry) error {
		for _, entry := range entries {
			if !entry.Intact() {
				return log.AlteredEntry(tree.Size())
			}
			tree.Append(entry.Hash)
		}
		return nil
	})
	if err == nil && tree.Root() != checkpoint.Root {
		err = errWrongRoot
	}
	if err != nil {
		return Summary{}, err
	}
	entries, err := s.newWalk(ctx, readStore(s.store))
	if err != nil {
		return Summary{}, err
	}
	defer entries.Close()
	return summarise(checkpoint, head.Status), entries.to(ctx, checkpoint, func(replayed log.Round) error {
		if replayed.Tiles == nil {
			return nil
		}
		return s.store.Append(ctx, func(head log.Head) (*log.Round, error) {
			round := head.Unchanged()
			round.Derived = replayed.Derived
			return round, nil
		})
	})
}
