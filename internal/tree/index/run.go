package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"sort"

	"github.com/seedlog/seedlog/api"
)

// A stored run is its filter, a B-tree with each node behind its children, and a footer. A leaf is
// the pairs of a few pages. Any other node lists its children, each with its first pair, its hash
// in the run's Merkle tree, its place and its checksum. So a search and its proof read one node a
// level, and next to nothing is kept in memory.
const (
	// PagePairs is how many pairs a page has. Only a run's last page has fewer.
	PagePairs = 16
	pageSize  = PagePairs * pairSize
	leafPages = 4
	leafPairs = leafPages * PagePairs
	fanOut    = 16
	maxHeight = 10 // of the root above the leaves
)

// ErrDamaged says that a stored run is not as it was written.
var ErrDamaged = errors.New("a run of the index is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// child is how a node lists another.
type child [pairSize + len(api.Hash{}) + 8 + crc32.Size]byte

const childSize = uint64(len(child{}))

func newChild(first Pair, hash api.Hash, offset uint64, node []byte) child {
	listed := binary.BigEndian.AppendUint64(append(first.append(make([]byte, 0, childSize)), hash[:]...), offset)
	return child(binary.BigEndian.AppendUint32(listed, crc32.Checksum(node, castagnoli)))
}

func childAt(node []byte, i uint64) *child { return (*child)(node[i*childSize:]) }

func (c *child) hash() api.Hash { return api.Hash(c[pairSize:]) }
func (c *child) offset() uint64 { return binary.BigEndian.Uint64(c[childSize-12:]) }

func (c *child) matches(node []byte) bool {
	return crc32.Checksum(node, castagnoli) == binary.BigEndian.Uint32(c[childSize-crc32.Size:])
}

// footer ends a stored run, before its own checksum.
type footer struct {
	Span
	Pairs    uint64
	Subjects uint64
	Blocks   uint64 // of the filter
	Top      child
}

// Run is the sorted pairs of a span of entries. It never changes, and is safe for concurrent use.
type Run struct {
	footer
	height int
	filter []byte // nil if it is not in memory

	file   io.ReaderAt
	memory []byte // in place of a file
}

// OpenRun reads the run that WriteRun has put in a file of that size.
func OpenRun(file io.ReaderAt, size int64) (*Run, error) {
	r := &Run{file: file}
	return r, r.open(uint64(size))
}

func (r *Run) open(size uint64) error {
	length := uint64(binary.Size(r.footer))
	if size < length+crc32.Size {
		return ErrDamaged
	}
	stored, err := r.read(size-length-crc32.Size, length+crc32.Size)
	if err != nil {
		return err
	}
	if crc32.Checksum(stored[:length], castagnoli) != binary.BigEndian.Uint32(stored[length:]) {
		return ErrDamaged
	}
	if _, err := binary.Decode(stored, binary.BigEndian, &r.footer); err != nil {
		return err
	}
	if r.Blocks == 0 || r.Blocks > size/filterBlockSize || r.Pairs > size/pairSize {
		return ErrDamaged
	}
	for pairsUnder(r.height) < r.Pairs {
		r.height++
	}
	return r.loadFilter()
}

func (r *Run) read(offset, size uint64) ([]byte, error) {
	if r.file == nil {
		return r.memory[offset : offset+size], nil
	}
	return r.readInto(make([]byte, size), offset)
}

func (r *Run) readInto(buffer []byte, offset uint64) ([]byte, error) {
	if r.file == nil {
		return r.read(offset, uint64(len(buffer)))
	}
	switch n, err := r.file.ReadAt(buffer, int64(offset)); {
	case n == len(buffer):
		return buffer, nil
	case errors.Is(err, io.EOF):
		return nil, ErrDamaged
	default:
		return nil, fmt.Errorf("reading a run of the index: %w", err)
	}
}

// Head returns what a manifest says of the run.
func (r *Run) Head() api.RunHead {
	return api.RunHead{First: r.First, End: r.End, Pairs: r.Pairs, Root: r.Top.hash()}
}

// Until returns the run for a span with another end, which must have the same pairs.
func (r *Run) Until(end uint64) *Run {
	same := *r
	same.End = end
	return &same
}

// pairsUnder returns how many pairs a full node of that height has below it.
func pairsUnder(height int) uint64 { return leafPairs << (4 * height) }

func ceilDiv(a, b uint64) uint64 { return (a + b - 1) / b }

// walker reads a run, and keeps the last node of each height.
type walker struct {
	*Run
	path [maxHeight + 1]struct {
		number uint64
		node   []byte
	}
}

func (w *walker) count() uint64 { return w.Pairs }

// node returns the node with that number among those of its height.
func (w *walker) node(height int, number uint64) ([]byte, error) {
	kept := &w.path[height]
	if kept.node != nil && kept.number == number {
		return kept.node, nil
	}
	listed := &w.Top
	if height < w.height {
		parent, err := w.node(height+1, number/fanOut)
		if err != nil {
			return nil, err
		}
		listed = childAt(parent, number%fanOut)
	}
	pairs := min(pairsUnder(height), w.Pairs-number*pairsUnder(height))
	size := pairs * pairSize
	if height > 0 {
		size = ceilDiv(pairs, pairsUnder(height-1)) * childSize
	}
	node, err := w.read(listed.offset(), size)
	if err != nil {
		return nil, err
	}
	if w.file != nil && !listed.matches(node) {
		return nil, ErrDamaged
	}
	kept.number, kept.node = number, node
	return node, nil
}

func (w *walker) search(p Pair) (uint64, error) {
	number := uint64(0)
	for height := w.height; ; height-- {
		node, err := w.node(height, number)
		if err != nil {
			return 0, err
		}
		if height == 0 {
			return number*leafPairs + countBelow(p, node, pairSize), nil
		}
		number = number*fanOut + max(countBelow(p, node, childSize), 1) - 1
	}
}

// countBelow counts the records, of that size and each starting with a pair, that lie below p.
func countBelow(p Pair, records []byte, size uint64) uint64 {
	return uint64(sort.Search(len(records)/int(size), func(i int) bool { return !readPair(records[uint64(i)*size:]).less(p) }))
}

func (w *walker) page(number uint64) ([]byte, error) {
	leaf, err := w.node(0, number/leafPages)
	if err != nil {
		return nil, err
	}
	return pageOf(leaf, number%leafPages), nil
}

func pageOf(leaf []byte, i uint64) []byte {
	return leaf[i*pageSize : min((i+1)*pageSize, uint64(len(leaf)))]
}

func (w *walker) subtree(first, end uint64) (api.Hash, error) {
	width := end - first
	if end*PagePairs >= w.Pairs { // on the right edge it stands in for a wider one, which is listed higher up
		width = 1 << bits.TrailingZeros64(first|1<<62)
	}
	height := 0
	for height < w.height && pairsUnder(height)/PagePairs <= width {
		height++
	}
	pages := pairsUnder(height) / PagePairs
	node, err := w.node(height, first/pages)
	if err != nil {
		return api.Hash{}, err
	}
	from, to := first%pages, first%pages+end-first
	if height == 0 {
		return leafHash(node[from*pageSize : min(to*pageSize, uint64(len(node)))]), nil
	}
	unit := pages / fanOut
	return nodeHash(node[from/unit*childSize : ceilDiv(to, unit)*childSize]), nil
}

// leaves returns the pairs under the node of height 1 with that number, in one read.
func (w *walker) leaves(number uint64, buffer []byte) ([]byte, error) {
	if w.height == 0 {
		return w.node(0, 0)
	}
	parent, err := w.node(1, number)
	if err != nil {
		return nil, err
	}
	size := min(pairsUnder(1), w.Pairs-number*pairsUnder(1)) * pairSize
	pairs, err := w.readInto(buffer[:size], childAt(parent, 0).offset())
	if err != nil || w.file == nil {
		return pairs, err
	}
	const leafSize = leafPairs * pairSize
	for i := range ceilDiv(size, leafSize) {
		if !childAt(parent, i).matches(pairs[i*leafSize : min((i+1)*leafSize, size)]) {
			return nil, ErrDamaged
		}
	}
	return pairs, nil
}
