// Package clienttest runs a real log for tests of programs that use package client: the same server
// as logd, on SQLite in a temporary folder, behind HTTP on loopback. It has no witnesses.
package clienttest

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// Log is a running log. Its methods serve one goroutine at a time; the log itself serves any number.
type Log struct {
	// Policy is the text of a policy that trusts the log, for client.New.
	Policy []byte
	// URL is where the log listens. The policy holds it too.
	URL string

	dir, address string
	stop         func() error // nil while the log is stopped
}

// Start runs a new log until the test ends.
func Start(t testing.TB) *Log {
	t.Helper()
	log, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := log.Close(); err != nil {
			t.Error(err)
		}
	})
	return log
}

// New runs a new log until Close. It is Start for an example or a TestMain.
func New() (*Log, error) {
	dir, err := os.MkdirTemp("", "seedlog-test")
	if err != nil {
		return nil, err
	}
	log := &Log{dir: dir, address: "127.0.0.1:0"}
	if err := log.Restart(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return log, nil
}

func (l *Log) folder() datadir.Options { return datadir.Options{Dir: filepath.Join(l.dir, "data")} }

// Stop makes an outage. The log keeps its entries for Restart.
func (l *Log) Stop() error {
	stop := l.stop
	if stop == nil {
		return nil
	}
	l.stop = nil
	return stop()
}

// Restart stops the log if it runs, and starts it again at the same URL.
func (l *Log) Restart() error {
	if err := l.Stop(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", l.address)
	if err != nil {
		return err
	}
	folder, stop, err := logtest.Serve(l.folder(), listener)
	if err != nil {
		listener.Close()
		return err
	}
	l.Policy, l.URL = folder.PolicyText, httpapi.LocalURL(listener)
	l.address, l.stop = listener.Addr().String(), stop
	return nil
}

// Close stops the log and removes its files.
func (l *Log) Close() error { return errors.Join(l.Stop(), os.RemoveAll(l.dir)) }

// Admit makes a key under an operator's name, such as "casino.example", and has the running log admit it.
func (l *Log) Admit(operator string) (note.Signer, error) {
	if err := api.CheckName(operator); err != nil {
		return nil, err
	}
	ctx, path := context.Background(), filepath.Join(l.dir, rand.Text()+".key")
	key, err := keys.Generate(path, operator, false)
	if err != nil {
		return nil, err
	}
	err = server.WithAdmin(ctx, l.folder(), l.URL, func(admin *server.Admin) error {
		_, err := admin.Register(ctx, api.Admit(key))
		return err
	})
	if err != nil {
		return nil, err
	}
	signer, err := keys.Load(ctx, path, operator)
	if err != nil {
		return nil, err
	}
	return signer, nil
}
