// Package logtest runs a real log within a test: SQLite in a temporary folder, behind HTTP on loopback.
package logtest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"log/slog"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Log is a running log.
type Log struct {
	Folder     datadir.Options
	URL        string
	Origin     string
	Policy     *trust.Policy
	PolicyText []byte
	Client     *client.Client
	Remote     *remote.Log // for what the public client leaves out
	// Stop shuts the log down. The test's end does so too.
	Stop func()

	t testing.TB
}

// Start runs a new log.
func Start(t testing.TB) *Log {
	t.Helper()
	return StartIn(t, t.TempDir(), testenv.FreeAddress(t))
}

// StartIn runs the log in a data folder, which may be new, on an address.
func StartIn(t testing.TB, dir, address string) *Log {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	Must(t, err)
	l := &Log{Folder: datadir.Options{Dir: dir}, URL: httpapi.LocalURL(listener), t: t}
	folder, stop, err := Serve(l.Folder, listener)
	Must(t, err)
	l.Origin, l.Policy, l.PolicyText = folder.Config.Key.Name, folder.Policy, folder.PolicyText
	l.Stop = sync.OnceFunc(func() {
		if err := stop(); err != nil {
			t.Errorf("the log ended with: %v", err)
		}
	})
	t.Cleanup(l.Stop)
	l.Client, err = client.New(l.PolicyText, client.Options{})
	Must(t, err)
	l.Remote, err = remote.New(remote.Config{Policy: l.Policy, Transport: online.HTTP(nil)})
	Must(t, err)
	return l
}

// Serve runs the log in a folder, which may be new, until stop is called, once.
func Serve(options datadir.Options, listener net.Listener) (folder *datadir.Folder, stop func() error, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan *datadir.Folder, 1), make(chan error, 1)
	go func() {
		ended <- server.Run(ctx, server.Config{
			Folder: options, Listener: listener, Logger: slog.New(slog.DiscardHandler),
			Manifests: log.Pace{Delay: testenv.OnDemand},
			OnReady:   func(folder *datadir.Folder) { ready <- folder },
		})
	}()
	stop = func() error {
		cancel()
		return <-ended
	}
	select {
	case err := <-ended:
		cancel()
		return nil, nil, fmt.Errorf("the log did not start: %w", err)
	case folder := <-ready:
		return folder, stop, nil
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Register logs statements as the registrar.
func (l *Log) Register(statements ...api.Statement) {
	l.t.Helper()
	Must(l.t, server.WithAdmin(l.t.Context(), l.Folder, l.URL, func(admin *server.Admin) error {
		_, err := admin.Register(l.t.Context(), statements...)
		return err
	}))
}

// Freeze logs a freeze, which names the successor unless that is nil.
func (l *Log) Freeze(successor *Log) {
	l.t.Helper()
	var named *api.Successor
	if successor != nil {
		named = &api.Successor{Key: successor.Policy.Logs[0].Key, URL: successor.URL}
	}
	Must(l.t, server.WithAdmin(l.t.Context(), l.Folder, l.URL, func(admin *server.Admin) error { return admin.Freeze(l.t.Context(), named) }))
}

// PolicyOf returns the policy that trusts some logs, given the newest first.
func PolicyOf(logs ...*Log) (text []byte) {
	for _, l := range logs {
		text = fmt.Appendf(text, "log %s %s\n", l.Policy.Logs[0].Key, l.URL)
	}
	return append(text, "quorum none\n"...)
}

// Readmit admits an operator's key from another log.
func (l *Log) Readmit(operator *Operator) *Operator {
	l.t.Helper()
	l.Register(api.Admit(operator.Key))
	return &Operator{operator.Signer, operator.KeyFile, l}
}

// Operator signs whatever a test tells it to, with none of a client's care.
type Operator struct {
	*keys.Signer
	KeyFile string

	log *Log
}

// NewKey makes a key under a name, and does not admit it.
func (l *Log) NewKey(name string) *Operator {
	l.t.Helper()
	path := filepath.Join(l.t.TempDir(), "key")
	_, err := keys.Generate(path, name, false)
	Must(l.t, err)
	signer, err := keys.Load(l.t.Context(), path, name)
	Must(l.t, err)
	return &Operator{signer, path, l}
}

// Admit makes a key under a name, and admits it.
func (l *Log) Admit(name string) *Operator {
	l.t.Helper()
	operator := l.NewKey(name)
	l.Register(api.Admit(operator.Key))
	return operator
}

// Try sends statements as one note.
func (o *Operator) Try(statements ...api.Statement) (*api.Receipt, error) {
	return o.log.Client.Send(o.log.t.Context(), o.Signer, statements...)
}

// Send is Try for statements that the log must take.
func (o *Operator) Send(statements ...api.Statement) *api.Receipt {
	o.log.t.Helper()
	receipt, err := o.Try(statements...)
	Must(o.log.t, err)
	return receipt
}

// Publish logs built-in rules, and returns their id.
func (o *Operator) Publish(name string) api.Hash {
	o.log.t.Helper()
	rules, found := derive.Builtin(name)
	if !found {
		o.log.t.Fatalf("there are no built-in rules named %s", name)
	}
	o.Send(api.Rules(rules.Document()))
	return rules.ID()
}

// Commit returns the statement that puts a hash at a place on the channel of a tag.
func (o *Operator) Commit(hash api.Hash, tag string, seq uint64, rules api.Hash) api.Statement {
	return api.Commit(hash, api.Channel(o.Name(), tag), seq, rules, time.Time{})
}

// NewSeed returns a random seed of 64 hex digits, and the hash of its text.
func NewSeed() (seed string, hash api.Hash) {
	var raw [32]byte
	rand.Read(raw[:])
	seed = hex.EncodeToString(raw[:])
	return seed, sha256.Sum256([]byte(seed))
}
