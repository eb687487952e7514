// Command witness runs litewitness for the compose stack with no step by hand. It makes the key,
// serves it as the ssh-agent that litewitness needs, and introduces the log with witnessctl.
//
// It takes the log's key from the log itself, once. That suits a private network alone.
package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"filippo.io/torchwood"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

var (
	data     = flag.String("data", ".", "the `folder` for the key and the database")
	name     = flag.String("name", "witness.example", "the witness's `name`")
	listen   = flag.String("listen", "127.0.0.1:7380", "the `address` to listen on")
	vkeyFile = flag.String("vkey-file", "witness.vkey", "write the verifier key to this `file`")
	policy   = flag.String("policy", "http://127.0.0.1:8480/policy", "the `URL` of the log's policy")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	key, err := loadOrGenerate(filepath.Join(*data, "witness.key"))
	if err != nil {
		return err
	}
	cosigner, err := torchwood.NewCosignatureSigner(*name, key)
	if err != nil {
		return err
	}
	if err := os.WriteFile(*vkeyFile, []byte(cosigner.Verifier().String()+"\n"), 0o644); err != nil {
		return err
	}
	socket, database := filepath.Join(*data, "agent.sock"), filepath.Join(*data, "witness.db")
	fingerprint, err := serveAgent(socket, key)
	if err != nil {
		return err
	}
	go func() {
		for failures := 1; ; failures++ {
			if err := introduce(ctx, database); err == nil {
				return
			} else if failures%60 == 0 {
				log.Printf("still waiting for the log: %v", err)
			}
			time.Sleep(time.Second)
		}
	}()
	witness := exec.CommandContext(ctx, "litewitness",
		"-name", *name, "-db", database, "-listen", *listen, "-ssh-agent", socket, "-key", fingerprint)
	witness.Stderr = os.Stderr
	witness.Cancel = func() error { return witness.Process.Signal(os.Interrupt) }
	return witness.Run()
}

func loadOrGenerate(path string) (ed25519.PrivateKey, error) {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if _, err := keys.Generate(path, *name, false); err != nil {
			return nil, err
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := ssh.ParseRawPrivateKey(text)
	key, isEd25519 := parsed.(ed25519.PrivateKey)
	if err != nil || !isEd25519 {
		return nil, errors.Join(fmt.Errorf("%s holds no Ed25519 key", path), err)
	}
	return key, nil
}

// serveAgent answers the one connection that litewitness makes, and returns its name for the key.
func serveAgent(socket string, key ed25519.PrivateKey) (fingerprint string, err error) {
	keyring := agent.NewKeyring()
	public, err := ssh.NewPublicKey(key.Public())
	if err := errors.Join(err, keyring.Add(agent.AddedKey{PrivateKey: key}), os.RemoveAll(socket)); err != nil {
		return "", err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return "", err
	}
	go func() {
		conn, err := listener.Accept()
		listener.Close()
		if err == nil {
			_ = agent.ServeAgent(keyring, conn) // it ends when litewitness does
		}
	}()
	return ssh.FingerprintSHA256(public), nil
}

// introduce adds the log to the witness's database. Witnessctl never replaces a key that is there.
func introduce(ctx context.Context, database string) error {
	answer, err := online.HTTP(nil)(ctx, *policy, nil)
	if err != nil {
		return err
	}
	parsed, err := trust.ParsePolicy(answer.Body)
	if err != nil {
		return err
	}
	list := filepath.Join(*data, "logs")
	if err := os.WriteFile(list, fmt.Appendf(nil, "logs/v0\nvkey %s\n", parsed.Logs[0].Key), 0o644); err != nil {
		return err
	}
	pull := exec.CommandContext(ctx, "witnessctl", "pull-logs", "-db", database, "-source", list, "-verbose")
	pull.Stderr = os.Stderr
	return pull.Run()
}
