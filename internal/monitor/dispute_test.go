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
			casino.send(api.Vouch(thief.key))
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
func TestEvidenceThatLeavesAnEntryOutIsUnchecked(t *testing.T) {
	log := newFakeLog(t)
	victim, copycat := log.admit("victim"), log.admit("copycat")
	s := victim.retire("table")
	committed := uint64(len(log.leaves) - 3)
	copycat.send(copycat.commitment(s, "table", 0))
	retried := victim.send(victim.commitment(s, "table", 0), builtin("stake"))
	revealed := victim.send(victim.commitment(s, "table", 0), s.reveal())
	w := log.watch()
	equal(t, "the check against the copycat", w.check(w.expect("reused")[0]), verify.StatusOK)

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
	casino, thief := log.admit("casino"), log.admit("casino")
	casino.retire("table")
	log.wait(2 * time.Hour)
	early := log.watch()
	early.expect("unrevealed")
	log.registrar.send(api.Revoke(thief.key, 0))
	early.expect()
	log.watch().expect("unrevealed")
}

func TestTheOperatorsOwnStartAfterAThiefsRetiresASeed(t *testing.T) {
	log := newFakeLog(t)
	casino, thief := log.admit("casino"), log.admit("casino")
	casino.commit("table", 0)
	next := casino.commit("table", 1)
	log.registrar.send(api.Revoke(thief.key, thief.send(api.Start(next.hash, 0, "tag", "the thief's"))))
	log.wait(2 * time.Hour)
	w := log.watch()
	w.expect()
	casino.send(next.start())
	w.expect()
	log.wait(time.Hour)
	w.expect("unrevealed")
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
