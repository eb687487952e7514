// Package tiles keeps an RFC 6962 Merkle tree as C2SP tlog-tiles. It does no I/O.
package tiles

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/transparency-dev/tessera/api/layout"
)

// A tile spans Height levels of the tree and, when full, holds Width hashes.
const (
	Height = 8
	Width  = 1 << Height
)

// EntriesLevel is the Level of an entry bundle: the leaves under a tile of level 0.
const EntriesLevel = -1

// ID names a tile or an entry bundle.
type ID struct {
	Level int
	Index uint64
	Width int // 1 to Width
}

// At returns the tile at that level and index as a tree of that size has it. Its Width is 0 if
// the tree has no such tile.
func At(level int, index, size uint64) ID {
	count := size >> (Height * max(level, 0))
	switch {
	case index < count/Width:
		return ID{level, index, Width}
	case index == count/Width:
		return ID{level, index, int(count % Width)}
	}
	return ID{level, index, 0}
}

// Levels returns how many levels of tiles a tree of that size has.
func Levels(size uint64) int {
	levels := 0
	for ; size > 0; size >>= Height {
		levels++
	}
	return levels
}

// Path returns the tile's path below a log's URL, such as tile/0/x001/234.p/17.
func (id ID) Path() string {
	partial := uint8(id.Width % Width)
	if id.Level == EntriesLevel {
		return layout.EntriesPath(id.Index, partial)
	}
	return layout.TilePath(uint64(id.Level), id.Index, partial)
}

// ParsePath is the inverse of Path, and accepts no other spelling.
func ParsePath(path string) (ID, error) {
	level, rest, _ := strings.Cut(strings.TrimPrefix(path, "tile/"), "/")
	isBundle := level == "entries"
	if isBundle {
		level = "0"
	}
	height, index, partial, err := layout.ParseTileLevelIndexPartial(level, rest)
	id := ID{int(height), index, int(partial)}
	if isBundle {
		id.Level = EntriesLevel
	}
	if partial == 0 {
		id.Width = Width
	}
	if err != nil || id.Path() != path {
		return ID{}, fmt.Errorf("%.80q is not the path of a tile", path)
	}
	return id, nil
}

// MarshalEntries returns an entry bundle: each entry behind its length.
func MarshalEntries(entries [][]byte) []byte {
	size := 0
	for _, entry := range entries {
		size += 2 + len(entry)
	}
	bundle := make([]byte, 0, size)
	for _, entry := range entries {
		bundle = append(binary.BigEndian.AppendUint16(bundle, uint16(len(entry))), entry...)
	}
	return bundle
}

// ParseEntries reads an entry bundle of that width. The entries point into it.
func ParseEntries(bundle []byte, width int) ([][]byte, error) {
	entries := make([][]byte, width)
	for i := range entries {
		if len(bundle) < 2 || len(bundle)-2 < int(binary.BigEndian.Uint16(bundle)) {
			return nil, fmt.Errorf("the entry bundle ends within entry %d of its %d", i, width)
		}
		end := 2 + int(binary.BigEndian.Uint16(bundle))
		entries[i], bundle = bundle[2:end:end], bundle[end:]
	}
	if len(bundle) != 0 {
		return nil, errors.New("the entry bundle goes on after its last entry")
	}
	return entries, nil
}
