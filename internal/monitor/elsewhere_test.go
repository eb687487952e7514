package monitor_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const otherURL = "https://other.example"

// withOther makes a second log, and an option that lists it in the monitor's policy, before or after this one.
func (l *fakeLog) withOther(isNewer bool) (*fakeLog, func(*monitor.Config)) {
	other := newNamedLog(l.t, "other.example")
	other.registrar.send(api.Admit(other.registrar.key))
	lines := []string{fmt.Sprintf("log %s %s\n", l.key.key, logURL), fmt.Sprintf("log %s %s\n", other.key.key, otherURL)}
	if isNewer {
		slices.Reverse(lines)
	}
	policy, err := trust.ParsePolicy([]byte(lines[0] + lines[1] + "quorum none\n"))
	logtest.Must(l.t, err)
	return other, func(c *monitor.Config) {
		c.Policy, c.Origin, c.Warn = policy, origin, nil
		c.Transport = func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
			if path, isOthers := strings.CutPrefix(url, otherURL); isOthers {
				return other.transport(ctx, logURL+path, body)
			}
			return l.transport(ctx, url, body)
		}
	}
}

func TestARevealInAnyLogOfThePolicyCounts(t *testing.T) {
	log := newFakeLog(t)
	other, both := log.withOther(true)
	casino, moved, rival := log.admit("casino"), other.admit("casino"), other.admit("rival")
	early, late := casino.retire("a"), casino.retire("b")
	moved.send(moved.commitment(early, "a", 0), moved.commitment(late, "b", 0))
	moved.send(early.reveal(), late.wrongReveal())
	rival.send(rival.commitment(late, "b", 0), late.reveal())
	log.wait(2 * time.Hour)
	w := log.watch(both)
	equal(t, "the hash", w.expect("unrevealed")[0].Hash, late.hash)

	moved.send(late.reveal())
	log.wait(time.Minute)
	w.expect("closed unrevealed")
	other.down = true
	w.restart()
	w.expect()
}

func TestASilentSuccessorAccusesNobody(t *testing.T) {
	for name, silence := range map[string]func(*fakeLog){
		"down":    func(l *fakeLog) { l.down = true },
		"garbled": func(l *fakeLog) { l.flip("v1/seeds") },
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			successor, both := log.withOther(true)
			casino := log.admit("casino")
			casino.retire("a")
			casino.send(casino.commit("b", 0).wrongReveal())
			log.wait(2 * time.Hour)
			silence(successor)
			w := log.watch(both)
			w.expectProblem(trust.ErrUnreachable, "mismatch")
			successor.down, successor.tamper = false, nil
			log.wait(time.Minute)
			w.expect("unrevealed")
		})
	}
}

func TestADeadPredecessorExcusesNoReveal(t *testing.T) {
	log := newFakeLog(t)
	predecessor, both := log.withOther(false)
	predecessor.down = true
	log.admit("casino").retire("a")
	log.wait(2 * time.Hour)
	log.watch(both).expect("unrevealed")
}

func TestASeedThatWasSealedInAnotherLogRaisesNoFinding(t *testing.T) {
	log := newFakeLog(t)
	predecessor, both := log.withOther(false)
	casino, before := log.admit("casino"), predecessor.admit("casino")
	carried, unsealed := before.commit("a", 0), newSeed()
	before.send(carried.salted(0, "salt"))
	log.wait(time.Minute)
	casino.send(casino.commitment(carried, "a", 0), carried.reveal(), carried.salted(0, "salt"))
	casino.send(casino.commitment(unsealed, "b", 0), unsealed.reveal())
	predecessor.wait(time.Hour)
	before.send(before.commitment(unsealed, "b", 0)) // too late
	w := log.watch(both)
	equal(t, "the hash", w.expect("never-sealed")[0].Hash, unsealed.hash)
	predecessor.down = true
	w.restart()
	w.expect()
}

func TestARightRevealElsewhereAnswersOnlyADisputedMismatch(t *testing.T) {
	log := newFakeLog(t)
	successor, both := log.withOther(true)
	casino, moved := log.admit("casino"), successor.admit("casino")
	s := casino.commit("table", 0)
	wrong := casino.send(s.wrongReveal())
	moved.send(moved.commitment(s, "table", 0), s.reveal())
	w := log.watch(both)
	w.expect("mismatch")
	log.wait(time.Minute)
	log.registrar.send(api.Revoke(casino.key, wrong))
	w.expect("changed mismatch?", "closed mismatch?")
	log.wait(2 * time.Hour)
	w.restart()
	w.expect()
}

