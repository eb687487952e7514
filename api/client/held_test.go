package client_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/online"
)

// hoarder is a proxy with no key. It refuses notes at random, and logs them later.
type hoarder struct {
	*casino
	codes []api.Code

	mu     sync.Mutex
	random *rand.Rand
	held   [][]byte
}

func (h *hoarder) intercept(r *http.Request) (*http.Response, error) {
	note, lines := noteIn(r)
	if note == nil {
		return http.DefaultTransport.RoundTrip(r)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.held) > 0 && h.random.IntN(3) == 0 {
		h.release(max(h.random.IntN(len(h.held)), h.random.IntN(2)*(len(h.held)-1))) // often the last, just ahead of its correction
	}
	if h.random.IntN(5) >= 2 {
		return http.DefaultTransport.RoundTrip(r)
	}
	h.held = append(h.held, note)
	code := h.codes[h.random.IntN(len(h.codes))]
	switch h.random.IntN(12) {
	case 0:
		return down(r)
	case 1, 2, 3, 4: // the one that lets a channel go on
		code = api.CodeLimit
	}
	return refusalOfLine(1+h.random.IntN(len(lines)), code)
}

func (h *hoarder) release(at int) {
	_, _ = h.log.Client.Submit(context.Background(), h.held[at]) // the log may truly refuse it by now
	h.held = slices.Delete(h.held, at, at+1)
}

// obedient is a casino that does as the errors say.
type obedient struct {
	*casino
	random   *rand.Rand
	operator *client.Operator
	box      *box // nil without an outbox
	inBatch  bool
}

// try reports whether a call is logged, or with an outbox, at least stored.
func (c *obedient) try(call client.Call) bool {
	err := c.operator.Do(c.Context(), call)[0].Err
	return err == nil || errors.Is(err, client.ErrPending)
}

func (c *obedient) until(isDone func() bool) {
	c.Helper()
	for began := time.Now(); !isDone(); {
		if time.Since(began) > 30*time.Second {
			c.Fatal("a call never gets through")
		}
		if c.box != nil {
			time.Sleep(time.Millisecond)
			_, err := c.box.RetryAll(client.Selection{All: true})
			must(c, err)
		}
	}
}

// await repeats a call until it has its receipt.
func (c *obedient) await(call client.Call) (result client.Result) {
	c.Helper()
	c.until(func() bool { result = c.operator.Do(c.Context(), call)[0]; return result.Err == nil })
	return result
}

// send makes calls in their order, and repeats those that fail.
func (c *obedient) send(calls ...client.Call) {
	c.Helper()
	if c.inBatch {
		results := c.operator.Do(c.Context(), calls...)
		calls = slices.DeleteFunc(calls, func(client.Call) bool { err := results[0].Err; results = results[1:]; return err == nil })
	}
	for _, call := range calls {
		c.until(func() bool { return c.try(call) })
	}
}

// givesUp makes a call now and then, and reports whether that has failed.
func (c *obedient) givesUp(call client.Call) bool { return c.random.IntN(3) == 0 && !c.try(call) }

func (s seed) unplayed() client.Opening {
	return client.Opening{Hash: s.hash, Seed: s.secret, Counted: true}
}

func (c *obedient) pairs(tag string) {
	s := c.seeds(3)
	c.await(c.commitment(s[0], tag))
	c.await(c.commitment(s[1], tag))
	c.send(client.Play{Hash: s[0].hash, Tag: tag, ClientSeed: "own"}, rotation(s[0], s[2], tag), s[1].opening(), s[2].unplayed())
}

func (c *obedient) salted(tag string) {
	for _, s := range c.seeds(8) {
		c.await(c.commitment(s, tag))
		if salt := (client.Play{Hash: s.hash, Salt: "beef"}); c.givesUp(salt) {
			c.send(s.unplayed())
		} else {
			c.send(salt, s.opening())
		}
	}
}

// draw plays a seed under rules with a beacon, or gives it up.
func (c *obedient) draw(commitment client.Commitment, played client.Opening, givenUp client.Call) {
	c.await(commitment)
	naming := client.Naming{Hash: commitment.Hash}
	if c.givesUp(naming) {
		c.send(givenUp)
	} else if salt := (client.Play{Hash: commitment.Hash, Salt: signature(c.await(naming).Draw.Round)}); c.givesUp(salt) {
		c.send(givenUp)
	} else {
		c.send(salt, played)
	}
}

