package bls_test

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	curve "github.com/consensys/gnark-crypto/ecc/bls12-381"
	"github.com/consensys/gnark-crypto/ecc/bls12-381/fp"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/beacon/bls"
)

// refused returns the places of the rounds that the chain did not sign.
func refused(t testing.TB, chain beacon.Chain, rounds ...beacon.Round) (places []int) {
	t.Helper()
	valid, err := bls.Verifier{}.Verify(chain, rounds)
	if err != nil {
		t.Fatal(err)
	}
	for i := range rounds {
		if !valid[i] {
			places = append(places, i)
		}
	}
	return places
}

func signed(chain beacontest.Chain, count int) []beacon.Round {
	rounds := make([]beacon.Round, count)
	for i := range rounds {
		rounds[i] = chain.Round(uint64(i + 1))
	}
	return rounds
}

func plus(t *testing.T, signature beacon.Signature, offset *curve.G1Affine) beacon.Signature {
	var point curve.G1Affine
	if _, err := point.SetBytes(signature[:]); err != nil {
		t.Fatal(err)
	}
	return point.Add(&point, offset).Bytes()
}

func TestARealRound(t *testing.T) {
	round := beacontest.Recorded()
	before, after := round, round
	before.Number--
	after.Number++
	if got := refused(t, beacon.Quicknet(), before, round, after, beacontest.Local().Round(round.Number)); !slices.Equal(got, []int{0, 2, 3}) {
		t.Errorf("refused %v", got)
	}
}

func TestABatchNamesItsFalseSignatures(t *testing.T) {
	chain := beacontest.Local()
	rounds := signed(chain, 300)
	// Neither a swap nor opposite errors change a plain sum.
	rounds[0].Signature, rounds[1].Signature = rounds[1].Signature, rounds[0].Signature
	_, _, generator, _ := curve.Generators()
	rounds[298].Signature = plus(t, rounds[298].Signature, &generator)
	rounds[299].Signature = plus(t, rounds[299].Signature, generator.Neg(&generator))
	rounds[100].Signature = beacon.Signature{}
	if got := refused(t, chain.Chain, rounds...); !slices.Equal(got, []int{0, 1, 100, 298, 299}) {
		t.Errorf("refused %v", got)
	}
}

func TestARoundHasOneSignature(t *testing.T) {
	chain := beacontest.Local()
	outside := curve.GeneratePointNotInG1(fp.NewElement(7))
	var torsion curve.G1Affine
	if torsion.FromJacobian(&outside); torsion.IsInSubGroup() || !torsion.IsOnCurve() {
		t.Fatal("the point must be on the curve and outside the group")
	}
	var others []beacon.Round
	for _, round := range signed(chain, 20) {
		variants := []beacon.Signature{plus(t, round.Signature, &torsion), {0xc0}}
		for _, flag := range []byte{0x80, 0x40, 0x20} {
			flipped := round.Signature
			flipped[0] ^= flag
			variants = append(variants, flipped)
		}
		// Where x is small enough, x plus the modulus fits below the flags.
		wrapped := round.Signature
		new(big.Int).Add(new(big.Int).SetBytes(wrapped[:]), fp.Modulus()).FillBytes(wrapped[:])
		for _, signature := range append(variants, wrapped) {
			others = append(others, beacon.Round{Number: round.Number, Signature: signature})
		}
	}
	if got := refused(t, chain.Chain, append(others, chain.Round(0))...); len(got) != len(others)+1 {
		t.Errorf("of %d, only %v are refused", len(others)+1, got)
	}
}

func TestAKeyThatIsNoneChecksNothing(t *testing.T) {
	for _, key := range []string{"c0" + strings.Repeat("00", 95), strings.Repeat("ff", 96), "83"} {
		chain := beacon.Quicknet()
		chain.Key = key
		if _, err := (bls.Verifier{}).Verify(chain, []beacon.Round{{Number: 1, Signature: beacon.Signature{0xc0}}}); err == nil {
			t.Errorf("the key %.8s is used", key)
		}
	}
}

func BenchmarkVerify(b *testing.B) {
	chain := beacontest.Local()
	rounds := signed(chain, 10_000)
	for b.Loop() {
		if got := refused(b, chain.Chain, rounds...); len(got) > 0 {
			b.Fatalf("refused %v", got)
		}
	}
	b.ReportMetric(float64(b.N*len(rounds))/b.Elapsed().Seconds(), "rounds/s")
}
