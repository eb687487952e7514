package recovery

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/textfile"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	receiptSuffix  = ".tlog-proof"
	maxReceiptSize = 1 << 20
)

// receipts are those that operators have handed over. Each holds one entry, and a checkpoint that
// the restored log has to reach.
type receipts struct {
	key     api.Key
	entries map[uint64][]byte
	trees   map[signed]bool
	largest trust.Checkpoint
	signers map[string]bool
	count   int
	foreign int // of other logs, which are passed over
}

func newReceipts(key api.Key) *receipts {
	return &receipts{key: key, entries: map[uint64][]byte{}, trees: map[signed]bool{}, signers: map[string]bool{}}
}

// readReceipts reads files, and the receipts in and below folders.
func readReceipts(ctx context.Context, key api.Key, paths []string) (*receipts, error) {
	r := newReceipts(key)
	for _, root := range paths {
		before := r.count
		if err := r.addAll(ctx, root); err != nil {
			return nil, err
		}
		if r.count == before {
			return nil, fmt.Errorf("%s holds no receipt of the log %s: give its %s files, or folders of them",
				root, key.Name, receiptSuffix)
		}
	}
	return r, nil
}

func (r *receipts) addAll(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.addFile(root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, file fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return fmt.Errorf("reading %s: %w", root, err)
		}
		isSidecar := strings.HasPrefix(file.Name(), "._") // which macOS adds to archives
		if file.IsDir() || isSidecar || !strings.EqualFold(filepath.Ext(path), receiptSuffix) {
			return nil
		}
		return r.addFile(filepath.Join(root, path))
	})
}

// addFile passes over no damaged receipt, as that may be the one which shows the log to be longer.
func (r *receipts) addFile(path string) error {
	text, err := readHandedOver(path)
	if err != nil {
		return err
	}
	if err := r.add(text); err != nil {
		return fmt.Errorf("the receipt %s cannot be used, so ask for it again: %w", path, err)
	}
	return nil
}

// readHandedOver reads a receipt or a checkpoint, and undoes what mail and editors do to its ends.
func readHandedOver(path string) ([]byte, error) {
	text, err := textfile.Read(path, maxReceiptSize)
	return append(bytes.TrimSpace(text), '\n'), err
}

func (r *receipts) add(text []byte) error {
	receipt, err := api.ParseReceipt(text)
	if err != nil {
		return err
	}
	if claimed, err := trust.ParseCheckpoint(receipt.Checkpoint); err == nil && claimed.Origin != r.key.Name {
		r.foreign++
		return nil
	}
	checkpoint, signedByLog := withoutCosignatures(r.key, receipt.Checkpoint)
	if !signedByLog {
		return fmt.Errorf("its checkpoint is not signed by %s", r.key)
	}
	if err := checkpoint.Includes(receipt.Inclusion); err != nil {
		return err
	}
	entry, err := api.ParseEntry(receipt.Entry)
	if err != nil {
		return err
	}
	r.count++
	r.signers[entry.Signer] = true
	r.entries[receipt.Index] = receipt.Entry
	r.trees[signed{checkpoint.Size, checkpoint.Root, "a receipt"}] = true
	if checkpoint.Size > r.largest.Size {
		r.largest = checkpoint
	}
	return nil
}

func (r *receipts) source() *source {
	read := func(_ context.Context, first, count uint64) ([]log.Entry, error) {
		entries := make([]log.Entry, count)
		for i, index := range log.Range(first, count) {
			if entry, found := r.entries[index]; found {
				entries[i] = log.Entry{Hash: tiles.LeafHash(entry), Bytes: entry}
			}
		}
		return entries, nil
	}
	return &source{name: "the receipts", read: read, checkpoint: r.largest}
}

// unheard returns the operators that have handed over no receipt.
func (r *receipts) unheard(operators []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(operators)), func(name string) bool {
		return name == api.Registrar || r.signers[name]
	})
}
