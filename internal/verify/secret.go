package verify

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/api"
)

const (
	secretPrefix  = "seedlog-secret-v1-"
	secretDigits  = 72 // hex digits after the prefix
	derivedLength = 32 // hex digits in a tag or a client seed

	// The lengths of the client seeds for a casino in no log, whose form may take little.
	offlineLetters = 16
	offlineDigits  = 15 // a spreadsheet keeps no more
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

// IsShapedLikeSecret reports whether a text holds a secret, even with a typing error, or is one without its first words.
func IsShapedLikeSecret(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.Contains(text, strings.TrimSuffix(secretPrefix, "-v1-")) {
		return true
	}
	if len(text) != secretDigits {
		return false
	}
	_, err := ParseSecret(secretPrefix + text)
	return err == nil
}

// Export returns the secret as one word that ends in a checksum.
func (s *Secret) Export() string {
	sum := sha256.Sum256(s.key[:])
	return secretPrefix + hex.EncodeToString(s.key[:]) + hex.EncodeToString(sum[:4])
}

// Tag returns the player's tag at an operator. Tags at two operators cannot be linked.
func (s *Secret) Tag(operator string) string { return s.derive("tag", operator) }

// ClientSeed returns the client seed to play a commitment with. Nobody could have known it when
// the seed, the rules and the added rules were chosen, so playing with it proves that they came first.
func (s *Secret) ClientSeed(operator string, hash, rules api.Hash, added ...api.Hash) string {
	inputs := []string{operator, hash.String(), rules.String()}
	for _, id := range added {
		inputs = append(inputs, id.String())
	}
	return s.derive("pin", inputs...)
}

// OfflineClientSeeds are two spellings of the client seed for a hash that is in no log. Either shows the order.
type OfflineClientSeeds struct {
	Usual  string // of a-z and 2-7
	Digits string // for a casino that takes nothing else
}

// OfflineClientSeeds is ClientSeed for a casino that is in no log. They follow from the hash alone,
// so any device with the secret knows them again.
func (s *Secret) OfflineClientSeeds(hash api.Hash) OfflineClientSeeds {
	const lowest = 100_000_000_000_000 // so that there is no leading zero to be dropped
	sum := s.sum("offline pin", hash.String())
	return OfflineClientSeeds{
		Usual:  strings.ToLower(base32.StdEncoding.EncodeToString(sum[:offlineLetters*5/8])),
		Digits: strconv.FormatUint(lowest+binary.BigEndian.Uint64(sum[24:])%(9*lowest), 10),
	}
}

func (s *Secret) derive(purpose string, inputs ...string) string {
	return hex.EncodeToString(s.sum(purpose, inputs...)[:derivedLength/2])
}

func (s *Secret) sum(purpose string, inputs ...string) []byte {
	mac := hmac.New(sha256.New, s.key[:])
	mac.Write([]byte("seedlog/v1 " + purpose + "\n" + strings.Join(inputs, "\n")))
	return mac.Sum(nil)
}
