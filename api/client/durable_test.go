package client_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// patient never stores a call for slowness alone, so that a loaded machine changes no result.
var patient = client.DurableOptions{Wait: time.Minute, Logger: slog.New(slog.DiscardHandler)}

var hasty = client.DurableOptions{Wait: time.Millisecond, Logger: patient.Logger}

type box struct {
	*outbox.Outbox
	*wire
}

func (c *casino) open(path string, options client.DurableOptions, intercept func(*http.Request) (*http.Response, error)) box {
	log, w := c.connect()
	w.set(intercept)
	o, err := outbox.Open(c.Context(), path, log, c.key, options)
	must(c, err)
	c.Cleanup(func() { o.Close() })
	return box{o, w}
}

func (c *casino) newPath() string { return filepath.Join(c.TempDir(), "outbox.db") }

func (c *casino) drain(boxes ...box) {
	c.Helper()
	testenv.Eventually(c, "the outbox is empty", func() bool {
		return !slices.ContainsFunc(boxes, func(b box) bool { return b.Status().Pending > 0 })
	})
}

func TestStoredCallsSurviveAndKeepTheirOrder(t *testing.T) {
	c := newCasino(t)
	path, s, ctx, pending := c.newPath(), c.seeds(5), t.Context(), c.fails(client.ErrPending)
	own, err := client.ParseRules(bytes.Replace(c.classic.Document(), []byte("classic"), []byte("our-own"), 1))
	must(t, err)
	b := c.open(path, patient, nil)
	c.logged(b.Commit(ctx, c.commitment(s[0], "tag")))
	b.set(loseReceipt)
	pending(b.Commit(ctx, c.commitment(s[1], "tag")))
	must(t, b.Close())

	b = c.open(path, patient, down) // it has forgotten which channel the first seed is on
	pending(b.Start(ctx, client.Play{Hash: s[0].hash, Tag: "tag", ClientSeed: "first"}))
	for range 2 {
		pending(b.Rotate(ctx, rotation(s[0], s[2], "tag")))
	}
	pending(b.Reveal(ctx, s[1].opening()))
	pending(b.Commit(ctx, client.Commitment{Hash: s[3].hash, Rules: own, Tag: "tag"}))
	c.fails(client.ErrMismatch)(b.Reveal(ctx, client.Opening{Hash: s[2].hash, Seed: s[3].secret}))
	c.fails(client.ErrWrongTag)(b.Start(ctx, client.Play{Hash: s[3].hash, Tag: "other", ClientSeed: "x"}))
	if status := b.Status(); status.Pending != 5 || !strings.Contains(status.Outage, "the cable is out") {
		t.Errorf("the status is %+v", status)
	}
	must(t, b.Close())
	if file, _ := os.ReadFile(path); bytes.Contains(file, []byte(s[3].secret)) || !bytes.Contains(file, []byte(s[1].secret)) {
		t.Error("the outbox should hold the revealed seed, and not the live one")
	}

	c.drain(c.open(path, patient, nil))
	var order []uint64
	first, second := c.lookUp(s[0]), c.lookUp(s[1])
	for _, logged := range slices.Concat(second.Statements()[:1], first.Statements()[1:], second.Starts, c.lookUp(s[2]).Statements(), second.Statements()[2:], c.lookUp(s[3]).Statements()) {
		order = append(order, logged.Entry*api.MaxStatements+uint64(logged.Line))
	}
	if len(order) != 7 || !slices.IsSorted(order) || c.lookUp(s[3]).Commit.Seq != 3 || second.Starts[0].Client != api.ClientDigest("tag", s[1].hash, "lucky\xff") {
		t.Errorf("the statements are at %v", order)
	}
}

