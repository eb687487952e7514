package index

import (
	"crypto/sha256"
	"math/bits"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// These are the hashes of RFC 6962. Merging spends most of its time here, so they allocate nothing.

func pageHash(page []byte) api.Hash {
	var buffer [1 + pageSize]byte
	return sha256.Sum256(append(buffer[:1], page...))
}

// leftShare returns how many of a tree's two or more leaves are in its left subtree.
func leftShare(leaves uint64) uint64 { return 1 << (bits.Len64(leaves-1) - 1) }

// leafHash returns the root over the pages that these pairs fill.
func leafHash(pairs []byte) api.Hash {
	switch pages := ceilDiv(uint64(len(pairs)), pageSize); pages {
	case 0:
		return sha256.Sum256(nil)
	case 1:
		return pageHash(pairs)
	default:
		split := leftShare(pages) * pageSize
		return tiles.ParentHash(leafHash(pairs[:split]), leafHash(pairs[split:]))
	}
}

// nodeHash returns the root over these children.
func nodeHash(children []byte) api.Hash {
	count := uint64(len(children)) / childSize
	if count == 1 {
		return childAt(children, 0).hash()
	}
	split := leftShare(count) * childSize
	return tiles.ParentHash(nodeHash(children[:split]), nodeHash(children[split:]))
}
