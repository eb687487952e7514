package monitor_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestEmptyLogAndFirstEntry(t *testing.T) {
	log := newEmptyLog(t)
	w := log.watch()
	w.expect()
	w.restart()
	w.expect()
	log.registrar.send(api.Admit(log.registrar.key))
	w.expect()
	equal(t, "the count of entries", w.Status().Replayed, 1)
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[key-admitted]")
}

func TestMismatchStaysAfterAGoodReveal(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	s := casino.commit("table", 0)
	entry := casino.send(s.start(), s.wrongReveal())
	finding := w.expect("mismatch")[0]
	equal(t, "the claim", fmt.Sprint(finding.Operator, finding.Hash, finding.Entry, finding.Line), fmt.Sprint("casino", s.hash, entry, 1))
	equal(t, "the check, on a log without manifests", w.check(finding), verify.StatusUnchecked)

	casino.send(s.reveal())
	w.restart()
	w.expect()
	equal(t, "the open findings", w.Status().OpenFindings(), 1)
	equal(t, "another monitor's id", log.watch().expect("mismatch")[0].ID, finding.ID)
}

func TestUnrevealedWaitsForGraceAndClosesOnALateReveal(t *testing.T) {
	for name, cheat := range map[string]func(signer) seed{
		"a later seed is started": func(casino signer) seed { return casino.retire("table") },
		"two later seeds are committed": func(casino signer) seed {
			s := casino.commit("table", 0)
			casino.commit("table", 1)
			casino.commit("table", 2)
			return s
		},
		"abandoned": func(casino signer) seed {
			s := casino.commit("table", 0)
			casino.send(api.Abandon(s.hash, api.Lost))
			return s
		},
		"past its time": func(casino signer) seed {
			s := newSeed()
			commit := casino.commitment(s, "table", 0)
			commit.RevealBy = casino.log.now.Add(48 * time.Hour).Unix()
			casino.send(commit)
			casino.log.wait(48 * time.Hour)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			casino, w := log.admit("casino"), log.watch()
			s := cheat(casino)
			log.wait(time.Hour - time.Second)
			w.expect()
			w.restart()
			log.wait(time.Second)
			finding := w.expect("unrevealed")[0]
			equal(t, "the hash", finding.Hash, s.hash)
			report := w.report(w.evidence(finding))
			equal(t, "the check", report.Grade.Status(), verify.StatusUnchecked)
			if text := fmt.Sprint(report.Checks); !strings.Contains(text, "cannot prove that the log held no reveal") {
				t.Errorf("the check does not say that absence is unproven: %s", text)
			}
			w.restart()
			w.expect()
			casino.send(s.reveal())
			w.expect("closed unrevealed")
			w.restart()
			w.expect()
		})
	}
}

func TestASeedThatIsDueTwiceIsOneFinding(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	casino.send(api.Abandon(casino.retire("table").hash, api.Unused))
	log.wait(2 * time.Hour)
	log.watch().expect("unrevealed")
}

// newChain returns a hash chain under the bustabit rules: the terminating hash, then the links.
func newChain(length int) (links []seed) {
	rules, _ := derive.Builtin("bustabit")
	link := newSeed()
	for range length + 1 {
		links = append([]seed{link}, links...)
		link.hash, _ = rules.Envelope().Commit.Hash(link.text)
		link.text = link.hash.String()
	}
	links[0].hash, _ = api.ParseHash(links[0].text)
	return links
}

func TestChains(t *testing.T) {
	log := newFakeLog(t)
	casino, w, chain, rules := log.admit("casino"), log.watch(), newChain(9), builtin("bustabit")
	hash := chain[0].hash
	casino.send(rules, api.Commit(hash, api.Channel("casino", "crash"), 0, rules.Rules, log.now.Add(time.Hour)), api.StartSalted(hash, 1, "salt"))
	casino.send(api.Reveal(hash, chain[3].text, 3))
	log.wait(500 * 24 * time.Hour)
	w.expect()

	casino.send(api.Reveal(hash, newSeed().text, 5))
	casino.send(api.Reveal(hash, chain[6].text, 6))
	w.expect("mismatch")
	casino.send(api.Abandon(hash, api.Lost))
	w.expect()
	log.wait(time.Hour)
	w.expect("unrevealed")
	casino.send(api.Reveal(hash, chain[9].text, 9))
	w.expect("closed unrevealed")
}

