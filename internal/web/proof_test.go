package web

import (
	"testing"

	"github.com/transparency-dev/merkle/proof"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestBranchesCoverEveryOtherEntryOnItsSide(t *testing.T) {
	for size := uint64(1); size <= 70; size++ {
		for index := range size {
			nodes, err := proof.Inclusion(index, size)
			if err != nil {
				t.Fatal(err)
			}
			hashes := make([][]byte, len(nodes.IDs))
			for i := range hashes {
				hashes[i] = make([]byte, 32)
			}
			path, err := nodes.Rehash(hashes, func(left, _ []byte) []byte { return left })
			if err != nil {
				t.Fatal(err)
			}
			sides := map[bool]uint64{}
			for _, branch := range drawProof(api.Inclusion{Index: index, Path: path}, trust.Checkpoint{Size: size}).Branches {
				sides[branch.Left] += branch.Entries
			}
			if sides[true] != index || sides[false] != size-index-1 {
				t.Errorf("entry %d of %d has %d to its left and %d to its right", index, size, sides[true], sides[false])
			}
		}
	}
}
