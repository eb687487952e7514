package monitor_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

func (w *watcher) file(event monitor.Event) (*evidence.File, *api.Bundle) {
	w.t.Helper()
	file := new(evidence.File)
	logtest.Must(w.t, json.Unmarshal(w.evidence(event), file))
	bundle, err := api.ParseBundle(file.Bundle)
	logtest.Must(w.t, err)
	return file, bundle
}

func (w *watcher) demandProof(event monitor.Event) {
	w.t.Helper()
	report := w.report(w.evidence(event))
	if report.Checks.Grade() != verify.GradeProven || report.Wrongdoing == (event.Kind == evidence.Unvouched) {
		w.t.Errorf("the evidence for %s gives %+v", event.Kind, report)
	}
}

func (s signer) promise(tag string, by time.Time) {
	commit := s.commitment(newSeed(), tag, 0)
	commit.RevealBy = by.Unix()
	s.send(commit)
}

func TestEvidenceOfAnAbsenceIsProven(t *testing.T) {
	log := newFakeLog(t).indexed()
	casino, other := log.admit("casino"), log.admit("other")
	casino.send(casino.commit("a", 0).wrongReveal())
	copied, late, guessed := other.commit("a", 0), other.commit("b", 0), other.commit("c", 0)
	casino.send(casino.commitment(copied, "b", 0), casino.commitment(late, "c", 0), casino.commitment(guessed, "d", 0))
	other.send(copied.reveal(), late.reveal(), guessed.reveal())
	casino.send(guessed.wrongReveal())
	casino.send(guessed.reveal())
	unsealed := newSeed()
	casino.send(casino.commitment(unsealed, "e", 0), unsealed.reveal(), unsealed.salted(0, "a"))
	log.admit("other")
	casino.send(unsafeRules, unsealed.salted(0, "b"))
	casino.retire("f")
	casino.send(api.Abandon(casino.commit("g", 0).hash, api.Lost))
	links := casino.chain("h", 3)
	casino.send(links[0])
	casino.send(links[1], links[2])
	casino.send(api.Abandon(links[0].Hash, api.Lost))
	casino.promise("i", log.now.Add(30*time.Minute))
	log.wait(2 * time.Hour)
	casino.send(late.reveal())

	w := log.watch()
	events := w.expect("mismatch", "reused", "reused", "reused", "mismatch", "never-sealed", "salt-late", "unvouched",
		"unsafe-rules", "salt-changed", "unrevealed", "unrevealed", "unrevealed", "unrevealed")
	ofCopy := log.watch(fromCopy)
	logtest.Must(t, ofCopy.Sync(t.Context()))
	for _, event := range events {
		w.demandProof(event)
		atCopy, err := ofCopy.Store.Finding(t.Context(), event.ID)
		logtest.Must(t, err)
		ofCopy.demandProof(atCopy.Event())

		file, bundle := w.file(event)
		bundle.Index, bundle.Stamp = nil, nil
		file.Bundle = bundle.Marshal()
		equal(t, "the check of "+event.ID+" without its proof", w.statusOf(file), verify.StatusUnchecked)
	}
}

