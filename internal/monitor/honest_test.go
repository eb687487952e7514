package monitor_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/online"
)

func watchReal(t testing.TB, log *logtest.Log, options ...func(*monitor.Config)) *watcher {
	t.Helper()
	return open(t, monitor.Config{Policy: log.Policy, Transport: online.HTTP(nil)}, options...)
}

// honestCasino plays at random on a real log, and breaks no rule.
type honestCasino struct {
	*rand.Rand
	log      *logtest.Log
	operator *logtest.Operator
	rules    []api.Hash
	channels map[string][]seed
	late     []api.Statement // reveals that are still to come
	sent     []api.Statement
}

func (c *honestCasino) send(statements ...api.Statement) {
	batch := slices.Clone(statements)
	for len(c.sent) > 0 && c.IntN(3) == 0 { // a retry, grouped anew
		batch = append([]api.Statement{c.sent[c.IntN(len(c.sent))]}, batch...)
	}
	if len(batch) > 0 {
		c.operator.Send(batch...)
	}
	c.sent = append(c.sent, statements...)
}

func (c *honestCasino) rotate() {
	tag, fresh := fmt.Sprint("player ", c.IntN(4)), newSeed()
	seeds := c.channels[tag]
	commit := c.operator.Commit(fresh.hash, tag, uint64(len(seeds)), c.rules[c.IntN(len(c.rules))])
	if c.IntN(4) == 0 {
		commit.RevealBy = time.Now().Add(24 * time.Hour).Unix()
	}
	statements := []api.Statement{commit}
	if n := len(seeds); n > 0 && c.IntN(4) > 0 {
		statements = append(statements, seeds[n-1].start())
		if n > 1 && c.IntN(2) == 0 {
			statements = append(statements, seeds[n-2].reveal())
		} else if n > 1 {
			c.late = append(c.late, seeds[n-2].reveal())
		}
	} else if n > 1 {
		c.late = append(c.late, seeds[n-2].reveal())
	}
	c.channels[tag] = append(seeds, fresh)
	c.send(statements...)
}

func (c *honestCasino) revealLate() {
	for batch := range slices.Chunk(c.late, 16) {
		c.send(batch...)
	}
	c.late = nil
}

func (c *honestCasino) step() {
	switch n := c.IntN(20); {
	case n == 0:
		old := c.operator.Key
		c.operator = c.log.Admit(old.Name)
		c.log.Register(api.Revoke(old, api.MaxNumber))
	case n < 3:
		c.revealLate()
	case n < 5:
		c.send()
	default:
		c.rotate()
	}
}

func TestRandomHonestHistoriesGiveNoFinding(t *testing.T) {
	for round := range uint64(3) {
		random, log := rand.New(rand.NewPCG(round, 5)), logtest.Start(t)
		w := watchReal(t, log)
		w.expect()
		var casinos []*honestCasino
		for _, name := range []string{"one.example", "two.example"} {
			operator := log.Admit(name)
			rules := []api.Hash{operator.Publish("classic"), operator.Publish("stake")}
			casinos = append(casinos, &honestCasino{Rand: random, log: log, operator: operator, rules: rules, channels: map[string][]seed{}})
		}
		for range 150 {
			casinos[random.IntN(len(casinos))].step()
			if random.IntN(25) == 0 {
				w.restart()
			}
			if random.IntN(10) == 0 {
				w.expect()
			}
		}
		for _, casino := range casinos {
			casino.revealLate()
		}
		noGrace := func(c *monitor.Config) { c.Grace = 0 }
		w.restart(noGrace)
		w.expect()
		afresh := watchReal(t, log, noGrace)
		afresh.expect()
		for i, f := range w.Status().Operators {
			other := afresh.Status().Operators[i]
			equal(t, "the figures after restarts", fmt.Sprint(f.Commitments, f.Revealed, f.Skipped), fmt.Sprint(other.Commitments, other.Revealed, other.Skipped))
			equal(t, "the reveal rate", monitor.Percent(f.RevealRate), "100%")
		}
	}
}
