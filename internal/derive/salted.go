package derive

import (
	"crypto/hmac"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ErrSalted is why no seed is committed to a log under rules with a salted commitment.
var ErrSalted = errors.New("these rules salt the seed's hash with a second secret, so a log cannot check a reveal: " +
	"they serve only for checks without a log. To commit, use rules that have no seed.salted")

const (
	seedHolder = "{server}"
	saltHolder = "{secret_salt}"
)

// Salting is a commitment that hashes the seed together with a salt, which is secret until the reveal.
type Salting struct {
	Hash    string `json:"hash"`
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
}

// Salted reports whether a seed opens its hash only together with a secret salt.
func (e Envelope) Salted() bool { return e.Salting != Salting{} }

// Commitment returns the hash that commits to a seed. The salt is ignored unless the envelope is
// salted. It is false if they can open no hash: a seed that must be hexadecimal is not, the salt is
// missing, or the seed has a length that would let the hash open in more than one way.
func (e Envelope) Commitment(seed, secretSalt string) ([32]byte, bool) {
	if !e.Salted() {
		return e.Commit.Hash(seed)
	}
	if secretSalt == "" || (e.Salting.needsFixedLength() && len(seed) != e.Min) {
		return [32]byte{}, false
	}
	digest := e.Salting.digest(e.Commit, seed, secretSalt)
	if len(digest) != 32 {
		return [32]byte{}, false
	}
	return [32]byte(digest), true
}

// Opens reports whether the hash is the commitment to that seed.
func (e Envelope) Opens(hash [32]byte, seed, secretSalt string) bool {
	got, ok := e.Commitment(seed, secretSalt)
	return ok && got == hash && seed != ""
}

// needsFixedLength reports whether two seeds of different lengths can have one hash. Characters can
// move between a seed and the salt beside it, and HMAC pads a short key with zeros and hashes a long one.
func (s Salting) needsFixedLength() bool {
	return strings.Contains(s.Key, seedHolder) || strings.Contains(s.Message, saltHolder)
}

// digest is nil for a seed that the encoding cannot decode.
func (s Salting) digest(encoding Encoding, seed, secretSalt string) []byte {
	if encoding == Bytes {
		decoded, err := hex.DecodeString(seed)
		if err != nil {
			return nil
		}
		seed = string(decoded)
	}
	algorithm, _ := findAlgorithm(s.Hash) // validate has checked it
	hash := algorithm.newHash()
	if algorithm.keyed {
		hash = hmac.New(algorithm.newHash, []byte(fillIn(s.Key, seed, secretSalt)))
	}
	hash.Write([]byte(fillIn(s.Message, seed, secretSalt)))
	return hash.Sum(nil)
}

// fillIn never looks for a placeholder within what it has put in.
func fillIn(template, seed, secretSalt string) string {
	before, after, hasSeed := strings.Cut(template, seedHolder)
	if !hasSeed {
		seed = ""
	}
	return strings.Replace(before, saltHolder, secretSalt, 1) + seed + strings.Replace(after, saltHolder, secretSalt, 1)
}

func (e Envelope) validateSalting() error {
	s := e.Salting
	if !e.Salted() {
		return nil
	}
	if err := oneOf("seed.salted.hash", s.Hash, "hmac-sha256", "sha256"); err != nil {
		return err
	}
	both := s.Key + " " + s.Message
	switch {
	case e.Kind == Chain:
		return errors.New("a chain's links cannot be salted")
	case (s.Hash == "hmac-sha256") != (s.Key != ""):
		return errors.New("seed.salted: an HMAC needs a key, and a plain hash takes none")
	case strings.Count(both, seedHolder) != 1 || strings.Count(both, saltHolder) != 1 || strings.ContainsAny(fillIn(both, "", ""), "{}"):
		return fmt.Errorf("seed.salted must use %s and %s once each, and no other braces", seedHolder, saltHolder)
	case s.needsFixedLength() && e.Min != e.Max:
		return errors.New("seed.salted could be opened by seeds of two lengths: make seed.min and seed.max equal, " +
			"or key an HMAC of the seed with the salt")
	}
	return nil
}

// describe returns a noun phrase for the hash.
func (s Salting) describe(encoding Encoding) string {
	seed := "{server seed}"
	if encoding == Bytes {
		seed = "{server seed as bytes}"
	}
	algorithm, _ := findAlgorithm(s.Hash) // validate has checked it
	text := fmt.Sprintf("the %s of %q", algorithm.title(), fillIn(s.Message, seed, "{secret salt}"))
	if algorithm.keyed {
		text += fmt.Sprintf(" under the key %q", fillIn(s.Key, seed, "{secret salt}"))
	}
	return text
}

// SaysSalted reports whether a document has seed.salted, whatever that and the rest of it hold.
func SaysSalted(document []byte) bool {
	var fields struct {
		Seed struct {
			Salted json.RawMessage `json:"salted"`
		} `json:"seed"`
	}
	return json.Unmarshal(document, &fields) == nil && fields.Seed.Salted != nil
}
