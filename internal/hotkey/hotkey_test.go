package hotkey

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"filippo.io/edwards25519"
)

func agree(t *testing.T, table *table, public [32]byte, message, signature []byte) (valid bool) {
	t.Helper()
	valid = ed25519.Verify(public[:], message, signature)
	if got := table != nil && verifyWithTable(table, &public, message, signature); got != valid {
		t.Fatalf("key %x, message %x, signature %x: got %v", public, message, signature, got)
	}
	return valid
}

func TestAgreesOnEveryChangedBit(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for round := range 200 {
		public, private, _ := ed25519.GenerateKey(random)
		key, message := [32]byte(public), make([]byte, round)
		table, signature := negatedKeyTable(&key), ed25519.Sign(private, message)
		if !agree(t, table, key, message, signature) || agree(t, table, key, append(message, 0), signature) || agree(t, table, key, message, signature[1:]) {
			t.Fatal("a good signature fails, or a bad one passes")
		}
		for bit := round; bit < 512; bit += 200 {
			changed := bytes.Clone(signature)
			changed[bit/8] ^= 1 << (bit % 8)
			agree(t, table, key, message, changed)
		}
	}
}

func TestMultiplesAtTheBordersOfDigits(t *testing.T) {
	for fill := range 256 {
		scalar, _ := new(edwards25519.Scalar).SetCanonicalBytes(append(bytes.Repeat([]byte{byte(fill)}, 31), 0x0f))
		for _, scalar := range []*edwards25519.Scalar{scalar, new(edwards25519.Scalar).Negate(scalar)} {
			sum := newTotal()
			if sum.addMultiple(baseTable(), scalar); !bytes.Equal(sum.encode(), new(edwards25519.Point).ScalarBaseMult(scalar).Bytes()) {
				t.Fatalf("%x is multiplied wrongly", scalar.Bytes())
			}
		}
	}
}

// Verifiers differ on keys and commitments of small order, and on their spare encodings.
func TestAgreesOnOddPoints(t *testing.T) {
	encoded, _ := hex.DecodeString("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05") // of order 8
	generator, err := new(edwards25519.Point).SetBytes(encoded)
	if err != nil {
		t.Fatal(err)
	}
	zeroPlusP, onePlusP := [32]byte(bytes.Repeat([]byte{0xff}, 32)), [32]byte(bytes.Repeat([]byte{0xff}, 32))
	zeroPlusP[0], onePlusP[0] = 0xed, 0xee
	points, point := [][32]byte{zeroPlusP, onePlusP, {1, 31: 0x80}, {2}}, edwards25519.NewIdentityPoint()
	for range 8 {
		points = append(points, [32]byte(point.Add(point, generator).Bytes()))
	}
	valid := 0
	for _, key := range points {
		table := negatedKeyTable(&key)
		for _, r := range points {
			for message := range byte(8) {
				if agree(t, table, key, []byte{message}, append(r[:], make([]byte, 32)...)) {
					valid++
				}
			}
		}
	}
	if valid < 50 {
		t.Errorf("only %d odd signatures are valid, which tests too little", valid)
	}
}

func TestAKeyGetsHot(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	for i := range byte(hotAfter + 20) {
		signature := ed25519.Sign(private, []byte{i})
		if !Verify([32]byte(public), []byte{i}, signature) || Verify([32]byte(public), []byte{i + 1}, signature) {
			t.Fatalf("signature %d", i)
		}
	}
	if used, _ := recent().Get([32]byte(public)); used.table.Load() == nil {
		t.Error("the key has no table")
	}
}

func FuzzAgreement(f *testing.F) {
	public, private, _ := ed25519.GenerateKey(rand.NewChaCha8([32]byte{}))
	f.Add([]byte(public), []byte("message"), ed25519.Sign(private, []byte("message")))
	f.Add([]byte{1}, []byte{}, append([]byte{1}, make([]byte, 63)...))
	f.Fuzz(func(t *testing.T, public, message, signature []byte) {
		var key [32]byte
		copy(key[:], public)
		agree(t, negatedKeyTable(&key), key, message, signature)
	})
}

func BenchmarkVerify(b *testing.B) {
	public, private, _ := ed25519.GenerateKey(nil)
	message := make([]byte, 250)
	signature := ed25519.Sign(private, message)
	b.Run("standard", func(b *testing.B) {
		for b.Loop() {
			ed25519.Verify(public, message, signature)
		}
	})
	b.Run("hot", func(b *testing.B) {
		for b.Loop() {
			Verify([32]byte(public), message, signature)
		}
	})
}
