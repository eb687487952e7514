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
)

func TestACheatThatClaimsTheftStillOwesTheSeed(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	s := casino.commit("table", 0)
	caught := casino.send(s.wrongReveal())
	opened := w.expect("mismatch")[0]
	log.wait(2 * time.Hour)
	log.registrar.send(api.Revoke(casino.key, caught))
	changed := w.expect("changed mismatch?")[0]
	equal(t, "the id", changed.ID, opened.ID)
	equal(t, "the title", changed.Title(), "changed: mismatch (disputed), casino")
	report := w.report(w.evidence(changed))
	equal(t, "the check", fmt.Sprint(report.Grade, report.Disputed, report.Wrongdoing), "unproven true false")

	log.wait(time.Hour - time.Second)
	w.restart()
	w.expect()
	log.wait(time.Second)
	w.expect("unrevealed")
	equal(t, "the open and disputed findings", fmt.Sprint(w.Status().OpenFindings(), w.Status().Open.Sum().Disputed), "2 1")
	late := log.watch()
	late.expect("mismatch?", "unrevealed")
	equal(t, "the overdue seeds", late.Status().Operators[0].Overdue, 1)

	casino.send(s.reveal()) // even under the revoked key
	w.expect("closed unrevealed", "closed mismatch?")
	w.restart()
	w.expect()
	log.watch().expect()
}

func TestADisputeErasesNothing(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	thief := casino.spare()
	ownFault, active, salted := casino.retire("own"), casino.commit("table", 0), casino.commit("round", 0)
	casino.send(salted.salted(0, "own"))
	stolenAt := uint64(len(log.leaves))
	thief.send(active.wrongReveal(), unsafeRules, salted.salted(0, "thief"))
	junk := thief.commit("junk", 0)
	casino.send(api.Abandon(junk.hash, api.Unused))
	log.wait(2 * time.Hour)
	w := log.watch()
	w.expect("mismatch", "unsafe-rules", "salt-changed", "unrevealed", "unrevealed")

	log.registrar.send(api.Revoke(thief.key, stolenAt))
	w.restart()
	w.expect("changed salt-changed?", "changed mismatch?", "changed unsafe-rules?", "changed unrevealed?")
	casino.send(ownFault.reveal(), active.reveal(), salted.reveal())
	w.expect("closed unrevealed", "closed mismatch?")
	log.wait(2 * time.Hour)
	w.restart()
	w.expect()
	log.watch().expect("unsafe-rules?", "salt-changed?", "unrevealed?")
}

func TestEverySeedThatADisputedKeyTouchedFallsDue(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	stolen := casino.spare()
	started, revealed := casino.commit("started", 0), casino.commit("revealed", 0)
	stolen.commit("before the theft", 0)
	stolenAt := stolen.send(started.start(), revealed.start())
	for range 300 { // more than a page of entries
		casino.pad(1)
	}
	committed := stolen.commit("committed", 0)
	casino.send(revealed.reveal())
	log.registrar.send(api.Revoke(stolen.key, stolenAt))
	w.expect()
	w.restart()
	log.wait(time.Hour)
	findings := w.expect("unrevealed", "unrevealed?")
	equal(t, "the hashes", fmt.Sprint(findings[0].Hash, findings[1].Hash), fmt.Sprint(started.hash, committed.hash))
}

func TestASeedThatAThiefRetiredIsDisputedUntilItsOperatorMovesOn(t *testing.T) {
	for name, moveOn := range map[string]func(signer){
		"by a start":     func(casino signer) { casino.send(casino.commit("table", 2).start()) },
		"by two commits": func(casino signer) { casino.commit("table", 2); casino.commit("table", 3) },
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			casino := log.admit("casino")
			thief := casino.spare()
			s, stolenAt := casino.commit("table", 0), uint64(len(log.leaves))
			thief.send(thief.commit("table", 1).start())
			log.wait(2 * time.Hour)
			w := log.watch()
			w.expect("unrevealed")
			log.registrar.send(api.Revoke(thief.key, stolenAt))
			w.expect("changed unrevealed?")
			moveOn(casino)
			equal(t, "the hash", w.expect("changed unrevealed")[0].Hash, s.hash)
			w.restart()
			w.expect()
		})
	}
}

