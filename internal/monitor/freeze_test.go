package monitor_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestAFreezeStopsTheClocks(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	overdue, promised := casino.retire("a"), newSeed()
	log.wait(time.Hour)
	inGrace := casino.retire("b")
	commit := casino.commitment(promised, "c", 0)
	commit.RevealBy = log.now.Add(2 * time.Hour).Unix()
	committed := casino.send(commit)
	w.expect("unrevealed")
	log.wait(40 * time.Minute)
	log.say(api.Freeze(0, nil))
	log.wait(48 * time.Hour)
	w.expect()
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[frozen]")
	equal(t, "a later monitor's hash", log.watch().expect("unrevealed")[0].Hash, overdue.hash)

	bundle, err := api.ParseBundle(log.lookUp(""))
	logtest.Must(t, err)
	forged := evidence.New(evidence.Claim{Kind: evidence.Unrevealed, Log: origin, Operator: "casino", Hash: promised.hash, Entry: committed}, bundle)
	forged.AsOf = log.now
	equal(t, "the check of a promise that the freeze overtook", w.statusOf(forged), verify.StatusFailed)

	log.say(api.Thaw(1))
	log.wait(20*time.Minute - time.Second)
	w.restart()
	w.expect()
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[thawed]")
	log.wait(time.Second)
	equal(t, "the hash", w.expect("unrevealed")[0].Hash, inGrace.hash)
	log.wait(40 * time.Minute)
	equal(t, "the hash", w.expect("unrevealed")[0].Hash, promised.hash)
}

func TestANamedSuccessorMustAnswerWhereverThePolicyListsIt(t *testing.T) {
	log := newFakeLog(t)
	successor, both := log.withOther(false)
	successor.down = true
	log.admit("casino").retire("a")
	log.wait(2 * time.Hour)
	log.say(api.Freeze(0, &api.Successor{Key: successor.key.key, URL: otherURL}))
	log.watch(both).expectProblem(trust.ErrUnreachable)
}

func TestSeedsThatAreCarriedToASuccessorRaiseNoFinding(t *testing.T) {
	log := newFakeLog(t)
	successor, both := log.withOther(true)
	casino, moved := log.admit("casino"), successor.admit("casino")
	left, live := casino.retire("a"), casino.commit("b", 0)
	next := casino.commit("b", 1)
	casino.send(live.salted(0, "salt"))
	log.say(api.Freeze(0, &api.Successor{Key: successor.key.key, URL: otherURL}))

	moved.send(moved.commitment(live, "b", 0), moved.commitment(next, "b", 1), live.salted(0, "salt"))
	moved.send(live.reveal(), next.start(), moved.commitment(newSeed(), "b", 2))
	moved.send(api.Commit(left.hash, api.CarriedChannel("casino", left.hash), 0, classic.Rules, time.Time{}))
	moved.send(left.reveal())
	log.wait(48 * time.Hour)
	log.watch(both).expect()
	w := log.watch(both, func(c *monitor.Config) { c.Origin = successor.origin })
	w.expect()
	equal(t, "the successor's commitments", w.Status().Operators[0].Commitments, 4)
}

func TestALogThatTakesStatementsWhileFrozenIsAtFault(t *testing.T) {
	log := newFakeLog(t).indexed()
	casino, w := log.admit("casino"), log.watch()
	spare := casino.spare()
	log.say(api.Freeze(0, nil))
	log.registrar.send(api.Revoke(spare.key, api.MaxNumber))
	thaw := log.tree.Size()
	log.say(api.Thaw(1))
	casino.pad(1)
	log.say(api.Freeze(2, nil))
	w.expect()

	first := log.tree.Size()
	casino.retire("a")
	log.wait(48 * time.Hour)
	event := w.expect("broken-freeze")[0]
	equal(t, "the entry", event.Entry, first)
	equal(t, "the wrongdoing", w.report(w.evidence(event)).Wrongdoing, true)
	casino.pad(1)
	w.restart()
	w.expect()

	bundle, err := api.ParseBundle(log.lookUp(""))
	logtest.Must(t, err)
	claim := evidence.Claim{Kind: evidence.BrokenFreeze, Log: origin, Entry: thaw + 1}
	equal(t, "the check of an entry after a thaw", w.statusOf(evidence.New(claim, bundle)), verify.StatusFailed)
	bundle.Entries = slices.Delete(bundle.Entries, int(thaw), int(thaw)+1)
	equal(t, "the check without the thaw", w.statusOf(evidence.New(claim, bundle)), verify.StatusUnchecked)
}
