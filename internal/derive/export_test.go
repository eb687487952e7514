package derive

// ForceDigests makes the roller's last step give these digests in turn, and then the last one for
// ever, so that a test can reach fields that no known seed gives.
func (r *Roller) ForceDigests(digests ...[]byte) {
	step := &r.steps[len(r.steps)-1]
	step.keyed, step.keyVaries = false, false
	step.hash = &forcedHash{step.hash, digests}
}

type forcedHash struct {
	resumableHash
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

// ReplaceInvalidUTF8 is replaceInvalidUTF8.
var ReplaceInvalidUTF8 = replaceInvalidUTF8
