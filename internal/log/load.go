package log

import (
	"bytes"
	"context"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// load restores the ledger and the tree up to the last full tile, and replays the entries after it.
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
	l.identity, l.state = head.Identity, ledger.New(l.config.Key.Name, head.Salt)
	next := &snapshot{}
	next.tree, err = l.restore(ctx, stored.Size/tiles.Width)
	if err != nil {
		return err
	}
	if err := l.replay(ctx, next, stored); err != nil {
		return err
	}
	if next.lastTime.IsZero() && stored.Size > 0 {
		last, err := l.readEntries(ctx, next, []uint64{stored.Size - 1})
		if err != nil {
			return err
		}
		next.lastTime, _, err = api.SplitEntry(last[0])
		if err != nil {
			return err
		}
	}
	if err := l.holds(ctx, next, size, root, MarkSource); err != nil {
		return err
	}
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

// restore loads the ledger from the first count journals, and returns the tree of as many full
// tiles. Nothing vouches for the tree until a replay has led from it to a signed root.
func (l *Log) restore(ctx context.Context, count uint64) (tiles.Tree, error) {
	var restored uint64
	err := l.config.Store.Journals(ctx, 0, count, func(journal Journal) error {
		if err := l.state.Restore(journal.Bytes, restored); err != nil {
			return damagedIndex("journal %d cannot be read: %v", restored, err)
		}
		restored++
		return ctx.Err()
	})
	if err != nil {
		return tiles.Tree{}, err
	}
	if restored != count {
		return tiles.Tree{}, damagedIndex("journal %d is missing", restored)
	}
	return tiles.NewTree(count*tiles.Width, func(id tiles.ID) (hashes []byte, err error) {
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
}

// replay extends a snapshot with the stored entries up to a checkpoint, and checks its root.
func (l *Log) replay(ctx context.Context, next *snapshot, target trust.Checkpoint) error {
	for next.tree.Size() < target.Size {
		first := next.tree.Size()
		entries, err := l.config.Store.Entries(ctx, Range(first, min(tiles.Width, target.Size-first)))
		if err != nil {
			return err
		}
		if _, err := l.apply(next, entries); err != nil {
			return err
		}
	}
	if next.tree.Root() != target.Root {
		return damagedIndex("its tiles and entries do not lead to the signed root of size %d", target.Size)
	}
	next.checkpoint = target
	return nil
}

// catchUp brings the log to a head of the store, which was read when known was already published.
// The caller has the turn.
func (l *Log) catchUp(ctx context.Context, head Head, known *snapshot) error {
	if head.Identity != l.identity {
		return ErrReplaced
	}
	if now := l.published.Load(); !bytes.Equal(head.Checkpoint, now.checkpoint.Raw) {
		stored, err := head.Open(l.config.Key)
		if err != nil {
			return err
		}
		if stored.Size < known.tree.Size() || stored.Size == known.tree.Size() && stored.Root != known.checkpoint.Root {
			return &BehindError{Size: stored.Size, Signed: known.tree.Size(), Source: "this running process"}
		}
		if stored.Size > now.tree.Size() {
			next := *now
			if err := l.replay(ctx, &next, stored); err != nil {
				return err
			}
			if err := l.publish(&next); err != nil {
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
	l.state.Settle() // touches nothing that readers use
	for _, full := range next.filled {
		l.tiles.Add(full.ID, full.Tile)
	}
	next.filled, next.superseded = nil, make(chan struct{})
	if previous := l.published.Swap(next); previous != nil {
		close(previous.superseded)
	}
	return nil
}
