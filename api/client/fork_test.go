package client_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

type route func(*http.Request) (*http.Response, error)

// copyOfLog runs a copy of the log as it is now. It returns a client of it, and a way there.
func (c *casino) copyOfLog() (*client.Client, route) {
	c.log.Stop()
	dir := c.TempDir()
	must(c, os.CopyFS(dir, os.DirFS(c.log.Folder.Dir)))
	c.log = logtest.StartIn(c, c.log.Folder.Dir, strings.TrimPrefix(c.log.URL, "http://"))
	address := logtest.StartIn(c, dir, "127.0.0.1:0").URL
	log, err := client.New(c.log.PolicyText, client.Options{URL: address})
	must(c, err)
	target, err := url.Parse(address)
	must(c, err)
	return log, func(r *http.Request) (*http.Response, error) {
		r.URL.Host = target.Host
		return http.DefaultTransport.RoundTrip(r)
	}
}

func TestAnOutboxNeitherForksALogNorFeedsAFork(t *testing.T) {
	c := newCasino(t)
	path, s, ctx, pending := c.newPath(), c.seeds(5), t.Context(), c.fails(client.ErrPending)
	b := c.open(path, patient, nil)
	c.logged(b.Commit(ctx, c.commitment(s[0], "tag")))
	restored, toRestored := c.copyOfLog()
	must(t, b.Close())
	b = c.open(path, patient, nil)
	size := c.logged(b.Commit(ctx, c.commitment(s[1], "tag"))) + 1
	must(t, b.Close())

	b = c.open(path, patient, toRestored) // it knows the log only by its stored receipts
	pending(b.Commit(ctx, c.commitment(s[2], "tag")))
	if status := b.Status(); !strings.Contains(status.Outage, "rolled back") || status.Fork != "" || status.LargestSize != size {
		t.Errorf("before the fork the status is %+v", status)
	}
	c.logged(restored.Send(ctx, c.key, api.Abandon(s[0].hash, api.Lost)))
	testenv.Eventually(t, "it sees the fork", func() bool { return b.Status().Fork != "" })
	must(t, b.Close())
	if notes := b.count("/v1/entries"); notes > 0 {
		t.Errorf("%d notes went to a log that had lost an entry", notes)
	}

	var said bytes.Buffer
	b = c.open(path, client.DurableOptions{Wait: patient.Wait, Logger: slog.New(slog.NewTextHandler(&said, nil))}, nil)
	pending(b.Commit(ctx, c.commitment(s[3], "other")))
	status := b.Status()
	must(t, b.Close())
	if status.Pending != 2 || !strings.Contains(status.Fork, "two different histories") || status.LargestSize != size || b.count("/") > 0 {
		t.Errorf("after a restart the status is %+v, with %d requests", status, b.count("/"))
	}
	if !strings.Contains(said.String(), `level=ERROR msg="THE LOG HAS FORKED`) {
		t.Errorf("it said: %s", &said)
	}

	b = c.open(path, patient, toRestored)
	must(t, b.Resume())
	testenv.Eventually(t, "the halt returns", func() bool { return b.Status().Fork != "" })
	b.set(nil)
	must(t, b.Resume())
	c.drain(b)
	must(t, b.Close())
	c.logged(c.open(path, patient, nil).Commit(ctx, c.commitment(s[4], "tag")))
}

func TestAPlainOperatorStopsAtAFork(t *testing.T) {
	c := newCasino(t)
	s, ctx := c.seeds(4), t.Context()
	_, err := c.log.Client.Send(ctx, c.key, api.Rules(c.classic.Document()))
	must(t, err)
	copied, toCopy := c.copyOfLog()
	o, w := c.operator()
	c.logged(o.Commit(ctx, c.commitment(s[0], "a")))
	w.set(toCopy)
	c.fails(client.ErrStale)(o.Commit(ctx, c.commitment(s[1], "b"))) // which would have forked it
	c.logged(copied.Send(ctx, c.key, api.Commit(s[3].hash, api.Hash{1}, 0, c.classic.ID(), time.Time{})))
	c.fails(client.ErrFork)(o.Commit(ctx, c.commitment(s[1], "b")))
	c.fails(client.ErrFork)(o.Commit(ctx, c.commitment(s[2], "c")))
	c.fails(client.ErrFork)(o.Publish(ctx, c.classic))
	if w.count(s[2].hash.String()) > 0 {
		t.Error("a call went out after the fork")
	}
}
