package keys_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/platform/keys/vaulttest"
)

func startVault(t *testing.T) *vaulttest.Vault {
	vault := vaulttest.Start(t, "token")
	t.Setenv("VAULT_ADDR", vault.URL)
	t.Setenv("VAULT_TOKEN", "token")
	return vault
}

func load(t *testing.T, reference string) *keys.Signer {
	t.Helper()
	signer, err := keys.Load(t.Context(), reference, "casino")
	logtest.Must(t, err)
	return signer
}

// sign fails unless the signature holds under the signer's key, which Sign checks.
func sign(signer *keys.Signer) error {
	_, err := signer.Sign([]byte("text"))
	return err
}

func TestASignerKeepsItsVersion(t *testing.T) {
	vault := startVault(t)
	first := load(t, "hashivault://key")
	for range 10 { // so that the versions do not sort as text
		vault.Rotate()
	}
	logtest.Must(t, sign(first))
	newest, second := load(t, "hashivault://key"), load(t, "openbao://key?version=2")
	if newest.Key != load(t, "hashivault://key?version=11").Key || second.Key == first.Key || second.Key == newest.Key {
		t.Error("a reference gave the wrong version")
	}
	if newest.Among(first.Key, second.Key).Key != second.Key || newest.Among().Key != newest.Key || second.Among(first.Key) != second {
		t.Error("the wrong version was chosen")
	}
	logtest.Must(t, sign(newest.Among(first.Key)))
	refuses(t, "hashivault://key?version=12", "1 to 11")
	refuses(t, "hashivault://key/versions/1", "?version=N")

	vault.With(func(s *vaulttest.State) { s.MinVersion = 2 })
	if err := sign(first); err == nil || !strings.Contains(err.Error(), "minimum encryption key version") {
		t.Errorf("a retired version gave %v", err)
	}
}

func TestTheAdmittedVersionIsSoughtUntilItIsFound(t *testing.T) {
	vault := startVault(t)
	first := load(t, "hashivault://key")
	vault.Rotate()
	newest, away := load(t, "hashivault://key"), errors.New("the log is away")
	for i, step := range []struct {
		signer, want *keys.Signer
		live         []api.Key
		err          error
	}{
		{signer: first, err: away, want: first},
		{signer: newest, err: away},
		{signer: newest, want: newest},
		{signer: newest, live: []api.Key{first.Key}, want: first},
		{signer: newest, err: away, want: first},
	} {
		got, err := step.signer.Admitted(func() ([]api.Key, error) { return step.live, step.err })
		if (err != nil) != (step.want == nil) || err == nil && got.KeyHash() != step.want.KeyHash() {
			t.Errorf("step %d gave %v, %v", i, got, err)
		}
	}
}

func TestAReplacedTokenIsRead(t *testing.T) {
	vault, home := startVault(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("VAULT_TOKEN", "")
	refuses(t, "hashivault://key", ".vault-token")
	issue := func(token string) {
		logtest.Must(t, os.WriteFile(filepath.Join(home, ".vault-token"), []byte(token+"\r\n"), 0o600))
	}
	issue("token")
	signer := load(t, "hashivault://key")
	vault.With(func(s *vaulttest.State) { s.Token = "next" })
	if err := sign(signer); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("a void token gave %v", err)
	}
	issue("next")
	logtest.Must(t, sign(signer))
}

func TestAnIdleSignerRenewsItsToken(t *testing.T) {
	vault := startVault(t)
	vault.With(func(s *vaulttest.State) { s.Lease = 1 })
	signer := load(t, "hashivault://key")
	defer runtime.KeepAlive(signer)
	renewed := func(goal int) {
		testenv.Eventually(t, "the token is renewed", func() (reached bool) {
			runtime.GC()
			vault.With(func(s *vaulttest.State) { reached = s.Renewals >= goal })
			return reached
		})
	}
	renewed(2)
	vault.With(func(s *vaulttest.State) {
		s.Answer = func(w http.ResponseWriter, _ *http.Request) {
			s.Answer = nil
			s.Renewals = 0
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		s.Renewals = -1 << 30 // until that has happened
	})
	renewed(2)
}

func FuzzNoAnswerOfVaultPanics(f *testing.F) {
	for _, body := range []string{
		"", "null", "{}", "[]", "<html>", `{"data":null}`, `{"data":{"signature":7}}`, `{"data":{"signature":"vault:v1:"}}`,
		`{"data":{"keys":{}}}`, `{"data":{"keys":{"1":1700000000}}}`, `{"data":{"keys":{"1":null}}}`,
		`{"data":{"keys":{"1":{"name":"ed25519","public_key":""}},"latest_version":1}}`,
		`{"data":{"keys":{"1":{"name":"P-256","public_key":"-----BEGIN PUBLIC KEY-----"}},"latest_version":1}}`,
	} {
		for _, status := range []uint8{0, 4, 204} {
			f.Add(status, body)
		}
	}
	f.Fuzz(func(t *testing.T, above200 uint8, body string) {
		vault := startVault(t)
		signer := load(t, "hashivault://key")
		logtest.Must(t, sign(signer)) // sigstore now has the public key, and goes straight to signing
		vault.With(func(s *vaulttest.State) {
			s.Answer = func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(200 + int(above200))
				_, _ = io.WriteString(w, body) // some statuses allow none
			}
		})
		if sign(signer) == nil {
			t.Error("the answer passed for a signature")
		}
		if loaded, err := keys.Load(t.Context(), "hashivault://key", "casino"); err == nil && sign(loaded) == nil {
			t.Error("the answer passed for a key that signs")
		}
	})
}
