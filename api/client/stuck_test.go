package client_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

type interceptor func(*http.Request) (*http.Response, error)

// naming passes every request on, but for those that hold a hash.
func naming(hash api.Hash, handle interceptor) interceptor {
	return func(r *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if strings.Contains(r.URL.Path+string(body), hash.String()) {
			return handle(r)
		}
		return http.DefaultTransport.RoundTrip(r)
	}
}

// damaged is how the log answers a request that needs an entry which it cannot read.
func damaged(*http.Request) (*http.Response, error) {
	const body = `{"code": "internal", "message": "the server has a fault"}`
	return &http.Response{StatusCode: http.StatusInternalServerError, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (b box) pending(t *testing.T, s client.Selection) (calls []client.PendingCall) {
	t.Helper()
	must(t, b.Pending(s, func(call client.PendingCall) error {
		calls = append(calls, call)
		return nil
	}))
	return calls
}

func TestADamagedEntryHoldsOnlyItsChannel(t *testing.T) {
	for name, isRepeat := range map[string]bool{"in a look-up": false, "in a note": true} {
		t.Run(name, func(t *testing.T) {
			c := newCasino(t)
			path, bad, others, ctx := c.newPath(), c.seeds(4), c.seeds(9), t.Context()
			earlier, _ := c.operator()
			calls := []client.Call{rotation(bad[0], bad[2], "bad"), c.commitment(bad[3], "bad")}
			c.logged(earlier.Commit(ctx, c.commitment(bad[0], "bad")))
			c.logged(earlier.Commit(ctx, c.commitment(bad[1], "bad")))
			if isRepeat {
				calls[0] = c.commitment(bad[0], "bad", 0)
			}
			for i, s := range others[:8] {
				c.logged(earlier.Commit(ctx, c.commitment(s, s.secret)))
				calls = slices.Insert(calls, i%2*len(calls), client.Call(s.opening()))
			}
			b := c.open(path, patient, down)
			b.Do(ctx, calls...)
			must(t, b.Close())

			b = c.open(path, patient, naming(bad[0].hash, damaged))
			c.logged(b.Commit(ctx, c.commitment(others[8], "new")))
			testenv.Eventually(t, "only one channel waits", func() bool {
				status := b.Status()
				return status.Pending == 2 && len(status.Parked) == 1 && status.Parked[0].Behind == 1
			})
			status := b.Status()
			if p := status.Parked[0]; p.Hash != bad[0].hash || !p.Retrying || p.Channel != api.Channel("casino", "bad") || status.Outage != "" {
				t.Fatalf("the status is %+v", status)
			}

			b.set(nil)
			c.drain(b)
			if want := map[bool]uint64{false: 3, true: 2}[isRepeat]; c.lookUp(bad[3]).Commit.Seq != want {
				t.Error("a commit has passed the call that the log failed on")
			}
		})
	}
}

func TestASlowLookupHoldsOnlyItsCall(t *testing.T) {
	c := newCasino(t)
	rules, err := client.LoadRules("bustabit")
	must(t, err)
	link, hash := client.NewSeed(rules)
	earlier, _ := c.operator()
	ctx, asked, thaw := t.Context(), make(chan bool, 9), make(chan struct{})
	c.logged(earlier.Commit(ctx, client.Commitment{Hash: hash, Rules: rules, Tag: "crash"}))
	c.logged(earlier.Start(ctx, client.Play{Hash: hash, Salt: "block"}))
	b := c.open(c.newPath(), patient, naming(hash, func(r *http.Request) (*http.Response, error) {
		asked <- true
		select {
		case <-thaw:
		case <-ctx.Done(): // or a failure would hang in Close
		}
		return http.DefaultTransport.RoundTrip(r)
	}))
	revealed := make(chan client.Result)
	go func() { revealed <- b.Do(ctx, client.Opening{Hash: hash, Seed: link, Bets: 1})[0] }()
	<-asked
	c.logged(b.Commit(ctx, c.commitment(c.seeds(1)[0], "tag")))
	close(thaw)
	must(t, (<-revealed).Err)
}

func TestPendingCallsAreListedAndDroppedWithoutALog(t *testing.T) {
	c := newCasino(t)
	path, s, ctx := c.newPath(), c.seeds(6), t.Context()
	b := c.open(path, patient, nil)
	c.logged(b.Commit(ctx, c.commitment(s[0], "tag", 0)))
	b.set(down)
	b.Do(ctx, c.commitment(s[1], "tag", 0), c.commitment(s[2], "tag", 1), s[3].opening(), s[4].opening(), s[5].opening())
	b.set(nil)
	testenv.Eventually(t, "all are tried", func() bool { status := b.Status(); return status.ParkedCount == 1 && status.RetryingCount == 3 })
	c.log.Stop()

	channel := api.Channel("casino", "tag")
	for _, pick := range []struct {
		client.Selection
		want []seed
	}{
		{client.Selection{All: true}, s[1:]},
		{client.Selection{Standing: client.Held}, s[1:2]},
		{client.Selection{Standing: client.Queued}, s[2:3]},
		{client.Selection{Channel: channel}, s[1:3]},
		{client.Selection{Call: "reveal", Hash: s[4].hash}, s[4:5]},
		{client.Selection{IDs: []int64{}}, nil},
		{client.Selection{Before: time.Now().Add(-time.Hour)}, nil},
	} {
		if got := b.pending(t, pick.Selection); !slices.EqualFunc(got, pick.want, func(call client.PendingCall, s seed) bool { return call.Hash == s.hash }) {
			t.Errorf("%+v picks %+v", pick.Selection, got)
		}
	}
	for _, bad := range []client.Selection{{}, {Standing: "stuck"}, {Call: "reveals"}} {
		if _, _, err := b.DropAll(bad); !api.HasCode(err, api.CodeBadRequest) {
			t.Errorf("%+v gives %v", bad, err)
		}
	}
	testenv.Eventually(t, "a channel is dropped", func() bool {
		_, _, err := b.DropAll(client.Selection{Channel: channel})
		return err == nil && b.Status().Pending == 3
	})
	if _, err := outbox.DropPending(ctx, path, client.Selection{All: true}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a drop beside the running outbox gives %v", err)
	}
	must(t, b.Close())

	dropped, err := outbox.DropPending(ctx, path, client.Selection{Hash: s[3].hash})
	must(t, err)
	var exported []string
	must(t, outbox.ReadPending(ctx, path, client.Selection{All: true}, func(call client.PendingCall) error {
		exported = append(exported, call.Seed)
		return nil
	}))
	if dropped != 1 || !slices.Equal(exported, []string{s[4].secret, s[5].secret}) {
		t.Errorf("%d calls were dropped, and those with the seeds %v are left", dropped, exported)
	}
}

func TestAFullDiskHidesNoReceipt(t *testing.T) {
	c := newCasino(t)
	dir, w, s, ctx := filepath.Join(t.TempDir(), "state"), &wire{}, c.seeds(3), t.Context()
	log, err := client.New(c.log.PolicyText, client.Options{StateDir: dir, Transport: w})
	must(t, err)
	must(t, os.WriteFile(dir, nil, 0o600)) // so that nothing can be saved below it
	o, err := client.NewDurable(ctx, log, c.key, fullDisk{}, hasty)
	must(t, err)
	w.set(func(r *http.Request) (*http.Response, error) {
		time.Sleep(5 * hasty.Wait)
		return http.DefaultTransport.RoundTrip(r)
	})
	c.logged(o.Commit(ctx, c.commitment(s[0], "tag")))
	c.logged(o.Commit(ctx, c.commitment(s[1], "tag")))

	w.set(loseReceipt)
	_, err = o.Commit(ctx, c.commitment(s[2], "tag"))
	if errors.Is(err, client.ErrPending) || !api.HasCode(err, api.CodeUnavailable) || !strings.Contains(err.Error(), "may or may not be logged") {
		t.Errorf("a call whose receipt was lost gives %v", err)
	}
	testenv.Eventually(t, "it is not counted as pending", func() bool { return o.Status().Pending == 0 })
	if o.Status().Disk == "" || o.Close() == nil {
		t.Error("the disk's failure is not reported")
	}
}

func TestASaltIsCheckedAfterARestartInAnOutage(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	path := c.newPath()
	b := c.open(path, patient, nil)
	other, _ := c.operator()
	s := c.queue(other, 2)
	round := c.named(b.NameRound(ctx, client.Naming{Hash: s[0].hash}))
	next := c.named(other.NameRound(ctx, client.Naming{Hash: s[1].hash}))
	must(t, b.Close())

	b = c.open(path, patient, down)
	c.fails(client.ErrFalseSignature)(b.Start(ctx, client.Play{Hash: s[0].hash, Salt: signature(round + 1)}))
	_, err := b.Start(ctx, client.Play{Hash: s[0].hash, Salt: signature(round)})
	if !errors.Is(err, client.ErrPending) || errors.Is(err, client.ErrUnchecked) {
		t.Errorf("the right signature gives %v", err)
	}
	c.fails(client.ErrUnchecked)(b.Start(ctx, client.Play{Hash: s[1].hash, Salt: signature(next)}))
	b.set(nil)
	c.drain(b)
	must(t, b.Close())
	if file, _ := os.ReadFile(path); bytes.Contains(file, []byte(`"round":`)) {
		t.Error("the outbox keeps a round whose salt is logged")
	}
}

func TestADamagedStoredCallStopsNoOther(t *testing.T) {
	c := newCasino(t)
	path, s, ctx := c.newPath(), c.seeds(3), t.Context()
	b := c.open(path, patient, down)
	b.Do(ctx, c.commitment(s[0], "a"), c.commitment(s[1], "b"))
	must(t, b.Close())
	file, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, bytes.ReplaceAll(file, []byte(s[0].hash.String()), bytes.Repeat([]byte{0}, 64)), 0o600))

	b = c.open(path, patient, nil)
	c.logged(b.Commit(ctx, c.commitment(s[2], "b")))
	retried, err := b.RetryAll(client.Selection{All: true})
	if status := b.Status(); err != nil || retried != 0 || status.Pending != 1 || status.ParkedCount != 1 || status.Parked[0].Call != "damaged" {
		t.Errorf("%d calls are retried (%v), and the status is %+v", retried, err, status)
	}
	must(t, b.Close())
	if dropped, err := outbox.DropPending(ctx, path, client.Selection{Call: "damaged"}); dropped != 1 || err != nil {
		t.Errorf("%d calls are dropped (%v)", dropped, err)
	}
}