func TestARefusalParksOneChannel(t *testing.T) {
	c := newCasino(t)
	path, s, ctx, pending := c.newPath(), c.seeds(5), t.Context(), c.fails(client.ErrPending)
	b := c.open(path, patient, nil)
	c.logged(b.Commit(ctx, c.commitment(s[0], "tag", 0)))
	c.fails(api.CodeSequenceTaken)(b.Commit(ctx, c.commitment(s[1], "tag", 0))) // the caller hears, so nothing is kept
	b.set(down)
	pending(b.Commit(ctx, c.commitment(s[1], "tag", 0)))
	pending(b.Reveal(ctx, s[0].opening()))
	pending(b.Commit(ctx, c.commitment(s[2], "other", 0)))
	must(t, b.Close())

	b = c.open(path, patient, nil)
	testenv.Eventually(c, "only one channel waits", func() bool { return b.Status().Pending == 2 })
	c.logged(b.Commit(ctx, c.commitment(s[3], "other", 1)))
	pending(b.Commit(ctx, c.commitment(s[4], "tag", 1)))
	parked := b.Status().Parked
	if len(parked) != 1 || parked[0].Hash != s[1].hash || parked[0].Behind != 2 || parked[0].Retrying || !strings.Contains(parked[0].Reason, "sequence_taken") {
		t.Fatalf("parked: %+v", parked)
	}
	tries := b.count(s[1].hash.String())
	must(t, b.Retry(parked[0].ID))
	testenv.Eventually(c, "it is parked again", func() bool { return b.count(s[1].hash.String()) > tries && !b.Status().Parked[0].Retrying })
	c.fails(api.CodeSequenceTaken)(b.Commit(ctx, c.commitment(s[1], "tag", 0)))
	if c.lookUp(s[0]).Reveal != nil || !api.HasCode(b.Drop(parked[0].ID+1), api.CodeNotFound) {
		t.Error("a call behind the parked one went out, or could be dropped")
	}
	testenv.Eventually(c, "it can be dropped", func() bool { return b.Drop(parked[0].ID) == nil })
	c.drain(b)
	must(t, b.Close())
	if c.lookUp(s[0]).Reveal == nil || c.lookUp(s[4]).Commit.Seq != 1 || c.open(path, patient, down).Status().Pending > 0 {
		t.Error("the channel did not go on, or the outbox kept something")
	}
}

// Calls that name their sequence numbers reach the log whole, whichever outbox gets them, in any order.
func TestTwoOutboxesAgreeInAnyOrder(t *testing.T) {
	c := newCasino(t)
	boxes := []box{c.open(c.newPath(), hasty, nil), c.open(c.newPath(), hasty, nil)}
	var channels [][]seed
	for example := range 25 {
		s, tag, ctx := c.seeds(4), fmt.Sprint(example), t.Context()
		channels = append(channels, s)
		rotate := func(b box, i int) (*api.Receipt, error) {
			r := rotation(s[i-2], s[i], tag)
			r.Seq = new(uint64(i))
			return b.Rotate(ctx, r)
		}
		calls := []func(box) (*api.Receipt, error){
			func(b box) (*api.Receipt, error) { return b.Commit(ctx, c.commitment(s[0], tag, 0)) },
			func(b box) (*api.Receipt, error) { return b.Commit(ctx, c.commitment(s[1], tag, 1)) },
			func(b box) (*api.Receipt, error) {
				return b.Start(ctx, client.Play{Hash: s[0].hash, Tag: tag, ClientSeed: "x"})
			},
			func(b box) (*api.Receipt, error) { return rotate(b, 2) },
			func(b box) (*api.Receipt, error) { return rotate(b, 3) },
			func(b box) (*api.Receipt, error) { return b.Reveal(ctx, s[2].opening()) },
		}
		choices := rapid.SliceOfN(rapid.IntRange(0, 1), len(calls), len(calls)).Example(example)
		for i, call := range rapid.Permutation(calls).Example(example) {
			if _, err := call(boxes[choices[i]]); err != nil && !errors.Is(err, client.ErrPending) {
				t.Fatal(err)
			}
		}
	}
	c.drain(boxes...)
	for _, seeds := range channels {
		for i, s := range seeds[:3] {
			if found := c.lookUp(s); found.Commit.Seq != uint64(i) || len(found.Starts) != 1 || found.Reveal == nil {
				t.Errorf("seed %d has the statements %v", i, found.Statements())
			}
		}
	}
}

func TestWaitingCallsStarveNoOther(t *testing.T) {
	c := newCasino(t)
	synctest.Test(t, func(t *testing.T) {
		log, w := c.connect()
		// The clock stands still while a request is on the network, and no connection outlives its request.
		network := &http.Transport{DisableKeepAlives: true}
		w.set(func(r *http.Request) (*http.Response, error) {
			time.Sleep(200 * time.Millisecond) // so that more of them fall due during every look-up
			return network.RoundTrip(r)
		})
		o, err := client.NewDurable(t.Context(), log, c.key, anyDisk{}, hasty)
		must(t, err)
		defer o.Close()
		const strays = 40
		for _, s := range c.seeds(strays) {
			c.fails(client.ErrPending)(o.Reveal(t.Context(), s.opening()))
			time.Sleep(50 * time.Millisecond)
		}
		c.fails(client.ErrPending)(o.Commit(t.Context(), c.commitment(c.seeds(1)[0], "tag")))
		time.Sleep(5 * time.Second)
		if pending := o.Status().Pending; pending != strays {
			t.Errorf("%d calls are pending, and %d of them wait for a commit", pending, strays)
		}
	})
}

