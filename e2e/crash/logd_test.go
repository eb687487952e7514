//go:build unix

// Package crash kills, pauses and starves a real logd under load, and audits the log afterwards.
package crash

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify/online"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must = storetest.Must

// patience only ends a test that hangs. How quick a failover is, BenchmarkFailover shows.
const patience = time.Minute

// logd is a log's process, which can be started again and again.
type logd struct {
	t        testing.TB
	place    storetest.Place
	output   string
	address  atomic.Pointer[string] // new at each start, as another test may take a port that is let go
	process  *os.Process
	exited   chan struct{}
	receipts atomic.Int64
}

func newLogd(t testing.TB, place storetest.Place) *logd {
	d := &logd{t: t, place: place, output: filepath.Join(t.TempDir(), "output")}
	t.Cleanup(func() {
		if d.kill(); t.Failed() {
			said := d.said()
			t.Logf("logd said:\n%s", said[max(0, len(said)-2000):])
		}
	})
	d.start()
	return d
}

func (d *logd) command(args ...string) *exec.Cmd {
	return exec.Command(testenv.Build(d.t, "./cmd/logd"), append(args, "--data", d.place.Dir, "--database", d.place.Database)...)
}

func (d *logd) launch() {
	output, err := os.OpenFile(d.output, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(d.t, err)
	cmd := d.command("serve", "--origin", storetest.Origin, "--refusal-rate", "0")
	address := testenv.FreeAddress(d.t)
	cmd.Args = append(cmd.Args, "--listen", address)
	cmd.Stderr = struct{ io.Writer }{output} // through a pipe, which no limit on files stops
	must(d.t, cmd.Start())
	exited := make(chan struct{})
	d.process, d.exited = cmd.Process, exited
	d.address.Store(&address)
	go func() {
		_ = cmd.Wait()
		output.Close()
		close(exited)
	}()
}

func (d *logd) start() {
	d.t.Helper()
	d.launch()
	testenv.Eventually(d.t, "logd starts", func() bool {
		select {
		case <-d.exited:
			d.t.Fatal("logd did not start")
		default:
		}
		_, err := d.fetch(d.t.Context(), "checkpoint")
		return err == nil
	})
}

func (d *logd) kill() {
	if d.process != nil {
		_ = d.process.Kill() // it may have ended
		<-d.exited
	}
}

func (d *logd) said() string {
	output, err := os.ReadFile(d.output)
	must(d.t, err)
	return string(output)
}

var transport = online.HTTP(nil)

func (d *logd) request(ctx context.Context, path string, body []byte) ([]byte, error) {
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

func (d *logd) fetch(ctx context.Context, path string) ([]byte, error) {
	return d.request(ctx, path, nil)
}

func (d *logd) submit(ctx context.Context, note []byte) (*api.Submitted, error) {
	body, err := d.request(ctx, "v1/entries", note)
	if err != nil {
		return nil, err
	}
	d.receipts.Add(1)
	answer := &api.Submitted{}
	return answer, json.Unmarshal(body, answer)
}

// awaitReceipts returns once the process has answered that many more submissions.
func (d *logd) awaitReceipts(more int64) {
	d.t.Helper()
	goal := d.receipts.Load() + more
	testenv.Eventually(d.t, "receipts arrive", func() bool { return d.receipts.Load() >= goal })
}

// audit has the log checked by the workload, by Tessera's fsck and by its own.
func (d *logd) audit(w *storetest.Workload) {
	d.t.Helper()
	_, err := d.fetch(d.t.Context(), "v1/head") // which a replica answers only once it has caught up
	must(d.t, err)
	size := w.Audit(d.t, d.fetch)
	if out, err := d.command("fsck").CombinedOutput(); err != nil {
		d.t.Fatalf("logd fsck: %v\n%s", err, out)
	}
	d.t.Logf("%d receipts stand in a log of %d entries", w.Receipts(), size)
}

// senders is how many channels rotate at once on each process.
const senders = 8

// load rotates seeds on a process. The function that it returns sees the last notes delivered.
func (d *logd) load(w *storetest.Workload) (finish func()) {
	var running errgroup.Group
	var finishing atomic.Bool
	ctx, cancel := context.WithCancel(d.t.Context())
	for range senders {
		next := w.Channel()
		running.Go(func() (err error) {
			for err == nil && !finishing.Load() {
				err = w.Deliver(ctx, d.submit, next())
			}
			return err
		})
	}
	return func() {
		d.t.Helper()
		finishing.Store(true)
		defer time.AfterFunc(patience, cancel).Stop()
		defer cancel()
		must(d.t, running.Wait())
	}
}

// count reads a number from the environment.
func count(t testing.TB, variable string, otherwise int) int {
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
