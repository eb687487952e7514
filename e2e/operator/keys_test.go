package operator

import (
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/kms"
	"github.com/sigstore/sigstore/pkg/signature/kms/cliplugin/handler"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/keys/vaulttest"
)

const pluginProgram = "sigstore-kms-test"

// TestMain lets the test program serve as a KMS plugin, when it is run under that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != pluginProgram {
		os.Exit(m.Run())
	}
	args, err := handler.GetPluginArgs(os.Args)
	if err == nil {
		_, err = handler.Dispatch(os.Stdout, os.Stdin, args, plugin{key: keyNamed(args.InitOptions.KeyResourceID)})
	}
	if err != nil {
		os.Exit(1)
	}
}

func keyNamed(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

type plugin struct {
	kms.SignerVerifier // the methods that seedlog never calls
	key                ed25519.PrivateKey
}

func (p plugin) PublicKey(...signature.PublicKeyOption) (crypto.PublicKey, error) {
	return p.key.Public(), nil
}

func (p plugin) SignMessage(message io.Reader, _ ...signature.SignOption) ([]byte, error) {
	text, err := io.ReadAll(message)
	return ed25519.Sign(p.key, text), err
}

// signWith runs a log, its registrar, logcli and the agent on the keys that reference names.
func (w *world) signWith(reference func(name string) string) (agent *server) {
	w.env = append(w.env, "SEEDLOG_KEY="+reference("casino"))
	logKeys := []string{"--log-key", reference("log"), "--registrar-key", reference("registrar")}
	must(w, os.Mkdir(w.path("data"), 0o700))
	must(w, os.WriteFile(w.path("data/new-log"), nil, 0o600))
	w.log = w.serve("logd", append([]string{"serve"}, logKeys...)...)
	w.run(0, "logcli", "trust", "data/policy")
	vkey := w.run(0, "logcli", "keygen", casinoName, "--from", reference("casino"))
	w.run(0, "logd", append([]string{"operator", "add", vkey}, logKeys...)...)
	seed, hash := logtest.NewSeed()
	w.run(0, "logcli", "commit", hash.String(), "--rules", "classic", "--tag", "tag")

	w.log.stop(syscall.SIGTERM)
	w.log.start()
	agent = w.serve("logcli", "agent")
	testenv.Eventually(w, "the agent logs the reveal", func() bool {
		status, _, _ := request(agent.url+"/v1/reveal", `{"hash":"`+hash.String()+`","seed":"`+seed+`"}`)
		return status == http.StatusOK
	})
	w.run(0, "logcli", "verify", hash.String())
	if files, _ := filepath.Glob(w.path("data/*.key")); len(files) > 0 {
		w.Errorf("the log made keys of its own: %v", files)
	}
	return agent
}

func TestEncryptedKeyFiles(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	w.env = append(w.env, "SEEDLOG_PASSPHRASE=open sesame")
	for _, name := range []string{"log", "registrar", "casino"} {
		w.run(0, "logcli", "keygen", name, "--encrypt")
	}
	w.signWith(func(name string) string { return name + ".key" })
	w.env = append(w.env, "SEEDLOG_PASSPHRASE=")
	w.says(2, "SEEDLOG_PASSPHRASE", "keygen", "casino", "--from", "casino.key")
}

func TestKeysBehindAPlugin(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, w.path(pluginProgram)))
	w.env = append(w.env, "PATH="+w.dir)
	w.signWith(func(name string) string { return "test://" + name })
}

func vaultWorld(t *testing.T) (*world, *vaulttest.Vault) {
	w, vault := emptyWorld(t), vaulttest.Start(t, token)
	w.env = append(w.env, "VAULT_ADDR="+vault.URL, "VAULT_TOKEN="+token)
	return w, vault
}

func inVault(name string) string { return "hashivault://" + name }

func TestKeysInAMockOfVault(t *testing.T) {
	t.Parallel()
	w, vault := vaultWorld(t)
	agent := w.signWith(inVault)

	vault.With(func(s *vaulttest.State) { s.Replaced = true })
	route, body := (&line{tag: "other"}).next()
	if status, answer, _ := request(agent.url+route, body); status != http.StatusAccepted {
		t.Errorf("with a replaced key the agent answers %d: %s", status, answer)
	}
	testenv.Eventually(w, "the status names the key", func() bool {
		return strings.Contains(agent.status().Outage, "signed with another key")
	})
	vault.With(func(s *vaulttest.State) { s.Replaced = false })
	testenv.Eventually(w, "the call is logged", func() bool { return agent.status().Pending == 0 })
	w.env = append(w.env, "VAULT_TOKEN=wrong")
	w.says(2, "permission denied", "keygen", "casino", "--from", "hashivault://casino")
}

func TestRotationInVaultStopsNobody(t *testing.T) {
	t.Parallel()
	w, vault := vaultWorld(t)
	agent := w.signWith(inVault)
	everyoneSigns := func(tag string) {
		_, hash := logtest.NewSeed()
		w.run(0, "logcli", "commit", hash.String(), "--rules", "classic", "--tag", tag)
		w.run(0, "logd", "operator", "add", w.run(0, "logcli", "keygen", tag), "--registrar-key", inVault("registrar"))
		route, body := (&line{tag: "agent-" + tag}).next()
		if status, answer, _ := request(agent.url+route, body); status != http.StatusOK && status != http.StatusAccepted {
			t.Fatalf("the agent answers %d: %s", status, answer)
		}
		testenv.Eventually(w, "the agent's call is logged", func() bool { return agent.status().Pending == 0 })
	}
	vault.Rotate()
	everyoneSigns("running")
	w.log.stop(syscall.SIGTERM)
	agent.stop(syscall.SIGTERM)
	agent.start() // with no log to ask
	w.log.start()
	everyoneSigns("restarted")

	// A casino moves to the new version as it would to any new key.
	old := w.run(0, "logcli", "keygen", casinoName, "--from", inVault("casino?version=1"))
	newest := w.run(0, "logcli", "keygen", casinoName, "--from", inVault("casino"))
	w.run(0, "logd", "operator", "add", newest, "--registrar-key", inVault("registrar"))
	if listed := w.run(0, "logcli", "keys", casinoName); strings.Count(listed, "admitted") != 2 || strings.Contains(listed, "not vouched") {
		t.Errorf("the old version has not vouched for the new one:\n%s", listed)
	}
	agent.stop(syscall.SIGTERM)
	agent.start()
	w.run(0, "logd", "operator", "revoke", old, "--registrar-key", inVault("registrar"))
	everyoneSigns("moved")
}

func TestRotationInVaultBeforeTheFirstEntry(t *testing.T) {
	t.Parallel()
	w, vault := vaultWorld(t)
	w.log = w.serve("logd", "serve", "--registrar-key", inVault("registrar"))
	vault.Rotate()
	w.run(0, "logd", "operator", "add", w.run(0, "logcli", "keygen", casinoName), "--registrar-key", inVault("registrar"))
}

func TestAnEmptyAnswerFromVaultStopsNoLog(t *testing.T) {
	t.Parallel()
	w, vault := vaultWorld(t)
	w.signWith(inVault)
	add := []string{"logd", "operator", "add", w.run(0, "logcli", "keygen", "other"), "--registrar-key", inVault("registrar")}
	vault.With(func(s *vaulttest.State) { s.Mute = "log" })
	w.run(3, add[0], add[1:]...)
	vault.With(func(s *vaulttest.State) { s.Mute = "" })
	w.run(0, add[0], add[1:]...)
}