func TestAThiefsFindingsLeaveRoomForTheOperatorsOwn(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	thief := casino.spare()
	stolenAt := uint64(len(log.leaves))
	thief.pad(3)
	casino.send(api.Abandon(thief.commit("junk", 0).hash, api.Unused))
	log.registrar.send(api.Revoke(thief.key, stolenAt))
	log.wait(time.Hour)
	w := log.watch(func(c *monitor.Config) { c.MaxOpen = 2 })
	w.expect("unrevealed?", "unrevealed?")
	casino.send(api.Abandon(casino.commit("table", 0).hash, api.Lost))
	log.wait(time.Hour)
	w.expect("unrevealed")
	equal(t, "the counts", fmt.Sprint(w.Status().Open), "[{unrevealed casino 3 2 0 true}]")
}

// Each of these files is made of an honest operator's entries, by leaving one out.
func TestEvidenceThatLeavesAnEntryOutIsUnchecked(t *testing.T) {
	log := newFakeLog(t)
	victim, copycat := log.admit("victim"), log.admit("copycat")
	s := victim.retire("table")
	committed := uint64(len(log.leaves) - 3)
	copycat.send(copycat.commitment(s, "table", 0))
	retried := victim.send(victim.commitment(s, "table", 0), builtin("stake"))
	revealed := victim.send(victim.commitment(s, "table", 0), s.reveal())
	log.wait(time.Hour)
	w := log.watch()
	equal(t, "the check against the copycat", w.check(w.expect("reused")[0]), verify.StatusUnchecked)

	forge := func(kind evidence.Kind, entry uint64, without ...uint64) *evidence.File {
		bundle := &api.Bundle{Checkpoint: log.checkpoint(log.tree.Size())}
		for index := range log.tree.Size() {
			path, err := log.tree.ProveInclusion(index, log.tree.Size(), log.source)
			logtest.Must(t, err)
			if !slices.Contains(without, index) {
				bundle.Entries = append(bundle.Entries, api.Inclusion{Index: index, Entry: log.leaves[index], Path: path})
			}
		}
		return evidence.New(evidence.Claim{Kind: kind, Log: origin, Operator: "victim", Hash: s.hash, Entry: entry}, bundle)
	}
	unrevealed := forge(evidence.Unrevealed, committed, revealed)
	unrevealed.AsOf = log.now
	for _, file := range []*evidence.File{
		unrevealed,
		forge(evidence.Reused, retried, committed, committed+1, committed+2, revealed),
		forge(evidence.NeverSealed, revealed, committed, committed+1, committed+2, retried),
	} {
		equal(t, "the check of "+file.ID, w.statusOf(file), verify.StatusUnchecked)
	}
}

func TestAnotherKeysRetirementStandsThroughADispute(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	thief := casino.spare()
	casino.retire("table")
	log.wait(2 * time.Hour)
	early := log.watch()
	early.expect("unrevealed")
	log.registrar.send(api.Revoke(thief.key, 0))
	early.expect()
	log.watch().expect("unrevealed")
}

func TestARevokedKeyAnswersAFindingAndRaisesNone(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	owed := casino.retire("a")
	casino.send(casino.commit("b", 0).start())
	next := casino.commit("b", 1)
	log.registrar.send(api.Revoke(casino.key, api.MaxNumber))
	log.wait(2 * time.Hour)
	w.expect("unrevealed")
	casino.send(owed.reveal(), next.reveal())
	w.expect("closed unrevealed")
	log.wait(2 * time.Hour)
	w.restart()
	w.expect()

	// With the revocation left out, the live key's reveal looks like a mere repeat.
	revocation := uint64(len(log.leaves) - 2)
	recount := log.admit("casino").send(owed.reveal())
	w.expect()
	bundle, err := api.ParseBundle(log.lookUp(""))
	logtest.Must(t, err)
	bundle.Entries = slices.DeleteFunc(bundle.Entries, func(e api.Inclusion) bool { return e.Index == revocation })
	forged := evidence.New(evidence.Claim{Kind: evidence.ForbiddenEntry, Log: origin, Entry: recount}, bundle)
	forged.Refusal = evidence.CodeRepeat
	equal(t, "the check of a forged repeat", w.statusOf(forged), verify.StatusUnchecked)
}
