package monitor_test

import (
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

func (s seed) salted(nonce uint64, salt string) api.Statement {
	return api.StartSalted(s.hash, nonce, salt)
}
func (s seed) revealWith(bets int64) api.Statement { return api.Reveal(s.hash, s.text, bets) }

func TestFindingsAboutTheOrderOfASeedsStatements(t *testing.T) {
	type entries = [][]api.Statement
	s := newSeed()
	commit := api.Commit(s.hash, api.Channel("casino", "table"), 0, classic.Rules, time.Time{})
	uncounted := s.revealWith(api.Uncounted)
	for name, c := range map[string]struct {
		entries entries
		want    []string
	}{
		"a count":                 {entries{{commit, s.reveal()}}, []string{"never-sealed"}},
		"a start":                 {entries{{commit, s.start(), uncounted}}, []string{"never-sealed"}},
		"a start and a count":     {entries{{commit, s.start(), s.reveal()}}, []string{"never-sealed"}},
		"a start afterwards":      {entries{{commit, uncounted}, {s.start()}}, []string{"never-sealed"}},
		"a salt for each game":    {entries{{commit}, {s.salted(0, "a")}, {s.salted(1, "b")}, {s.salted(2, "c")}}, []string{"salt-changed"}},
		"a salt after the reveal": {entries{{commit}, {s.reveal()}, {s.salted(0, "a")}}, []string{"salt-late"}},
		"a new salt afterwards":   {entries{{commit, s.salted(0, "a")}, {s.reveal()}, {s.salted(0, "b")}}, []string{"salt-changed"}},

		"an unplayed game after an outage": {entries{{commit, s.revealWith(0)}}, nil},
		"a client seed and no bet":         {entries{{commit, s.start(), s.revealWith(0)}}, nil},
		"a refused salt, logged after all": {entries{{commit}, {s.revealWith(0)}, {s.salted(0, "a")}}, nil},
		"no sign of play":                  {entries{{commit, uncounted}}, nil},
		"a retry beside the reveal":        {entries{{commit}, {commit, s.start(), s.reveal()}}, nil},
		"a client seed that is overtaken":  {entries{{commit}, {s.reveal()}, {s.start()}}, nil},
		"a salt beside the reveal":         {entries{{commit}, {s.salted(0, "a"), s.reveal()}}, nil},
		"a retry of the salt":              {entries{{commit, s.salted(0, "a")}, {s.reveal(), s.salted(0, "a")}}, nil},
		"the same salt at another nonce":   {entries{{commit, s.salted(0, "a")}, {s.reveal()}, {s.salted(5, "a")}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			log := newFakeLog(t)
			casino, w := log.admit("casino"), log.watch()
			for _, entry := range c.entries {
				casino.send(entry...)
			}
			for _, finding := range w.expect(c.want...) {
				equal(t, "the hash", finding.Hash, s.hash)
				equal(t, "the check without a proof from the index", w.check(finding), verify.StatusUnchecked)
			}
			w.restart()
			w.expect()
		})
	}
}

func TestAThiefsOrderOfStatementsIsDisputed(t *testing.T) {
	log := newFakeLog(t)
	casino := log.admit("casino")
	thief := casino.spare()
	changed, overtaken, early, restated := casino.commit("a", 0), casino.commit("b", 0), casino.commit("c", 0), casino.commit("d", 0)
	made := newSeed()
	casino.send(changed.salted(0, "own"))
	stolenAt := thief.send(changed.salted(0, "thief"), overtaken.salted(0, "thief"), early.reveal(), restated.salted(0, "own"))
	thief.send(thief.commitment(made, "e", 0), made.reveal())
	casino.send(overtaken.salted(0, "own"), early.salted(0, "own"), restated.reveal())
	casino.send(restated.salted(1, "own"))
	w := log.watch()
	w.expect("salt-changed", "never-sealed", "salt-changed", "salt-late")
	log.registrar.send(api.Revoke(thief.key, stolenAt))
	w.expect("changed salt-changed?", "changed salt-changed?", "changed salt-late?", "changed never-sealed?")
	w.restart()
	w.expect()
	log.watch().expect("salt-changed?", "never-sealed?", "salt-changed?", "salt-late?")

	casino.send(changed.salted(0, "another"))
	w.expect("changed salt-changed")
}
