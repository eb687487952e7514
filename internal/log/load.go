package log

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/ledger/archive"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// load restores the tree from its tiles, and the ledger from the index and the entries that this lacks.
func (l *Log) load(ctx context.Context) error {
	size, root, err := l.config.Mark.Load() // before the head, as another replica may be raising both
	if err != nil {
		return err
	}
	head, err := l.config.Store.Head(ctx)
	if err != nil {
		return err
	}
	if err := head.MustBeLive(); err != nil {
		return err
	}
	stored, err := head.Open(l.config.Key)
	if err != nil {
		return err
	}
	l.identity = head.Identity
	whole, err := l.restoreTree(ctx, stored)
	if err != nil {
		return err
	}
	if err := l.holds(ctx, whole, size, root, MarkSource); err != nil {
		return err
	}
	if err := l.restoreLedger(ctx, whole); err != nil {
		return err
	}
	next, err := l.replay(ctx, stored)
	if err != nil {
		return err
	}
	next.uncoveredSince = time.Time{}
	if err := l.publish(next); err != nil {
		return err
	}
	return l.adopt(ctx, head)
}

// holds checks that a tree for which the log has signed is the start of the snapshot's.
func (l *Log) holds(ctx context.Context, in *snapshot, size uint64, root api.Hash, source string) error {
	if size == 0 {
		return nil
	}
	if size <= in.tree.Size() {
		if had, err := in.tree.RootAt(size, l.fullTiles(ctx, in)); err != nil || had == root {
			return err
		}
	}
	return &BehindError{Size: in.tree.Size(), Signed: size, Source: source}
}

// restoreTree returns a checkpoint's tree, from the full tiles and the entries after them.
func (l *Log) restoreTree(ctx context.Context, stored trust.Checkpoint) (*snapshot, error) {
	tiled := stored.Size - stored.Size%tiles.Width
	tree, err := tiles.NewTree(tiled, func(id tiles.ID) (hashes []byte, err error) {
		for _, index := range Range(id.Index*tiles.Width, uint64(id.Width)) {
			below, err := l.storedTile(ctx, id.Level-1, index)
			if err != nil {
				return nil, err
			}
			root := below.Root()
			hashes = append(hashes, root[:]...)
		}
		return hashes, nil
	})
	if err != nil {
		return nil, err
	}
	if tiled < stored.Size {
		entries, err := l.config.Store.Entries(ctx, Range(tiled, stored.Size-tiled))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.Intact() {
				return nil, AlteredEntry(tree.Size())
			}
			tree.Append(entry.Hash)
		}
	}
	if tree.Root() != stored.Root {
		return nil, errWrongRoot(stored)
	}
	return &snapshot{tree: tree}, nil
}

func errWrongRoot(signed trust.Checkpoint) error {
	return damagedIndex("its tiles and entries do not lead to the signed root of size %d", signed.Size)
}

// restoreLedger opens the index, which starts empty unless it is that of the tree's first entries.
func (l *Log) restoreLedger(ctx context.Context, whole *snapshot) (err error) {
	holds := func(size uint64, root api.Hash) (bool, error) {
		err := l.holds(ctx, whole, size, root, "")
		if _, isOther := errors.AsType[*BehindError](err); isOther {
			return false, nil
		}
		return err == nil, err
	}
	l.machine, err = openMachine(ctx, archive.Config{Folder: l.config.Index, Origin: l.config.Key.Name, Holds: holds})
	if err != nil {
		return err
	}
	size, view := l.archive.Size(), l.state.View(ledger.Everything)
	if lacking := whole.tree.Size() - size; lacking > 4*archive.MaxUnsaved {
		l.config.Logger.Info("indexing entries; the log starts when that is done", "entries", lacking)
	}
	l.settled.manifest = view.LastManifest()
	if size > 0 {
		l.settled.lastTime = view.TimeOf(size - 1)
	}
	l.settled.tree, err = tiles.NewTree(size, func(id tiles.ID) ([]byte, error) {
		tile, err := whole.tree.Tile(id.Level, id.Index, l.fullTiles(ctx, whole))
		if err != nil {
			return nil, err
		}
		return tile.Marshal(id.Width), nil
	})
	return cmp.Or(err, indexError(view.Err()))
}