func TestASilentLogOrAnUnknownKeyLosesNothing(t *testing.T) {
	c := newCasino(t)
	c.key = c.log.NewKey("casino")
	s, thaw := c.seeds(1)[0], make(chan struct{})
	b := c.open(c.newPath(), client.DurableOptions{Wait: 10 * time.Millisecond, Logger: patient.Logger}, func(r *http.Request) (*http.Response, error) {
		<-thaw
		return http.DefaultTransport.RoundTrip(r)
	})
	c.fails(client.ErrPending)(b.Commit(t.Context(), c.commitment(s, "tag")))
	close(thaw)
	testenv.Eventually(c, "the status names the key", func() bool { return strings.Contains(b.Status().Outage, "not admitted") })
	c.log.Register(api.Admit(c.key.Key))
	c.drain(b)
	c.lookUp(s)
}

type fullDisk struct{}

func (fullDisk) Load(context.Context, func(client.Record) error) error { return nil }
func (fullDisk) Update(context.Context, []client.Record, []int64) error {
	return os.ErrPermission
}

func TestACallThatCannotBeStoredIsNotAccepted(t *testing.T) {
	c := newCasino(t)
	log, w := c.connect()
	o, err := client.NewDurable(t.Context(), log, c.key, fullDisk{}, patient)
	must(t, err)
	defer o.Close()
	w.set(down)
	c.fails(os.ErrPermission)(o.Commit(t.Context(), c.commitment(c.seeds(1)[0], "tag")))
	testenv.Eventually(c, "it is forgotten", func() bool { return o.Status().Pending == 0 })
}

func TestAnOutboxServesOneProcessAndOneName(t *testing.T) {
	c := newCasino(t)
	path := c.newPath()
	b := c.open(path, patient, down)
	c.fails(client.ErrPending)(b.Commit(t.Context(), c.commitment(c.seeds(1)[0], "tag")))
	for _, want := range []string{"is in use", "holds calls of casino"} {
		if _, err := outbox.Open(t.Context(), path, c.log.Client, c.log.NewKey("rival"), patient); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		b.Close()
	}
}

type oneRecord struct {
	fullDisk
	data []byte
}

func (r oneRecord) Load(_ context.Context, visit func(client.Record) error) error {
	return visit(client.Record{ID: 1, Data: r.data})
}

func TestARecordOfALaterVersionIsRefused(t *testing.T) {
	c := newCasino(t)
	later := oneRecord{data: []byte(`{"version":3}`)}
	if _, err := client.NewDurable(t.Context(), c.log.Client, c.key, later, patient); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestALiveSeedInPlaceOfAHashIsNotSent(t *testing.T) {
	c := newCasino(t)
	s, ctx, swapped := c.seeds(2), t.Context(), c.fails(client.ErrSwapped)
	mistake, _ := api.ParseHash(s[1].secret)
	o, first := c.operator()
	c.logged(o.Commit(ctx, c.commitment(s[0], "tag")))
	c.logged(o.Commit(ctx, c.commitment(s[1], "tag")))
	swapped(o.Commit(ctx, c.commitment(seed{hash: mistake}, "tag")))
	swapped(o.Rotate(ctx, rotation(s[0], seed{hash: mistake}, "tag")))

	o, second := c.operator() // these have never seen the commitment
	swapped(o.Start(ctx, client.Play{Hash: mistake, Tag: "tag", ClientSeed: "x"}))
	b := c.open(c.newPath(), patient, down)
	c.fails(client.ErrPending)(b.Abandon(ctx, mistake, api.Lost))
	b.set(nil)
	testenv.Eventually(c, "it is parked", func() bool { return len(b.Status().Parked) == 1 })
	if first.count(s[1].secret)+second.count(s[1].secret)+b.count(s[1].secret) > 0 || b.Status().Parked[0].Hash == mistake {
		t.Error("the live seed was sent, or is in the status")
	}
}

func TestABusyOutboxKeepsItsLastCheckpoint(t *testing.T) {
	c := newCasino(t)
	connect := func(dir string) *client.Client {
		log, err := client.New(c.log.PolicyText, client.Options{StateDir: dir})
		must(t, err)
		return log
	}
	dir := t.TempDir()
	b, err := outbox.Open(t.Context(), c.newPath(), connect(dir), c.key, patient)
	must(t, err)
	commit := func(count int) (size uint64) {
		for _, s := range c.seeds(count) {
			size = c.logged(b.Commit(t.Context(), c.commitment(s, "tag"))) + 1
		}
		return size
	}
	size := commit(30)
	testenv.Eventually(c, "the checkpoint is on disk", func() bool { return connect(dir).Latest().Size == size })
	size = commit(3)
	must(t, b.Close())
	if connect(dir).Latest().Size != size {
		t.Error("closing did not save the checkpoint")
	}
}
