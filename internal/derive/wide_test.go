package derive_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func TestWideFieldsAgreeWithBigNumbers(t *testing.T) {
	const of = 1_000_000_007
	for bits := uint(50); bits <= 64; bits++ {
		for _, reduce := range []string{"remainder", "scale"} {
			game := onlyGame(t, document(`"bits": 32`, fmt.Sprint(`"bits": `, bits), "unbiased-remainder", reduce,
				plainDraw, fmt.Sprintf(`{"block": "repeat", "count": 4, "each": {"block": "draw", "of": %d}}`, of)))
			for nonce := range uint64(20) {
				mac := hmac.New(sha256.New, []byte(exampleSeed))
				fmt.Fprintf(mac, "%s:%d:0", exampleClient, nonce)
				digest := new(big.Int).SetBytes(mac.Sum(nil))
				var want []int64
				for i := range uint(4) {
					field := new(big.Int).Rsh(digest, 256-(i+1)*bits)
					field.Mod(field, new(big.Int).Lsh(big.NewInt(1), bits))
					if reduce == "scale" {
						field.Rsh(field.Mul(field, big.NewInt(of)), bits)
					}
					want = append(want, field.Mod(field, big.NewInt(of)).Int64())
				}
				if got := roll(t, game, example, nonce).Values(); !slices.Equal(got, want) {
					t.Fatalf("%d bits, %s, nonce %d: got %v, want %v", bits, reduce, nonce, got, want)
				}
			}
		}
	}
}

func TestTheHighestFieldsOf64Bits(t *testing.T) {
	digest := append(slices.Repeat([]byte{0xff}, 8), 0, 0, 0, 0, 0, 0, 0, 7)
	for result, want := range map[string]string{
		plainDraw:                      "7", // 100 does not divide 2^64, so the first field is rejected
		`{"block": "draw", "of": 256}`: "255",
		`{"block": "formula", "x": {"block": "field"}, "formula": "x / 4294967296 / 4294967296 * 10"}`: "10",
	} {
		roller := newRoller(t, onlyGame(t, document(`"bits": 32`, `"bits": 64`, plainDraw, result)), example)
		roller.ForceDigests(digest)
		if got, err := roller.Roll(0); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v, want %s", result, got, err, want)
		}
	}
	_, err := derive.Parse([]byte(document(`"bits": 32`, `"bits": 54`, plainDraw, `{"block": "field"}`)))
	if err == nil || !strings.Contains(err.Error(), "too large to be a value") {
		t.Errorf("a wide field as an outcome: %v", err)
	}
}
