// Package litewitness runs a real witness for tests.
package litewitness

import (
	"crypto/ed25519"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	cosign "github.com/transparency-dev/formats/note"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// Witness is torchwood's witness as a process, with its key in an ssh-agent within the test.
type Witness struct {
	address, vkey string
	arguments     []string
	Stop          func()
}

// New returns a witness for one log, and does not start it.
func New(t testing.TB, log api.Key) *Witness {
	public, private, _ := ed25519.GenerateKey(nil)
	keyring := agent.NewKeyring()
	logtest.Must(t, keyring.Add(agent.AddedKey{PrivateKey: private}))
	dir, err := os.MkdirTemp("", "witness") // a socket's path must be short
	logtest.Must(t, err)
	socket, database := filepath.Join(dir, "agent"), filepath.Join(dir, "witness.db")
	listener, err := net.Listen("unix", socket)
	logtest.Must(t, err)
	t.Cleanup(func() { listener.Close(); os.RemoveAll(dir) })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go agent.ServeAgent(keyring, connection) //nolint:errcheck // ends when the witness does
		}
	}()
	for _, arguments := range [][]string{{"add-log"}, {"add-key", "-key", log.String()}} {
		arguments = append(arguments, "-db", database, "-origin", log.Name)
		control := exec.Command(testenv.Build(t, "filippo.io/torchwood/cmd/witnessctl"), arguments...)
		if out, err := control.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	w := &Witness{address: testenv.FreeAddress(t)}
	w.vkey, err = cosign.VKeyToCosignatureV1(api.Key{Name: "witness.example", Public: [32]byte(public)}.String())
	logtest.Must(t, err)
	sshKey, _ := ssh.NewPublicKey(public)
	w.arguments = []string{"-name", "witness.example", "-db", database, "-ssh-agent", socket,
		"-listen", w.address, "-key", ssh.FingerprintSHA256(sshKey)}
	return w
}

// StartFor runs a witness for the log of a policy file without witnesses, and makes the file need it.
func StartFor(t testing.TB, policyFile string) {
	policy, err := os.ReadFile(policyFile)
	logtest.Must(t, err)
	_, logLine, _ := strings.Cut("\n"+string(policy), "\nlog ")
	key, err := api.ParseKey(strings.Fields(logLine)[0])
	logtest.Must(t, err)
	w := New(t, key)
	w.Start(t)
	logtest.Must(t, os.WriteFile(policyFile, []byte(w.Quorum(policy)), 0o600))
}

// Start runs the witness until Stop is called or the test ends.
func (w *Witness) Start(t testing.TB) {
	process := exec.Command(testenv.Build(t, "filippo.io/torchwood/cmd/litewitness"), w.arguments...)
	logtest.Must(t, process.Start())
	w.Stop = sync.OnceFunc(func() {
		logtest.Must(t, process.Process.Kill())
		_ = process.Wait() // reports the kill
	})
	t.Cleanup(w.Stop)
	testenv.Eventually(t, "litewitness listens", func() bool {
		connection, err := net.Dial("tcp", w.address)
		return err == nil && connection.Close() == nil
	})
}

// Quorum returns a policy without witnesses, changed to need this one under the name "w".
func (w *Witness) Quorum(policy []byte) string {
	return strings.Replace(string(policy), "quorum none", fmt.Sprintf("witness w %s http://%s\nquorum w", w.vkey, w.address), 1)
}