// Each story gives a finding, and goes on with an entry that answers it or puts it in dispute.
func TestEvidenceThatLeavesAnEntryOutDoesNotPass(t *testing.T) {
	type story func(casino signer) (kind string, answer func() uint64)
	for name, tell := range map[string]story{
		"a reveal": func(casino signer) (string, func() uint64) {
			s := casino.retire("table")
			return "unrevealed", func() uint64 { return casino.send(s.reveal()) }
		},
		"a link": func(casino signer) (string, func() uint64) {
			links := casino.chain("table", 2)
			casino.send(casino.commit("table", 1).start())
			return "unrevealed", func() uint64 { return casino.send(links[0]) }
		},
		"a revocation": func(casino signer) (string, func() uint64) {
			casino.retire("table")
			return "unrevealed", func() uint64 { return casino.log.registrar.send(api.Revoke(casino.key, 0)) }
		},
		"an affirm": func(casino signer) (string, func() uint64) {
			spare, s := casino.spare(), casino.commit("table", 0)
			start := casino.send(s.start())
			casino.log.registrar.send(api.Revoke(casino.key, start))
			return "unrevealed", func() uint64 { return spare.send(api.Affirm(s.hash, start, 0)) }
		},
		"a freeze": func(casino signer) (string, func() uint64) {
			casino.retire("table")
			return "unrevealed", func() uint64 {
				casino.log.say(api.Statement{Kind: api.KindFreeze, Seq: 1})
				return casino.log.tree.Size() - 1
			}
		},
		"a vouch": func(casino signer) (string, func() uint64) {
			next := casino.log.admit("casino")
			return "unvouched", func() uint64 { return casino.send(api.Vouch(next.key)) }
		},
		"a dispute of a mismatch": func(casino signer) (string, func() uint64) {
			casino.send(casino.commit("table", 0).wrongReveal())
			return "mismatch", func() uint64 { return casino.log.registrar.send(api.Revoke(casino.key, 0)) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t).indexed()
			kind, answer := tell(log.admit("casino"))
			log.wait(2 * time.Hour)
			w := log.watch()
			finding := w.expect(kind)[0]
			w.demandProof(finding)

			file, _ := w.file(finding)
			omitted := answer()
			log.manifest()
			file.Bundle = log.whole().Marshal()
			equal(t, "that it passes with the entry", w.statusOf(file) == verify.StatusOK, false)
			file.Bundle = omitting(log.whole(), omitted).Marshal()
			equal(t, "the check without it", w.statusOf(file), verify.StatusFailed)
		})
	}
}

// forge returns the best that any claim against the casino gets, under any manifest and with any one entry left out.
func (w *watcher) forge(log *fakeLog, claim evidence.Claim) (best *verify.Report) {
	claim.Log, claim.Operator = origin, "casino"
	whole := log.whole()
	whole.Stamp = log.stamp(log.now, whole.Checkpoint)
	for manifest := range log.index.editions {
		whole.Index = log.everyPage(manifest)
		for omitted := range log.tree.Size() + 1 {
			for _, end := range []uint64{manifest, log.tree.Size()} {
				part := omitting(whole, omitted)
				part.Entries = slices.DeleteFunc(part.Entries, func(e api.Inclusion) bool { return e.Index > end })
				file := evidence.New(claim, part)
				if claim.Kind == evidence.Unrevealed || claim.Kind == evidence.SignatureMissing {
					file.AsOf = log.now
				}
				text, err := json.Marshal(file)
				logtest.Must(w.t, err)
				if report := w.report(text); best == nil || report.Wrongdoing || (!best.Wrongdoing && report.Checks.Grade() == verify.GradeProven) {
					best = report
				}
			}
		}
	}
	return best
}

func TestNoFileProvesWrongdoingOfAnHonestCasino(t *testing.T) {
	log := newFakeLog(t).indexed()
	casino, copycat := log.admit("casino"), log.admit("copycat")
	thief := casino.spare()
	claims := map[string]evidence.Claim{}
	about := func(name string, kind evidence.Kind, s seed) {
		claims[name] = evidence.Claim{Kind: kind, Hash: s.hash, Entry: log.tree.Size() - 1}
	}

	prompt := casino.commit("prompt", 0)
	about("a moment", evidence.Unrevealed, prompt)
	about("a moment behind a copycat", evidence.Reused, prompt)
	casino.send(casino.commit("prompt", 1).start())
	copycat.send(copycat.commitment(prompt, "copy", 0), api.Reveal(prompt.hash, prompt.text, 0))
	log.manifest()
	casino.send(prompt.reveal())

	first := casino.commit("first", 0)
	about("revealed first", evidence.Reused, first)
	casino.send(first.reveal())
	copycat.send(copycat.commitment(first, "copy", 1), api.Reveal(first.hash, first.text, 0))

	// The casino's own key repeats a line that a thief had logged.
	about("retired by a thief", evidence.Unrevealed, casino.commit("robbed", 0))
	next := casino.commit("robbed", 1)
	stolen := thief.send(next.start())
	log.registrar.send(api.Revoke(thief.key, stolen))
	casino.send(next.start(), casino.commitment(newSeed(), "padding", 0))
	log.manifest()
	log.wait(2 * time.Hour)
	w := log.watch()
	for name, claim := range claims {
		report := w.forge(log, claim)
		equal(t, "the wrongdoing in "+name, report.Wrongdoing, false)
		equal(t, "that a file proves "+name, report.Checks.Grade() == verify.GradeProven, strings.HasPrefix(name, "a moment"))
	}
}

