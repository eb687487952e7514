package client

import (
	"fmt"
	"time"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/beacon/bls"
)

// Beacon is the drand chain that some Rules name. It fetches nothing: get a round's signature from
// any relay, as Verify needs no trust in that.
type Beacon struct{ chain beacon.Chain }

// Beacon returns the chain whose signature on a round is the salt, or false if the rules name none.
func (r *Rules) Beacon() (Beacon, bool) {
	if !r.isUsable() {
		return Beacon{}, false
	}
	chain, ok := r.rules.Beacon()
	return Beacon{chain}, ok
}

// String names the chain for people.
func (b Beacon) String() string { return b.chain.String() }

// Due returns the time from which a round's signature may be known.
func (b Beacon) Due(round uint64) time.Time {
	if b.chain.Period == 0 { // the zero Beacon
		return time.Time{}
	}
	return b.chain.Due(round)
}

// Verify returns ErrFalseSignature unless the signature, in lower-case hex, is that of the round.
func (b Beacon) Verify(round uint64, signature string) error {
	parsed, err := beacon.ParseSignature(signature)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrFalseSignature, err)
	}
	valid, err := bls.Verifier{}.Verify(b.chain, []beacon.Round{{Number: round, Signature: parsed}})
	if err != nil {
		return badRequest(err.Error())
	}
	if !valid[0] {
		return fmt.Errorf("%w: give that of round %d of %s", ErrFalseSignature, round, b)
	}
	return nil
}
