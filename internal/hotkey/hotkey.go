// Package hotkey verifies Ed25519 signatures over twice as fast as crypto/ed25519 when a few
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
	"encoding/binary"
	"sync"
	"sync/atomic"

	"filippo.io/edwards25519"
	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	window = 6
	digits = 253/window + 1 // a scalar has 253 bits, and the last digit takes a carry
	half   = 1 << (window - 1)

	// A table takes 220 KB, and as long to make as five verifications.
	maxKeys  = 128
	hotAfter = 32 // good signatures
)

// table[i][j] is (j+1)·2^(window·i) times a point.
type table [digits][half]edwards25519.Point

func newTable(point *edwards25519.Point) *table {
	t, unit := new(table), new(edwards25519.Point).Set(point)
	for i := range t {
		t[i][0].Set(unit)
		for j := 1; j < half; j++ {
			t[i][j].Add(&t[i][j-1], unit)
		}
		unit.Add(&t[i][half-1], &t[i][half-1])
	}
	return t
}

// addMultiple adds scalar times the table's point to sum, by digits from -half+1 to half.
func (t *table) addMultiple(sum *edwards25519.Point, scalar *edwards25519.Scalar) {
	var padded [34]byte
	copy(padded[:], scalar.Bytes())
	carry := 0
	for i := range t {
		digit := carry + int(binary.LittleEndian.Uint16(padded[i*window/8:])>>(i*window%8))%(1<<window)
		if carry = 0; digit > half {
			digit, carry = digit-1<<window, 1
		}
		if digit > 0 {
			sum.Add(sum, &t[i][digit-1])
		} else if digit < 0 {
			sum.Subtract(sum, &t[i][-digit-1])
		}
	}
}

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
	r := edwards25519.NewIdentityPoint()
	baseTable().addMultiple(r, s)
	negatedKey.addMultiple(r, k)
	return bytes.Equal(r.Bytes(), signature[:32])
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
