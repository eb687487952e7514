package client_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// moveOn freezes the newest of the casino's logs, and returns them with a successor in front.
func (c *casino) moveOn(logs ...*logtest.Log) []*logtest.Log {
	next := logtest.Start(c)
	next.Readmit(c.key)
	logs[0].Freeze(next)
	return append([]*logtest.Log{next}, logs...)
}

func (c *casino) clientOf(logs ...*logtest.Log) *client.Client {
	log, err := client.New(logtest.PolicyOf(logs...), client.Options{})
	must(c, err)
	return log
}

func (c *casino) channelIn(log *client.Client, tag string) (text string) {
	for s, err := range log.Channel(c.Context(), "casino", api.Channel("casino", tag), 0) {
		must(c, err)
		bets, _ := s.Bets()
		text += fmt.Sprintf("%s %s started=%t bets=%d %s\n", s.Hash.Short(), s.Phase, len(s.Starts) > 0, bets, s.Conflict)
	}
	return text
}

func answerOf(_ *api.Receipt, err error) string {
	if refusal, ok := errors.AsType[*api.Error](err); ok && len(refusal.Lines) > 0 {
		return "refused"
	}
	return fmt.Sprint(err)
}

// The same calls go to a casino that stays in its log, and to one that moves twice.
func TestAMoveChangesNoCallsMeaning(t *testing.T) {
	stays, rng := newCasino(t), rand.New(rand.NewPCG(17, 1))
	moves := &casino{t, logtest.Start(t), stays.key, stays.classic}
	moves.log.Readmit(stays.key)
	logs := []*logtest.Log{moves.log}
	staying, _ := stays.operator()
	moving := client.NewOperator(moves.clientOf(logs...), moves.key)

	type call func(*client.Operator) (*api.Receipt, error)
	const channels, steps = 12, 450
	lines, made := make([][]seed, channels), []call(nil)
	for step := range steps {
		if step == steps/3 || step == steps/2 {
			logs = moves.moveOn(logs...)
		}
		if step == steps/3 || step == steps/2 || rng.IntN(10) == 0 { // a new process knows nothing
			moving = client.NewOperator(moves.clientOf(logs...), moves.key)
		}
		channel := rng.IntN(channels)
		line, tag, fresh := lines[channel], fmt.Sprint("tag", channel), stays.seeds(1)[0]
		n := uint64(len(line))
		var seq *uint64
		if channel%2 == 0 {
			seq = &n
		}
		commit := func(s seed, seq *uint64) call {
			return func(o *client.Operator) (*api.Receipt, error) {
				return o.Commit(t.Context(), client.Commitment{Hash: s.hash, Rules: stays.classic, Tag: tag, Seq: seq})
			}
		}
		var next call
		switch kind := rng.IntN(10); {
		case n < 2 || kind == 0:
			next, lines[channel] = commit(fresh, seq), append(line, fresh)
		case kind < 4:
			r := rotation(line[n-2], fresh, tag)
			r.Seq, lines[channel] = seq, append(line, fresh)
			next = func(o *client.Operator) (*api.Receipt, error) { return o.Rotate(t.Context(), r) }
		case kind == 4: // late, or repeated
			opening := line[rng.Uint64N(n-1)].opening()
			next = func(o *client.Operator) (*api.Receipt, error) { return o.Reveal(t.Context(), opening) }
		case kind == 5:
			play := client.Play{Hash: line[n-2].hash, Tag: tag, ClientSeed: fmt.Sprint(step)}
			next = func(o *client.Operator) (*api.Receipt, error) { return o.Start(t.Context(), play) }
		case kind == 6:
			next = commit(fresh, new(rng.Uint64N(n))) // the number is taken
		case kind == 7:
			next = commit(line[rng.Uint64N(n)], &n) // the hash is taken
		default:
			next = made[rng.IntN(len(made))]
		}
		want := answerOf(next(staying))
		if got := answerOf(next(moving)); got != want {
			t.Fatalf("step %d on channel %d: %s, want %s", step, channel, got, want)
		}
		if want == "<nil>" {
			made = append(made, next)
		}
	}
	for channel := range channels {
		tag := fmt.Sprint("tag", channel)
		if got, want := moves.channelIn(moves.clientOf(logs...), tag), stays.channelIn(stays.log.Client, tag); got != want {
			t.Errorf("channel %d is\n%swant\n%s", channel, got, want)
		}
	}
}

