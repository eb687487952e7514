package derive

import (
	"hash"
	"slices"
)

// ForceDigests makes the roller's last step give these digests in turn, and then the last one for
// ever, so that a test can reach fields that no known seed gives.
func (r *Roller) ForceDigests(digests ...[]byte) {
	step := &r.steps[len(r.steps)-1]
	step.keyed, step.keyVaries = false, false
	step.hash = &forcedHash{step.hash, digests}
}

type forcedHash struct {
	hash.Hash
	digests [][]byte
}

func (h *forcedHash) Sum(out []byte) []byte {
	digest := make([]byte, h.Size())
	copy(digest, h.digests[0])
	if len(h.digests) > 1 {
		h.digests = h.digests[1:]
	}
	return append(out, digest...)
}

// HasVaryingKey reports whether each digest takes a new HMAC key.
func (r *Roller) HasVaryingKey() bool {
	return slices.ContainsFunc(r.steps, func(step boundStep) bool { return step.keyVaries })
}

// ReplaceInvalidUTF8 is replaceInvalidUTF8.
var ReplaceInvalidUTF8 = replaceInvalidUTF8
