// Package beacon describes drand chains: public randomness that nobody can know before it is due.
//
// A chain signs each round's number at a fixed time, and only one signature is valid for a round.
// This package has the schedule and the spelling. The arithmetic is in package bls, behind
// [Verifier], so that a program links it only if it must.
package beacon

import (
	"errors"
	"fmt"
	"time"
)

// Scheme is the only signature scheme that is read: BLS12-381 with the signature on G1, over the
// SHA-256 of the round's number alone.
const Scheme = "bls-unchained-g1-rfc9380"

const (
	keySize   = 96
	maxPeriod = 24 * 60 * 60
	endOfTime = 253402300799 // the last second of the year 9999
)

// Chain is a drand chain, as a rules document names it. Chains can be compared with ==.
type Chain struct {
	Scheme  string `json:"scheme"`
	Key     string `json:"key"`     // in lower-case hex
	Genesis int64  `json:"genesis"` // the Unix time of round 1
	Period  int64  `json:"period"`  // seconds between rounds
}

// Quicknet returns the League of Entropy's chain with a round every three seconds.
func Quicknet() Chain {
	return Chain{
		Scheme: Scheme,
		Key: "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451" +
			"0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
		Genesis: 1692803367,
		Period:  3,
	}
}

// public lists the chains whose keys no casino holds.
var public = map[string]Chain{"quicknet": Quicknet()}

// Named returns the public chain of that name.
func Named(name string) (Chain, bool) {
	chain, ok := public[name]
	return chain, ok
}

// Public reports whether this is a known public chain. The schedule counts as much as the key:
// under a later genesis, a round that is already out would seem to lie ahead.
func (c Chain) Public() bool {
	name, ok := c.KeyOwner()
	return ok && public[name] == c
}

// KeyOwner names the public chain that has this chain's key, whatever its schedule.
func (c Chain) KeyOwner() (string, bool) {
	for name, known := range public {
		if known.Key == c.Key {
			return name, true
		}
	}
	return "", false
}

// String names the chain for people.
func (c Chain) String() string {
	if name, _ := c.KeyOwner(); c.Public() {
		return "drand " + name
	}
	return fmt.Sprintf("the chain with the key %.16s", c.Key)
}

// Validate checks the chain's form. Only a [Verifier] can tell whether the key is a point of the curve.
func (c Chain) Validate() error {
	switch {
	case c.Scheme != Scheme:
		return fmt.Errorf("scheme must be %q", Scheme)
	case !isLowerHex(c.Key, keySize):
		return fmt.Errorf("key must be %d lower-case hex digits", 2*keySize)
	case c.Genesis < 1 || c.Genesis > endOfTime:
		return errors.New("genesis must be the Unix time of round 1, in seconds")
	case c.Period < 1 || c.Period > maxPeriod:
		return fmt.Errorf("period must be 1 to %d seconds", maxPeriod)
	}
	return nil
}

// Has reports whether the chain has such a round. They count from 1, and end with the year 9999.
func (c Chain) Has(round uint64) bool { return round >= 1 && round <= c.lastRound() }

func (c Chain) lastRound() uint64 { return uint64((endOfTime-c.Genesis)/c.Period) + 1 }

// Due returns the time from which a round's signature may be known. For a round that the chain
// does not have, it is that of the nearest one, so that no number wraps round to another time.
func (c Chain) Due(round uint64) time.Time {
	round = min(max(round, 1), c.lastRound())
	return time.Unix(c.Genesis+int64(round-1)*c.Period, 0).UTC()
}

// After returns the first round that is due later than t.
func (c Chain) After(t time.Time) uint64 {
	if t.Unix() < c.Genesis {
		return 1
	}
	return uint64((t.Unix()-c.Genesis)/c.Period) + 2
}