func TestOldAndSkippedSeedsAreNoFinding(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	casino.send(casino.commit("slow", 0).start())
	casino.commit("slow", 1)
	skipped := casino.retire("table")
	casino.send(api.Reveal(skipped.hash, skipped.text, 0))
	log.wait(500 * 24 * time.Hour)
	w := log.watch()
	w.expect()
	equal(t, "the skipped seeds", w.Status().Operators[0].Skipped, 1)
}

// unsafeRules are the classic ones, with a public key in place of the seed.
var unsafeRules = api.Rules([]byte(strings.Replace(classic.Document, "{server}", "public", 1)))

func TestUnsafeRulesButNotNewerOnes(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	unsafe := unsafeRules
	casino.send(api.Rules([]byte(strings.Replace(unsafe.Document, `"version":1`, `"version":2`, 1))))
	w.expect()
	casino.send(unsafe)
	finding := w.expect("unsafe-rules")[0]
	equal(t, "the rules id", finding.Hash, sha256.Sum256([]byte(unsafe.Document)))
	equal(t, "the check, on a log without manifests", w.check(finding), verify.StatusUnchecked)
}

func TestNotices(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	w.expect()
	stake := builtin("stake")
	casino.send(stake)
	move := func(tag string) {
		casino.commit(tag, 0)
		casino.send(api.Commit(newSeed().hash, api.Channel("casino", tag), 1, stake.Rules, time.Time{}))
	}
	move("a")
	move("b")
	w.expect()
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[rules-changed]")
	move("c")
	log.registrar.send(api.Revoke(casino.key, uint64(len(log.leaves))))
	w.restart()
	w.expect()
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[key-revoked]")
}

func TestFindingsBeyondTheLimitWaitForAPlace(t *testing.T) {
	log := newFakeLog(t)
	casino, other := log.admit("casino"), log.admit("other")
	first := casino.retire("a")
	casino.retire("b")
	casino.retire("c")
	casino.retire("d")
	other.retire("a")
	log.wait(2 * time.Hour)
	w := log.watch(func(c *monitor.Config) { c.MaxOpen = 2 })
	w.expect("unrevealed", "unrevealed", "unrevealed")
	equal(t, "the overdue seeds", w.Status().Operators[0].Overdue, 4)
	equal(t, "the mark of a full list", w.Status().Open[0].Full, true)
	casino.send(first.reveal())
	w.expect("closed unrevealed", "unrevealed")
	w.restart(func(c *monitor.Config) { c.MaxOpen = 10 })
	w.expect("unrevealed")
}

func TestFigures(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	seeds := []seed{casino.commit("a", 0), casino.commit("b", 0), casino.commit("c", 0)}
	casino.retire("d")
	for _, s := range seeds {
		log.wait(1024 * time.Second)
		casino.send(s.reveal())
	}
	log.wait(5120 * time.Second)
	w := log.watch()
	w.expect("unrevealed")
	f := w.Status().Operators[0]
	equal(t, "the counts", fmt.Sprint(f.Commitments, f.Revealed, f.Open, f.Overdue, f.Skipped), "5 3 2 1 1")
	equal(t, "the reveal rate", monitor.Percent(f.RevealRate), "75%")
	equal(t, "the times", fmt.Sprint(f.MedianTimeToReveal, f.MedianOpenAge, f.OldestOpenAge), "2048 8192 8192")
	equal(t, "the step", f.History.Step, 10*time.Minute)
	equal(t, "the first periods", fmt.Sprint(f.History.Periods[:2]), "[{5 0 1 0} {0 1 0 1024}]")
}
