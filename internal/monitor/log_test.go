package monitor_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestFork(t *testing.T) {
	for name, otherSize := range map[string]int{"smaller": 270, "equal": 300, "larger": 600} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			casino, w := log.admit("casino"), log.watch()
			casino.pad(297)
			w.expect()
			log.rewind(100)
			casino.send(casino.commit("table", 0).wrongReveal())
			casino.pad(otherSize - 102)
			w.restart()
			equal(t, "the check", w.check(w.expectProblem(trust.ErrFork, "fork")[0]), verify.StatusOK)
			casino.pad(50)
			w.expectProblem(trust.ErrFork)
			equal(t, "the count of entries", w.Status().Replayed, 300)
		})
	}
}

func TestForkThatOnlyWitnessesAreShown(t *testing.T) {
	for name, cosigned := range map[string]int{"the newest lacks the quorum": 4, "both have it": -1} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			log.requireWitness()
			casino := log.admit("casino")
			casino.pad(1)
			other := log.checkpoint(4)
			log.rewind(3)
			casino.pad(2)
			log.cosigned = cosigned
			log.tamper = func(path string, body []byte) []byte {
				if path == "checkpoint" {
					return other
				}
				return body
			}
			log.watch().expectProblem(trust.ErrFork, "fork")
		})
	}
}

func TestRollback(t *testing.T) {
	log := newFakeLog(t)
	casino, w, ofCopy := log.admit("casino"), log.watch(), log.watch(fromCopy)
	casino.pad(5)
	w.expect()
	ofCopy.expect()
	lost := log.rewind(5)
	equal(t, "the check", w.check(w.expectProblem(trust.ErrStale, "rollback")[0]), verify.StatusUnchecked)
	w.expectProblem(trust.ErrStale)
	ofCopy.expectProblem(trust.ErrStale)
	for _, leaf := range lost {
		log.append(leaf)
	}
	w.expect("closed rollback")
}

func TestBadTiles(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	casino.send(casino.commit("table", 0).wrongReveal())
	casino.pad(295)
	for damaged, named := range map[string]string{
		"tile/entries/000": "tile/entries/000", "tile/entries/001.p/44": "tile/entries/001.p/44", "tile/0/000": "tile/0/000", "tile/1/000.p/1": "tile/",
	} {
		log.flip(damaged)
		w := log.watch()
		finding := w.expectProblem(trust.ErrBadAnswer, "bad-tile")[0]
		equal(t, "the path", finding.Path, named)
		equal(t, "the check", w.check(finding), verify.StatusUnchecked)
		w.expectProblem(trust.ErrBadAnswer)
		log.tamper = nil
		w.expect("mismatch", "closed bad-tile")
	}
}

func TestAnEntryThatIsNotUnderTheRootAccusesNoOperator(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	s := casino.commit("table", 0)
	honest, forged := log.leaves[casino.send(s.reveal())], api.MarshalEntry(log.now, casino.sign(s.wrongReveal()))
	log.tamper = func(_ string, body []byte) []byte { return bytes.Replace(body, honest, forged, 1) }
	log.watch().expectProblem(trust.ErrBadAnswer, "bad-tile")
}

func TestForbiddenEntries(t *testing.T) {
	cheats := map[string]struct {
		status verify.Status
		cheat  func(signer, seed)
	}{
		"sequence_taken": {verify.StatusOK, func(casino signer, _ seed) { casino.commit("table", 0) }},
		"hash_taken":     {verify.StatusOK, func(casino signer, s seed) { casino.send(casino.commitment(s, "other", 0)) }},
		"repeat":         {verify.StatusOK, func(casino signer, s seed) { casino.send(casino.commitment(s, "table", 0)) }},
		"wrong_signer":   {verify.StatusOK, func(casino signer, _ seed) { casino.send(api.Admit(casino.log.newSigner("friend").key)) }},
		"seed_shape":     {verify.StatusOK, func(casino signer, s seed) { casino.send(api.Reveal(s.hash, "x", 1)) }},
		"revoked_key": {verify.StatusUnchecked, func(casino signer, s seed) {
			casino.log.registrar.send(api.Revoke(casino.key, 99))
			casino.send(s.wrongReveal())
		}},
		"bad_signature": {verify.StatusOK, func(casino signer, s seed) {
			casino.log.append(api.MarshalEntry(casino.log.now, bytes.Replace(casino.sign(s.reveal()), []byte(s.text), []byte(newSeed().text), 1)))
		}},
		"wrong_origin": {verify.StatusOK, func(casino signer, s seed) {
			signed, err := api.Sign(casino, "other.example", s.wrongReveal())
			logtest.Must(t, err)
			casino.log.append(api.MarshalEntry(casino.log.now, signed))
		}},
		"unknown_key":  {verify.StatusUnchecked, func(casino signer, s seed) { casino.log.newSigner("casino").send(s.wrongReveal()) }},
		"unknown_seed": {verify.StatusUnchecked, func(casino signer, _ seed) { casino.send(newSeed().reveal()) }},
		"sequence_gap": {verify.StatusUnchecked, func(casino signer, _ seed) { casino.commit("table", 5) }},
	}
	for code, c := range cheats {
		t.Run(code, func(t *testing.T) {
			log := newFakeLog(t).indexed()
			casino, w := log.admit("casino"), log.watch()
			s := casino.commit("table", 0)
			w.expect()
			c.cheat(casino, s)
			finding := w.expect("forbidden-entry")[0]
			equal(t, "the accused operator", finding.Operator, "")
			equal(t, "the check", w.check(finding), c.status)
			if !strings.Contains(finding.Summary, "("+code+")") {
				t.Errorf("the summary does not name the refusal: %s", finding.Summary)
			}
			w.restart()
			w.expect()

			// With a manifest, before the entry or after it, every refusal is proven.
			log.rewind(4)
			log.manifest()
			c.cheat(casino, s)
			w = log.watch()
			equal(t, "the check with a manifest before", w.check(w.expect("forbidden-entry")[0]), verify.StatusOK)
			log.manifest()
			w = log.watch()
			equal(t, "the check with one after", w.check(w.expect("forbidden-entry")[0]), verify.StatusOK)
		})
	}
}

