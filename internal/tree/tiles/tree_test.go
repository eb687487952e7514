package tiles_test

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"

	"github.com/seedlog/seedlog/internal/tree/tiles"
)

func TestTreeAgreesWithReference(t *testing.T) {
	reference, full := testonly.New(rfc6962.DefaultHasher), map[tiles.ID]*tiles.Tile{}
	var source tiles.Source = func(level int, index uint64) (*tiles.Tile, error) {
		if tile := full[tiles.ID{Level: level, Index: index, Width: tiles.Width}]; tile != nil {
			return tile, nil
		}
		return nil, fmt.Errorf("tile %d of level %d was never completed", index, level)
	}
	var tree tiles.Tree
	copies := []tiles.Tree{tree}
	for size := uint64(1); size <= 66_000; size++ {
		entry := fmt.Append(nil, size)
		reference.AppendData(entry)
		for _, tile := range tree.Append(tiles.LeafHash(entry)) {
			full[tile.ID] = tile.Tile
		}
		if size < 20 || size%9973 == 0 || (size+1)%256 < 3 && (size < 600 || size > 65_500) {
			copies = append(copies, tree)
		}
	}
	for i, early := range copies { // each has seen the original grow
		size := early.Size()
		reloaded, err := tiles.NewTree(size, func(id tiles.ID) ([]byte, error) {
			tile, err := early.Tile(id.Level, id.Index, source)
			return tile.Marshal(id.Width), err
		})
		past, pastErr := tree.RootAt(size, source)
		if want := tiles.Hash(reference.HashAt(size)); err != nil || pastErr != nil || early.Root() != want || reloaded.Root() != want || past != want {
			t.Fatalf("size %d has a wrong root (%v, %v)", size, err, pastErr)
		}
		for _, smaller := range copies[:i] {
			at := smaller.Size()
			inclusion, err := early.ProveInclusion(at, size, source)
			if want, _ := reference.InclusionProof(at, size); err != nil || fmt.Sprint(inclusion) != fmt.Sprint(want) {
				t.Fatalf("inclusion of %d in %d is wrong (%v)", at, size, err)
			}
			consistency, err := tree.ProveConsistency(at, size, source)
			if want, _ := reference.ConsistencyProof(at, size); err != nil || fmt.Sprint(consistency) != fmt.Sprint(want) {
				t.Fatalf("consistency of %d and %d is wrong (%v)", at, size, err)
			}
		}
	}
	if _, err := copies[3].ProveInclusion(0, 9, source); err == nil {
		t.Error("a tree proves a size that it has not reached")
	}
}

func TestLayoutOfSize70000(t *testing.T) {
	var got []string
	for level := tiles.EntriesLevel; level < tiles.Levels(70_000); level++ {
		got = append(got, tiles.At(level, 70_000>>(8*(max(level, 0)+1)), 70_000).Path())
	}
	want := []string{"tile/entries/273.p/112", "tile/0/273.p/112", "tile/1/001.p/17", "tile/2/000.p/1"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	for _, path := range []string{"tile/0/7", "tile/00/007", "tile/0/x000/007", "tile/0/007.p/0", "tile/0/007.p/256", "tile/0/007.p/01", "tile/64/000", "0/000"} {
		if id, err := tiles.ParsePath(path); err == nil {
			t.Errorf("%s reads as %+v", path, id)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add("tile/entries/x001/x234/067.p/8")
	f.Add("tile/3/000")
	f.Fuzz(func(t *testing.T, path string) {
		if id, err := tiles.ParsePath(path); err == nil && (id.Width < 1 || id.Width > tiles.Width || id.Level < -1 || id.Level > 63) {
			t.Fatalf("%q reads as %+v", path, id)
		}
	})
}

func FuzzEntryBundle(f *testing.F) {
	f.Add(tiles.MarshalEntries([][]byte{[]byte("one"), {}}), uint8(2))
	f.Fuzz(func(t *testing.T, bundle []byte, width uint8) {
		if entries, err := tiles.ParseEntries(bundle, int(width)); err == nil && !bytes.Equal(tiles.MarshalEntries(entries), bundle) {
			t.Fatalf("%q does not read back", bundle)
		}
	})
}