func TestALongChainIsCarried(t *testing.T) {
	c := newCasino(t)
	rules, err := client.LoadRules("bustabit")
	must(t, err)
	parsed, _ := derive.Builtin("bustabit")
	const revealed = ledger.MaxChainStep + 5
	encoding, last := parsed.Envelope().Commit, api.Hash{7}
	before := api.Hash(encoding.Walk(last, 1))
	hash := api.Hash(encoding.Walk(before, revealed))
	operator, _ := c.operator()
	c.logged(operator.Commit(t.Context(), client.Commitment{Hash: hash, Rules: rules, Tag: "crash"}))
	c.logged(operator.Start(t.Context(), client.Play{Hash: hash, Salt: "salt", Nonce: new(uint64(100))}))
	first := c.logged(operator.Reveal(t.Context(), client.Opening{Hash: hash, Seed: before.String(), Bets: revealed}))

	logs := c.moveOn(c.log)
	operator = client.NewOperator(c.clientOf(logs...), c.key)
	c.logged(operator.Reveal(t.Context(), client.Opening{Hash: hash, Seed: last.String(), Bets: revealed + 1}))
	if again := c.logged(operator.Reveal(t.Context(), client.Opening{Hash: hash, Seed: before.String(), Bets: revealed})); again != first {
		t.Errorf("a repeat has the receipt of entry %d, not of %d", again, first)
	}
	alone, err := logs[0].Client.Seeds(t.Context(), "casino", hash)
	must(t, err)
	if s := alone[0]; s.Reveal.Bets != revealed+1 || s.Starts[0].Salt != "salt" || s.Starts[0].Nonce != 100 {
		t.Errorf("the successor has %+v", s.Statements())
	}
}

func TestAnOutboxWaitsForTheFreeze(t *testing.T) {
	c, path := newCasino(t), filepath.Join(t.TempDir(), "outbox.db")
	open := func(log *client.Client) (*outbox.Outbox, error) {
		return outbox.Open(t.Context(), path, log, c.key, client.DurableOptions{Logger: slog.New(slog.DiscardHandler)})
	}
	s := c.seeds(1)[0]
	log, wire := c.connect()
	wire.set(down)
	box, err := open(log)
	must(t, err)
	c.fails(client.ErrPending)(box.Commit(t.Context(), c.commitment(s, "tag", 0)))
	must(t, box.Close())

	next := logtest.Start(t)
	next.Readmit(c.key)
	if _, err := open(next.Client); err == nil || !strings.Contains(err.Error(), "below its successor") {
		t.Fatalf("under a policy without the old log: %v", err)
	}
	box, err = open(c.clientOf(next, c.log))
	must(t, err)
	defer box.Close()
	testenv.Eventually(t, "it says what it waits for", func() bool { return strings.Contains(box.Status().Outage, "logged no freeze") })
	c.log.Freeze(nil)
	testenv.Eventually(t, "the call goes out", func() bool { return box.Status().Pending == 0 })
	_, err = next.Client.Seeds(t.Context(), "casino", s.hash)
	must(t, err)
}

// afterAMove is a casino whose channels "carried" and "dormant" had four seeds each in a log that is now frozen. Only the first has gone on.
type afterAMove struct {
	*casino
	logs             []*logtest.Log
	carried, dormant []seed
}

func moved(t *testing.T) afterAMove {
	c := newCasino(t)
	m := afterAMove{casino: c, carried: c.seeds(8), dormant: c.seeds(5)}
	operator, _ := c.operator()
	for i := range 4 {
		c.logged(operator.Commit(t.Context(), c.commitment(m.carried[i], "carried")))
		c.logged(operator.Commit(t.Context(), c.commitment(m.dormant[i], "dormant")))
	}
	m.logs = c.moveOn(c.log)
	c.logged(client.NewOperator(c.clientOf(m.logs...), c.key).Rotate(t.Context(), m.rotation(2)))
	return m
}

func (m afterAMove) rotation(ends int) client.Rotation {
	r := rotation(m.carried[ends], m.carried[ends+2], "carried")
	r.Seq = new(uint64(ends + 2))
	return r
}

func (m afterAMove) outbox(policy []byte, w *wire) *outbox.Outbox {
	log, err := client.New(policy, client.Options{Transport: w})
	must(m, err)
	options := client.DurableOptions{Logger: slog.New(slog.DiscardHandler)}
	box, err := outbox.Open(m.Context(), filepath.Join(m.TempDir(), "outbox.db"), log, m.key, options)
	must(m, err)
	m.Cleanup(func() { box.Close() })
	return box
}

// soon repeats a call until it has its receipt.
func (m afterAMove) soon(what string, call func() (*api.Receipt, error)) {
	m.Helper()
	testenv.Eventually(m.T, what, func() bool {
		_, err := call()
		if !errors.Is(err, client.ErrPending) {
			must(m, err)
		}
		return err == nil
	})
}

// expectLine demands that a channel holds just these seeds, through both logs.
func (m afterAMove) expectLine(tag string, line []seed) {
	m.Helper()
	listed := strings.Split(m.channelIn(m.clientOf(m.logs...), tag), "\n")
	for i, s := range line {
		if len(listed) != len(line)+1 || !strings.HasPrefix(listed[i], s.hash.Short()) {
			m.Fatalf("the channel %s is %q", tag, listed)
		}
	}
}

