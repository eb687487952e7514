package index

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

// WriteRun merges the parts into the run of a span, and writes that to an empty file. Together
// they must have every pair of the span, once.
func WriteRun(ctx context.Context, file io.WriterAt, span Span, parts []Part) error {
	w := newWriter(file, span, parts)
	for pairs := merge(parts); ; {
		batch, err := pairs.next()
		if err := errors.Join(err, ctx.Err(), w.err); err != nil {
			return err
		}
		if len(batch) == 0 {
			return w.finish()
		}
		w.add(batch)
	}
}

// NewRun is WriteRun for a run that stays in memory.
func NewRun(ctx context.Context, span Span, parts []Part) (*Run, error) {
	pairs, subjects := bounds(parts)
	file := memoryFile(make([]byte, 0, 256+filterBlocks(subjects)*filterBlockSize+pairs*(pairSize+1)+maxHeight*childSize))
	if err := WriteRun(ctx, &file, span, parts); err != nil {
		return nil, err
	}
	r := &Run{memory: file}
	return r, r.open(uint64(len(file)))
}

type memoryFile []byte

func (f *memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	*f = append(*f, make([]byte, max(0, int(offset)+len(p)-len(*f)))...)
	return copy((*f)[offset:], p), nil
}

func filterBlocks(subjects uint64) uint64 { return 1 + subjects/subjectsPerBlock }

// writer takes pairs in rising order.
type writer struct {
	footer
	err error // the first of either stream

	filter      *bufio.Writer
	block       filterBlock
	blockNumber uint64
	subject     uint64 // of the last pair

	tree   *bufio.Writer
	offset uint64                // of the next node
	open   [maxHeight + 2][]byte // the unfinished node of each height
}

func newWriter(file io.WriterAt, span Span, parts []Part) *writer {
	pairs, subjects := bounds(parts)
	w := &writer{footer: footer{Span: span, Blocks: filterBlocks(subjects)}}
	w.offset = w.Blocks * filterBlockSize
	const largestBuffer = 256 << 10
	w.filter = bufio.NewWriterSize(io.NewOffsetWriter(file, 0), int(min(w.offset, largestBuffer)))
	w.tree = bufio.NewWriterSize(io.NewOffsetWriter(file, int64(w.offset)), int(min(1+pairs*pairSize/8, largestBuffer)))
	return w
}

func (w *writer) write(to *bufio.Writer, content []byte) {
	if _, err := to.Write(content); w.err == nil {
		w.err = err
	}
}

func (w *writer) add(pairs []Pair) {
	for _, p := range pairs {
		if p.Subject != w.subject || w.Pairs == 0 {
			w.advanceFilter(blockOf(p.Subject, w.Blocks))
			w.block.add(p.Subject)
			w.subject = p.Subject
			w.Subjects++
		}
		w.open[0] = p.append(w.open[0])
		w.Pairs++
		for height := 0; w.Pairs&(pairsUnder(height)-1) == 0; height++ {
			w.closeNode(height)
		}
	}
}

// advanceFilter writes the blocks below that one.
func (w *writer) advanceFilter(number uint64) {
	for ; w.blockNumber < number; w.blockNumber++ {
		w.block.seal(w.blockNumber)
		w.write(w.filter, w.block[:])
		w.block = filterBlock{}
	}
}

// closeNode writes the unfinished node of a height, and lists it in the one above.
func (w *writer) closeNode(height int) {
	node, hash := w.open[height], nodeHash
	if height == 0 {
		hash = leafHash
	}
	var first Pair
	if len(node) > 0 {
		first = readPair(node)
	}
	listed := newChild(first, hash(node), w.offset, node)
	w.write(w.tree, node)
	w.offset += uint64(len(node))
	w.open[height], w.open[height+1] = node[:0], append(w.open[height+1], listed[:]...)
}

func (w *writer) finish() error {
	height := 0
	for ; height == 0 || pairsUnder(height-1) < w.Pairs; height++ {
		if len(w.open[height]) > 0 || w.Pairs == 0 {
			w.closeNode(height)
		}
	}
	w.Top = *childAt(w.open[height], 0)
	w.advanceFilter(w.Blocks)
	end, err := binary.Append(nil, binary.BigEndian, w.footer)
	w.write(w.tree, binary.BigEndian.AppendUint32(end, crc32.Checksum(end, castagnoli)))
	return errors.Join(err, w.filter.Flush(), w.tree.Flush())
}
