package derive

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"strings"
)

// Opening is a way in which a seed gives a hash.
type Opening struct {
	How    string // a noun phrase for the hash
	Salted bool
	// Loose means that a seed of another length could open the same hash in this way.
	Loose bool
}

// usualSaltings are the ways in which sites hash a seed with a salt, without their hash function.
var usualSaltings = []Salting{
	{Hash: "hmac-", Key: saltHolder, Message: seedHolder},
	{Hash: "hmac-", Key: seedHolder, Message: saltHolder},
	{Message: seedHolder + saltHolder},
	{Message: saltHolder + seedHolder},
	{Message: seedHolder + ":" + saltHolder},
	{Message: saltHolder + ":" + seedHolder},
}

// ParseAnyHash reads a SHA-256 or a SHA-512 in hexadecimal.
func ParseAnyHash(text string) ([]byte, error) {
	hash, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(strings.TrimFunc(text, isInvisible)), "0x"))
	if err != nil || (len(hash) != sha256.Size && len(hash) != sha512.Size) {
		return nil, errors.New("a hash is 64 hex digits, or 128 for SHA-512: check that you copied it whole")
	}
	return hash, nil
}

// FindOpening tries the usual ways of committing to a seed, and needs no rules. The hash's length
// says whether it is a SHA-256 or a SHA-512. The salt may be "".
func FindOpening(hash []byte, seed, secretSalt string) (Opening, bool) {
	if seed == "" {
		return Opening{}, false
	}
	function, title := "sha256", "SHA-256"
	if len(hash) == sha512.Size {
		function, title = "sha512", "SHA-512"
	}
	plain := Salting{Hash: function, Message: seedHolder}
	switch {
	case bytes.Equal(plain.digest(Text, seed, ""), hash):
		return Opening{How: "the " + title + " of the seed as text"}, true
	case bytes.Equal(plain.digest(Bytes, seed, ""), hash):
		return Opening{How: "the " + title + " of the seed decoded from hex to bytes"}, true
	case secretSalt == "":
		return Opening{}, false
	}
	for _, form := range usualSaltings {
		form.Hash += function
		for _, encoding := range []Encoding{Text, Bytes} {
			if bytes.Equal(form.digest(encoding, seed, secretSalt), hash) {
				return Opening{How: form.describe(encoding), Salted: true, Loose: form.needsFixedLength()}, true
			}
		}
	}
	return Opening{}, false
}

// OpensInAnyEncoding reports whether the hash is of the seed, as text or as bytes.
func OpensInAnyEncoding(hash [32]byte, seed string) bool {
	return seed != "" && (Text.Opens(hash, seed) || Bytes.Opens(hash, seed))
}