func TestASilentOldLogHoldsUpOnlyTheCallsThatNeedIt(t *testing.T) {
	for name, silence := range map[string]struct {
		isWarm bool
		answer func(*http.Request) (*http.Response, error)
		reason string
	}{
		"from the start": {false, down, "the cable is out"},
		"in mid-run":     {true, down, "the cable is out"},
		"without proofs": {true, hiding("seedlog-index/").RoundTrip, "does not prove"},
	} {
		t.Run(name, func(t *testing.T) {
			m, w, ctx := moved(t), &wire{}, t.Context()
			box, fresh := m.outbox(logtest.PolicyOf(m.logs...), w), m.seeds(2)
			if silence.isWarm {
				m.soon("a repeat", func() (*api.Receipt, error) { return box.Rotate(ctx, m.rotation(2)) })
			}
			w.set(func(r *http.Request) (*http.Response, error) {
				if strings.HasSuffix(m.log.URL, r.URL.Host) {
					return silence.answer(r)
				}
				return http.DefaultTransport.RoundTrip(r)
			})
			m.fails(client.ErrPending)(box.Commit(ctx, m.commitment(m.dormant[4], "dormant")))
			m.soon("a rotation", func() (*api.Receipt, error) { return box.Rotate(ctx, m.rotation(3)) })
			m.soon("a new player", func() (*api.Receipt, error) { return box.Commit(ctx, m.commitment(fresh[0], "new", 0)) })
			m.soon("their next seed", func() (*api.Receipt, error) { return box.Commit(ctx, m.commitment(fresh[1], "new")) })
			m.soon("a reveal", func() (*api.Receipt, error) { return box.Reveal(ctx, fresh[0].opening()) })
			if parked := box.Status().Parked; len(parked) != 1 || !parked[0].Retrying || !strings.Contains(parked[0].Reason, silence.reason) {
				t.Fatalf("these wait: %+v", parked)
			}

			w.set(nil)
			m.soon("the dormant channel", func() (*api.Receipt, error) { return box.Commit(ctx, m.commitment(m.dormant[4], "dormant")) })
			m.soon("a later rotation", func() (*api.Receipt, error) { return box.Rotate(ctx, m.rotation(4)) })
			m.expectLine("carried", m.carried[:7])
			m.expectLine("dormant", m.dormant)
		})
	}
}

func TestRotationsKeepTheirNumbersWithoutTheOldLogsURL(t *testing.T) {
	m := moved(t)
	box := m.outbox([]byte(strings.Replace(string(logtest.PolicyOf(m.logs...)), " "+m.log.URL+"\n", "\n", 1)), &wire{})
	for _, ends := range []int{3, 3, 4} {
		m.soon("a rotation", func() (*api.Receipt, error) { return box.Rotate(t.Context(), m.rotation(ends)) })
	}
	m.expectLine("carried", m.carried[:7])

	m.fails(client.ErrPending)(box.Commit(t.Context(), m.commitment(m.carried[7], "carried", 7)))
	m.soon("a reveal behind it", func() (*api.Receipt, error) { return box.Reveal(t.Context(), m.carried[5].opening()) })
}

func refuseNote() (*http.Response, error) {
	const refusal = `{"code": "refused", "message": "refused", "lines": [{"line": 1, "code": "limit", "cause": "too many"}]}`
	return &http.Response{StatusCode: http.StatusUnprocessableEntity, Body: io.NopCloser(strings.NewReader(refusal))}, nil
}

func TestARefusedCarryParksItsChannelAlone(t *testing.T) {
	m, w, ctx := moved(t), &wire{}, t.Context()
	box := m.outbox(logtest.PolicyOf(m.logs...), w)
	w.set(down)
	m.fails(client.ErrPending)(box.Reveal(ctx, m.dormant[2].opening()))
	m.fails(client.ErrPending)(box.Commit(ctx, m.commitment(m.dormant[4], "dormant", 4)))
	w.set(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/v1/entries" {
			body, _ := r.GetBody()
			if note, _ := io.ReadAll(body); strings.Contains(string(note), m.dormant[2].hash.String()) {
				return refuseNote()
			}
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	m.soon("another channel", func() (*api.Receipt, error) { return box.Rotate(ctx, m.rotation(3)) })
	testenv.Eventually(t, "both calls are parked", func() bool { return len(box.Status().Parked) == 2 })

	w.set(nil)
	for _, parked := range box.Status().Parked {
		must(t, box.Retry(parked.ID))
	}
	testenv.Eventually(t, "they go out", func() bool { return box.Status().Pending == 0 })
}

func TestAnotherProcessMayCarryAChannelAtAnyMoment(t *testing.T) {
	for moment := range int64(8) {
		t.Run(fmt.Sprint("before request ", moment), func(t *testing.T) {
			m, w, ctx := moved(t), &wire{}, t.Context()
			box, other := m.outbox(logtest.PolicyOf(m.logs...), w), m.outbox(logtest.PolicyOf(m.logs...), &wire{})
			var requests atomic.Int64
			w.set(func(r *http.Request) (*http.Response, error) {
				if requests.Add(1) == moment+1 {
					if _, err := other.Reveal(ctx, m.dormant[2].opening()); err != nil {
						t.Error(err)
					}
				}
				return http.DefaultTransport.RoundTrip(r)
			})
			m.logged(box.Commit(ctx, m.commitment(m.dormant[4], "dormant", 4)))
			m.expectLine("dormant", m.dormant)
		})
	}
}