func TestAnUnreadableEntryExcusesTheSeedsThatItNames(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	named := casino.retire("a")
	casino.retire("b")
	log.wait(2 * time.Hour)
	w.expect("unrevealed", "unrevealed")
	log.append(api.MarshalEntry(log.now, bytes.Replace(casino.sign(named.reveal()), []byte("seedlog/v1"), []byte("seedlog/v2"), 1)))
	log.append([]byte("\xff\x00 no time"))
	casino.send(casino.commit("c", 0).wrongReveal())
	events := w.expect("closed unrevealed", "unreadable-entry", "unreadable-entry", "mismatch")
	equal(t, "the excused seed", events[0].Hash, named.hash)
	equal(t, "the check of bytes that are not text", w.check(events[2]), verify.StatusOK)
	w.restart()
	w.expect()
}

func TestTimeRunningBackwards(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	w.expect()
	w.restart()
	log.wait(-time.Millisecond)
	casino.pad(3)
	equal(t, "the check", w.check(w.expect("time-reversed")[0]), verify.StatusOK)
}

func TestTooFewCosignatures(t *testing.T) {
	log := newFakeLog(t)
	log.requireWitness()
	casino, w := log.admit("casino"), log.watch()
	log.cosigned = len(log.leaves)
	log.wait(time.Hour)
	w.expect()
	casino.pad(2)
	log.wait(monitor.DefaultWitnessGrace - time.Second)
	w.expect()
	log.wait(time.Second)
	equal(t, "the first entry without a quorum", w.expect("unwitnessed")[0].Entry, 3)
	w.expect()
	log.cosigned = -1
	w.expect("closed unwitnessed")
	equal(t, "the cosigned size", *w.Status().Cosigned, 5)

	log.cosigned = 0
	log.watch(fromCopy).expectProblem(trust.ErrUnwitnessed)
}

func TestANewQuorumIsNotMetByOldCheckpoints(t *testing.T) {
	log := newFakeLog(t)
	w := log.watch()
	w.expect()
	log.requireWitness()
	log.cosigned = 0
	log.wait(time.Hour)
	w.restart(func(c *monitor.Config) { c.Policy = log.policy })
	w.expectProblem(trust.ErrStale, "unwitnessed")
	equal(t, "the cosigned size", *w.Status().Cosigned, 0)
}

func TestAnUnreachableLogIsNotALiar(t *testing.T) {
	log := newFakeLog(t)
	w := log.watch()
	w.expect()
	log.down = true
	w.expectProblem(trust.ErrUnreachable)
	equal(t, "the notices of a short outage", len(w.notices), 0)
	log.wait(time.Minute)
	w.expectProblem(trust.ErrUnreachable)
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[unreachable]")

	log.down = false
	stranger := newFakeLog(t)
	for _, answer := range [][]byte{[]byte("<html>Please sign in</html>"), stranger.lookUp("")} {
		log.tamper = func(string, []byte) []byte { return answer }
		w.expectProblem(trust.ErrBadAnswer)
	}
	log.tamper = nil
	w.expect()
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[reachable]")
}

func TestAnUnreadableEntryMayHoldWhateverASeedLacks(t *testing.T) {
	for want, play := range map[string]func(c *table, lose func(...api.Statement)){
		"signature-missing": func(c *table, lose func(...api.Statement)) {
			g := c.queue(30)
			c.after(g.played())
			lose(g.signature())
		},
		"round-late": func(c *table, lose func(...api.Statement)) {
			g := c.unnamed(30)
			lose(g.naming())
			c.after(g.signature(), g.played())
		},
		"withheld": func(c *table, lose func(...api.Statement)) {
			old := c.nextChain(0, 1).revealTo(1)
			lose(api.Reveal(old.hash(), old.links[10].text, 10))
			c.nextChain(1, 11).revealTo(1)
		},
		"reused": func(c *table, lose func(...api.Statement)) {
			s, copycat := c.commit("table", 0), c.log.admit("copycat")
			copycat.send(copycat.commitment(s, "table", 0))
			lose(s.reveal())
			copycat.send(s.reveal())
		},
	} {
		t.Run(want, func(t *testing.T) {
			log := newFakeLog(t)
			c := newTable(log)
			unreadable := func(statements ...api.Statement) {
				c.log.append(api.MarshalEntry(c.log.now, bytes.Replace(c.sign(statements...), []byte("seedlog/v1"), []byte("seedlog/v2"), 1)))
			}
			play(c, unreadable)
			log.wait(2 * time.Hour)
			log.watch().expect("unreadable-entry")

			// Without that entry it is a finding, until the entry comes.
			var lost []api.Statement
			log = newFakeLog(t)
			c = newTable(log)
			play(c, func(statements ...api.Statement) { lost = statements })
			log.wait(2 * time.Hour)
			w := log.watch()
			w.expect(want)
			unreadable(lost...)
			w.expect("closed "+want, "unreadable-entry")
		})
	}
}
