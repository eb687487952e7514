package monitor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestAKeyOfTheLogsOwnerCannotFrameACasino(t *testing.T) {
	log := newFakeLog(t)
	casino, owners := log.admit("casino"), log.admit("casino")
	wronged, abandoned, salted, retired := casino.commit("a", 0), casino.commit("b", 0), casino.commit("c", 0), casino.commit("d", 0)
	casino.send(salted.salted(0, "own"))
	owners.send(wronged.wrongReveal(), api.Abandon(abandoned.hash, api.Lost), salted.salted(0, "other"))
	next := owners.commit("d", 1)
	owners.send(next.start(), next.reveal())
	log.wait(2 * time.Hour)
	w := log.watch()
	equal(t, "the check", w.check(w.expect("unvouched")[0]), verify.StatusUnchecked)

	casino.send(api.Disown(owners.key))
	w.expect("closed unvouched")
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[key-disowned]")
	log.wait(2 * time.Hour)
	w.expect()

	casino.send(casino.commit("d", 2).start())
	log.wait(time.Hour - time.Second)
	w.expect()
	w.restart()
	w.expect()
	log.wait(time.Second)
	equal(t, "the hash", w.expect("unrevealed")[0].Hash, retired.hash)
}

func TestACasinoGainsNothingByAnUnvouchedKey(t *testing.T) {
	for name, c := range map[string]struct {
		settle func(api.Key) api.Statement
		want   []string
	}{
		"vouched":  {api.Vouch, []string{"closed unvouched", "changed mismatch", "mismatch"}},
		"disowned": {api.Disown, []string{"closed unvouched", "unrevealed?"}},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			casino, second, w := log.admit("casino"), log.admit("casino"), log.watch()
			second.send(second.commit("own", 0).wrongReveal(), casino.commit("the first key's", 0).wrongReveal())
			w.expect("unvouched", "mismatch?")
			casino.send(c.settle(second.key))
			log.wait(time.Hour)
			w.expect(c.want...)
			equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[key-"+name+"]")
			w.restart()
			w.expect()
		})
	}
}

func TestARotationWithoutAVouchLeavesNoFinding(t *testing.T) {
	log := newFakeLog(t)
	old, next := log.admit("casino"), log.admit("casino")
	s := old.commit("table", 0)
	log.registrar.send(api.Revoke(old.key, api.MaxNumber))
	next.send(next.commit("table", 1).start())
	log.wait(2 * time.Hour)
	w := log.watch()
	w.expect("unrevealed") // the seed is still owed
	next.send(s.reveal(), next.commit("own", 0).wrongReveal())
	w.expect("closed unrevealed", "mismatch")
}

// replaced returns the key that takes over from a lost one, with no vouch.
func (s signer) replaced() signer {
	s.log.registrar.send(api.Revoke(s.key, api.MaxNumber))
	return s.log.admit(s.Name())
}

// intrude has a stranger's key sign under the name, and disowns it.
func (s signer) intrude(statements ...api.Statement) {
	stranger := s.log.admit(s.Name())
	stranger.send(statements...)
	s.send(api.Disown(stranger.key))
}

func TestWhoseWordSettlesAChain(t *testing.T) {
	spare := func(c *table) api.Hash { return c.commitChain(0, time.Time{}).hash() }
	skipping := func(c *table) api.Hash {
		old := c.nextChain(0, 1).revealTo(5)
		c.nextChain(1, 11).revealTo(1)
		return old.hash()
	}
	start := func(chain api.Hash) api.Statement { return api.StartSalted(chain, 1, "salt") }
	unused := func(chain api.Hash) api.Statement { return api.Abandon(chain, api.Unused) }
	lost := func(chain api.Hash) api.Statement { return api.Abandon(chain, api.Lost) }
	for name, c := range map[string]struct {
		play func(*table)
		want string
	}{
		"a new key's signature":       {func(c *table) { g := c.queueChain(30); c.replaced().send(g.signature()) }, ""},
		"a new key's false signature": {func(c *table) { g := c.queueChain(30); c.replaced().send(g.forgery()) }, "signature-missing"},
		"a new key's signature for a pair": {func(c *table) {
			g := c.queue(30)
			c.after(g.played())
			c.replaced().send(g.signature())
		}, ""},
		"a stranger's signature":       {func(c *table) { c.intrude(c.queueChain(30).signature()) }, ""},
		"a stranger's false signature": {func(c *table) { c.intrude(c.queueChain(30).forgery()) }, "signature-missing"},

		"a new key ends a chain":     {func(c *table) { h := skipping(c); c.replaced().send(unused(h)) }, ""},
		"a new key loses a chain":    {func(c *table) { h := skipping(c); c.replaced().send(lost(h)) }, "withheld"},
		"a stranger ends a chain":    {func(c *table) { c.intrude(unused(skipping(c))) }, "withheld?"},
		"a stranger loses the chain": {func(c *table) { c.intrude(lost(skipping(c))) }, "withheld?"},

		"a stranger's start, then a call-off": {func(c *table) { h := spare(c); c.intrude(start(h)); c.send(unused(h)) }, ""},
		"a call-off, then a stranger's start": {func(c *table) { h := spare(c); c.send(unused(h)); c.intrude(start(h)) }, ""},
		"a call-off, then a new key's start":  {func(c *table) { h := spare(c); c.send(unused(h)); c.replaced().send(start(h)) }, ""},
		"a new key calls off what it has started": {func(c *table) {
			h := spare(c)
			c.nextChain(1, 1)
			c.replaced().send(start(h), unused(h))
		}, "unrevealed"},
		"a stranger's import of a drawn chain": {func(c *table) {
			g := c.queueChain(30)
			c.after(g.signature(), g.unused())
			c.intrude(g.signatureFrom(7))
		}, ""},
		"logged from its first game": {func(c *table) { g := c.queueChain(30); c.after(g.signatureFrom(1), g.unused()) }, ""},
		"logged from a later game":   {func(c *table) { g := c.queueChain(30); c.after(g.signatureFrom(2), g.unused()) }, "draw-discarded unrevealed"},

		"a stranger calls off a spare":     {func(c *table) { c.intrude(unused(spare(c))); c.nextChain(1, 1) }, "unrevealed?"},
		"a stranger loses a spare":         {func(c *table) { c.intrude(lost(spare(c))); c.nextChain(1, 1) }, "unrevealed?"},
		"a stranger loses a started chain": {func(c *table) { c.intrude(lost(c.nextChain(0, 1).hash())); c.nextChain(1, 1) }, "unrevealed"},
		"a stranger loses a late chain":    {func(c *table) { c.intrude(lost(c.queueChain(-30).hash)) }, "round-late?"},
		"a stranger counts a late game":    {func(c *table) { c.intrude(c.queue(-30).played()) }, "round-late?"},
		"a stranger loses a far chain": {func(c *table) {
			c.intrude(lost(c.queueChain(50000).hash))
			c.queueChain(40000)
		}, "round-out-of-order?"},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t).indexed()
			c.play(newTable(log))
			log.wait(2 * time.Hour)
			log.watch().expect(strings.Fields(c.want)...)
		})
	}
}

