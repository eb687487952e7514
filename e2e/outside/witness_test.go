package outside

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	cosign "github.com/transparency-dev/formats/note"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// litewitness is torchwood's witness as a process, with its key in an ssh-agent within the test.
type litewitness struct {
	address, vkey string
	arguments     []string
	stop          func()
}

func newLitewitness(t *testing.T, log api.Key) *litewitness {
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
	w := &litewitness{address: testenv.FreeAddress(t)}
	w.vkey, err = cosign.VKeyToCosignatureV1(api.Key{Name: "witness.example", Public: [32]byte(public)}.String())
	logtest.Must(t, err)
	sshKey, _ := ssh.NewPublicKey(public)
	w.arguments = []string{"-name", "witness.example", "-db", database, "-ssh-agent", socket,
		"-listen", w.address, "-key", ssh.FingerprintSHA256(sshKey)}
	return w
}

func (w *litewitness) start(t *testing.T) {
	process := exec.Command(testenv.Build(t, "filippo.io/torchwood/cmd/litewitness"), w.arguments...)
	logtest.Must(t, process.Start())
	w.stop = sync.OnceFunc(func() {
		logtest.Must(t, process.Process.Kill())
		_ = process.Wait() // reports the kill
	})
	t.Cleanup(w.stop)
	testenv.Eventually(t, "litewitness listens", func() bool {
		connection, err := net.Dial("tcp", w.address)
		return err == nil && connection.Close() == nil
	})
}

func TestLitewitness(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	log.Stop()
	unwitnessed := t.TempDir()
	logtest.Must(t, os.CopyFS(unwitnessed, os.DirFS(log.Folder.Dir)))
	witness := newLitewitness(t, log.Policy.Logs[0].Key)
	witness.start(t)
	witnessed := fmt.Sprintf("witness w %s http://%s\nquorum w", witness.vkey, witness.address)
	policy := strings.Replace(string(log.PolicyText), "quorum none", witnessed, 1)
	logtest.Must(t, os.WriteFile(log.Folder.Path(datadir.PolicyFile), []byte(policy), 0o600))
	log = logtest.StartIn(t, log.Folder.Dir, "127.0.0.1:0")

	grow := func(log *logtest.Log, seq uint64) api.Hash {
		seed, hash := logtest.NewSeed()
		_, err := log.Client.Send(t.Context(), casino, casino.Commit(hash, "tag", seq, rules))
		logtest.Must(t, err)
		_, err = log.Client.Send(t.Context(), casino, api.Reveal(hash, seed, 1))
		logtest.Must(t, err)
		return hash
	}
	verify := func(log *logtest.Log, hash api.Hash, wait time.Duration) error {
		player, err := client.New([]byte(policy), client.Options{URL: log.URL, WitnessWait: wait})
		logtest.Must(t, err)
		verdict, err := player.Verify(t.Context(), client.Claim{Hash: hash})
		if err != nil {
			return err
		}
		cosigned := len(verdict.Seed.Checkpoint.Cosignatures) == 1 && verdict.Checks[1].State == client.Proven
		if !cosigned || verdict.Checks.Status(false) != client.StatusOK {
			t.Fatalf("the verdict is %+v", verdict.Checks)
		}
		return nil
	}
	const patient, brief = time.Minute, 300 * time.Millisecond
	first := grow(log, 0)
	logtest.Must(t, verify(log, first, patient))

	// Without the witness, writes go on and old seeds still verify. New ones wait.
	witness.stop()
	grow(log, 1)
	second := grow(log, 2)
	logtest.Must(t, verify(log, first, brief))
	if err := verify(log, second, brief); !errors.Is(err, client.ErrUnwitnessed) {
		t.Fatalf("with the witness down: %v", err)
	}
	witness.start(t)
	logtest.Must(t, verify(log, second, patient))
	_, err := log.Remote.Fetch(t.Context(), fmt.Sprint("v1/head?covering=", api.MaxNumber), nil) // so that it grows no more
	logtest.Must(t, err)
	latest, err := log.Remote.Unwitnessed().Checkpoint(t.Context())
	logtest.Must(t, err)
	size := latest.Size
	testenv.Eventually(t, "/checkpoint is the newest, and cosigned", func() bool {
		served, _ := log.Remote.Fetch(t.Context(), "checkpoint", nil)
		checkpoint, err := log.Policy.OpenCheckpoint(served)
		return err == nil && checkpoint.Size == size
	})

	// A copy is refused whether it is shorter than the witness's tree, as long or longer, and for good.
	for _, own := range []uint64{2, 3, size - 1, size, size + 1} {
		dir := t.TempDir()
		logtest.Must(t, os.CopyFS(dir, os.DirFS(unwitnessed)))
		twin := logtest.StartIn(t, dir, "127.0.0.1:0")
		for seq := range own - 2 {
			_, hash := logtest.NewSeed()
			_, err := twin.Client.Send(t.Context(), casino, casino.Commit(hash, "tag", seq, rules))
			logtest.Must(t, err)
		}
		twin.Stop()
		logtest.Must(t, os.WriteFile(twin.Folder.Path(datadir.PolicyFile), []byte(policy), 0o600))
		wantRefusal(t, twin.Folder, size)
		witness.stop()
		wantRefusal(t, twin.Folder, size)
		witness.start(t)
	}
}

func wantRefusal(t *testing.T, folder datadir.Options, signed uint64) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	logtest.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = server.Run(ctx, server.Config{Folder: folder, Listener: listener, Logger: slog.New(slog.DiscardHandler)})
	if refusal, _ := errors.AsType[log.Refusal](err); refusal.Witness != "w" || refusal.Signed != signed {
		t.Fatalf("the copy ends with %v", err)
	}
}
