package tiles

import (
	"crypto/sha256"

	"github.com/transparency-dev/merkle"
	"github.com/transparency-dev/merkle/rfc6962"
)

// Hash is a node of the tree.
type Hash = [sha256.Size]byte

// Hasher is that of RFC 6962.
var Hasher merkle.LogHasher = hasher{rfc6962.DefaultHasher}

// hasher spares the library's hasher two of its three allocations for each node of a proof.
type hasher struct{ merkle.LogHasher }

func (h hasher) HashChildren(left, right []byte) []byte {
	if len(left) != sha256.Size || len(right) != sha256.Size {
		return h.LogHasher.HashChildren(left, right)
	}
	parent := ParentHash(Hash(left), Hash(right))
	return parent[:]
}

// LeafHash returns the node that stands for an entry.
func LeafHash(entry []byte) Hash { return Hash(Hasher.HashLeaf(entry)) }

// ParentHash returns the node above two others.
func ParentHash(left, right Hash) Hash {
	buffer := [1 + 2*sha256.Size]byte{rfc6962.RFC6962NodeHashPrefix}
	copy(buffer[1:], left[:])
	copy(buffer[1+sha256.Size:], right[:])
	return sha256.Sum256(buffer[:])
}
