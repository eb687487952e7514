package operator

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

const (
	batchCallers   = 256
	batchRotations = api.MaxStatements / 3
)

// rotator is a player with an active seed and a next one, at the places of their sequence numbers.
type rotator struct {
	tag   [16]byte
	seeds [2][32]byte
	seq   uint64 // of the seed to commit next
}

// move is a player's next call: a commit, and from the third on a rotation.
type move struct {
	tag, seed          string
	hash, active, next api.Hash
	seq                uint64
}

func hashOfSeed(seed [32]byte) api.Hash {
	return sha256.Sum256(hex.AppendEncode(make([]byte, 0, 64), seed[:]))
}

func (p *rotator) move() move {
	ending := &p.seeds[p.seq%2]
	m := move{tag: hex.EncodeToString(p.tag[:]), seed: hex.EncodeToString(ending[:]), seq: p.seq}
	m.hash, m.active = hashOfSeed(*ending), hashOfSeed(p.seeds[(p.seq+1)%2])
	rand.Read(ending[:])
	m.next = hashOfSeed(*ending)
	p.seq++
	return m
}

// way sends moves as one request, and demands that they are all logged.
type way func(moves []move, answer *bytes.Buffer) error

func manyAtOnce(agent *server) way {
	return func(moves []move, answer *bytes.Buffer) error {
		body := make([]byte, 0, 400*len(moves))
		for _, m := range moves {
			if m.seq < 2 {
				body = fmt.Appendf(body, `,{"commit":{"hash":"%s","rules":"classic","tag":"%s","seq":%d}}`, m.next, m.tag, m.seq)
			} else {
				const rotate = `,{"rotate":{"hash":"%s","seed":"%s","bets":7,"tag":"%s","client_seed":"lucky","next":"%s","seq":%d}}`
				body = fmt.Appendf(body, rotate, m.hash, m.seed, m.tag, m.next, m.seq)
			}
		}
		for text := "[" + string(body[1:]) + "]"; ; {
			answer.Reset()
			status, err := requestInto(answer, agent.url+"/v1/calls", text)
			answers, _, _ := bytes.Cut(answer.Bytes(), []byte(`"receipts"`))
			logged := bytes.Count(answers, []byte(`"status":200`))
			switch {
			case err != nil || logged == len(moves):
				return err
			case status != http.StatusOK || logged+bytes.Count(answers, []byte(`"status":202`)) != len(moves):
				return fmt.Errorf("status %d: %.1000s", status, answers)
			}
		}
	}
}

// fullNotes signs the moves itself. It checks no receipt and keeps none, which the agent does.
func (w *world) fullNotes() way {
	log, key := w.client(), w.key("casino.key", casinoName)
	rules, err := client.LoadRules("classic")
	must(w, err)
	_, err = client.NewOperator(log, key).Publish(w.Context(), rules)
	must(w, err)
	return func(moves []move, _ *bytes.Buffer) error {
		statements := make([]api.Statement, 0, api.MaxStatements)
		for _, m := range moves {
			if m.seq >= 2 {
				statements = append(statements, api.Reveal(m.hash, m.seed, 7), api.Start(m.active, 0, m.tag, "lucky"))
			}
			statements = append(statements, api.Commit(m.next, api.Channel(casinoName, m.tag), m.seq, rules.ID(), time.Time{}))
		}
		signed, err := api.Sign(key, log.Origin(), statements...)
		if err != nil {
			return err
		}
		return post(w.log.url+"/v1/entries", string(signed))
	}
}

// crowd is callers that each take their own players in turn.
type crowd struct {
	send    way
	players [batchCallers][]rotator
	turns   [batchCallers]int
}

// newCrowd commits two seeds for each player. They then rotate in another order than they joined in.
func newCrowd(b *testing.B, channels int, send way) *crowd {
	c, each := &crowd{send: send}, max(channels/batchCallers/batchRotations, 1)*batchRotations
	for i := range c.players {
		c.players[i] = make([]rotator, each)
		for k := range c.players[i] {
			rand.Read(c.players[i][k].tag[:])
		}
	}
	c.run(b, func(caller int) bool { return c.turns[caller] < 2*each })
	for _, players := range c.players {
		mathrand.Shuffle(each, func(i, k int) { players[i], players[k] = players[k], players[i] })
	}
	return c
}

// nextPlayer has each player join with two commits in a row, and then has them rotate in turn.
func (c *crowd) nextPlayer(caller int) *rotator {
	players, turn := c.players[caller], c.turns[caller]
	c.turns[caller]++
	if turn < 2*len(players) {
		return &players[turn/2]
	}
	return &players[turn%len(players)]
}

// run returns how many moves were logged.
func (c *crowd) run(b *testing.B, goesOn func(caller int) bool) float64 {
	var calling errgroup.Group
	var count atomic.Int64
	for caller := range batchCallers {
		calling.Go(func() (err error) {
			var answer bytes.Buffer
			for moves := make([]move, batchRotations); err == nil && goesOn(caller); count.Add(batchRotations) {
				for i := range moves {
					moves[i] = c.nextPlayer(caller).move()
				}
				err = c.send(moves, &answer)
			}
			return err
		})
	}
	must(b, calling.Wait())
	return float64(count.Load())
}

// BenchmarkBatches lets 256 callers send 21 rotations a request, by turns: through the agent's route for many calls, and
// straight to the log as full notes. The agent is either warm, or is killed and started before each turn, with a million
// channels (or $SEEDLOG_BENCH_CHANNELS) on each side.
func BenchmarkBatches(b *testing.B) {
	many, err := strconv.Atoi(cmp.Or(os.Getenv("SEEDLOG_BENCH_CHANNELS"), "1000000"))
	must(b, err)
	b.Run("warm", func(b *testing.B) { compareBatches(b, 50_000, false) })
	b.Run("restarted", func(b *testing.B) { compareBatches(b, many, true) })
}

func compareBatches(b *testing.B, channels int, restarts bool) {
	const turns, turn = 3, 2 * time.Second
	w := newWorld(b, "--operator-rate", "0")
	agent := w.serve("logcli", "agent")
	crowds := []*crowd{newCrowd(b, channels, manyAtOnce(agent)), newCrowd(b, channels, w.fullNotes())}
	var rotations, seconds, cpu [2]float64
	var agentCPU float64
	for b.Loop() {
		for i := range 2 * turns {
			if restarts && i%2 == 0 {
				agent.stop(syscall.SIGKILL)
				agent.start()
			}
			start, agentBefore, othersBefore := time.Now(), agent.cpuSeconds(), w.log.cpuSeconds()+cpuSecondsOf(b, os.Getpid())
			rotations[i%2] += crowds[i%2].run(b, func(int) bool { return time.Since(start) < turn })
			seconds[i%2] += time.Since(start).Seconds()
			own := agent.cpuSeconds() - agentBefore
			agentCPU += own
			cpu[i%2] += own + w.log.cpuSeconds() + cpuSecondsOf(b, os.Getpid()) - othersBefore
		}
	}
	b.ReportMetric(3*rotations[0]/seconds[0], "agent-statements/s")
	b.ReportMetric(3*rotations[1]/seconds[1], "full-notes-statements/s")
	b.ReportMetric(rotations[0]/seconds[0]/(rotations[1]/seconds[1]), "agent/full-notes")
	b.ReportMetric(rotations[0]/cpu[0]/(rotations[1]/cpu[1]), "by-cpu")
	b.ReportMetric(1e6*agentCPU/rotations[0], "agent-cpu-µs/rotation")
}
