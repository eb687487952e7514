package derive

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// MaxSeedLength is the longest server seed that any rules document may allow.
const MaxSeedLength = 256

// Encoding says which bytes stand for a string when it is hashed.
type Encoding string

// The encodings of a seed or of a chain's link.
const (
	Text  Encoding = "text"  // the characters themselves
	Bytes Encoding = "bytes" // the characters decoded from hexadecimal
)

// Kind says how a commitment turns into outcomes.
type Kind string

// The kinds of commitment.
const (
	Pair  Kind = "pair"  // one server seed, a client seed and a nonce
	Chain Kind = "chain" // the terminating hash of a chain with one link a game
)

// alphabets lists the characters that a logged seed may hold, by the name that documents use.
var alphabets = map[string]*[256]bool{
	"hex":   charset("0123456789abcdef"),
	"alnum": charset(alphanumerics),
	"token": charset(alphanumerics + "+/=._-"),
}

const alphanumerics = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

func charset(characters string) *[256]bool {
	var set [256]bool
	for _, c := range []byte(characters) {
		set[c] = true
	}
	return &set
}

// Envelope is the "seed" object of a rules document. It is all that the ledger reads, so a
// document with blocks that a program does not know is still admitted and monitored alike.
type Envelope struct {
	Kind     Kind     `json:"kind"`
	Commit   Encoding `json:"commit"`   // for a chain, the encoding of every link
	Alphabet string   `json:"alphabet"` // "hex", "alnum" or "token"
	Min      int      `json:"min"`      // in characters
	Max      int      `json:"max"`
	Salting  Salting  `json:"salted,omitzero"`
}

// ParseEnvelope reads the envelope of a document, which must be in canonical form, as the ledger
// does. That is never salted: the field once meant nothing, and every entry must replay as it did.
func ParseEnvelope(document []byte) (Envelope, error) {
	canonical, err := Canonical(document)
	if err != nil {
		return Envelope{}, err
	}
	if string(canonical) != string(document) {
		return Envelope{}, errors.New("the rules document is not canonical JSON: sort its keys and remove its white space")
	}
	var fields struct {
		Seed struct {
			Envelope
			Ignored json.RawMessage `json:"salted"`
		} `json:"seed"`
	}
	if err := json.Unmarshal(document, &fields); err != nil {
		return Envelope{}, fmt.Errorf(`the rules document's "seed" object is malformed: %w`, err)
	}
	return fields.Seed.Envelope, fields.Seed.validate()
}

func (e Envelope) validate() error {
	switch {
	case e.Kind != Pair && e.Kind != Chain:
		return errors.New(`seed.kind must be "pair" or "chain"`)
	case e.Commit != Text && e.Commit != Bytes:
		return errors.New(`seed.commit must be "text" or "bytes"`)
	case alphabets[e.Alphabet] == nil:
		return errors.New(`seed.alphabet must be "hex", "alnum" or "token"`)
	case e.Min < 1 || e.Min > e.Max || e.Max > MaxSeedLength:
		return fmt.Errorf("seed.min and seed.max must satisfy 1 <= min <= max <= %d", MaxSeedLength)
	case e.Commit == Bytes && e.Alphabet != "hex":
		return errors.New(`a seed that is committed as "bytes" needs seed.alphabet "hex"`)
	case e.Kind == Chain && (e.Alphabet != "hex" || e.Min != 64 || e.Max != 64):
		return errors.New(`a chain needs seed.alphabet "hex", with seed.min and seed.max 64`)
	}
	return e.validateSalting()
}

// Fits reports why a seed does not have the shape that may be logged under the envelope.
// The error never quotes the seed, which may still be secret.
func (e Envelope) Fits(seed string) error {
	if len(seed) < e.Min || len(seed) > e.Max {
		if e.Min == e.Max {
			return fmt.Errorf("the seed has %d characters, and its rules demand %d", len(seed), e.Min)
		}
		return fmt.Errorf("the seed has %d characters, and its rules allow %d to %d", len(seed), e.Min, e.Max)
	}
	allowed := alphabets[e.Alphabet]
	for i := range len(seed) {
		if !allowed[seed[i]] {
			return fmt.Errorf("character %d of the seed is outside its rules' %q alphabet", i+1, e.Alphabet)
		}
	}
	if e.Commit == Bytes && len(seed)%2 != 0 {
		return errors.New("the seed has an odd number of hex digits, and its rules decode it to bytes")
	}
	return nil
}

// Hash returns the commitment to a seed of any shape: SHA-256 of the seed in this encoding.
// It is false when the encoding is Bytes and the seed is not hexadecimal.
func (e Encoding) Hash(seed string) ([32]byte, bool) {
	var buffer [MaxSeedLength]byte
	input := append(buffer[:0], seed...)
	if e == Bytes {
		n, err := hex.Decode(input, input)
		if err != nil {
			return [32]byte{}, false
		}
		input = input[:n]
	}
	return sha256.Sum256(input), true
}

// Opens reports whether the hash is the commitment to that seed.
func (e Encoding) Opens(hash [32]byte, seed string) bool {
	got, ok := e.Hash(seed)
	return ok && got == hash
}

// IsToken reports whether s is 1 to MaxSeedLength characters of the widest seed alphabet.
func IsToken(s string) bool {
	allowed := alphabets["token"]
	return s != "" && len(s) <= MaxSeedLength && !strings.ContainsFunc(s, func(r rune) bool {
		return r > 0x7f || !allowed[r]
	})
}