func TestGamesAreOwedAgainWhenTheKeyThatVoidedThemIsDisputed(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	old := casino.nextChain(0, 1).revealTo(5)
	casino.nextChain(1, 11).revealTo(1)
	planted := casino.replaced()
	planted.send(api.Abandon(old.hash(), api.Unused))
	log.wait(time.Hour)
	w.expect()
	log.registrar.send(api.Revoke(planted.key, 0))
	log.wait(time.Hour)
	w.expect("withheld?")
}

func TestDisputingAVouchErasesNothing(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	s, vouchedAt := casino.commit("table", 0), uint64(len(log.leaves))
	casino.spare().send(s.wrongReveal())
	w.expect("mismatch")
	log.registrar.send(api.Revoke(casino.key, vouchedAt))
	w.expect("changed mismatch?")
	log.watch().expect("mismatch?")
}

func TestAnAffirmedStatementIsTheOperatorsWordAgain(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	next := casino.spare()
	live, wronged := newSeed(), casino.commit("b", 0)
	stolenAt := casino.send(casino.commitment(live, "a", 0), wronged.wrongReveal())
	log.registrar.send(api.Revoke(casino.key, stolenAt))
	log.wait(time.Hour)
	w.expect("mismatch?", "unrevealed", "unrevealed?")
	next.send(api.Affirm(live.hash, stolenAt, 0), api.Affirm(wronged.hash, stolenAt, 1))
	w.expect("closed unrevealed", "closed unrevealed?", "changed mismatch")
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[affirmed]")
	log.watch().expect("mismatch")

	log.registrar.send(api.Revoke(next.key, stolenAt))
	log.wait(time.Hour)
	log.watch().expect("mismatch?", "unrevealed", "unrevealed?")
}

func TestAnAffirmedSeedGetsItsWholeGracePeriod(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	next, s := casino.spare(), newSeed()
	stolenAt := casino.send(casino.commitment(s, "table", 0))
	log.registrar.send(api.Revoke(casino.key, stolenAt))
	next.send(api.Affirm(s.hash, stolenAt, 0))
	w.expect()
	log.wait(48 * time.Hour)
	w.expect()
	next.send(next.commit("table", 1).start())
	log.wait(time.Hour - time.Second)
	w.expect()
	w.restart()
	w.expect()
	log.wait(time.Second)
	w.expect("unrevealed")
}

func TestWhatADisputedRegistrarKeyDidAccusesNobody(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	casino.commit("table", 0)
	stolenAt := uint64(len(log.leaves))
	planted := log.admit("casino")
	revoked := log.registrar.send(api.Revoke(casino.key, 0))
	planted.send(planted.commit("junk", 0).wrongReveal(), unsafeRules)
	log.wait(time.Hour)
	w.expect("mismatch", "unsafe-rules", "unrevealed?")

	log.say(api.Admit(log.newSigner(api.Registrar).key), api.Revoke(log.registrar.key, stolenAt), api.Revoke(planted.key, 0))
	w.expect("closed unrevealed?", "closed mismatch", "closed unsafe-rules")
	log.say(api.Restore(casino.key, revoked))
	log.wait(time.Hour)
	w.expect()
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[key-restored]")
	log.watch().expect()
}
