package keys_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/elliptic"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/platform/keys"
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
	signature, _ := signer.Sign([]byte("text"))
	if !ed25519.Verify(key.Public[:], []byte("text"), signature) || signer.KeyHash() != key.ID() {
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
	if _, err := keys.Load(t.Context(), string(pem), "casino"); err == nil || strings.Contains(err.Error(), strings.Fields(string(pem))[3]) {
		t.Errorf("a key in place of its path gives %v", err)
	}
}

func TestASilentVaultIsGivenUp(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	logtest.Must(t, err)
	defer silent.Close()
	t.Setenv("VAULT_ADDR", "http://"+silent.Addr().String())
	t.Setenv("VAULT_TOKEN", "token")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := keys.Load(ctx, "hashivault://key", "casino"); err == nil || !strings.Contains(err.Error(), "does not answer") {
		t.Errorf("got %v", err)
	}
}
