package derive

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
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

func (a algorithm) newHash() hash.Hash {
	if a.size == sha256.Size {
		return sha256.New()
	}
	return sha512.New()
}

// hasher computes one step's hashes and HMACs. Only a new key allocates.
type hasher struct {
	hash    hash.Hash
	withKey hash.Hash // the HMAC under the last key
	used    bool      // withKey has taken a message
}

// sum overwrites out, which may be the message, with the plain hash of the message.
func (h *hasher) sum(out, message []byte) []byte {
	h.hash.Reset()
	h.hash.Write(message)
	return h.hash.Sum(out[:0])
}

func (s *boundStep) setKey(key []byte) {
	s.withKey, s.used = hmac.New(s.newHash, key), false
}

// mac overwrites out with the HMAC of the message under the last key.
func (h *hasher) mac(out, message []byte) []byte {
	if h.used { // the first Reset saves the padded key's state, which is wasted on a key that is used once
		h.withKey.Reset()
	}
	h.used = true
	h.withKey.Write(message)
	return h.withKey.Sum(out[:0])
}
