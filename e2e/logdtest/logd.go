//go:build unix

// Package logdtest runs a real logd again and again, puts it under load, and audits its log.
package logdtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

var must = storetest.Must

// Patience only ends a test that hangs.
const Patience = 2 * time.Minute

// Running is the status of a process that has not ended.
const Running = -2

// Logd is a log's process, which can be started again and again. Its fields may change between starts.
type Logd struct {
	Place   storetest.Place
	Program string
	Flags   []string // of logd serve
	Env     []string
	Process *os.Process

	t        testing.TB
	output   string
	address  atomic.Pointer[string] // new at each start, as another test may take a port that is let go
	exited   chan struct{}
	status   int // set before exited is closed
	receipts atomic.Int64
}

// New returns a process that has not been started. The test's end kills it.
func New(t testing.TB, program string, place storetest.Place, flags ...string) *Logd {
	d := &Logd{t: t, Program: program, Place: place, Flags: flags, output: filepath.Join(t.TempDir(), "output")}
	must(t, os.WriteFile(d.output, nil, 0o600))
	t.Cleanup(func() {
		d.Kill()
		if t.Failed() {
			said := d.Said()
			t.Logf("logd said:\n%s", said[max(0, len(said)-3000):])
		}
	})
	return d
}

// Start runs the project's logd.
func Start(t testing.TB, place storetest.Place) *Logd {
	d := New(t, testenv.Build(t, "./cmd/logd"), place)
	d.Start()
	return d
}

func (d *Logd) command(args ...string) *exec.Cmd {
	cmd := exec.Command(d.Program, append(args, "--data", d.Place.Dir, "--database", d.Place.Database)...)
	cmd.Env = append(os.Environ(), d.Env...)
	return cmd
}

// Run runs another command on the log, demands an exit status, and returns all that it has printed.
func (d *Logd) Run(status int, args ...string) string {
	d.t.Helper()
	cmd := d.command(args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		d.t.Fatalf("logd %s: %v, want status %d\n%s", args, err, status, out)
	}
	return string(out)
}

// Launch starts the process, and does not wait for it.
func (d *Logd) Launch() {
	output, err := os.OpenFile(d.output, os.O_WRONLY|os.O_APPEND, 0)
	must(d.t, err)
	address := testenv.FreeAddress(d.t)
	cmd := d.command(slices.Concat([]string{"serve", "--origin", storetest.Origin, "--refusal-rate", "0", "--listen", address}, d.Flags)...)
	cmd.Stderr = struct{ io.Writer }{output} // through a pipe, which no limit on files stops
	must(d.t, cmd.Start())
	exited := make(chan struct{})
	d.Process, d.exited = cmd.Process, exited
	d.address.Store(&address)
	go func() {
		_ = cmd.Wait() // the status tells
		output.Close()
		d.status = cmd.ProcessState.ExitCode()
		close(exited)
	}()
}

// Status returns the exit status, which is -1 after a signal, or Running.
func (d *Logd) Status() int {
	select {
	case <-d.exited:
		return d.status
	default:
		return Running
	}
}

// TryStart returns Running once the process serves reads, or else its exit status.
func (d *Logd) TryStart() int {
	d.t.Helper()
	d.Launch()
	testenv.Eventually(d.t, "logd serves or ends", func() bool {
		_, err := d.Fetch(d.t.Context(), "checkpoint")
		return err == nil || d.Status() != Running
	})
	return d.Status()
}

// Start is TryStart for a process that has to start.
func (d *Logd) Start() {
	d.t.Helper()
	if status := d.TryStart(); status != Running {
		d.t.Fatalf("logd did not start: its status is %d", status)
	}
}

// Kill ends the process at once, if it is running.
func (d *Logd) Kill() { d.Stop(os.Kill) }

// Stop sends a signal, and waits for the process to end.
func (d *Logd) Stop(signal os.Signal) {
	if d.Process != nil {
		_ = d.Process.Signal(signal) // it may have ended
		<-d.exited
	}
}

// Said returns what all its starts have printed.
func (d *Logd) Said() string {
	output, err := os.ReadFile(d.output)
	must(d.t, err)
	return string(output)
}

var transport = online.HTTP(nil)

