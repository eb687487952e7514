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
	if end, steps := e.Seek(link, target, limit); end == target {
		return steps, true
	}
	return 0, false
}

// Seek is Walk, but stops early at the target. It lets a caller take a long walk in parts.
func (e Encoding) Seek(link, target [32]byte, limit uint64) (end [32]byte, steps uint64) {
	for ; steps < limit && link != target; steps++ {
		e.step(&link)
	}
	return link, steps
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
