package client_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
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
