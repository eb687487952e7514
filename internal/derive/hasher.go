package derive

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding"
	"hash"
	"strings"
)

// algorithm is a hash function, alone or in an HMAC.
type algorithm struct {
	keyed bool
	size  int // of a digest, in bytes
}

func findAlgorithm(name string) (algorithm, error) {
	a := algorithm{keyed: strings.HasPrefix(name, "hmac-"), size: sha256.Size}
	if strings.HasSuffix(name, "512") {
		a.size = sha512.Size
	}
	return a, oneOf("hash", name, "hmac-sha256", "hmac-sha512", "sha256", "sha512")
}

func (a algorithm) title() string {
	name := "SHA512"
	if a.size == sha256.Size {
		name = "SHA256"
	}
	if a.keyed {
		return "HMAC-" + name
	}
	return name
}

// resumableHash is what the standard library's SHA-2 hashes are documented to be.
type resumableHash interface {
	hash.Hash
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// hasher computes hashes and HMACs (RFC 2104) without allocating. crypto/hmac allocates for every
// new key, and several schemes put the nonce in the key.
type hasher struct {
	hash         resumableHash
	inner, outer []byte // the hash's states after the two padded keys
	block        [sha512.BlockSize]byte
}

func (a algorithm) newHash() resumableHash {
	if a.size == sha256.Size {
		return sha256.New().(resumableHash)
	}
	return sha512.New().(resumableHash)
}

// sum overwrites out, which may be the message, with the plain hash of the message.
func (h *hasher) sum(out, message []byte) []byte {
	h.hash.Reset()
	h.hash.Write(message)
	return h.hash.Sum(out[:0])
}

func (h *hasher) setKey(key []byte) {
	block := h.block[:h.hash.BlockSize()]
	clear(block)
	if len(key) > len(block) {
		h.sum(block, key)
	} else {
		copy(block, key)
	}
	h.inner = h.stateAfter(h.inner, block, 0x36)
	h.outer = h.stateAfter(h.outer, block, 0x36^0x5c)
}

func (h *hasher) stateAfter(state, block []byte, mask byte) []byte {
	for i := range block {
		block[i] ^= mask
	}
	h.hash.Reset()
	h.hash.Write(block)
	state, err := h.hash.AppendBinary(state[:0])
	must(err)
	return state
}

// mac overwrites out with the HMAC of the message under the last key.
func (h *hasher) mac(out, message []byte) []byte {
	return h.resume(out, h.outer, h.resume(out, h.inner, message))
}

func (h *hasher) resume(out, state, message []byte) []byte {
	must(h.hash.UnmarshalBinary(state))
	h.hash.Write(message)
	return h.hash.Sum(out[:0])
}
