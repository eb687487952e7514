package main

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
)

// tableOf lays out a table of one function.
func tableOf(names, files, values string, f function, places ...uint32) (table []byte) {
	header := tableHeader{Magic: [8]byte(tableMagic), Count: 1, Names: 72}
	header.Units = header.Names + uint64(len(names))
	header.Values = header.Units + uint64(len(files))
	header.Functions = header.Values + uint64(len(values))
	for _, part := range []any{header, []byte(names + files + values), []uint32{f.Entry, 8}, f, places} {
		table, _ = binary.Append(table, binary.LittleEndian, part)
	}
	return table
}

func withTraces(name string) []byte {
	f := function{Entry: 7, Name: 9, Stack: 1, Lines: 6, Files: 6, FirstLine: 3, MoreCount: 2, DataCount: 8}
	return tableOf("go:first\x00"+name+"\x00", "a.go", "\x00"+"\x00\x01\x02\x01\x00"+"\x06\x07\x00"+"\x04\x05\x00", f, 6, 9, 1, 2, 3, 4, 5, 6, 7, 8)
}

func TestOnlyWhatServesATraceIsBlanked(t *testing.T) {
	for name, isKept := range map[string]bool{"runtime.main": true, "reflect.makeFuncStub": true, "main.(*host).Get": false} {
		f, kept := function{Entry: 7, Name: 9, Stack: 1, MoreCount: 2, DataCount: 8}, name
		if !isKept {
			f.Name, kept = 0, strings.Repeat("\x00", len(name))
		}
		got := withTraces(name)
		want := tableOf(anonymous+kept+"\x00", "\x00\x00\x00\x00", "\x00"+"\x00\x01\x02\x01\x00"+"\x00\x00\x00"+"\x04\x05\x00",
			f, 0, 9, 1, 2, 3, 4, 5, noData, noData, 8)
		if err := blankTraces(got); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		if blankTraces(want[:len(want)-1]) == nil || blankTraces(want[1:]) == nil {
			t.Error("a table that is cut short passed")
		}
	}
}

func FuzzBlankTraces(f *testing.F) {
	f.Add(withTraces("runtime.main"))
	f.Fuzz(func(t *testing.T, module []byte) {
		before := bytes.Clone(module)
		_ = blankTraces(module) // most are no table
		for i := range module {
			if module[i] != before[i] && module[i] != 0xff && strings.IndexByte(anonymous, module[i]) < 0 {
				t.Fatalf("byte %d is neither kept nor blank", i)
			}
		}
	})
}
