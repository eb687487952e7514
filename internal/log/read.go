package log

import (
	"bytes"
	"context"
	"errors"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Everything that is read from the store is checked against the signed tree before it is served:
// a flipped bit must not reach a cache that keeps it for ever, or a monitor that takes it for a lie.

var errEntryAltered = errors.New("is missing, or does not match its hash")

// Damage returns the last damage that a read has met, or nil. Such a read fails, and all else
// carries on, as the tree is sound.
func (l *Log) Damage() *DamageError { return l.damage.Load() }

func (l *Log) report(damage *DamageError) error {
	if last := l.damage.Swap(damage); last == nil || *last != *damage {
		l.config.Logger.Error("a read failed", "error", damage)
	}
	return damage
}

// readError is indexError for a read.
func (l *Log) readError(err error) error {
	if damage, isDamage := errors.AsType[*DamageError](indexError(err)); isDamage {
		return l.report(damage)
	}
	return err
}

func (l *Log) storedTile(ctx context.Context, level int, index uint64) (*tiles.Tile, error) {
	hashes, err := l.config.Store.Tile(ctx, level, index)
	if err != nil {
		return nil, err
	}
	tile, err := tiles.ParseTile(hashes, tiles.Width)
	if err != nil {
		return nil, l.report(damagedIndex("tile %d of level %d is missing or cut short", index, level))
	}
	return tile, nil
}

// fullTiles reads the full tiles of a snapshot, and checks each against the one above.
func (l *Log) fullTiles(ctx context.Context, in *snapshot) (source tiles.Source) {
	return func(level int, index uint64) (*tiles.Tile, error) {
		id := tiles.ID{Level: level, Index: index, Width: tiles.Width}
		if tile, cached := l.tiles.Get(id); cached {
			return tile, nil
		}
		tile, err := l.storedTile(ctx, level, index)
		if err != nil {
			return nil, err
		}
		want, err := in.tree.Node(uint(level+1)*tiles.Height, index, source)
		if err != nil {
			return nil, err
		}
		if tile.Root() != tiles.Hash(want) {
			return nil, l.report(damagedIndex("tile %d of level %d does not match the tree", index, level))
		}
		l.tiles.Add(id, tile)
		return tile, nil
	}
}

// readEntries returns the entries at rising indexes, through the cache.
func (l *Log) readEntries(ctx context.Context, in *snapshot, indexes []uint64) ([][]byte, error) {
	if err := l.config.BeforeRead(ctx, len(indexes)); err != nil {
		return nil, err
	}
	entries := make([][]byte, len(indexes))
	var missing []uint64
	for i, index := range indexes {
		entries[i], _ = l.entries.Get(index)
		if entries[i] == nil {
			missing = append(missing, index)
		}
	}
	if missing == nil {
		return entries, nil
	}
	read, err := l.storedEntries(ctx, in, missing)
	if err != nil {
		return nil, err
	}
	for i, index := range indexes {
		if entries[i] == nil {
			entries[i], read = read[0], read[1:]
			l.entries.Add(index, entries[i])
		}
	}
	return entries, nil
}

func (l *Log) storedEntries(ctx context.Context, in *snapshot, indexes []uint64) ([][]byte, error) {
	stored, err := l.config.Store.Entries(ctx, indexes)
	if err != nil {
		return nil, err
	}
	entries, source := make([][]byte, len(indexes)), l.fullTiles(ctx, in)
	for i, index := range indexes {
		want, err := in.tree.Node(0, index, source)
		if err != nil {
			return nil, err
		}
		entries[i] = stored[i].Bytes
		if tiles.LeafHash(entries[i]) != tiles.Hash(want) {
			return nil, l.report(damaged("entry %d %v", index, errEntryAltered))
		}
	}
	return entries, nil
}

// reaching returns a snapshot of at least that size. Behind a load balancer, a client may know of
// entries that another process has added.
func (l *Log) reaching(ctx context.Context, size uint64) (*snapshot, error) {
	if l.config.Poll > 0 && l.published.Load().tree.Size() < size {
		if err := l.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	now := l.published.Load()
	if now.tree.Size() < size {
		return nil, api.Errorf(api.CodeNotFound, "the log has only %d entries", now.tree.Size())
	}
	return now, nil
}

// Entries returns the entries at the indexes, which must rise.
func (l *Log) Entries(ctx context.Context, indexes []uint64) ([][]byte, error) {
	if len(indexes) == 0 {
		return nil, nil
	}
	now, err := l.reaching(ctx, min(indexes[len(indexes)-1], api.MaxNumber)+1)
	if err != nil {
		return nil, err
	}
	return l.readEntries(ctx, now, indexes)
}

// Tile returns a tile or an entry bundle, of any width that the tree has reached.
func (l *Log) Tile(ctx context.Context, id tiles.ID) ([]byte, error) {
	shift := tiles.Height * max(id.Level, 0)
	if id.Index >= api.MaxNumber>>(shift+tiles.Height) {
		return nil, api.Errorf(api.CodeNotFound, "no log is large enough to have that tile")
	}
	now, err := l.reaching(ctx, (id.Index*tiles.Width+uint64(id.Width))<<shift)
	if err != nil {
		return nil, err
	}
	if id.Level == tiles.EntriesLevel {
		entries, err := l.storedEntries(ctx, now, Range(id.Index*tiles.Width, uint64(id.Width)))
		return tiles.MarshalEntries(entries), err
	}
	tile, err := now.tree.Tile(id.Level, id.Index, l.fullTiles(ctx, now))
	if err != nil {
		return nil, err
	}
	return tile.Marshal(id.Width), nil
}

// ProveInclusion returns a leaf's hash and its path in the tree of that size.
func (l *Log) ProveInclusion(ctx context.Context, index, size uint64) (*api.LeafProof, error) {
	if index >= size {
		return nil, api.Errorf(api.CodeBadRequest, "index must be below size")
	}
	now, err := l.reaching(ctx, size)
	if err != nil {
		return nil, err
	}
	source := l.fullTiles(ctx, now)
	leaf, err := now.tree.Node(0, index, source)
	if err != nil {
		return nil, err
	}
	path, err := now.tree.ProveInclusion(index, size, source)
	return &api.LeafProof{Leaf: bytes.Clone(leaf), Path: path}, err
}

// ProveConsistency returns the proof that the tree of one size extends the tree of a smaller one.
func (l *Log) ProveConsistency(ctx context.Context, from, to uint64) (*api.Consistency, error) {
	if from > to {
		return nil, api.Errorf(api.CodeBadRequest, "from must not be above to")
	}
	now, err := l.reaching(ctx, to)
	if err != nil {
		return nil, err
	}
	path, err := now.tree.ProveConsistency(from, to, l.fullTiles(ctx, now))
	return &api.Consistency{From: from, Path: path}, err
}

// prove bundles entries with their proofs under one of the snapshot's checkpoints.
func (l *Log) prove(
	ctx context.Context, in *snapshot, under trust.Checkpoint, indexes []uint64, entries [][]byte, since uint64,
) (*api.Bundle, error) {
	source := l.fullTiles(ctx, in)
	bundle := &api.Bundle{Checkpoint: under.Raw, Entries: make([]api.Inclusion, len(indexes))}
	for i, index := range indexes {
		path, err := in.tree.ProveInclusion(index, under.Size, source)
		if err != nil {
			return nil, err
		}
		bundle.Entries[i] = api.Inclusion{Index: index, Entry: entries[i], Path: path}
	}
	if from, to := min(since, under.Size), max(since, under.Size); 0 < from && from < to && to <= in.tree.Size() {
		path, err := in.tree.ProveConsistency(from, to, source)
		if err != nil {
			return nil, err
		}
		bundle.Consistency = &api.Consistency{From: from, Path: path}
	}
	return bundle, nil
}
