// Package keys signs notes with Ed25519 keys that sigstore holds: in PEM files, plain or encrypted,
// in Vault's transit engine, or behind a KMS plugin.
package keys

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/term"

	"github.com/seedlog/seedlog/api"
)

// PassphraseVariable names the environment variable that unlocks an encrypted key file.
const PassphraseVariable = "SEEDLOG_PASSPHRASE"

var errNotEd25519 = errors.New("it is not an Ed25519 key")

type signFunc func(ctx context.Context, text []byte) ([]byte, error)

// version is one key pair. Only Vault keeps several under one reference.
type version struct {
	public crypto.PublicKey
	sign   signFunc
}

// Signer is a note.Signer. It signs with one key for good.
type Signer struct {
	Key api.Key

	id     uint32
	sign   signFunc
	remote bool

	older    []*Signer // the earlier versions of its key, the newest first
	admitted atomic.Pointer[Signer]
}

// Name implements note.Signer.
func (s *Signer) Name() string { return s.Key.Name }

// KeyHash implements note.Signer.
func (s *Signer) KeyHash() uint32 { return s.id }

// Sign implements note.Signer.
func (s *Signer) Sign(text []byte) ([]byte, error) {
	if !s.remote {
		return s.sign(context.Background(), text)
	}
	signed, err := ask(context.Background(), func(ctx context.Context) ([]byte, error) { return s.sign(ctx, text) })
	// A service may have put another key behind the reference.
	if err == nil && !ed25519.Verify(s.Key.Public[:], text, signed) {
		return nil, fmt.Errorf("the key service signed with another key than %s", s.Key)
	}
	return signed, err
}

// Among returns the newest version of the signer's key that is among those, or else the signer itself.
func (s *Signer) Among(keys ...api.Key) *Signer {
	for _, candidate := range append([]*Signer{s}, s.older...) {
		if slices.Contains(keys, candidate.Key) {
			return candidate
		}
	}
	return s
}

// Admitted is Among for the keys that a log takes. It asks for them only if there is a choice of
// versions, and no more once one has matched.
func (s *Signer) Admitted(liveKeys func() ([]api.Key, error)) (note.Signer, error) {
	if len(s.older) == 0 {
		return s, nil
	}
	if chosen := s.admitted.Load(); chosen != nil {
		return chosen, nil
	}
	keys, err := liveKeys()
	if err != nil {
		return nil, err
	}
	chosen := s.Among(keys...)
	if slices.Contains(keys, chosen.Key) {
		s.admitted.Store(chosen)
	}
	return chosen, nil
}

// Load returns the key at a reference, to sign under a name. The reference is a PEM file's path,
// NAME://KEY for the plugin sigstore-kms-NAME, or hashivault://KEY. That stands for the key's newest
// version, unless it ends in ?version=N.
func Load(ctx context.Context, reference, name string) (*Signer, error) {
	if strings.Contains(reference, "PRIVATE KEY") { // the errors below would print it
		return nil, errors.New("the key itself was given in place of its path: save it in a file, and name that")
	}
	var versions []version
	var err error
	remote := strings.Contains(reference, "://")
	switch {
	case isVault(reference):
		versions, err = ask(ctx, func(ctx context.Context) ([]version, error) { return loadVault(ctx, reference) })
	case remote:
		versions, err = ask(ctx, func(ctx context.Context) ([]version, error) { return loadPlugin(ctx, reference) })
	default:
		versions, err = loadFile(reference)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the key %s: %w", reference, err)
	}
	var signers []*Signer
	for _, version := range versions {
		public, ok := version.public.(ed25519.PublicKey)
		if !ok || len(public) != ed25519.PublicKeySize {
			return nil, fmt.Errorf("loading the key %s: %w", reference, errNotEd25519)
		}
		key := api.Key{Name: name, Public: [ed25519.PublicKeySize]byte(public)}
		signers = append(signers, &Signer{Key: key, id: key.ID(), sign: version.sign, remote: remote})
	}
	signers[0].older = signers[1:]
	return signers[0], nil
}

func loadFile(path string) ([]version, error) {
	signer, err := signature.LoadSignerFromPEMFile(path, crypto.SHA256, passphrase) // an Ed25519 key takes no hash, and ignores it
	if err != nil {
		return nil, err
	}
	public, err := signer.PublicKey()
	sign := func(_ context.Context, text []byte) ([]byte, error) { return signer.SignMessage(bytes.NewReader(text)) }
	return []version{{public, sign}}, err
}

// Generate writes a new key to a file that only its owner can read, and never over another.
func Generate(path, name string, encrypt bool) (api.Key, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return api.Key{}, err
	}
	var pem []byte
	if encrypt {
		var der []byte
		der, err = cryptoutils.MarshalPrivateKeyToEncryptedDER(private, passphrase)
		pem = cryptoutils.PEMEncode(cryptoutils.EncryptedSigstorePrivateKeyPEMType, der)
	} else {
		pem, err = cryptoutils.MarshalPrivateKeyToPEM(private)
	}
	if err != nil {
		return api.Key{}, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return api.Key{}, fmt.Errorf("%s exists, and a key is never overwritten: choose another path", path)
	} else if err != nil {
		return api.Key{}, err
	}
	_, err = file.Write(pem)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return api.Key{}, errors.Join(err, os.Remove(path))
	}
	return api.Key{Name: name, Public: [ed25519.PublicKeySize]byte(public)}, nil
}

func passphrase(confirm bool) ([]byte, error) {
	if phrase := os.Getenv(PassphraseVariable); phrase != "" {
		return []byte(phrase), nil
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errors.New("an encrypted key needs its passphrase in " + PassphraseVariable)
	}
	return cryptoutils.GetPasswordFromStdIn(confirm)
}