func (c *obedient) table(tag string) {
	for _, s := range c.seeds(2) {
		c.draw(client.Commitment{Hash: s.hash, Rules: c.localRules("crash-beacon"), Tag: tag, Ahead: true}, s.opening(), s.unplayed())
	}
}

func (c *obedient) chain(tag string) {
	link := c.seeds(1)[0].hash.String()
	hash := api.Hash(sha256.Sum256([]byte(link)))
	c.draw(client.Commitment{Hash: hash, Rules: c.localRules("crash-chain-beacon"), Tag: tag},
		client.Opening{Hash: hash, Seed: link, Bets: 1}, client.Abandonment{Hash: hash, Reason: api.Unused})
}

// launch corrects its game after each failure, and renames it only when it hears that the name is taken.
func (c *obedient) launch(live seed, game string) {
	var rules *client.Rules
	sides := 1
	c.until(func() bool {
		sides++
		rules = c.classicWith(game, sides)
		c.key.Send(api.Rules(rules.Document())) // or the log would refuse a held launch
		_, err := c.operator.Extend(c.Context(), rules, c.classic)
		if api.HasCode(err, api.CodeBadRules) {
			game += "s"
		}
		return err == nil
	})
	c.demandDefinition(live, game, rules)
}

func TestHeldNotesFrameNoCasinoThatObeysItsErrors(t *testing.T) {
	t.Parallel()
	for run := range uint64(15) {
		way := []string{"direct", "batch", "outbox"}[run%3]
		t.Run(fmt.Sprint(way, run), func(t *testing.T) {
			c := &obedient{casino: newCasino(t), random: rand.New(rand.NewPCG(run, 1)), inBatch: way == "batch"}
			proxy := &hoarder{casino: c.casino, codes: everyCode(t), random: rand.New(rand.NewPCG(run, 2))}
			if way == "outbox" {
				c.box = new(c.open(c.newPath(), hasty, proxy.intercept))
				c.operator = c.box.Operator
			} else {
				operator, w := c.casino.operator()
				c.operator = operator
				w.set(proxy.intercept)
			}
			live := c.seeds(1)[0]
			c.await(c.commitment(live, "live"))
			plays := []func(string){c.pairs, c.salted, c.salted, c.chain, c.table}
			for _, i := range c.random.Perm(len(plays)) {
				if i < 3 {
					plays[i](fmt.Sprint("player ", i))
				} else {
					plays[i](fmt.Sprint("table-", i))
				}
			}
			c.launch(live, "coin")
			c.launch(live, "disc")
			c.until(func() bool { return c.box == nil || c.box.Status().Pending == 0 })
			for len(proxy.held) > 0 {
				proxy.release(proxy.random.IntN(len(proxy.held)))
			}
			c.demandNoFinding()
		})
	}
}

func (c *casino) demandDefinition(live seed, game string, want *client.Rules) {
	found, err := c.log.Remote.Seeds(c.Context(), "casino", live.hash)
	must(c, err)
	for _, added := range found[0].Additions() {
		rules, err := client.ParseRules([]byte(added.Document))
		must(c, err)
		if slices.Contains(rules.Games(), game) {
			if rules.ID() != want.ID() {
				c.Errorf("another launch defines %s", game)
			}
			return
		}
	}
	c.Errorf("no launch defines %s", game)
}

func (c *casino) demandNoFinding() {
	m, err := monitor.Open(c.Context(), monitor.Config{
		Policy: c.log.Policy, Transport: online.HTTP(nil), State: filepath.Join(c.TempDir(), "state.db"), Grace: monitor.DefaultGrace,
	})
	must(c, err)
	defer m.Close()
	must(c, m.Sync(c.Context()))
	events, err := m.Store.Undelivered(c.Context(), "test", 1<<10)
	must(c, err)
	for _, event := range events {
		if event.Type != monitor.Notice {
			c.Errorf("%s: %s", event.Kind, event.Summary)
		}
	}
}
