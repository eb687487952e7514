package beacon

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Signature is a chain's signature on a round: a point in its compressed form.
type Signature [48]byte

// ParseSignature reads a signature in its one spelling as a salt, which is lower-case hex. With
// a second spelling, a casino could choose between two outcomes.
func ParseSignature(salt string) (Signature, error) {
	var signature Signature
	if !isLowerHex(salt, len(signature)) {
		return signature, fmt.Errorf("a beacon's signature is %d lower-case hex digits", 2*len(signature))
	}
	_, err := hex.Decode(signature[:], []byte(salt))
	return signature, err
}

// String returns the signature as a salt.
func (s Signature) String() string { return hex.EncodeToString(s[:]) }

func isLowerHex(text string, bytes int) bool {
	return len(text) == 2*bytes && strings.Trim(text, "0123456789abcdef") == ""
}

// Round is a round's number, with what is said to be its signature.
type Round struct {
	Number    uint64
	Signature Signature
}

// ParseNumber reads a round's number, as a person gives it.
func ParseNumber(text string) (uint64, error) {
	number, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil || number == 0 {
		return 0, errors.New("a beacon's round is a whole number from 1, such as 27798178")
	}
	return number, nil
}

// Verifier checks signatures.
type Verifier interface {
	// Verify reports, for each round, whether the chain signed it so. An error means that nothing
	// was checked, and says nothing against any signature.
	Verify(chain Chain, rounds []Round) ([]bool, error)
}
