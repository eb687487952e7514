package main

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func tableOf(values string, f function) (table []byte) {
	const valuesAt = 72
	header := tableHeader{Magic: [8]byte(tableMagic), Count: 1, Values: valuesAt, Functions: valuesAt + uint64(len(values))}
	for _, part := range []any{header, []byte(values), []uint32{f.Entry, 8}, f, []uint32{9}} {
		table, _ = binary.Append(table, binary.LittleEndian, part)
	}
	return table
}

func withLines() []byte {
	return tableOf("\x00"+"\x00\x01\x02\x01\x00"+"\x06\x07\x00"+"\x04\x05\x00", function{Entry: 7, Stack: 1, Lines: 6, Files: 6, FirstLine: 3, MoreCount: 1})
}

func TestOnlySourcePositionsAreBlanked(t *testing.T) {
	got := withLines()
	want := tableOf("\x00"+"\x00\x01\x02\x01\x00"+"\x00\x00\x00"+"\x04\x05\x00", function{Entry: 7, Stack: 1, MoreCount: 1})
	if err := blankLines(got); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if blankLines(want[:len(want)-1]) == nil || blankLines(want[1:]) == nil {
		t.Error("a table that is cut short passed")
	}
}

func FuzzBlankLines(f *testing.F) {
	f.Add(withLines())
	f.Fuzz(func(t *testing.T, module []byte) {
		before := bytes.Clone(module)
		_ = blankLines(module) // most are no table
		for i := range module {
			if module[i] != 0 && module[i] != before[i] {
				t.Fatalf("byte %d is neither kept nor blank", i)
			}
		}
	})
}
