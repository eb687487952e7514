package trust

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/transparency-dev/merkle/proof"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

const maxCheckpointSize = 256 << 10

// Checkpoint is a C2SP tlog-checkpoint: a log's signed word on its size and root.
type Checkpoint struct {
	Origin       string        `json:"origin"`
	Size         uint64        `json:"size"`
	Root         api.Hash      `json:"root"`
	Cosignatures []Cosignature `json:"cosignatures,omitempty"` // from witnesses of the policy
	Raw          []byte        `json:"-"`                      // the signed note
}

// Text returns the part of the checkpoint that is signed.
func (c Checkpoint) Text() string {
	return fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.Size, base64.StdEncoding.EncodeToString(c.Root[:]))
}

// ParseCheckpoint reads a checkpoint and verifies no signature.
func ParseCheckpoint(raw []byte) (Checkpoint, error) {
	lines := strings.SplitN(string(raw), "\n", 4)
	if len(lines) != 4 || len(raw) > maxCheckpointSize {
		return Checkpoint{}, errors.New("a checkpoint has an origin, a size and a root, then signatures")
	}
	size, ok := api.ParseNumber(lines[1])
	root, err := base64.StdEncoding.DecodeString(lines[2])
	if !ok || err != nil || len(root) != len(api.Hash{}) {
		return Checkpoint{}, errors.New("the checkpoint's size or root is malformed")
	}
	c := Checkpoint{Origin: lines[0], Size: size, Root: api.Hash(root), Raw: raw}
	if !strings.HasPrefix(string(raw), c.Text()) || (size == 0 && c.Root != api.Hash(tiles.Hasher.EmptyRoot())) {
		return Checkpoint{}, errors.New("the checkpoint's root is malformed")
	}
	return c, nil
}

// OpenCheckpoint checks that a log of the policy signed a checkpoint, and that the quorum cosigned
// it. With ErrUnwitnessed it still returns the checkpoint.
func (p *Policy) OpenCheckpoint(raw []byte) (Checkpoint, error) {
	c, err := ParseCheckpoint(raw)
	if err != nil {
		return Checkpoint{}, ErrForged.Errorf("%w", err)
	}
	var verifiers []note.Verifier
	for _, log := range p.Logs {
		if log.Key.Name == c.Origin {
			verifiers = append(verifiers, log.verifier)
		}
	}
	logKeys := len(verifiers)
	for _, witness := range p.Witnesses {
		verifiers = append(verifiers, witness.Verifier)
	}
	untrusted := func() error {
		return ErrForged.Errorf("the checkpoint of %.80q is not signed by a log that you trust", c.Origin)
	}
	opened, err := note.Open(raw, note.VerifierList(verifiers...))
	if _, noKnownKey := errors.AsType[*note.UnverifiedNoteError](err); noKnownKey {
		return Checkpoint{}, untrusted()
	} else if err != nil {
		return Checkpoint{}, ErrForged.Errorf("the checkpoint has been altered: %w", err)
	}

	signedByLog := false
	for _, s := range opened.Sigs {
		signature, err := base64.StdEncoding.Strict().DecodeString(s.Base64)
		if err != nil {
			return Checkpoint{}, ErrForged.Errorf("the checkpoint's signature by %s has been altered", s.Name)
		}
		i := slices.IndexFunc(verifiers, func(v note.Verifier) bool { return v.Name() == s.Name && v.KeyHash() == s.Hash })
		if i < logKeys {
			signedByLog = true
			continue
		}
		at := time.Unix(int64(binary.BigEndian.Uint64(signature[4:])), 0).UTC()
		c.Cosignatures = append(c.Cosignatures, Cosignature{p.Witnesses[i-logKeys].Name, at})
	}
	if !signedByLog {
		return Checkpoint{}, untrusted()
	}
	if !p.QuorumMet(c.Cosignatures) {
		return c, ErrUnwitnessed.Errorf("the checkpoint of size %d has %d cosignatures, too few for your policy's quorum",
			c.Size, len(c.Cosignatures))
	}
	return c, nil
}

// Includes checks that an entry is in the checkpoint's tree.
func (c Checkpoint) Includes(entry api.Inclusion) error {
	return c.includes(entry, tiles.LeafHash(entry.Entry))
}

func (c Checkpoint) includes(entry api.Inclusion, leaf tiles.Hash) error {
	if proof.VerifyInclusion(tiles.Hasher, entry.Index, c.Size, leaf[:], entry.Path, c.Root[:]) != nil {
		return ErrForged.Errorf("the proof does not put this entry at index %d of the log's tree of size %d", entry.Index, c.Size)
	}
	return nil
}

// Extends reports whether the path proves that the checkpoint's tree begins with the older one's.
func (c Checkpoint) Extends(older Checkpoint, path api.Path) bool {
	return older.Origin == c.Origin && proof.VerifyConsistency(tiles.Hasher, older.Size, c.Size, path, older.Root[:], c.Root[:]) == nil
}