// replay settles the stored entries up to a checkpoint, and checks its root. A long one saves its
// progress: the next start takes the index only if its root is the log's.
func (l *Log) replay(ctx context.Context, target trust.Checkpoint) (*snapshot, error) {
	const savedEvery = 16 * archive.MaxUnsaved
	for start := l.settled.tree.Size(); l.settled.tree.Size() < target.Size; {
		first := l.settled.tree.Size()
		if first > start {
			if err := l.archive.Tend(ctx); err != nil {
				return nil, indexError(err)
			}
		}
		if l.published.Load() == nil && first > start && (first-start)%savedEvery == 0 {
			if err := l.archive.Save(l.settled.tree.Root()); err != nil {
				return nil, err
			}
		}
		entries, err := l.config.Store.Entries(ctx, Range(first, min(tiles.Width, target.Size-first)))
		if err != nil {
			return nil, err
		}
		if _, err := l.apply(&l.settled, entries, nil); err != nil {
			return nil, err
		}
	}
	if l.settled.tree.Root() != target.Root {
		return nil, errWrongRoot(target)
	}
	next := l.settled
	next.checkpoint = target
	return &next, nil
}

// catchUp brings the log to a head of the store, which was read when known was already published.
// The caller has the turn.
func (l *Log) catchUp(ctx context.Context, head Head, known *snapshot) error {
	if head.Identity != l.identity {
		return ErrReplaced
	}
	if now := l.published.Load(); !bytes.Equal(head.Checkpoint, now.checkpoint.Raw) || l.settled.tree.Size() > now.tree.Size() {
		stored, err := head.Open(l.config.Key)
		if err != nil {
			return err
		}
		if stored.Size < known.tree.Size() || stored.Size == known.tree.Size() && stored.Root != known.checkpoint.Root {
			return &BehindError{Size: stored.Size, Signed: known.tree.Size(), Source: "this running process"}
		}
		if l.settled.tree.Size() > max(stored.Size, now.tree.Size()) {
			return &BehindError{Size: stored.Size, Signed: l.settled.tree.Size(), Source: "this running process"}
		}
		if stored.Size > now.tree.Size() {
			next, err := l.replay(ctx, stored)
			if err != nil {
				return err
			}
			if err := l.publish(next); err != nil {
				return err
			}
		}
	}
	return l.adopt(ctx, head)
}

// adopt takes over the parts of the store's head that are not in the tree.
func (l *Log) adopt(ctx context.Context, head Head) error {
	if err := head.MustBeLive(); err != nil {
		return err
	}
	if err := head.Standing.Err(); err != nil && !l.config.ReadIfRefused {
		return err
	}
	l.status.Store(&head.Status)
	if current, _ := l.Cosigned(); head.Cosigned == nil || bytes.Equal(head.Cosigned, current.Raw) {
		return nil
	}
	cosigned, err := OpenCheckpoint(l.config.Key, head.Cosigned)
	if err == nil {
		err = l.holds(ctx, l.published.Load(), cosigned.Size, cosigned.Root, CosignedSource)
	}
	if err == nil {
		l.offerCosigned(cosigned)
	}
	return err
}

func (l *Log) offerCosigned(checkpoint trust.Checkpoint) {
	for {
		current := l.cosigned.Load()
		if current != nil && current.Size > checkpoint.Size {
			return
		}
		if l.cosigned.CompareAndSwap(current, &checkpoint) {
			return
		}
	}
}

// publish shows a committed snapshot to readers. A crash before the mark is saved leaves the
// database ahead of it, which is safe.
func (l *Log) publish(next *snapshot) error {
	if err := l.config.Mark.Save(next.tree.Size(), next.checkpoint.Root); err != nil {
		return fmt.Errorf("saving the high-water mark: %w", err)
	}
	l.state.Settle()
	for _, full := range next.filled {
		l.tiles.Add(full.ID, full.Tile)
	}
	next.filled, next.superseded = nil, make(chan struct{})
	l.settled = *next
	if previous := l.published.Swap(next); previous != nil {
		close(previous.superseded)
	}
	return nil
}
