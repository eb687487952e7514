package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// From the WebAssembly core specification's binary format.
const (
	headerSize       = 8
	dataSection      = 11
	dataCountSection = 12
	maxImage         = 1 << 26
)

var (
	activeSegment = []byte{0x00, 0x41} // for memory 0, at i32.const
	endOfOffset   = []byte{0x0b}

	errUnexpected = errors.New("the WebAssembly is not laid out as Go's linker used to")
)

// joinSegments rewrites a module's data as one segment that fills memory alike. Go's linker cuts the
// data at runs of zeros into 100,000 segments, whose offsets do not compress as the zeros would:
// they are a twelfth of the download.
func joinSegments(module []byte) ([]byte, error) {
	in := reader{rest: module}
	out := slices.Clone(in.take(headerSize))
	for len(in.rest) > 0 && in.err == nil {
		id := in.number()
		section := in.take(in.number())
		if id == dataCountSection {
			return nil, errUnexpected
		}
		if id == dataSection {
			image, err := memoryImage(section)
			if err != nil {
				return nil, err
			}
			section = slices.Concat([]byte{1}, activeSegment, []byte{0}, endOfOffset, sized(image))
		}
		out = append(binary.AppendUvarint(out, id), sized(section)...)
	}
	return out, in.err
}

// memoryImage returns what a data section makes of zeroed memory.
func memoryImage(section []byte) (image []byte, err error) {
	in := reader{rest: section}
	for count := in.number(); count > 0 && in.err == nil; count-- {
		in.expect(activeSegment)
		offset := in.number() // signed, which for a positive one is the same
		in.expect(endOfOffset)
		data := in.take(in.number())
		if offset > maxImage {
			return nil, errUnexpected
		}
		image = append(image, make([]byte, max(0, int(offset)+len(data)-len(image)))...)
		copy(image[offset:], data)
	}
	return image, in.err
}

func sized(content []byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
}

// reader keeps its first error.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) take(n uint64) (taken []byte) {
	if n > uint64(len(r.rest)) {
		r.err = errUnexpected
		return nil
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.err = errUnexpected
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) expect(want []byte) {
	if !bytes.Equal(r.take(uint64(len(want))), want) {
		r.err = errUnexpected
	}
}
