package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// The table of functions, as runtime/symtab.go and runtime/runtime2.go have laid it out since Go 1.20.
var tableMagic = []byte{0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8}

type tableHeader struct {
	Magic                                           [8]byte
	Count, _, _, Names, Units, _, Values, Functions uint64 // the names of files lie between Units and Values
}

// function is followed by MoreCount places among the values, and then by DataCount places of other data.
type function struct {
	Entry, Name, Args, DeferReturn uint32
	Stack, Files, Lines            uint32 // places among the values, or 0 for none
	MoreCount                      uint32
	Unit, FirstLine                uint32
	Flags                          [3]byte
	DataCount                      uint8
}

// From internal/abi/symtab.go. WebAssembly has no preemption, and only a trace prints arguments.
const (
	unsafePoints, argumentsLive  = 0, 3 // among a function's further values
	argumentLayout, argumentSets = 5, 6 // among its other data
	noData                       = ^uint32(0)
)

// anonymous is the name of every function that loses its own. The runtime takes a method's name
// apart when its receiver is nil, so it has that form.
const anonymous = "_.(*_)._\x00"

// blankTraces drops what serves only the trace of a panic from a module whose data is one segment:
// source positions, arguments, and the names that the runtime does not read. They are a twelfth of
// the download, and logcli gives the same panic with all of them.
func blankTraces(module []byte) error {
	start := bytes.Index(module, tableMagic)
	if start < 0 || start != bytes.LastIndex(module, tableMagic) {
		return errUnexpected
	}
	table := module[start:]
	var h tableHeader
	if !decodeAt(table, 0, &h) || !slices.IsSorted([]uint64{h.Names, h.Units, h.Values, h.Functions, uint64(len(table))}) {
		return errUnexpected
	}
	b := blanker{names: table[h.Names:h.Units], values: table[h.Values:h.Functions], functions: table[h.Functions:]}
	b.keptNames, b.keptValues = make([]byte, len(b.names)), make([]byte, len(b.values))
	if copy(b.keptNames, anonymous) != len(anonymous) {
		return errUnexpected
	}
	for i := range h.Count {
		if err := b.blank(i); err != nil {
			return err
		}
	}
	copy(b.names, b.keptNames)
	copy(b.values, b.keptValues)
	clear(table[h.Units:h.Values])
	return nil
}

// blanker holds the parts of the table, and what is to stay of two of them.
type blanker struct {
	names, values, functions []byte
	keptNames, keptValues    []byte
}

// blank rewrites the record of one function, and keeps what it still refers to.
func (b *blanker) blank(number uint64) error {
	var index struct{ Entry, At uint32 }
	var f function
	if !decodeAt(b.functions, 8*number, &index) || !decodeAt(b.functions, uint64(index.At), &f) || f.Entry != index.Entry || f.MoreCount > 16 {
		return errUnexpected
	}
	places, placesAt := make([]uint32, f.MoreCount+uint32(f.DataCount)), uint64(index.At)+uint64(binary.Size(f))
	if !decodeAt(b.functions, placesAt, places) {
		return errUnexpected
	}
	more, data := places[:f.MoreCount], places[f.MoreCount:]
	setPlaces(more, 0, unsafePoints, argumentsLive)
	setPlaces(data, noData, argumentLayout, argumentSets)
	for _, at := range append([]uint32{f.Stack}, more...) {
		if err := copyValues(b.keptValues, b.values, uint64(at)); err != nil {
			return err
		}
	}
	if err := b.settleName(&f); err != nil {
		return err
	}
	f.Files, f.Lines, f.Unit, f.FirstLine = 0, 0, 0, 0
	_, recordErr := binary.Encode(b.functions[index.At:], binary.LittleEndian, f)
	_, placesErr := binary.Encode(b.functions[placesAt:], binary.LittleEndian, places)
	return errors.Join(recordErr, placesErr)
}

// settleName keeps the names by which the runtime knows its own goroutines and reflection's frames.
func (b *blanker) settleName(f *function) error {
	name, _, ended := bytes.Cut(b.names[min(uint64(f.Name), uint64(len(b.names))):], []byte{0})
	switch {
	case !ended:
		return errUnexpected
	case !bytes.HasPrefix(name, []byte("runtime.")) && !bytes.HasPrefix(name, []byte("reflect.")):
		f.Name = 0
	case f.Name < uint32(len(anonymous)):
		return errUnexpected
	default:
		copy(b.keptNames[f.Name:], name)
	}
	return nil
}

func setPlaces(places []uint32, value uint32, indexes ...int) {
	for _, i := range indexes {
		if i < len(places) {
			places[i] = value
		}
	}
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