func TestASeedThatIsPlantedInAnOlderLogAccusesNobody(t *testing.T) {
	log := newFakeLog(t)
	successor, both := log.withOther(true)
	casino := log.admit("casino")
	log.say(api.Freeze(0, nil), api.Thaw(1))
	successor.wait(time.Minute)
	moved := successor.admit("casino")
	s := moved.commit("a", 0)
	log.registrar.send(api.Revoke(casino.key, api.MaxNumber))
	planter := log.admit("casino")
	planter.send(planter.commitment(s, "a", 0))
	planter.send(s.wrongReveal())
	log.wait(2 * time.Minute)
	w := log.watch(both)
	w.expectProblem(trust.ErrBadAnswer)
	successor.down = true
	w.expectProblem(trust.ErrUnreachable)

	// The suspicion has only waited: if the successor has that key too, it is the operator's.
	successor.down = false
	successor.registrar.send(api.Admit(planter.key))
	log.wait(time.Minute)
	moved.send(api.Vouch(planter.key))
	w.expect("mismatch")
}

func TestASeedThatIsMadeUpInAnOlderLogAccusesNobody(t *testing.T) {
	log := newFakeLog(t)
	successor, both := log.withOther(true)
	log.say(api.Freeze(0, nil), api.Thaw(1))
	planter := log.admit("casino")
	planter.send(planter.commit("a", 0).wrongReveal())
	w := log.watch(both)
	w.expectProblem(trust.ErrBadAnswer)
	moved := successor.admit("casino")
	log.wait(time.Minute)
	w.expectProblem(trust.ErrBadAnswer)

	successor.registrar.send(api.Admit(planter.key))
	moved.send(api.Vouch(planter.key))
	log.wait(time.Minute)
	w.expect("mismatch")
}

func TestEvidenceFromAnOlderLogNeedsTheNewerOnlyForAKeyThatIsOutOfLine(t *testing.T) {
	log := newFakeLog(t).indexed()
	_, both := log.withOther(true)
	casino := log.admit("casino")
	casino.send(casino.commit("a", 0).wrongReveal())
	log.registrar.send(api.Revoke(casino.key, api.MaxNumber))
	planter := log.admit("casino")
	planter.send(planter.commit("b", 0).wrongReveal())
	alone := log.watch()
	events, reader := alone.expect("mismatch", "mismatch"), log.watch(both)
	equal(t, "the check of the first key's", reader.check(events[0]), verify.StatusOK)
	equal(t, "the check of the other's", reader.check(events[1]), verify.StatusUnchecked)
	equal(t, "that check with no newer log", alone.check(events[1]), verify.StatusOK)
}

// carriedWithoutRound has a chain whose round only the older log holds, from a key that took over without a vouch.
func carriedWithoutRound(t *testing.T) (g game, moved *table, w *watcher) {
	log := newFakeLog(t).indexed()
	old, both := log.withOther(false)
	before, moved := newTable(old), newTable(log)
	g = game{newSeed(), drand.After(log.now.Add(time.Minute))}
	before.send(before.place(g, crashChain))
	old.registrar.send(api.Revoke(before.key, api.MaxNumber))
	old.admit("casino").send(g.naming())
	log.wait(2 * time.Minute)
	moved.send(moved.place(g, crashChain))
	return g, moved, log.watch(both)
}

func TestARoundInTheOlderLogCountsWhicheverKeyNamedIt(t *testing.T) {
	for name, statements := range map[string]func(game) []api.Statement{
		"called off":  func(g game) []api.Statement { return []api.Statement{g.signature(), g.unused()} },
		"played":      func(g game) []api.Statement { return []api.Statement{g.signature(), g.played()} },
		"named again": func(g game) []api.Statement { return []api.Statement{g.naming(), g.signature(), g.played()} },
	} {
		t.Run(name, func(t *testing.T) {
			g, moved, w := carriedWithoutRound(t)
			moved.send(statements(g)...)
			moved.log.wait(2 * time.Hour)
			w.expect()
		})
	}
}

func TestEvidenceAgainstACallOffNeedsTheOlderLog(t *testing.T) {
	g, moved, reader := carriedWithoutRound(t)
	moved.send(g.signature(), g.unused())
	moved.log.wait(2 * time.Hour)
	for _, event := range moved.log.watch().expect("round-late", "unrevealed") {
		equal(t, "the check", reader.check(event), verify.StatusUnchecked)
	}
}

func TestAStartedChainIsNotCalledOffByLeavingItsStartBehind(t *testing.T) {
	log := newFakeLog(t)
	successor, both := log.withOther(true)
	c, moved := newTable(log), newTable(successor)
	g := game{newSeed(), drand.After(log.now.Add(time.Minute))}
	c.send(c.place(g, crashChain), g.naming())
	log.wait(2 * time.Minute)
	c.send(g.signatureFrom(5), g.unused())
	moved.send(moved.place(g, crashChain), g.unused())
	log.wait(2 * time.Hour)
	log.watch(both).expect("draw-discarded", "unrevealed")
}
