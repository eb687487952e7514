package monitor_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// everyEvidence returns a file of each kind but fork, whose format is not the monitor's.
func everyEvidence(t testing.TB) (*watcher, [][]byte) {
	log := newFakeLog(t)
	log.requireWitness()
	casino, other := log.admit("casino"), log.admit("other")
	casino.send(casino.commit("a", 0).wrongReveal())
	copied := other.commit("a", 0)
	other.send(copied.reveal())
	casino.send(casino.commitment(copied, "b", 0), unsafeRules)
	casino.retire("c")
	log.admit("casino")
	unsealed := newSeed()
	casino.send(casino.commitment(unsealed, "d", 0), unsealed.reveal(), unsealed.salted(0, "a"), unsealed.salted(0, "b"))
	casino.send(classic)
	log.append([]byte("unreadable"))
	log.wait(-time.Second)
	log.cosigned = len(log.leaves)
	casino.pad(1)
	log.wait(2 * time.Hour)

	w := log.watch()
	events := w.expect("mismatch", "reused", "unsafe-rules", "unvouched", "never-sealed", "salt-late", "salt-changed",
		"forbidden-entry", "unreadable-entry", "time-reversed", "unrevealed", "unwitnessed")
	casino.pad(1)
	log.flip(fmt.Sprint("tile/0/000.p/", len(log.leaves)))
	events = append(events, w.expectProblem(trust.ErrBadAnswer, "bad-tile")...)
	log.rewind(log.cosigned)
	events = append(events, w.expectProblem(trust.ErrStale, "rollback")...)
	var files [][]byte
	for _, event := range events {
		files = append(files, w.evidence(event))
	}
	return w, files
}

func (w *watcher) statusOf(file *evidence.File) verify.Status {
	w.t.Helper()
	text, err := json.Marshal(file)
	logtest.Must(w.t, err)
	return w.report(text).Checks.Grade().Status()
}

func TestAlteredEvidenceFails(t *testing.T) {
	w, files := everyEvidence(t)
	reclaim := func(change func(*evidence.Claim)) func(*evidence.File) {
		return func(f *evidence.File) { change(&f.Claim); f.ID = f.Claim.ID() }
	}
	changes := map[string]func(*evidence.File){
		"id":       func(f *evidence.File) { f.ID += "0" },
		"log":      reclaim(func(c *evidence.Claim) { c.Log = "other.example" }),
		"operator": reclaim(func(c *evidence.Claim) { c.Operator = "other" }),
		"hash":     reclaim(func(c *evidence.Claim) { c.Hash[0] ^= 1 }),
		"entry":    reclaim(func(c *evidence.Claim) { c.Entry++ }),
		"line":     reclaim(func(c *evidence.Claim) { c.Line++ }),
		"path":     reclaim(func(c *evidence.Claim) { c.Path += "0" }),
		"refusal":  func(f *evidence.File) { f.Refusal = api.CodeBadSignature },
		"checkpoint": func(f *evidence.File) {
			f.Bundle = bytes.Replace(f.Bundle, []byte(origin+"\n1"), []byte(origin+"\n2"), 1)
		},
	}
	for _, text := range files {
		for name, change := range changes {
			var file evidence.File
			logtest.Must(t, json.Unmarshal(text, &file))
			change(&file)
			if w.statusOf(&file) != verify.StatusFailed {
				t.Errorf("%s passes with another %s", file.Kind, name)
			}
		}
		withProse := bytes.Replace(text, []byte(`"id":`), []byte(`"summary": "They stole it all.", "id":`), 1)
		equal(t, "the check of a file with a summary", w.report(withProse).Checks.Grade().Status(), verify.StatusFailed)
	}
}

// Whichever entries of an honest log a forger picks, no claim about them may pass.
func TestNoClaimPassesAgainstAnHonestLog(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	promised := newSeed()
	commit := casino.commitment(promised, "table", 0)
	commit.RevealBy = time.Now().Add(time.Hour).Unix()
	casino.send(commit, promised.salted(0, "salt"))
	next := casino.commit("table", 1)
	casino.send(commit, promised.reveal(), promised.salted(1, "salt"))
	casino.send(next.start())
	w := log.watch()
	whole, err := api.ParseBundle(log.lookUp(""))
	logtest.Must(t, err)

	var claims []evidence.File
	for entry := range uint64(len(log.leaves)) {
		for _, hash := range []api.Hash{promised.hash, next.hash, classic.Rules} {
			for _, kind := range []evidence.Kind{
				evidence.Mismatch, evidence.Reused, evidence.UnsafeRules, evidence.Unrevealed,
				evidence.NeverSealed, evidence.SaltChanged, evidence.SaltLate, evidence.Unvouched,
			} {
				claim := evidence.File{Claim: evidence.Claim{Kind: kind, Operator: "casino", Hash: hash, Entry: entry}}
				if kind == evidence.Unrevealed {
					claim.AsOf = time.Now().Add(24 * time.Hour)
				}
				claims = append(claims, claim)
			}
		}
		for _, code := range evidence.Codes {
			claims = append(claims, evidence.File{Claim: evidence.Claim{Kind: evidence.ForbiddenEntry, Entry: entry}, Refusal: code})
		}
		for _, kind := range []evidence.Kind{evidence.UnreadableEntry, evidence.TimeReversed, evidence.Unwitnessed} {
			claims = append(claims, evidence.File{Claim: evidence.Claim{Kind: kind, Entry: entry}})
		}
	}
	for omitted := range len(whole.Entries) + 1 {
		part := *whole
		part.Entries = slices.DeleteFunc(slices.Clone(whole.Entries), func(e api.Inclusion) bool { return e.Index == uint64(omitted) })
		for _, file := range claims {
			file.Format, file.Log, file.Bundle = evidence.Format, origin, part.Marshal()
			file.ID = file.Claim.ID()
			if w.statusOf(&file) == verify.StatusOK {
				t.Errorf("without entry %d, this passes: %+v %s", omitted, file.Claim, file.Refusal)
			}
		}
	}
}

func TestEvidenceThatHoldsTheDisputeProvesNothing(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	casino.send(casino.commit("table", 0).wrongReveal())
	var file evidence.File
	logtest.Must(t, json.Unmarshal(w.evidence(w.expect("mismatch")[0]), &file))
	log.registrar.send(api.Revoke(casino.key, file.Entry))
	file.Bundle = log.lookUp("")
	equal(t, "the check", w.statusOf(&file), verify.StatusUnchecked)
}

func FuzzEvidence(f *testing.F) {
	w, files := everyEvidence(f)
	fuzzEvidence(f, w, files)
}

func FuzzEvidenceFromTheIndex(f *testing.F) {
	log, casino := honestLog(f)
	s := casino.retire("owed")
	casino.send(newSeed().reveal())
	log.wait(2 * time.Hour)
	w := log.watch()
	events := w.expect("forbidden-entry", "unrevealed")
	log.index.falsify = without(casino.pairOf(s, casino.send(s.start())))
	log.manifest()
	var files [][]byte
	for _, event := range append(events, w.expect("hidden-entry")...) {
		files = append(files, w.evidence(event))
	}
	fuzzEvidence(f, w, files)
}

func fuzzEvidence(f *testing.F, w *watcher, files [][]byte) {
	for _, file := range files {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		report, err := evidence.Check(w.config.Policy, text, bls.Verifier{})
		if err == nil && !slices.ContainsFunc(report.Checks, func(c verify.Check) bool { return c.State == verify.Proven }) {
			t.Errorf("a file passes that proves nothing: %+v", report)
		}
	})
}
