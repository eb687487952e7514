package monitor_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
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
		_, seq := c.state.View(ledger.Everything).Channel(c.Name(), api.Channel(c.Name(), tag), 0, 0)
		return api.Commit(fresh[0].hash, api.Channel(c.Name(), tag), seq, rules, time.Time{})
	}
	links := c.seeds[max(0, len(c.seeds)-1-c.IntN(6))]
	hash, position := links[0].hash, c.IntN(len(links))
	switch c.IntN(9) {
	case 0, 1:
		return api.StartSalted(hash, c.Uint64N(3), []string{"salt", "salt", "pepper"}[c.IntN(3)])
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
	view := c.state.View(ledger.Everything)
	for id := range (ledger.Position{Entry: view.Size()}).SeedID() {
		s, committed := view.Seed(id)
		if !committed {
			continue
		}
		counts[evidence.Mismatch] += len(s.Mismatches)
		if (s.Phase == ledger.Retired || s.Abandon != nil) && view.LacksReveal(s.ID) {
			counts[evidence.Unrevealed]++
		}
		history := c.state.History(s, func(index uint64) *api.Entry {
			entry, err := api.ParseEntry(c.log.leaves[index])
			logtest.Must(c.log.t, err)
			return entry
		})
		for _, kind := range []evidence.Kind{evidence.NeverSealed, evidence.SaltChanged, evidence.SaltLate} {
			if kind.IsShownBy(history) {
				counts[kind]++
			}
		}
	}
	maps.DeleteFunc(counts, func(_ evidence.Kind, count int) bool { return count == 0 })
	return counts
}

// No way of grouping and repeating statements may give a wrong whose evidence does not hold.
func TestEveryWrongOfARecklessCasinoIsFound(t *testing.T) {
	for round := range uint64(8) {
		log := newEmptyLog(t)
		c := &recklessCasino{Rand: rand.New(rand.NewPCG(round, 7)), signer: log.registrar, state: ledger.New(origin, ledger.Salt{}, ledger.NewMemory())}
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

// The log is honest here, whatever the casino and its thieves send.
func TestNoLookUpWithEntriesDroppedMakesTheLogLookBroken(t *testing.T) {
	underRevokedKeys := 0
	for round := range uint64(4) {
		log := newEmptyLog(t)
		c := &recklessCasino{Rand: rand.New(rand.NewPCG(round, 9)), signer: log.registrar, state: ledger.New(origin, ledger.Salt{}, ledger.NewMemory())}
		keys := []signer{log.newSigner("casino"), log.newSigner("casino"), log.newSigner("casino")}
		c.try(api.Admit(log.registrar.key), api.Admit(keys[0].key), api.Admit(keys[1].key), api.Admit(keys[2].key))
		c.signer, c.sent = keys[0], nil
		c.try(classic, chainRules)
		for step := range 240 {
			if step == 60 || step == 120 {
				sent := c.sent
				c.signer = log.registrar
				c.try(api.Revoke(keys[step/60].key, c.Uint64N(2*log.tree.Size())))
				c.sent = sent
			}
			c.signer = keys[c.IntN(len(keys))]
			batch := []api.Statement{c.statement()}
			for c.IntN(3) == 0 {
				batch = append(batch, c.statement())
			}
			c.try(batch...)
		}
		w := log.watch(func(c *monitor.Config) { c.Grace = 0 })
		logtest.Must(t, w.Sync(t.Context()))
		for _, open := range w.Status().Open {
			equal(t, "who is accused of "+string(open.Kind), open.Operator, "casino")
		}
		for _, links := range c.seeds {
			underRevokedKeys += c.lookUpInParts(links[0].hash)
		}
	}
	if underRevokedKeys < 5 {
		t.Errorf("revoked keys revealed only %d times, which tests too little", underRevokedKeys)
	}
}

// lookUpInParts replays the look-up of a seed whole, and then with entries dropped. It returns how
// many of the seed's statements a revoked key signed.
func (c *recklessCasino) lookUpInParts(hash api.Hash) (underRevokedKeys int) {
	t := c.log.t
	all, err := api.ParseBundle(c.log.lookUp(""))
	logtest.Must(t, err)
	replay := func(indexes []uint64) ([]*trust.Seed, error) {
		part := *all
		part.Entries = slices.DeleteFunc(slices.Clone(all.Entries), func(e api.Inclusion) bool { return !slices.Contains(indexes, e.Index) })
		excerpt, err := c.log.policy.OpenBundle(&part)
		logtest.Must(t, err)
		seeds, err := excerpt.Seeds("", []api.Hash{hash}, nil)
		return seeds[hash], err
	}
	for _, id := range c.state.View(ledger.Everything).Find(hash) {
		indexes := c.state.View(ledger.Everything).AppendProofEntries(nil, id)
		seeds, err := replay(indexes)
		logtest.Must(t, err)
		whole, _ := c.state.View(ledger.Everything).Seed(id)
		equal(t, "the counts of starts and recounts",
			fmt.Sprint(len(seeds[0].Starts), len(seeds[0].Recounts)), fmt.Sprint(len(whole.Starts), len(whole.Recounts)))
		if whole.FirstLink != nil {
			equal(t, "the first link", seeds[0].FirstLink.Position, *whole.FirstLink)
		}
		for _, statement := range seeds[0].Statements() {
			if statement.Revoked {
				underRevokedKeys++
			}
		}
		for _, dropped := range slices.Compact(slices.Sorted(slices.Values(indexes))) {
			part := slices.DeleteFunc(slices.Clone(indexes), func(index uint64) bool { return index == dropped })
			if _, err := replay(part); errors.Is(err, trust.ErrBrokenRules) {
				t.Errorf("without entry %d: %v", dropped, err)
			}
		}
	}
	return underRevokedKeys
}
