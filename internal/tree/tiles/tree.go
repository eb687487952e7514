package tiles

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/transparency-dev/merkle/compact"
	"github.com/transparency-dev/merkle/proof"
)

// Tile holds a tile's hashes and every complete node above them, laid out as a heap: nodes[1] is
// the root, and nodes[Width:] are the tile's own hashes.
type Tile struct{ nodes [2 * Width]Hash }

// ParseTile reads the hashes of a tile of that width.
func ParseTile(hashes []byte, width int) (*Tile, error) {
	if width > Width || len(hashes) != width*sha256.Size {
		return nil, fmt.Errorf("a tile of width %d cannot have %d bytes", width, len(hashes))
	}
	tile := new(Tile)
	for i := range width {
		tile.set(i, Hash(hashes[i*sha256.Size:]))
	}
	return tile, nil
}

// set stores the hash that follows all earlier ones, and the nodes that it completes.
func (t *Tile) set(position int, hash Hash) {
	i := Width + position
	for t.nodes[i] = hash; i > 1 && i%2 == 1; i /= 2 {
		t.nodes[i/2] = ParentHash(t.nodes[i-1], t.nodes[i])
	}
}

// Root returns the hash of a full tile, as the level above holds it.
func (t *Tile) Root() Hash { return t.nodes[1] }

// Marshal returns the first width hashes, end to end.
func (t *Tile) Marshal(width int) []byte {
	hashes := make([]byte, 0, width*sha256.Size)
	for i := range width {
		hashes = append(hashes, t.nodes[Width+i][:]...)
	}
	return hashes
}

// Full is a tile that has just been completed.
type Full struct {
	ID
	*Tile
}

// Source returns a full tile of the tree.
type Source func(level int, index uint64) (*Tile, error)

// Tree is the right edge of a tree: the partial tile of each level. The zero Tree is empty.
//
// A copy stays valid, and may be read by any goroutine, while one goroutine appends to the
// original: nodes are only ever written beyond what a copy's size lets it see.
type Tree struct {
	size uint64
	edge []*Tile
}

// NewTree makes the tree of that size from its partial tiles, which read returns as hashes end to
// end. The caller must compare its Root with a checkpoint.
func NewTree(size uint64, read func(ID) ([]byte, error)) (Tree, error) {
	tree := Tree{size, make([]*Tile, Levels(size))}
	for level := range tree.edge {
		id := At(level, size>>(Height*(level+1)), size)
		var hashes []byte
		var err error
		if id.Width > 0 {
			hashes, err = read(id)
			if err != nil {
				return Tree{}, err
			}
		}
		tree.edge[level], err = ParseTile(hashes, id.Width)
		if err != nil {
			return Tree{}, fmt.Errorf("%s: %w", id.Path(), err)
		}
	}
	return tree, nil
}

// Size returns the number of leaves.
func (t Tree) Size() uint64 { return t.size }

// Append adds a leaf hash and returns the tiles that it completes, the lowest first.
func (t *Tree) Append(hash Hash) (completed []Full) {
	position := t.size
	t.size++
	for level := 0; ; level++ {
		if level == len(t.edge) {
			t.edge = append(slices.Clip(t.edge), new(Tile))
		}
		tile := t.edge[level]
		tile.set(int(position%Width), hash)
		if position%Width != Width-1 {
			return completed
		}
		position, hash = position/Width, tile.Root()
		completed = append(completed, Full{ID{level, position, Width}, tile})
		t.edge = slices.Clone(t.edge)
		t.edge[level] = new(Tile)
	}
}

// Root returns the tree's root hash.
func (t Tree) Root() Hash {
	root, _ := t.RootAt(t.size, nil) // every node that it needs is on the edge
	return root
}

// RootAt returns the root that the tree had at an earlier size.
func (t Tree) RootAt(size uint64, full Source) (Hash, error) {
	if size == 0 {
		return Hash(Hasher.EmptyRoot()), nil
	}
	hashes, err := t.nodes(compact.RangeNodes(0, size, nil), full)
	if err != nil {
		return Hash{}, err
	}
	root := hashes[len(hashes)-1]
	for _, left := range slices.Backward(hashes[:len(hashes)-1]) {
		root = Hasher.HashChildren(left, root)
	}
	return Hash(root), nil
}

// Tile returns the tile at that level and index, be it partial or full.
func (t Tree) Tile(level int, index uint64, full Source) (*Tile, error) {
	switch At(level, index, t.size).Width {
	case 0:
		return nil, fmt.Errorf("a tree of size %d has no tile %d at level %d", t.size, index, level)
	case Width:
		return full(level, index)
	}
	return t.edge[level], nil
}

// Node returns the hash at that height of the tree; the leaves have height 0.
func (t Tree) Node(height uint, index uint64, full Source) ([]byte, error) {
	if index >= t.size>>height {
		return nil, fmt.Errorf("a tree of size %d has no node %d at height %d", t.size, index, height)
	}
	row := uint64(Width >> (height % Height))
	tile, err := t.Tile(int(height/Height), index/row, full)
	if err != nil {
		return nil, err
	}
	return tile.nodes[row+index%row][:], nil
}

func (t Tree) nodes(ids []compact.NodeID, full Source) (hashes [][]byte, err error) {
	hashes = make([][]byte, len(ids))
	for i, id := range ids {
		hashes[i], err = t.Node(id.Level, id.Index, full)
		if err != nil {
			return nil, err
		}
	}
	return hashes, nil
}

// ProveInclusion returns the path from a leaf to the root that the tree had at that size.
func (t Tree) ProveInclusion(index, size uint64, full Source) ([][]byte, error) {
	needed, err := proof.Inclusion(index, size)
	if err != nil {
		return nil, err
	}
	return t.prove(needed, full)
}

// ProveConsistency returns the proof that the tree at one size extends the tree at a smaller one.
func (t Tree) ProveConsistency(from, to uint64, full Source) ([][]byte, error) {
	needed, err := proof.Consistency(from, to)
	if err != nil {
		return nil, err
	}
	return t.prove(needed, full)
}

func (t Tree) prove(needed proof.Nodes, full Source) ([][]byte, error) {
	hashes, err := t.nodes(needed.IDs, full)
	if err != nil {
		return nil, err
	}
	return needed.Rehash(hashes, Hasher.HashChildren)
}
