package monitor_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// recklessCasino sends statements at random, and the log takes whatever the ledger allows.
type recklessCasino struct {
	*rand.Rand
	signer
	state *ledger.State // of the log
	seeds [][]seed      // for a pair its seed, for a chain its hash and links
	sent  []api.Statement
}

var chainRules = builtin("bustabit")

func (c *recklessCasino) statement() api.Statement {
	if len(c.seeds) == 0 || c.IntN(4) == 0 {
		tag, fresh, rules := fmt.Sprint(c.IntN(3)), []seed{newSeed()}, classic.Rules
		if c.IntN(3) == 0 {
			fresh, rules = newChain(6), chainRules.Rules
		}
		c.seeds = append(c.seeds, fresh)
		_, seq := c.state.Channel(c.Name(), api.Channel(c.Name(), tag), 0, 0)
		return api.Commit(fresh[0].hash, api.Channel(c.Name(), tag), seq, rules, time.Time{})
	}
	links := c.seeds[max(0, len(c.seeds)-1-c.IntN(6))]
	hash, position := links[0].hash, c.IntN(len(links))
	switch c.IntN(9) {
	case 0, 1:
		return api.StartSalted(hash, c.Uint64N(3), "salt")
	case 2, 3, 4:
		return api.Reveal(hash, links[position].text, int64(position))
	case 5:
		return api.Reveal(hash, links[position].text, c.Int64N(7))
	case 6:
		return api.Reveal(hash, newSeed().text, c.Int64N(7))
	case 7:
		return api.Abandon(hash, api.Lost)
	}
	return c.sent[c.IntN(len(c.sent))]
}

func (c *recklessCasino) try(statements ...api.Statement) {
	note, err := api.ParseNote(c.sign(statements...))
	logtest.Must(c.log.t, err)
	if result, err := c.state.ApplyWalking(c.state.Prepare(note), c.log.tree.Size(), derive.Encoding.Distance); err == nil && result.Logged > 0 {
		c.log.append(api.MarshalEntry(c.log.now, note.Raw))
		c.sent = append(c.sent, statements...)
	}
	c.state.Settle()
}

// owed counts what the whole ledger holds against the casino.
func (c *recklessCasino) owed() map[evidence.Kind]int {
	counts := map[evidence.Kind]int{}
	for id := range c.state.SeedCount() {
		s, _ := c.state.Seed(ledger.SeedID(id+1), ledger.Everything)
		counts[evidence.Mismatch] += len(s.Mismatches)
		if (s.Phase == ledger.Retired || s.Abandon != nil) && c.state.LacksReveal(s.ID) {
			counts[evidence.Unrevealed]++
		}
	}
	maps.DeleteFunc(counts, func(_ evidence.Kind, count int) bool { return count == 0 })
	return counts
}

// No way of grouping and repeating statements may give a wrong whose evidence does not hold.
func TestEveryWrongOfARecklessCasinoIsFound(t *testing.T) {
	for round := range uint64(8) {
		log := newEmptyLog(t)
		c := &recklessCasino{Rand: rand.New(rand.NewPCG(round, 7)), signer: log.registrar, state: ledger.New(origin, ledger.Salt{})}
		casino := log.newSigner("casino")
		c.try(api.Admit(log.registrar.key), api.Admit(casino.key))
		c.signer, c.sent = casino, nil
		c.try(classic, chainRules)
		w := log.watch(func(c *monitor.Config) { c.Grace = 0 })
		for step := range 200 {
			batch := []api.Statement{c.statement()}
			for c.IntN(2) == 0 {
				batch = append(batch, c.statement())
			}
			c.try(batch...)
			if step%100 == 99 {
				if err := w.Sync(t.Context()); err != nil {
					t.Errorf("round %d: %v", round, err)
				}
				found := map[evidence.Kind]int{}
				for _, open := range w.Status().Open {
					found[open.Kind] = open.Count
				}
				equal(t, fmt.Sprint("the findings of round ", round), fmt.Sprint(found), fmt.Sprint(c.owed()))
			}
		}
	}
}

func TestAnOldLinkAtANewPositionIsAMismatch(t *testing.T) {
	log := newFakeLog(t)
	casino, chain := log.admit("casino"), newChain(9)
	hash := chain[0].hash
	casino.send(chainRules, api.Commit(hash, api.Channel("casino", "crash"), 0, chainRules.Rules, time.Time{}), api.StartSalted(hash, 1, "salt"))
	casino.send(api.Reveal(hash, chain[3].text, 3))
	casino.send(api.Reveal(hash, chain[2].text, 5))
	casino.send(api.Reveal(hash, chain[6].text, 6))
	log.watch().expect("mismatch")
}
