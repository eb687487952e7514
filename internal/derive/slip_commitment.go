package derive

import (
	"encoding/hex"
	"errors"
	"strings"
)

// IsHashAsSeed reports whether the commitment itself was given as the seed, or the two changed
// places. That is bad input, and no failed check.
func IsHashAsSeed(e Envelope, hash [32]byte, seed string) bool {
	seed, text := strings.TrimFunc(seed, isInvisible), hex.EncodeToString(hash[:])
	if strings.EqualFold(seed, text) {
		return true
	}
	swapped, _ := e.Commit.Hash(text) // text is hexadecimal
	return strings.EqualFold(seed, hex.EncodeToString(swapped[:]))
}

// CheckNotMixedUp refuses a hash that was given as its own seed, or in its seed's place. It needs
// no rules, so it can run before a seed that passes for a hash is sent anywhere.
func CheckNotMixedUp(hash [32]byte, seed string) error {
	for _, encoding := range []Encoding{Text, Bytes} {
		if envelope := (Envelope{Commit: encoding}); IsHashAsSeed(envelope, hash, seed) {
			return errors.New(CommitmentSlip(envelope, hash, seed))
		}
	}
	return nil
}

// CommitmentSlip names a usual mistake that would explain why a seed does not open a commitment,
// or returns "". It never quotes the seed.
func CommitmentSlip(e Envelope, hash [32]byte, seed string) string {
	switch {
	case e.Commit.Opens(hash, seed):
		return ""
	case strings.EqualFold(strings.TrimFunc(seed, isInvisible), hex.EncodeToString(hash[:])):
		return "that is the hash itself, not the server seed: the casino shows the seed once you rotate it"
	case IsHashAsSeed(e, hash, seed):
		return "the server seed and its hash are swapped"
	case Bytes.Opens(hash, seed):
		return "the hash is of the seed decoded from hex to bytes, and these rules hash it as text"
	case Text.Opens(hash, seed):
		return "the hash is of the seed as text, and these rules decode it from hex to bytes first"
	}
	return pastingSlip(seed, "", func(seed, _ string) bool { return e.Commit.Opens(hash, seed) })
}

// SaltedSlip is CommitmentSlip for a seed that comes with a secret salt.
func SaltedSlip(e Envelope, hash [32]byte, seed, secretSalt string) string {
	if e.Opens(hash, seed, secretSalt) {
		return ""
	}
	if opening, found := FindOpening(hash[:], seed, secretSalt); found && (e.Salted() || opening.Salted) {
		return "the hash is " + opening.How + ", which is not how these rules commit"
	}
	if !e.Salted() {
		return CommitmentSlip(e, hash, seed)
	}
	return pastingSlip(seed, secretSalt, func(seed, secretSalt string) bool { return e.Opens(hash, seed, secretSalt) })
}

// OpeningSlip names a usual mistake that would explain why FindOpening finds nothing, or returns "".
func OpeningSlip(hash []byte, seed, secretSalt string) string {
	return pastingSlip(seed, secretSalt, func(seed, secretSalt string) bool {
		_, found := FindOpening(hash, seed, secretSalt)
		return found
	})
}

// pastingSlip looks for a respelling of the seed or of the salt that opens a hash. It quotes neither.
func pastingSlip(seed, secretSalt string, opens func(seed, secretSalt string) bool) string {
	for _, other := range append(respellings(seed), respelling{strings.ToUpper(seed), "in upper case"}) {
		if opens(other.text, secretSalt) {
			return "the hash is of the seed " + other.words
		}
	}
	if secretSalt == "" {
		return ""
	}
	for _, other := range respellings(secretSalt) {
		if opens(seed, other.text) {
			return "the hash is of the seed with the secret salt " + other.words
		}
	}
	return ""
}
