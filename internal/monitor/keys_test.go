package monitor_test

import (
	"fmt"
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
