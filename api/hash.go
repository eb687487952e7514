package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// Hash is a SHA-256 value that is written as 64 lower-case hex digits: a seed's commitment, a
// channel, a rules id or a client-seed digest.
type Hash [32]byte

// ParseHash reads a hash as a person may paste it: in either case, wrapped or with space around
// it, or behind 0x. The error does not quote the text, which may be a secret seed in the wrong place.
func ParseHash(text string) (Hash, error) {
	text = strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(text), "")), "0x")
	hash, ok := canonicalHash(text)
	switch {
	case ok:
		return hash, nil
	case len(text) != 64:
		return Hash{}, fmt.Errorf("a hash has 64 hex digits, and this has %d characters: is it a seed, or cut short?", len(text))
	}
	return Hash{}, errors.New("a hash has only the digits 0-9 and a-f, and this has others")
}

// nibbles maps a lower-case hex digit to its value, and any other byte to 0xff.
var nibbles = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(strings.IndexByte("0123456789abcdef", byte(c)))
	}
	return table
}()

func canonicalHash(text string) (hash Hash, ok bool) {
	if len(text) != 64 {
		return Hash{}, false
	}
	var seen byte
	for i := range hash {
		high, low := nibbles[text[2*i]], nibbles[text[2*i+1]]
		hash[i] = high<<4 | low
		seen |= high | low
	}
	return hash, seen < 16
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Short returns the first digits of the hash, for messages.
func (h Hash) Short() string { return hex.EncodeToString(h[:6]) + "…" }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler with ParseHash.
func (h *Hash) UnmarshalText(text []byte) (err error) {
	*h, err = ParseHash(string(text))
	return err
}

// Channel returns the id of the line of play that the tag names at an operator.
func Channel(operator, tag string) Hash {
	return sha256.Sum256([]byte("seedlog/v1 channel\n" + operator + "\n" + tag))
}

// CarriedChannel is where a successor log takes a seed whose own channel has moved on without it.
func CarriedChannel(operator string, seed Hash) Hash {
	return Channel(operator, "carried "+seed.String())
}

// ClientDigest returns what a start statement logs in place of a client seed. It is keyed with
// the tag, so that only the player and the operator can test a guess against it.
func ClientDigest(tag string, seedHash Hash, clientSeed string) Hash {
	mac := hmac.New(sha256.New, []byte(tag))
	mac.Write([]byte("seedlog/v1 client seed\n" + seedHash.String() + "\n" + clientSeed))
	return Hash(mac.Sum(nil))
}

// RulesID returns the id of a rules document in canonical form.
func RulesID(document string) Hash { return sha256.Sum256([]byte(document)) }
