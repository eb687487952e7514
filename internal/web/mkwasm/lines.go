package main

import (
	"bytes"
	"encoding/binary"
)

// The table of functions, as runtime/symtab.go and runtime/runtime2.go have laid it out since Go 1.20.
var tableMagic = []byte{0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8}

type tableHeader struct {
	Magic                                   [8]byte
	Count, _, _, _, _, _, Values, Functions uint64
}

type function struct {
	Entry, Name, Args, DeferReturn uint32
	Stack, Files, Lines            uint32 // places among the values, or 0 for none
	MoreCount                      uint32 // of the places that follow this record
	Unit, FirstLine                uint32
	Flags                          [4]byte
}

// blankLines zeroes the source positions in a module whose data is one segment. They are a
// twentieth of the download, and serve only the trace of a panic, which keeps its function names.
func blankLines(module []byte) error {
	start := bytes.Index(module, tableMagic)
	if start < 0 || start != bytes.LastIndex(module, tableMagic) {
		return errUnexpected
	}
	table := module[start:]
	var header tableHeader
	if !decodeAt(table, 0, &header) || header.Values > header.Functions || header.Functions > uint64(len(table)) {
		return errUnexpected
	}
	values, functions := table[header.Values:header.Functions], table[header.Functions:]
	kept := make([]byte, len(values))
	for i := range header.Count {
		var index struct{ Entry, At uint32 }
		var f function
		if !decodeAt(functions, 8*i, &index) || !decodeAt(functions, uint64(index.At), &f) || f.Entry != index.Entry || f.MoreCount > 16 {
			return errUnexpected
		}
		more := make([]uint32, f.MoreCount)
		if !decodeAt(functions, uint64(index.At)+uint64(binary.Size(f)), more) {
			return errUnexpected
		}
		for _, at := range append(more, f.Stack) {
			if err := copyValues(kept, values, uint64(at)); err != nil {
				return err
			}
		}
		f.Files, f.Lines, f.Unit, f.FirstLine = 0, 0, 0, 0
		if _, err := binary.Encode(functions[index.At:], binary.LittleEndian, f); err != nil {
			return err
		}
	}
	copy(values, kept)
	return nil
}

func decodeAt(data []byte, at uint64, into any) bool {
	_, err := binary.Decode(data[min(at, uint64(len(data))):], binary.LittleEndian, into)
	return err == nil
}

// copyValues copies the list that starts at a place: pairs of numbers, up to a zero in the place of any pair but the first.
func copyValues(to, from []byte, at uint64) error {
	if at == 0 {
		return nil
	}
	in := reader{rest: from}
	in.take(at)
	for isFirst := true; in.err == nil && (in.number() != 0 || isFirst); isFirst = false {
		in.number()
	}
	if in.err == nil {
		copy(to[at:], from[at:len(from)-len(in.rest)])
	}
	return in.err
}
