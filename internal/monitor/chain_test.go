package monitor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// playedChain is a chain of 20 games on the channel "crash".
type playedChain struct {
	signer
	links []seed
}

func (s signer) commitChain(seq uint64, revealBy time.Time) playedChain {
	c := playedChain{s, newChain(20)}
	s.send(chainRules, api.Commit(c.hash(), api.Channel(s.Name(), "crash"), seq, chainRules.Rules, revealBy))
	return c
}

func (c playedChain) hash() api.Hash { return c.links[0].hash }

func (c playedChain) startAt(game uint64) playedChain {
	c.send(api.StartSalted(c.hash(), game, "salt"))
	return c
}

func (c playedChain) revealTo(position int) playedChain {
	c.send(api.Reveal(c.hash(), c.links[position].text, int64(position)))
	return c
}

func (s signer) nextChain(seq, firstGame uint64) playedChain {
	return s.commitChain(seq, time.Time{}).startAt(firstGame)
}

func (s signer) callOffChains(from, to uint64) {
	for seq := from; seq <= to; seq++ {
		s.send(api.Abandon(s.commitChain(seq, time.Time{}).hash(), api.Unused))
	}
}

// drawnChain has a round and its signature, and no link.
func (s signer) drawnChain(seq, firstGame uint64) game {
	g := game{newSeed(), drand.After(s.log.now.Add(time.Minute))}
	s.send(crashChain, api.Commit(g.hash, api.Channel(s.Name(), "crash"), seq, crashChain.Rules, time.Time{}), g.naming())
	s.send(g.salted(firstGame, drand.Sign(g.round).String()))
	return g
}

func TestARoundCallsOffNoChainThatHasNoBeacon(t *testing.T) {
	log := newFakeLog(t).indexed()
	chain := log.admit("casino").nextChain(0, 1)
	chain.send(api.Round(chain.hash(), 1), api.Abandon(chain.hash(), api.Unused))
	log.wait(2 * time.Hour)
	w := log.watch()
	w.demandProof(w.expect("unrevealed")[0])
}

func TestAChainBeyondReachOfTheLastGivesANotice(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	casino.nextChain(0, 1).revealTo(1)
	casino.callOffChains(1, evidence.ChainReach)
	w := log.watch()
	w.expect()
	casino.nextChain(evidence.ChainReach+1, 11).revealTo(1)
	w.expect()
	equal(t, "that a notice tells of it", slices.Contains(w.noticeKinds(), "games-voided"), true)
}

func TestWithheldGamesAreAFindingUntilTheyAreRevealed(t *testing.T) {
	for name, cheat := range map[string]func(signer) playedChain{
		"the next chain is played": func(casino signer) playedChain {
			old := casino.nextChain(0, 1).revealTo(1)
			casino.nextChain(1, 11).revealTo(1).revealTo(2).revealTo(3)
			return old
		},
		"past its time": func(casino signer) playedChain {
			old := casino.commitChain(0, casino.log.now.Add(48*time.Hour)).startAt(1).revealTo(1)
			casino.nextChain(1, 11)
			casino.log.wait(48 * time.Hour)
			return old
		},
		"behind a decoy": func(casino signer) playedChain {
			old := casino.nextChain(0, 1).revealTo(1)
			decoy := casino.commit("crash", 1)
			casino.send(api.Reveal(decoy.hash, decoy.text, 0))
			casino.nextChain(2, 11).revealTo(1)
			return old
		},
		"behind chains that are called off": func(casino signer) playedChain {
			old := casino.nextChain(0, 1).revealTo(1)
			casino.callOffChains(1, 20)
			casino.nextChain(21, 11).revealTo(1)
			return old
		},
		"behind a started chain that is called off last": func(casino signer) playedChain {
			old := casino.nextChain(0, 1).revealTo(1)
			spacer := casino.drawnChain(1, 2)
			casino.nextChain(2, 11).revealTo(1)
			casino.send(spacer.unused())
			return old
		},
		"played before its import": func(casino signer) playedChain {
			old := casino.commitChain(0, time.Time{})
			start := api.StartSalted(old.hash(), 1, "salt")
			start.LoggedFrom = 11
			casino.send(start)
			casino.nextChain(1, 1).revealTo(1)
			return old.revealTo(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t).indexed()
			casino, w := log.admit("casino"), log.watch()
			old := cheat(casino)
			log.wait(time.Hour - time.Second)
			w.expect()
			w.restart()
			log.wait(time.Second)
			finding := w.expect("withheld")[0]
			equal(t, "that it names the games: "+finding.Summary, strings.Contains(finding.Summary, "games 2 to 10"), true)
			report := w.report(w.evidence(finding))
			equal(t, "the check", report.Grade, verify.GradeProven)
			equal(t, "that it is called wrongdoing", report.Wrongdoing, strings.Contains(name, "import"))
			equal(t, "another monitor's id", log.watch().expect("withheld")[0].ID, finding.ID)

			old.revealTo(9)
			w.expect()
			w.restart()
			old.revealTo(10)
			w.expect("closed withheld")
			log.wait(48 * time.Hour)
			w.restart()
			w.expect()
			log.watch().expect()
		})
	}
}

