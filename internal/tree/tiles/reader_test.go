package tiles_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"

	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// staticLog is a log's files by path.
type staticLog map[string][]byte

func (l staticLog) fetch(_ context.Context, path string) ([]byte, error) {
	if content, found := l[path]; found {
		return content, nil
	}
	return nil, fs.ErrNotExist
}

func numberedEntry(i uint64) []byte { return fmt.Appendf(nil, "entry %d", i) }

// newStaticLog lays out a tree of that size. Its root comes from another implementation.
func newStaticLog(size uint64) (staticLog, tiles.Hash) {
	files, reference := staticLog{}, testonly.New(rfc6962.DefaultHasher)
	var tree tiles.Tree
	var entries [][]byte
	for i := range size {
		entries = append(entries, numberedEntry(i))
		reference.AppendData(entries[i])
		for _, full := range tree.Append(tiles.LeafHash(entries[i])) {
			files[full.Path()] = full.Marshal(tiles.Width)
		}
	}
	for level := range tiles.Levels(size) {
		if id := tiles.At(level, size>>(tiles.Height*(level+1)), size); id.Width > 0 {
			tile, _ := tree.Tile(level, id.Index, nil)
			files[id.Path()] = tile.Marshal(id.Width)
		}
	}
	for index, bundle := range slices.Collect(slices.Chunk(entries, tiles.Width)) {
		files[tiles.At(tiles.EntriesLevel, uint64(index), size).Path()] = tiles.MarshalEntries(bundle)
	}
	return files, tiles.Hash(reference.Hash())
}

func readWholeLog(t *testing.T, files staticLog, size uint64, root tiles.Hash) error {
	t.Helper()
	reader, err := tiles.NewReader(t.Context(), files.fetch, size, root)
	if err != nil {
		return err
	}
	for next := uint64(0); next < size; {
		entries, err := reader.Entries(t.Context(), next/tiles.Width)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if next >= size || !slices.Equal(entry, numberedEntry(next)) {
				t.Fatalf("entry %d of %d is %q", next, size, entry)
			}
			next++
		}
	}
	return nil
}

func TestReaderReadsEverySize(t *testing.T) {
	for _, size := range []uint64{0, 1, 255, 256, 257, 512, 700, 65536, 65536 + 257} {
		files, root := newStaticLog(size)
		if err := readWholeLog(t, files, size, root); err != nil {
			t.Errorf("size %d: %v", size, err)
		}
	}
}

func TestReaderFallsBackToFullTiles(t *testing.T) {
	_, root := newStaticLog(100)
	later, _ := newStaticLog(300)
	if err := readWholeLog(t, later, 100, root); err != nil {
		t.Fatal(err)
	}
}

func TestReaderTellsDamageFromAbsence(t *testing.T) {
	const size = 600
	files, root := newStaticLog(size)
	for path, content := range files {
		flipped := slices.Clone(content)
		flipped[len(flipped)-1] ^= 1
		for _, damaged := range [][]byte{flipped, content[:len(content)-1], append(slices.Clone(content), 0), {}} {
			source := maps.Clone(files)
			source[path] = damaged
			mismatch, ok := errors.AsType[*tiles.MismatchError](readWholeLog(t, source, size, root))
			if !ok || (mismatch.ID != tiles.ID{} && mismatch.ID.Path() != path) {
				t.Errorf("damage to %s gives %v", path, mismatch)
			}
		}
		source := maps.Clone(files)
		delete(source, path)
		if err := readWholeLog(t, source, size, root); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the absence of %s gives %v", path, err)
		}
	}
}
