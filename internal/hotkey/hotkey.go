// Package hotkey verifies Ed25519 signatures about three times as fast as crypto/ed25519 when a few
// keys sign nearly everything, as a log's operators do.
//
// It checks the very equation that the standard library does, R = [S]B - [k]A with R compared by
// its encoding, so the two agree on every input, odd keys included. Only the arithmetic differs: a
// table of a key's multiples replaces the 253 doublings. All of it is public data, so it need not
// take constant time.
package hotkey

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"sync"
	"sync/atomic"

	"filippo.io/edwards25519"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A table takes 165 KB, and as long to make as a hundred verifications.
const (
	maxKeys  = 128
	hotAfter = 200 // good signatures
)

var baseTable = sync.OnceValue(func() *table { return newTable(edwards25519.NewGeneratorPoint()) })

// negatedKeyTable returns the table of -A, or nil if the key is not a point.
func negatedKeyTable(public *[ed25519.PublicKeySize]byte) *table {
	point, err := new(edwards25519.Point).SetBytes(public[:])
	if err != nil {
		return nil
	}
	return newTable(point.Negate(point))
}

func verifyWithTable(negatedKey *table, public *[ed25519.PublicKeySize]byte, message, signature []byte) bool {
	if len(signature) != ed25519.SignatureSize {
		return false
	}
	s, err := new(edwards25519.Scalar).SetCanonicalBytes(signature[32:])
	if err != nil {
		return false
	}
	hash := sha512.New()
	hash.Write(signature[:32])
	hash.Write(public[:])
	hash.Write(message)
	k, _ := new(edwards25519.Scalar).SetUniformBytes(hash.Sum(nil)) // fails only for another length
	r := newTotal()
	r.addMultiple(baseTable(), s)
	r.addMultiple(negatedKey, k)
	return bytes.Equal(r.encode(), signature[:32])
}

type usage struct {
	good  atomic.Int32
	table atomic.Pointer[table]
}

var recent = sync.OnceValue(func() *lru.Cache[[ed25519.PublicKeySize]byte, *usage] {
	cache, _ := lru.New[[ed25519.PublicKeySize]byte, *usage](maxKeys) // fails only for a size below 1
	return cache
})

// Verify is ed25519.Verify. It is safe for concurrent use.
func Verify(public [ed25519.PublicKeySize]byte, message, signature []byte) bool {
	used, known := recent().Get(public)
	if known && used.table.Load() != nil {
		return verifyWithTable(used.table.Load(), &public, message, signature)
	}
	if !ed25519.Verify(public[:], message, signature) {
		return false
	}
	if !known {
		recent().Add(public, new(usage))
	} else if used.good.Add(1) == hotAfter {
		used.table.Store(negatedKeyTable(&public))
	}
	return true
}
