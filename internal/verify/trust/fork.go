package trust

import (
	"errors"
	"math/bits"

	"github.com/transparency-dev/merkle/proof"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// ForkFormat names the JSON form of Fork.
const ForkFormat = "seedlog-fork/v1"

// Fork is evidence that a log has signed two histories.
//
// A consistency proof that fails shows nothing, as anyone can make one. So where the sizes differ,
// Proof places the smaller tree's last leaf in the larger tree. Its left-hand hashes give the root
// that the larger tree had at the smaller size, and that is not the root which the log signed.
type Fork struct {
	Format  string         `json:"format"`
	Smaller string         `json:"smaller"` // a signed checkpoint
	Larger  string         `json:"larger"`  // another, of the same size or more
	Proof   *api.LeafProof `json:"proof,omitempty"`
}

// NewFork puts together the evidence. The proof may be nil.
func NewFork(smaller, larger Checkpoint, leaf *api.LeafProof) Fork {
	return Fork{ForkFormat, string(smaller.Raw), string(larger.Raw), leaf}
}

// CheckFork returns nil if the evidence proves a fork.
func (p *Policy) CheckFork(fork Fork) error {
	p = p.WithoutQuorum()
	smaller, smallerErr := p.OpenCheckpoint([]byte(fork.Smaller))
	larger, largerErr := p.OpenCheckpoint([]byte(fork.Larger))
	if err := errors.Join(smallerErr, largerErr); err != nil {
		return err
	}
	if smaller.Origin != larger.Origin || smaller.Size == 0 || smaller.Size > larger.Size {
		return ErrForged.Errorf("these two checkpoints cannot be in conflict")
	}
	root := larger.Root
	if smaller.Size < larger.Size {
		if fork.Proof == nil {
			return ErrBadAnswer.Errorf("the log signed both checkpoints, but only it can show whether they conflict, and it did not")
		}
		if proof.VerifyInclusion(tiles.Hasher, smaller.Size-1, larger.Size, fork.Proof.Leaf, fork.Proof.Path, larger.Root[:]) != nil {
			return ErrForged.Errorf("the proof does not belong to the larger checkpoint")
		}
		root = earlierRoot(smaller.Size-1, larger.Size, fork.Proof)
	}
	if root == smaller.Root {
		return ErrForged.Errorf("these two checkpoints agree")
	}
	return nil
}

// earlierRoot returns the root of the tree that ended with a leaf, from its verified proof in a
// tree of that size. Below the point where the path joins the tree's right edge, the index's bits
// tell left from right; above it, every hash is on the left.
func earlierRoot(index, size uint64, leaf *api.LeafProof) api.Hash {
	root, inner := leaf.Leaf, bits.Len64(index^(size-1))
	for i, sibling := range leaf.Path {
		if i >= inner || index>>i&1 == 1 {
			root = tiles.Hasher.HashChildren(sibling, root)
		}
	}
	return api.Hash(root)
}
