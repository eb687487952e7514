// Package beacontest is a drand chain for tests and demonstrations. Its key is no secret, and it
// signs any round, due or not.
package beacontest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"time"

	curve "github.com/consensys/gnark-crypto/ecc/bls12-381"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
)

// Chain is a local chain with its private key.
type Chain struct {
	beacon.Chain
	secret *big.Int
}

// New returns a chain whose key follows from the name. The period is in whole seconds.
func New(name string, genesis time.Time, period time.Duration) Chain {
	digest := sha256.Sum256([]byte("test beacon " + name))
	secret := new(big.Int).SetBytes(digest[:31])
	key := new(curve.G2Affine).ScalarMultiplicationBase(secret).Bytes()
	return Chain{
		Chain:  beacon.Chain{Scheme: beacon.Scheme, Key: hex.EncodeToString(key[:]), Genesis: genesis.Unix(), Period: int64(period / time.Second)},
		secret: secret,
	}
}

// Local returns a chain with a round every second since the year 2020 began.
func Local() Chain { return New("local", time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Second) }

// Sign returns the signature of a round.
func (c Chain) Sign(round uint64) beacon.Signature {
	message, err := bls.Message(round)
	must(err)
	return message.ScalarMultiplication(&message, c.secret).Bytes()
}

// Round returns a round with its signature.
func (c Chain) Round(number uint64) beacon.Round {
	return beacon.Round{Number: number, Signature: c.Sign(number)}
}

// Rules returns a copy of built-in rules that names this chain, and is called "local-" and their
// name. The chain counts as a beacon only for a player who accepts the copy's id.
func (c Chain) Rules(builtin string) *derive.Rules {
	original, ok := derive.Builtin(builtin)
	if !ok {
		panic("no built-in rules are called " + builtin)
	}
	var fields map[string]json.RawMessage
	must(json.Unmarshal(original.Document(), &fields))
	fields["name"], fields["beacon"] = marshal("local-"+builtin), marshal(c.Chain)
	rules, err := derive.Parse(marshal(fields))
	must(err)
	return rules
}

// Recorded returns a real round of quicknet.
func Recorded() beacon.Round {
	signature, err := beacon.ParseSignature("b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125e342b73a8dd2bacbe47e4b6b63ed5e39")
	must(err)
	return beacon.Round{Number: 1000, Signature: signature}
}

func marshal(value any) []byte {
	data, err := json.Marshal(value)
	must(err)
	return data
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
