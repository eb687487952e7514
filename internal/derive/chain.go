package derive

import (
	"crypto/sha256"
	"encoding/hex"
)

// Walk hashes a chain's link steps times towards the terminating hash, and returns where it ends.
// Each step is SHA-256 of the link in this encoding: its 64 hex digits, or its 32 bytes.
func (e Encoding) Walk(link [32]byte, steps uint64) [32]byte {
	for range steps {
		e.step(&link)
	}
	return link
}

// Distance returns how many steps lead from link to target, or false if more than limit would.
func (e Encoding) Distance(link, target [32]byte, limit uint64) (uint64, bool) {
	for steps := uint64(0); ; steps++ {
		if link == target {
			return steps, true
		}
		if steps == limit {
			return 0, false
		}
		e.step(&link)
	}
}

func (e Encoding) step(link *[32]byte) {
	if e == Bytes {
		*link = sha256.Sum256(link[:])
		return
	}
	var text [64]byte
	hex.Encode(text[:], link[:])
	*link = sha256.Sum256(text[:])
}
