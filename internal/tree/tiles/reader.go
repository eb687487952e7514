package tiles

import (
	"context"
	"crypto/sha256"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
)

// cachedTiles is how many verified tiles a Reader keeps, at 16 KiB each.
const cachedTiles = 128

// Fetch returns the bytes at a path below a log's URL, or in a copy of the log.
type Fetch func(ctx context.Context, path string) ([]byte, error)

// MismatchError says that a source gave bytes which the root does not vouch for. Tiles are not
// signed, so the bytes may come from anyone on the way. Any other error of a Reader is its Fetch's.
type MismatchError struct {
	// ID is the tile or bundle at fault. It is zero if the partial tiles do not add up to the
	// root, for then any of them may be.
	ID    ID
	cause string
}

func (e *MismatchError) Error() string { return e.cause }

func mismatch(id ID, format string, args ...any) error {
	return &MismatchError{id, id.Path() + ": " + fmt.Sprintf(format, args...)}
}

// Reader reads one tree from a tlog-tiles source that it does not trust, and returns only what it
// has checked against the root. It is safe for concurrent use if its Fetch is.
type Reader struct {
	fetch    Fetch
	tree     Tree
	verified *lru.Cache[ID, *Tile]
}

// NewReader fetches the right edge of the tree of that size and checks it against the root. Both
// must come from a verified checkpoint.
func NewReader(ctx context.Context, fetch Fetch, size uint64, root Hash) (*Reader, error) {
	verified, err := lru.New[ID, *Tile](cachedTiles)
	if err != nil {
		return nil, err
	}
	r := &Reader{fetch: fetch, verified: verified}
	r.tree, err = NewTree(size, func(id ID) ([]byte, error) { return r.hashes(ctx, id) })
	if err != nil {
		return nil, err
	}
	if r.tree.Root() != root {
		return nil, &MismatchError{cause: fmt.Sprintf("the partial tiles of size %d do not add up to the checkpoint's root", size)}
	}
	return r, nil
}

// Tree returns the tree's right edge. With Source it gives earlier roots and proofs.
func (r *Reader) Tree() Tree { return r.tree }

// Source returns the tree's full tiles, each checked against the one above it.
func (r *Reader) Source(ctx context.Context) Source {
	return func(level int, index uint64) (*Tile, error) {
		id := ID{level, index, Width}
		if tile, cached := r.verified.Get(id); cached {
			return tile, nil
		}
		parent, err := r.Tile(ctx, level+1, index/Width)
		if err != nil {
			return nil, err
		}
		hashes, err := r.hashes(ctx, id)
		if err != nil {
			return nil, err
		}
		tile, err := ParseTile(hashes, Width)
		if err != nil || tile.Root() != parent.Hash(int(index%Width)) {
			return nil, mismatch(id, "its hashes do not add up to the one that the checkpoint vouches for")
		}
		r.verified.Add(id, tile)
		return tile, nil
	}
}

// Tile returns the tile at that level and index, be it partial or full. At gives its width.
func (r *Reader) Tile(ctx context.Context, level int, index uint64) (*Tile, error) {
	return r.tree.Tile(level, index, r.Source(ctx))
}

// Entries returns the entries of the bundle at that index, which start at entry index*Width.
func (r *Reader) Entries(ctx context.Context, index uint64) ([][]byte, error) {
	leaves, err := r.Tile(ctx, 0, index)
	if err != nil {
		return nil, err
	}
	id := At(EntriesLevel, index, r.tree.size)
	bundle, width, err := r.read(ctx, id)
	if err != nil {
		return nil, err
	}
	entries, err := ParseEntries(bundle, width)
	if err != nil {
		return nil, mismatch(id, "%v", err)
	}
	for i, entry := range entries[:id.Width] {
		if LeafHash(entry) != leaves.Hash(i) {
			return nil, mismatch(id, "entry %d is not the one that the checkpoint vouches for", index*Width+uint64(i))
		}
	}
	return entries[:id.Width], nil
}

// Hash returns one of the tile's own hashes.
func (t *Tile) Hash(position int) Hash { return t.nodes[Width+position] }

// hashes returns a tile's bytes, of the right length but not yet verified.
func (r *Reader) hashes(ctx context.Context, id ID) ([]byte, error) {
	hashes, width, err := r.read(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(hashes) != width*sha256.Size {
		return nil, mismatch(id, "it has %d bytes in place of %d", len(hashes), width*sha256.Size)
	}
	return hashes[:id.Width*sha256.Size], nil
}

// read fetches a tile or bundle. A source may drop a partial one once it has the full one, so that
// is tried next; width says which it was.
func (r *Reader) read(ctx context.Context, id ID) (content []byte, width int, err error) {
	content, err = r.fetch(ctx, id.Path())
	if err != nil && id.Width < Width && ctx.Err() == nil {
		if full, fullErr := r.fetch(ctx, ID{id.Level, id.Index, Width}.Path()); fullErr == nil {
			return full, Width, nil
		}
	}
	return content, id.Width, err
}