func (d *Logd) request(ctx context.Context, path string, body []byte) ([]byte, error) {
	answer, err := transport(ctx, "http://"+*d.address.Load()+"/"+path, body)
	if err != nil || answer.Status == http.StatusOK {
		return answer.Body, err
	}
	refusal := &api.Error{}
	if json.Unmarshal(answer.Body, refusal) != nil || refusal.Code == api.CodeInternal {
		refusal = api.Errorf("unexpected", "status %d: %s", answer.Status, answer.Body)
	}
	return nil, refusal
}

// Fetch is a tiles.Fetch, and reads any other route too.
func (d *Logd) Fetch(ctx context.Context, path string) ([]byte, error) {
	return d.request(ctx, path, nil)
}

// Submit is a storetest.Submit.
func (d *Logd) Submit(ctx context.Context, note []byte) (*api.Submitted, error) {
	body, err := d.request(ctx, "v1/entries", note)
	if err != nil {
		return nil, err
	}
	d.receipts.Add(1)
	answer := &api.Submitted{}
	return answer, json.Unmarshal(body, answer)
}

// AwaitReceipts returns once the process has answered that many more submissions.
func (d *Logd) AwaitReceipts(more int64) {
	d.t.Helper()
	goal := d.receipts.Load() + more
	testenv.Eventually(d.t, "receipts arrive", func() bool {
		if status := d.Status(); status != Running {
			d.t.Fatalf("logd has ended with status %d", status)
		}
		return d.receipts.Load() >= goal
	})
}

// AwaitManifest asks for a manifest that covers all entries, and returns its index.
func (d *Logd) AwaitManifest() (index uint64) {
	d.t.Helper()
	testenv.Eventually(d.t, "the last entry is a manifest", func() bool {
		bundle := d.LookUp(fmt.Sprint("v1/head?complete=true&covering=", api.MaxNumber))
		checkpoint, err := trust.ParseCheckpoint(bundle.Checkpoint)
		must(d.t, err)
		index = checkpoint.Size - 1
		return bundle.Receipt(index) != nil
	})
	return index
}

// LookUp fetches a bundle.
func (d *Logd) LookUp(path string) *api.Bundle {
	d.t.Helper()
	text, err := d.Fetch(d.t.Context(), path)
	must(d.t, err)
	bundle, err := api.ParseBundle(text)
	must(d.t, err)
	return bundle
}

// Audit has the log checked by the workload, by Tessera's fsck and by its own.
func (d *Logd) Audit(w *storetest.Workload) {
	d.t.Helper()
	// A look-up would not do: just after an outage it makes do with what the replica has.
	testenv.Eventually(d.t, "logd has caught up with its database", func() bool {
		_, err := d.Fetch(d.t.Context(), "readyz")
		return err == nil
	})
	size := w.Audit(d.t, d.Fetch)
	d.Run(0, "fsck")
	d.t.Logf("%d receipts stand in a log of %d entries", w.Receipts(), size)
}

// Senders is how many channels rotate at once under Load.
const Senders = 8

// Load rotates seeds on a process. The function that it returns sees the last notes delivered.
func (d *Logd) Load(w *storetest.Workload) (finish func()) { return d.LoadEvery(0, w) }

// LoadEvery is Load with a pause after each note of a channel.
func (d *Logd) LoadEvery(pause time.Duration, w *storetest.Workload) (finish func()) {
	var running errgroup.Group
	var finishing atomic.Bool
	ctx, cancel := context.WithCancel(d.t.Context())
	for range Senders {
		next := w.Channel()
		running.Go(func() (err error) {
			for ; err == nil && !finishing.Load(); time.Sleep(pause) {
				err = w.Deliver(ctx, d.Submit, next())
			}
			return err
		})
	}
	return func() {
		d.t.Helper()
		finishing.Store(true)
		defer time.AfterFunc(Patience, cancel).Stop()
		defer cancel()
		must(d.t, running.Wait())
	}
}

// Count reads a number from the environment.
func Count(t testing.TB, variable string, otherwise int) int {
	text := os.Getenv(variable)
	if text == "" {
		return otherwise
	}
	number, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("$%s: %v", variable, err)
	}
	return number
}
