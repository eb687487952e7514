package log

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tiles"
	"github.com/seedlog/seedlog/internal/verify"
)

// load restores the ledger and the tree up to the last full tile, and replays the entries after it.
func (l *Log) load(ctx context.Context) error {
	head, err := l.config.Store.Head(ctx)
	if err != nil {
		return err
	}
	if head.Key != l.config.Key.String() {
		return fmt.Errorf("the database belongs to the log %s, and this key is %s: use the data folder or key that goes with it", head.Key, l.config.Key)
	}
	stored, err := l.openStored(head.Checkpoint)
	if err != nil {
		return err
	}
	l.state = ledger.New(l.config.Key.Name, head.Salt)
	next := &snapshot{}
	if !l.config.Reindex {
		if next.tree, err = l.restore(ctx, stored.Size/tiles.Width); err != nil {
			return err
		}
	}
	if err := l.replay(ctx, next, stored); err != nil {
		return err
	}
	if next.lastTime.IsZero() && stored.Size > 0 {
		last, err := l.readEntries(ctx, next, []uint64{stored.Size - 1})
		if err != nil {
			return err
		}
		if next.lastTime, _, err = api.SplitEntry(last[0]); err != nil {
			return err
		}
	}

	size, root, err := l.config.Mark.Load()
	if err != nil {
		return err
	}
	if err := l.holds(ctx, next, size, root, "its high-water mark"); err != nil {
		return err
	}
	if err := l.publish(next); err != nil {
		return err
	}
	return l.adopt(ctx, head)
}

func (l *Log) openStored(raw []byte) (verify.Checkpoint, error) {
	checkpoint, err := l.self.OpenCheckpoint(raw)
	if err != nil {
		return checkpoint, damaged("a stored checkpoint does not verify (%v)", err)
	}
	return checkpoint, nil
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
	err := l.config.Store.Journals(ctx, count, func(journal Journal) error {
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
func (l *Log) replay(ctx context.Context, next *snapshot, target verify.Checkpoint) error {
	for next.tree.Size() < target.Size {
		first := next.tree.Size()
		entries, err := l.config.Store.Entries(ctx, Range(first, min(tiles.Width, target.Size-first)))
		if err != nil {
			return err
		}
		var derived Derived
		for _, stored := range entries {
			if err := l.replayEntry(next, stored, &derived); err != nil {
				return damaged("entry %d %v", next.tree.Size(), err)
			}
		}
		if l.published.Load() != nil {
			continue // a running log must be able to roll a broken-off replay back
		}
		l.state.Settle()
		if l.config.Reindex {
			if err := l.config.Store.PutDerived(ctx, derived); err != nil {
				return err
			}
		}
	}
	if next.tree.Root() != target.Root {
		return &DamageError{fmt.Sprintf("its tiles and entries do not lead to the signed root of size %d", target.Size), !l.config.Reindex}
	}
	next.checkpoint = target
	return nil
}

func (l *Log) replayEntry(next *snapshot, stored Entry, derived *Derived) error {
	if tiles.LeafHash(stored.Bytes) != stored.Hash {
		return errEntryAltered
	}
	entry, err := api.ParseEntry(stored.Bytes)
	if err != nil {
		return fmt.Errorf("cannot be parsed: %w", err)
	}
	batch := l.state.Prepare(entry.Note)
	l.stateMu.Lock()
	defer l.stateMu.Unlock()
	result, err := l.state.ApplyWalking(batch, next.tree.Size(), derive.Encoding.Distance)
	if err != nil {
		return fmt.Errorf("breaks the ledger's rules: %w", err)
	}
	next.lastTime = entry.Time
	l.extend(next, stored.Hash, result, derived)
	return nil
}

// extend adds to a snapshot the entry that the ledger has just applied.
func (l *Log) extend(next *snapshot, leaf tiles.Hash, applied ledger.Result, derived *Derived) {
	next.journal = l.state.AppendJournal(next.journal, applied.Logged)
	for _, full := range next.tree.Append(leaf) {
		derived.Tiles = append(derived.Tiles, Tile{full.Level, full.Index, full.Marshal(tiles.Width)})
		if full.Level == 0 {
			derived.Journals = append(derived.Journals, Journal{full.Index, l.state.SealJournal(next.journal, full.Index)})
			next.journal = slices.Grow([]byte(nil), len(next.journal))
		}
	}
}

// catchUp brings the log to the store's head.
func (l *Log) catchUp(ctx context.Context, head Head) error {
	now := l.published.Load()
	if !bytes.Equal(head.Checkpoint, now.checkpoint.Raw) {
		stored, err := l.openStored(head.Checkpoint)
		if err != nil {
			return err
		}
		if stored.Size <= now.tree.Size() {
			return &BehindError{Size: stored.Size, Signed: now.tree.Size(), Source: "this running process"}
		}
		next := *now
		if err := l.replay(ctx, &next, stored); err != nil {
			return err
		}
		if err := l.publish(&next); err != nil {
			return err
		}
	}
	return l.adopt(ctx, head)
}

// adopt takes over the parts of the store's head that are not in the tree.
func (l *Log) adopt(ctx context.Context, head Head) error {
	l.frozen.Store(head.Frozen)
	if current, _ := l.Cosigned(); head.Cosigned == nil || bytes.Equal(head.Cosigned, current.Raw) {
		return nil
	}
	cosigned, err := l.openStored(head.Cosigned)
	if err == nil {
		err = l.holds(ctx, l.published.Load(), cosigned.Size, cosigned.Root, "its last cosigned checkpoint")
	}
	if err == nil {
		l.offerCosigned(cosigned)
	}
	return err
}

func (l *Log) offerCosigned(checkpoint verify.Checkpoint) {
	for current := l.cosigned.Load(); current == nil || current.Size <= checkpoint.Size; current = l.cosigned.Load() {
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
	next.superseded = make(chan struct{})
	if previous := l.published.Swap(next); previous != nil {
		close(previous.superseded)
	}
	return nil
}
