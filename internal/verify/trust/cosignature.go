package trust

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Cosignature is a witness's word that, at that time, it had seen no tree in conflict with this one.
type Cosignature struct {
	Witness string    `json:"witness"` // its name in the policy
	Time    time.Time `json:"time"`
}

const (
	cosignatureType = 0x04
	endOfTime       = 253402300799 // the last second of the year 9999: a later time has no JSON form, and may wrap around
)

// cosigner is a note.Verifier for C2SP tlog-cosignature. The one in transparency-dev/formats
// would add 0.4 MB to the browser's download; a test holds the two together.
type cosigner struct {
	name   string
	id     uint32
	public [ed25519.PublicKeySize]byte
}

func newCosigner(vkey string) (*cosigner, error) {
	parts := strings.SplitN(vkey, "+", 3)
	raw, err := base64.StdEncoding.Strict().DecodeString(parts[len(parts)-1])
	if len(parts) != 3 || parts[0] == "" || err != nil || len(raw) != 1+ed25519.PublicKeySize || raw[0] != cosignatureType {
		return nil, errors.New("a witness needs an Ed25519 cosignature key (type 0x04), written name+id+base64")
	}
	sum := sha256.Sum256(append([]byte(parts[0]+"\n"), raw...))
	c := &cosigner{parts[0], binary.BigEndian.Uint32(sum[:]), [ed25519.PublicKeySize]byte(raw[1:])}
	if fmt.Sprintf("%08x", c.id) != parts[1] {
		return nil, errors.New("the witness key's id does not fit its name and key: copy it again")
	}
	return c, nil
}

func (c *cosigner) Name() string    { return c.name }
func (c *cosigner) KeyHash() uint32 { return c.id }

func (c *cosigner) Verify(text, signature []byte) bool {
	if len(signature) != 8+ed25519.SignatureSize || binary.BigEndian.Uint64(signature) > endOfTime {
		return false
	}
	signed := fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", binary.BigEndian.Uint64(signature), text)
	return ed25519.Verify(c.public[:], signed, signature[8:])
}
