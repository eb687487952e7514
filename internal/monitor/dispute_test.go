package monitor_test

import (
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

func TestASeedThatAThiefRetiredIsDueOnceItsOperatorMovesOn(t *testing.T) {
	for name, moveOn := range map[string]func(signer){
		"by a start":     func(casino signer) { casino.send(casino.commit("table", 2).start()) },
		"by two commits": func(casino signer) { casino.commit("table", 2); casino.commit("table", 3) },
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			casino, thief := log.admit("casino"), log.admit("casino")
			s, stolenAt := casino.commit("table", 0), uint64(len(log.leaves))
			thief.send(thief.commit("table", 1).start())
			log.wait(2 * time.Hour)
			early := log.watch()
			early.expect("unrevealed")
			log.registrar.send(api.Revoke(thief.key, stolenAt))
			early.expect("closed unrevealed")

			moveOn(casino)
			log.wait(time.Hour - time.Second)
			early.expect()
			log.wait(time.Second)
			equal(t, "the hash", early.expect("unrevealed")[0].Hash, s.hash)
			equal(t, "a later monitor's hash", log.watch().expect("unrevealed")[0].Hash, s.hash)
			early.restart()
			early.expect()
		})
	}
}

func TestAThiefsCommitDoesNotCountTowardsRetirement(t *testing.T) {
	log := newFakeLog(t)
	casino, thief := log.admit("casino"), log.admit("casino")
	casino.send(casino.commit("table", 0).start())
	stolenAt := uint64(len(log.leaves))
	thief.commit("table", 1)
	log.registrar.send(api.Revoke(thief.key, stolenAt))
	casino.commit("table", 2) // its next seed, while it still plays the first
	log.wait(2 * time.Hour)
	log.watch().expect()
}

// Each of these files is made of an honest operator's entries, by leaving one out.
func TestEvidenceThatLeavesAnEntryOutKeepsItsClaimOpen(t *testing.T) {
	log := newFakeLog(t)
	victim, copycat := log.admit("victim"), log.admit("copycat")
	s := victim.retire("table")
	committed := uint64(len(log.leaves) - 3)
	copycat.send(copycat.commitment(s, "table", 0))
	retried := victim.send(victim.commitment(s, "table", 0), builtin("stake"))
	revealed := victim.send(s.reveal())
	w := log.watch()
	equal(t, "the check against the copycat", w.check(w.expect("reused")[0]), verify.StatusOK)

	forge := func(kind evidence.Kind, entry uint64, without ...uint64) *evidence.File {
		bundle := &api.Bundle{Checkpoint: log.checkpoint(log.tree.Size())}
		for index := range log.tree.Size() {
			path, err := log.tree.ProveInclusion(index, log.tree.Size(), log.source)
			if logtest.Must(t, err); !slices.Contains(without, index) {
				bundle.Entries = append(bundle.Entries, api.Inclusion{Index: index, Entry: log.leaves[index], Path: path})
			}
		}
		return evidence.New(evidence.Claim{Kind: kind, Log: origin, Operator: "victim", Hash: s.hash, Entry: entry}, bundle)
	}
	unrevealed := forge(evidence.Unrevealed, committed, revealed)
	unrevealed.AsOf = log.now
	for id, file := range map[string]*evidence.File{"first": forge(evidence.Reused, retried, committed, committed+1, committed+2, revealed), "unrevealed": unrevealed} {
		_, checks, err := file.Examine(log.policy)
		logtest.Must(t, err)
		checks = slices.DeleteFunc(checks, func(c verify.Check) bool { return c.ID == "witnessed" })
		equal(t, "the strict status", checks.Status(true), verify.StatusUnchecked)
		equal(t, "that the check "+id+" is open", slices.ContainsFunc(checks, func(c verify.Check) bool { return c.ID == id && c.State == verify.Open }), true)
	}
}
