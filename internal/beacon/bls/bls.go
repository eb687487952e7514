// Package bls checks the signatures of drand chains.
package bls

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/consensys/gnark-crypto/ecc"
	curve "github.com/consensys/gnark-crypto/ecc/bls12-381"
	"github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/internal/beacon"
)

const (
	domain = "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
	// A batch that fails is cut into so many parts, and those into single rounds. So one false
	// signature costs 32 more pairing checks, and a file full of them little over one each.
	parts     = 16
	batchSize = parts * parts
)

// Verifier is the [beacon.Verifier] that does the arithmetic. Its zero value is ready.
type Verifier struct{}

// Verify reports, for each round, whether the chain signed it so. It uses every processor.
func (Verifier) Verify(chain beacon.Chain, rounds []beacon.Round) ([]bool, error) {
	key, err := parseKey(chain)
	if err != nil {
		return nil, fmt.Errorf("the beacon's chain cannot be used: %w", err)
	}
	valid := make([]bool, len(rounds))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for first := 0; first < len(rounds); first += batchSize {
		end := min(first+batchSize, len(rounds))
		group.Go(func() error { return verifyBatch(key, rounds[first:end], valid[first:end]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return valid, nil
}

func parseKey(chain beacon.Chain) (*curve.G2Affine, error) {
	if err := chain.Validate(); err != nil {
		return nil, err
	}
	encoded, err := hex.DecodeString(chain.Key)
	if err != nil {
		return nil, err
	}
	var key curve.G2Affine
	if _, err := key.SetBytes(encoded); err != nil || key.IsInfinity() {
		return nil, errors.New("key is not a BLS12-381 public key")
	}
	return &key, nil
}

// Message returns the point that a chain signs for a round.
func Message(round uint64) (curve.G1Affine, error) {
	digest := sha256.Sum256(binary.BigEndian.AppendUint64(nil, round))
	return curve.HashToG1(digest[:], []byte(domain))
}

// claim is a round as points, and its place in the batch.
type claim struct {
	message, signature curve.G1Affine
	place              int
}

func verifyBatch(key *curve.G2Affine, rounds []beacon.Round, valid []bool) error {
	claims := make([]claim, 0, len(rounds))
	for i, round := range rounds {
		// SetBytes refuses a second encoding of a point, and a point outside the group, which a
		// pairing would not tell from the signature. So a round has one signature.
		var signature curve.G1Affine
		if _, err := signature.SetBytes(round.Signature[:]); err != nil || round.Number == 0 {
			continue
		}
		message, err := Message(round.Number)
		if err != nil {
			return err
		}
		claims = append(claims, claim{message, signature, i})
	}
	if len(claims) == 0 {
		return nil
	}
	return markValid(key, claims, valid)
}

// markValid checks the claims together, and part by part if that fails.
func markValid(key *curve.G2Affine, claims []claim, valid []bool) error {
	ok, err := allHold(key, claims)
	switch {
	case err != nil:
		return err
	case ok:
		for _, c := range claims {
			valid[c.place] = true
		}
	case len(claims) > 1:
		for part := range slices.Chunk(claims, (len(claims)+parts-1)/parts) {
			if err := markValid(key, part, valid); err != nil {
				return err
			}
		}
	}
	return nil
}

func allHold(key *curve.G2Affine, claims []claim) (bool, error) {
	sum, err := weightedSum(claims)
	if err != nil {
		return false, err
	}
	_, _, _, generator := curve.Generators()
	sum.signature.Neg(&sum.signature)
	return curve.PairingCheck([]curve.G1Affine{sum.message, sum.signature}, []curve.G2Affine{*key, generator})
}

// weightedSum makes one claim of many. Each gets a random weight of 128 bits, so that false
// signatures cannot be made to cancel out.
func weightedSum(claims []claim) (sum claim, err error) {
	if len(claims) == 1 {
		return claims[0], nil
	}
	messages, signatures := make([]curve.G1Affine, len(claims)), make([]curve.G1Affine, len(claims))
	weights := make([]fr.Element, len(claims))
	for i, c := range claims {
		var weight [16]byte
		rand.Read(weight[:])
		weights[i].SetBytes(weight[:])
		messages[i], signatures[i] = c.message, c.signature
	}
	config := ecc.MultiExpConfig{NbTasks: 1}
	if _, err := sum.message.MultiExp(messages, weights, config); err != nil {
		return sum, err
	}
	_, err = sum.signature.MultiExp(signatures, weights, config)
	return sum, err
}