func TestAProofMustReachThePromisedTime(t *testing.T) {
	log := newFakeLog(t).indexed()
	log.admit("casino").promise("table", log.now.Add(time.Hour))
	log.index.unstamped = true
	log.wait(3 * time.Hour)
	w := log.watch()
	finding := w.expect("unrevealed")[0]
	equal(t, "the check", w.check(finding), verify.StatusUnchecked)

	log.index.unstamped = false
	log.wait(time.Minute)
	w.expect()
	w.demandProof(finding)
	file, bundle := w.file(finding)
	bundle.Stamp.Time = bundle.Stamp.Time.Add(time.Hour)
	file.Bundle = bundle.Marshal()
	equal(t, "the check with another time", w.statusOf(file), verify.StatusFailed)
}

func TestEvidenceGetsItsProofOnceThereIsOne(t *testing.T) {
	log := newFakeLog(t)
	log.requireWitness()
	casino := log.admit("casino")
	casino.retire("table")
	log.wait(2 * time.Hour)
	w := log.watch()
	finding := w.expect("unrevealed")[0]
	reason := w.report(w.evidence(finding)).Checks.Worst().Reason
	equal(t, "that it says what it lacks", strings.Contains(reason, "no proof from the log's index"), true)

	log.indexed().cosigned = len(log.leaves)
	log.wait(time.Minute)
	w.expect()
	equal(t, "the check before the witness signs", w.check(finding), verify.StatusUnchecked)
	log.cosigned = -1
	w.restart()
	w.expect()
	w.demandProof(finding)

	file, bundle := w.file(finding)
	log.cosigned = 0
	bundle.Checkpoint = log.checkpoint(log.tree.Size())
	file.Bundle = bundle.Marshal()
	equal(t, "the check without the cosignature", w.statusOf(file), verify.StatusUnchecked)
}

func TestARealLogGivesWhatAProofNeeds(t *testing.T) {
	log := logtest.Start(t)
	casino, s := log.Admit("casino.example"), newSeed()
	casino.Send(casino.Commit(s.hash, "table", 0, casino.Publish("classic")))
	casino.Send(api.Abandon(s.hash, api.Lost))
	w := watchReal(t, log, func(c *monitor.Config) { c.Grace = 0 })
	report := w.report(w.evidence(w.expect("unrevealed")[0]))
	equal(t, "the grade", report.Checks.Grade(), verify.GradeProven)
	equal(t, "the wrongdoing in so short a delay", report.Wrongdoing, false)
}

func TestNoRefusalIsProvenOfAnEntryThatWasRightlyTaken(t *testing.T) {
	log, _ := honestLog(t)
	log.manifest()
	w, whole := log.watch(), log.whole()
	codes := []api.Code{api.CodeUnknownKey, api.CodeUnknownRules, api.CodeUnknownSeed, api.CodeSequenceGap, api.CodeOutOfOrder}
	for entry := range log.tree.Size() {
		for omitted := range entry {
			if omitted > 4 && omitted+5 < entry { // which leaves the first keys and rules, and a statement's own past
				continue
			}
			for _, code := range codes {
				file := evidence.New(evidence.Claim{Kind: evidence.ForbiddenEntry, Log: origin, Entry: entry}, omitting(whole, omitted))
				file.Refusal = code
				if w.statusOf(file) == verify.StatusOK {
					t.Errorf("without entry %d, entry %d is proven to be refused with %s", omitted, entry, code)
				}
			}
		}
	}
}
