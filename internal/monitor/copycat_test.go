package monitor_test

import (
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/monitor"
)

func TestReusedFallsOnWhoeverCannotReveal(t *testing.T) {
	for _, order := range []string{"copycat first", "casino first"} {
		for name, c := range map[string]struct {
			play          func(casino, copycat signer, s seed)
			atOnce, later []string
		}{
			"nobody reveals":     {func(signer, signer, seed) {}, nil, nil},
			"the casino reveals": {func(casino, _ signer, s seed) { casino.send(s.reveal()) }, nil, []string{"reused"}},
			"a wrong reveal, and a repeat of the right one": {func(casino, copycat signer, s seed) {
				copycat.send(s.wrongReveal())
				casino.send(s.reveal())
				copycat.send(s.reveal())
			}, []string{"mismatch", "reused"}, nil},
			"a late repeat": {func(casino, copycat signer, s seed) {
				casino.send(s.reveal())
				casino.log.wait(time.Hour + time.Second)
				copycat.send(s.reveal())
			}, []string{"reused"}, nil},
			"the copycat is shown the seed, and beats the casino to the log": {func(casino, copycat signer, s seed) {
				copycat.send(s.reveal())
				casino.log.wait(time.Minute)
				casino.send(s.reveal())
			}, nil, nil},
		} {
			t.Run(order+", "+name, func(t *testing.T) {
				log, s := newFakeLog(t), newSeed()
				casino, copycat, w := log.admit("casino"), log.admit("copycat"), log.watch()
				first, second := casino, copycat
				if order == "copycat first" {
					first, second = copycat, casino
				}
				first.send(first.commitment(s, "table", 0))
				second.send(second.commitment(s, "table", 0))
				w.expect()
				equal(t, "that there is a notice", slices.Contains(w.noticeKinds(), monitor.HashShared), true)
				w.restart()
				c.play(casino, copycat, s)
				findings := w.expect(c.atOnce...)
				log.wait(time.Hour)
				for _, finding := range append(findings, w.expect(c.later...)...) {
					equal(t, "the accused", finding.Operator, "copycat")
				}
				log.watch().expect(append(c.atOnce, c.later...)...)
			})
		}
	}
}

func TestARepeatedRevealDoesNotCloseReused(t *testing.T) {
	log := newFakeLog(t)
	casino, copycat := log.admit("casino"), log.admit("copycat")
	s := casino.commit("table", 0)
	copycat.send(copycat.commitment(s, "table", 0))
	casino.send(s.reveal())
	log.wait(2 * time.Hour)
	w := log.watch()
	w.expect("reused")
	copycat.send(s.reveal())
	w.expect()
}

func TestAPublicLinkDoesNotMakeAChainTheCopycats(t *testing.T) {
	log, chain, rules := newFakeLog(t), newChain(3), builtin("bustabit")
	casino, copycat, hash := log.admit("casino"), log.admit("copycat"), chain[0].hash
	for _, operator := range []signer{copycat, casino} {
		operator.send(rules, api.Commit(hash, api.Channel(operator.Name(), "crash"), 0, rules.Rules, time.Time{}), api.StartSalted(hash, 1, "salt"))
	}
	copycat.send(api.Reveal(hash, chain[1].text, 1))
	log.wait(48 * time.Hour)
	log.watch().expect()
}
