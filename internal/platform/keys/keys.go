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
	"strings"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/kms"
	_ "github.com/sigstore/sigstore/pkg/signature/kms/hashivault" // registers hashivault://
	"github.com/sigstore/sigstore/pkg/signature/options"
	"golang.org/x/term"

	"github.com/seedlog/seedlog/api"
)

// PassphraseVariable names the environment variable that unlocks an encrypted key file.
const PassphraseVariable = "SEEDLOG_PASSPHRASE"

const serviceTimeout = 30 * time.Second

// ask bounds a call to a key service. The context ends a plugin, but sigstore's client for Vault
// ignores it and has no limit of its own, so that call is left behind.
func ask[T any](ctx context.Context, call func(options.RequestContext) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	var answer T
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = call(options.WithContext(ctx))
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return none, fmt.Errorf("the key service does not answer: %w", ctx.Err())
	}
}

// Signer is a note.Signer.
type Signer struct {
	Key api.Key

	id     uint32
	signer signature.Signer
	remote bool
}

// Name implements note.Signer.
func (s *Signer) Name() string { return s.Key.Name }

// KeyHash implements note.Signer.
func (s *Signer) KeyHash() uint32 { return s.id }

// Sign implements note.Signer.
func (s *Signer) Sign(text []byte) ([]byte, error) {
	if !s.remote {
		return s.signer.SignMessage(bytes.NewReader(text))
	}
	signed, err := ask(context.Background(), func(limit options.RequestContext) ([]byte, error) {
		return s.signer.SignMessage(bytes.NewReader(text), limit)
	})
	// A service may have rotated the key behind the reference.
	if err == nil && !ed25519.Verify(s.Key.Public[:], text, signed) {
		return nil, fmt.Errorf("the key service signed with another key than %s", s.Key)
	}
	return signed, err
}

// isRemote reports whether a reference names a key service and not a file.
func isRemote(reference string) bool { return strings.Contains(reference, "://") }

// Load returns the key at a reference, to sign under a name. The reference is a PEM file's path,
// hashivault://KEY, or NAME://KEY for the plugin sigstore-kms-NAME.
func Load(ctx context.Context, reference, name string) (*Signer, error) {
	if strings.Contains(reference, "PRIVATE KEY") { // the errors below would print it
		return nil, errors.New("the key itself was given in place of its path: save it in a file, and name that")
	}
	var signer signature.Signer
	var err error
	if isRemote(reference) {
		signer, err = kms.Get(ctx, reference, crypto.Hash(0))
	} else {
		signer, err = signature.LoadSignerFromPEMFile(reference, crypto.SHA256, passphrase) // an Ed25519 key takes no hash, and ignores it
	}
	if _, unknown := errors.AsType[*kms.ProviderNotFoundError](err); unknown {
		scheme, _, _ := strings.Cut(reference, "://")
		return nil, fmt.Errorf("the key %s needs the plugin sigstore-kms-%s, which is not on PATH", reference, scheme)
	}
	var public crypto.PublicKey
	if err == nil {
		public, err = ask(ctx, func(limit options.RequestContext) (crypto.PublicKey, error) { return signer.PublicKey(limit) })
	}
	if err != nil {
		return nil, fmt.Errorf("loading the key %s: %w", reference, err)
	}
	edwards, ok := public.(ed25519.PublicKey)
	if !ok {
		return nil, fmt.Errorf("the key %s is not an Ed25519 key: make one with logcli keygen", reference)
	}
	key := api.Key{Name: name, Public: [ed25519.PublicKeySize]byte(edwards)}
	return &Signer{key, key.ID(), signer, isRemote(reference)}, nil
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
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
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
