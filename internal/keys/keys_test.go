package keys_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/elliptic"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/seedlog/seedlog/internal/keys"
	"github.com/seedlog/seedlog/internal/logtest"
)

func refuses(t *testing.T, reference, want string) {
	t.Helper()
	if _, err := keys.Load(t.Context(), reference, "casino"); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestAnEncryptedFileNeedsItsPassphrase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	t.Setenv(keys.PassphraseVariable, "open sesame")
	key, err := keys.Generate(path, "casino", true)
	logtest.Must(t, err)
	signer, err := keys.Load(t.Context(), path, "casino")
	logtest.Must(t, err)
	if signature, _ := signer.Sign([]byte("text")); !ed25519.Verify(key.Public[:], []byte("text"), signature) || signer.KeyHash() != key.ID() {
		t.Error("the loaded key is not the one that was made")
	}
	t.Setenv(keys.PassphraseVariable, "wrong")
	refuses(t, path, "decrypt")
	t.Setenv(keys.PassphraseVariable, "")
	refuses(t, path, keys.PassphraseVariable)
}

func TestAKeyFileIsPrivateAndNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	_, err := keys.Generate(path, "casino", false)
	logtest.Must(t, err)
	before, _ := os.ReadFile(path)
	_, err = keys.Generate(path, "casino", false)
	after, _ := os.ReadFile(path)
	if info, _ := os.Stat(path); err == nil || !bytes.Equal(before, after) || info.Mode().Perm() != 0o600 {
		t.Errorf("the file has mode %v, and a second key gave %v", info.Mode(), err)
	}
}

func TestOtherKeysAreRefused(t *testing.T) {
	pem, _, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), cryptoutils.SkipPassword)
	logtest.Must(t, err)
	path := filepath.Join(t.TempDir(), "key")
	logtest.Must(t, os.WriteFile(path, pem, 0o600))
	refuses(t, path, "not an Ed25519 key")
	refuses(t, "absent://key", "sigstore-kms-absent")
}
