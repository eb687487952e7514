package api

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"filippo.io/edwards25519"
)

// Registrar is the name that admits and revokes keys, and that signs nothing else.
const Registrar = "registrar"

// TheLog is the Signer of a note under the log's own key. No operator can have this name.
const TheLog = "@log"

const ed25519Type = 0x01

// CheckName reports why a text cannot be an operator's name. Names are lower-case ASCII, so that no
// name can pass for another by case or by script.
func CheckName(name string) error {
	const alphanumerics = "abcdefghijklmnopqrstuvwxyz0123456789"
	if name == "" || len(name) > 64 || strings.IndexByte(alphanumerics, name[0]) < 0 || strings.Trim(name, alphanumerics+"._-") != "" {
		return fmt.Errorf("%.70q is not an operator's name: use up to 64 of a-z, 0-9, dot, dash and underscore, as in casino.example", name)
	}
	return nil
}

// CheckOrigin reports why a text cannot name a log.
func CheckOrigin(origin string) error {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '+' }
	if origin == "" || len(origin) > 255 || strings.ContainsFunc(origin, odd) {
		return fmt.Errorf("%.70q is not a log's origin: use its URL without the scheme, "+
			"in up to 255 ASCII characters with no space or +", origin)
	}
	return nil
}

// Key is a named Ed25519 public key. Its text is a C2SP signed-note verifier key.
type Key struct {
	Name   string
	Public [ed25519.PublicKeySize]byte
}

// ParseKey reads a verifier key: name+id+base64.
func ParseKey(vkey string) (Key, error) {
	parts := strings.SplitN(vkey, "+", 3)
	if len(parts) != 3 {
		return Key{}, errors.New("a verifier key looks like name+1a2b3c4d+AbCd…, and is printed when its private key is made")
	}
	raw, err := base64.StdEncoding.DecodeString(parts[2])
	if err != nil || len(raw) != 1+ed25519.PublicKeySize || raw[0] != ed25519Type {
		return Key{}, errors.New("the verifier key does not end in a whole Ed25519 key: copy it again")
	}
	key := Key{Name: parts[0], Public: [ed25519.PublicKeySize]byte(raw[1:])}
	if key.String() != vkey {
		return Key{}, errors.New("the verifier key's id does not fit its name and key: copy it again")
	}
	return key, nil
}

// checkPoint reports why no private key can have made this public key. Anyone can sign under some
// such keys, and verifiers disagree about others. Logs once admitted them, so ParseKey reads them.
func (k Key) checkPoint() error {
	point, err := new(edwards25519.Point).SetBytes(k.Public[:])
	switch {
	case err != nil:
		return errors.New("the key is not a point of the Ed25519 curve")
	case [ed25519.PublicKeySize]byte(point.Bytes()) != k.Public:
		return errors.New("the key is not in its canonical encoding")
	case new(edwards25519.Point).MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1:
		return errors.New("the key has a small order, so anyone can sign under it")
	}
	return nil
}

// CheckAdmissions refuses each admit statement whose key no private key can have made. A log does
// so before its ledger sees a note, and a replay of its entries does not.
func CheckAdmissions(statements []Statement) error {
	var refusal Refusal
	for i := range statements {
		if statements[i].Kind != KindAdmit {
			continue
		}
		if err := statements[i].Key.checkPoint(); err != nil {
			refusal.Add(i, CodeBadKey, err.Error()+": make a new key")
		}
	}
	return refusal.Err()
}

// ID returns the four bytes by which a signature names its key.
func (k Key) ID() uint32 {
	sum := sha256.Sum256(append(append([]byte(k.Name), '\n', ed25519Type), k.Public[:]...))
	return binary.BigEndian.Uint32(sum[:])
}

func (k Key) String() string {
	return fmt.Sprintf("%s+%08x+%s", k.Name, k.ID(), base64.StdEncoding.EncodeToString(append([]byte{ed25519Type}, k.Public[:]...)))
}

// Short returns the key's name and id, as its text begins.
func (k Key) Short() string { return fmt.Sprintf("%s+%08x", k.Name, k.ID()) }

// MarshalText implements encoding.TextMarshaler.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Key) UnmarshalText(text []byte) (err error) {
	*k, err = ParseKey(string(text))
	return err
}