func TestHonestChainsGiveNoFinding(t *testing.T) {
	for name, play := range map[string]func(old playedChain){
		"ended early, numbers run on":     func(old playedChain) { old.revealTo(4).nextChain(1, 5).revealTo(1) },
		"ended early, numbers start anew": func(old playedChain) { old.revealTo(4).nextChain(1, 1).revealTo(9) },
		"ended early, as unused":          func(old playedChain) { old.revealTo(4).send(api.Abandon(old.hash(), api.Unused)) },
		"revealed past its last game":     func(old playedChain) { old.revealTo(20).nextChain(1, 5).revealTo(1) },
		"the next salt is announced":      func(old playedChain) { old.revealTo(4).nextChain(1, 21) },
		"the last link follows": func(old playedChain) {
			old.revealTo(1).nextChain(1, 5).revealTo(1)
			old.log.wait(59 * time.Minute)
			old.revealTo(4)
		},
		"a chain between is called off": func(old playedChain) {
			old.send(old.revealTo(4).drawnChain(1, 5).unused())
			old.nextChain(2, 5).revealTo(1)
		},
		"a third chain": func(old playedChain) { old.revealTo(4).nextChain(1, 5).revealTo(6).nextChain(2, 11).revealTo(1) },
		"the next is started again at a later game": func(old playedChain) { old.revealTo(4).nextChain(1, 5).startAt(9).revealTo(6) },
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t).indexed()
			old, w := log.admit("casino").nextChain(0, 1), log.watch()
			play(old)
			w.expect()
			log.wait(500 * 24 * time.Hour)
			w.expect()
			log.watch().expect()

			log.manifest()
			claim := evidence.Claim{Kind: evidence.Withheld, Log: origin, Operator: "casino", Hash: old.hash(), Entry: 3}
			for omitted := range uint64(len(log.leaves) + 1) {
				forged := evidence.New(claim, omitting(log.whole(), omitted))
				forged.AsOf = log.now
				equal(t, fmt.Sprint("the check of a claim without entry ", omitted), w.statusOf(forged) == verify.StatusOK, false)
			}
		})
	}
}

func TestSkippedNumbersAreAnsweredByTheOperatorsWord(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	old := casino.nextChain(0, 1).revealTo(20)
	casino.nextChain(1, 1001).revealTo(1)
	log.wait(time.Hour)
	w.expect("withheld")
	casino.send(api.Abandon(old.hash(), api.Unused))
	w.expect("closed withheld")
	log.wait(time.Hour)
	w.expect()

	afresh := log.watch()
	afresh.expect()
	equal(t, "that a notice tells of the skipped games", slices.Contains(afresh.noticeKinds(), "games-voided"), true)
}

func TestAnotherKeysChainMakesNoGamesOwedBeyondDispute(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	casino.nextChain(0, 1).revealTo(1)
	stranger := log.admit("casino")
	stranger.nextChain(1, 1001).revealTo(1)
	log.wait(time.Hour)
	log.watch().expect("unvouched")

	other := log.admit("other")
	other.nextChain(0, 1).revealTo(1)
	stolen, from := other.spare(), uint64(len(log.leaves))
	stolen.nextChain(1, 1001).revealTo(1)
	log.registrar.send(api.Revoke(stolen.key, from))
	log.wait(time.Hour)
	log.watch().expect("unvouched", "withheld?")
}
