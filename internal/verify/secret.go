package verify

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/seedlog/seedlog/api"
)

const (
	secretPrefix  = "seedlog-secret-v1-"
	derivedLength = 32 // hex digits in a tag or a client seed
)

// Secret is the one thing that a player keeps. Their tags and client seeds derive from it.
type Secret struct{ key [32]byte }

// NewSecret returns a random secret.
func NewSecret() *Secret {
	s := new(Secret)
	rand.Read(s.key[:])
	return s
}

// ParseSecret is the inverse of Export. It ignores case and surrounding space.
func ParseSecret(text string) (*Secret, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits, found := strings.CutPrefix(text, secretPrefix)
	if !found {
		return nil, errors.New("a secret starts with " + secretPrefix)
	}
	s := new(Secret)
	raw, _ := hex.DecodeString(digits) // whatever is wrong, the comparison finds it
	copy(s.key[:], raw)
	if s.Export() != text {
		return nil, errors.New("the secret has a typing error, or is cut short: copy it again")
	}
	return s, nil
}

// Export returns the secret as one word that ends in a checksum.
func (s *Secret) Export() string {
	sum := sha256.Sum256(s.key[:])
	return secretPrefix + hex.EncodeToString(s.key[:]) + hex.EncodeToString(sum[:4])
}

// Tag returns the player's tag at an operator. Tags at two operators cannot be linked.
func (s *Secret) Tag(operator string) string { return s.derive("tag", operator) }

// ClientSeed returns the client seed to play a commitment with. Nobody could have known it when
// the seed and the rules were chosen, so playing with it proves that they came first.
func (s *Secret) ClientSeed(operator string, hash, rules api.Hash) string {
	return s.derive("pin", operator, hash.String(), rules.String())
}

func (s *Secret) derive(purpose string, inputs ...string) string {
	mac := hmac.New(sha256.New, s.key[:])
	mac.Write([]byte("seedlog/v1 " + purpose + "\n" + strings.Join(inputs, "\n")))
	return hex.EncodeToString(mac.Sum(nil)[:derivedLength/2])
}
