package main

import (
	"bytes"
	"testing"
)

const (
	start      = "\x00asm\x01\x00\x00\x00" + "\x05\x03\x01\x00\x01" // and a memory section
	scattered  = start + "\x0b\x0e\x02" + "\x00\x41\x05\x0b\x01c" + "\x00\x41\x01\x0b\x02ab" + "\x00\x02\x01x"
	contiguous = start + "\x0b\x0c\x01" + "\x00\x41\x00\x0b\x06\x00ab\x00\x00c" + "\x00\x02\x01x"
)

func TestSegmentsAreJoinedAndAllElseStays(t *testing.T) {
	if got, err := joinSegments([]byte(scattered)); err != nil || string(got) != contiguous {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := joinSegments([]byte(scattered[:len(scattered)-6])); err == nil {
		t.Error("a module that is cut short passed")
	}
}

func FuzzJoinSegments(f *testing.F) {
	f.Add([]byte(scattered))
	f.Fuzz(func(t *testing.T, module []byte) {
		once, err := joinSegments(module)
		if err != nil {
			return
		}
		if twice, err := joinSegments(once); err != nil || !bytes.Equal(once, twice) {
			t.Errorf("joining again changed the module: %v", err)
		}
	})
}
