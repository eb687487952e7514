//go:build unix

package storetest

import (
	"bytes"
	"context"
	"testing"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"
	tessera "github.com/transparency-dev/tessera/api"
	"github.com/transparency-dev/tessera/api/layout"
	"github.com/transparency-dev/tessera/fsck"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// fetcher is a log as Tessera reads it, at one checkpoint.
type fetcher struct {
	checkpoint []byte
	fetch      tiles.Fetch
}

func (f fetcher) ReadCheckpoint(context.Context) ([]byte, error) { return f.checkpoint, nil }

func (f fetcher) ReadTile(ctx context.Context, level, index uint64, width uint8) ([]byte, error) {
	return f.fetch(ctx, layout.TilePath(level, index, width))
}

func (f fetcher) ReadEntryBundle(ctx context.Context, index uint64, width uint8) ([]byte, error) {
	return f.fetch(ctx, layout.EntriesPath(index, width))
}

func leafHashes(data []byte) (hashes [][]byte, err error) {
	var bundle tessera.EntryBundle
	err = bundle.UnmarshalText(data)
	for _, entry := range bundle.Entries {
		hashes = append(hashes, rfc6962.DefaultHasher.HashLeaf(entry))
	}
	return hashes, err
}

// Audit demands that a log passes Tessera's fsck, holds only what was sent and that once, or single manifests, holds every
// receipt's entry at its index, and extends every receipt's checkpoint. The tree that it goes by is
// the merkle module's reference. It returns the log's size.
func (w *Workload) Audit(t testing.TB, fetch tiles.Fetch) uint64 {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	raw, err := fetch(t.Context(), "checkpoint")
	Must(t, err)
	final, err := log.OpenCheckpoint(w.Key, raw)
	Must(t, err)
	verifier, err := note.NewVerifier(w.Key.String())
	Must(t, err)
	source := fetcher{raw, fetch}

	tree, logged := testonly.New(rfc6962.DefaultHasher), map[string]bool{}
	isCovered := true
	for index := uint64(0); tree.Size() < final.Size; index++ {
		data, err := source.ReadEntryBundle(t.Context(), index, layout.PartialTileSize(0, index, final.Size))
		Must(t, err)
		var bundle tessera.EntryBundle
		Must(t, bundle.UnmarshalText(data))
		for _, entry := range bundle.Entries {
			_, sent, err := api.SplitEntry(entry)
			if err == nil && api.IsManifest(sent) { // fsck holds it against the entries
				if isCovered {
					t.Fatalf("entry %d is a manifest, and follows no new entry", tree.Size())
				}
			} else if err != nil || !w.notes[string(sent)] || logged[string(sent)] {
				t.Fatalf("entry %d was never sent, or is logged twice:\n%s", tree.Size(), entry)
			}
			logged[string(sent)], isCovered = true, api.IsManifest(sent)
			tree.AppendData(entry)
		}
	}
	Must(t, fsck.New(w.Key.Name, verifier, source, leafHashes, fsck.Opts{N: 2}).Check(t.Context()))

	checked := map[string]bool{}
	for _, receipt := range w.receipts {
		if receipt.Index >= final.Size || !bytes.Equal(tree.LeafHash(receipt.Index), rfc6962.DefaultHasher.HashLeaf(receipt.Entry)) {
			t.Fatalf("the receipt for entry %d is lost from the tree of size %d", receipt.Index, final.Size)
		}
		if checked[string(receipt.Checkpoint)] {
			continue
		}
		checked[string(receipt.Checkpoint)] = true
		shown, err := log.OpenCheckpoint(w.Key, receipt.Checkpoint)
		Must(t, err)
		Must(t, shown.Includes(receipt.Inclusion))
		if shown.Size > final.Size || !bytes.Equal(tree.HashAt(shown.Size), shown.Root[:]) {
			t.Fatalf("the log has forked: the tree of size %d does not extend the one of size %d", final.Size, shown.Size)
		}
	}
	return final.Size
}
