package web

import (
	"encoding/base64"
	"math/bits"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The picture of a Merkle path is a spine from the root down to the entry, with a branch for each
// hash of the proof. These are its measures, in the units of the SVG.
const (
	proofTop  = 46 // where the spine starts
	proofStep = 30
)

type proofView struct {
	Index, Size uint64
	Root        string
	Branches    []branch // from the root downwards
	LeafY       int
	Height      int
}

// branch is a subtree beside the path: one hash that stands for a run of entries.
type branch struct {
	Y       int
	Left    bool
	Hash    string
	Entries uint64
}

func drawProof(entry api.Inclusion, under trust.Checkpoint) *proofView {
	view := &proofView{Index: entry.Index, Size: under.Size, Root: shortBase64(under.Root[:], 12)}
	// RFC 6962: the left subtree takes the largest power of two below the size.
	index, size := entry.Index, under.Size
	for depth := range entry.Path {
		left := uint64(1) << (bits.Len64(size-1) - 1)
		b := branch{Y: proofTop + depth*proofStep, Left: index >= left, Hash: shortBase64(entry.Path[len(entry.Path)-1-depth], 6)}
		if b.Left {
			b.Entries, index, size = left, index-left, size-left
		} else {
			b.Entries, size = size-left, left
		}
		view.Branches = append(view.Branches, b)
	}
	view.LeafY = proofTop + len(entry.Path)*proofStep + proofStep/2
	view.Height = view.LeafY + proofStep
	return view
}

// shortBase64 returns the start of a hash as receipts and checkpoints spell it.
func shortBase64(hash []byte, length int) string {
	return base64.StdEncoding.EncodeToString(hash)[:length] + "…"
}
