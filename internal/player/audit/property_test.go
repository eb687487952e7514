package audit_test

import (
	"bytes"
	"cmp"
	"flag"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

// checkSeeded tries the same sessions in every run, unless the flags of rapid ask for others.
func checkSeeded(t *testing.T, sessions int, property func(*rapid.T)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(sessions)} {
		if setting := flag.Lookup(name); setting.Value.String() == setting.DefValue {
			logtest.Must(t, setting.Value.Set(value))
			defer func() { logtest.Must(t, setting.Value.Set(setting.DefValue)) }()
		}
	}
	rapid.Check(t, property)
}

func TestACarefulPlayerAtAnHonestCasinoGetsProven(t *testing.T) {
	log := logtest.Start(t)
	checkSeeded(t, 40, func(t *rapid.T) {
		s := newSession(t, log)
		for range rapid.IntRange(1, 3).Draw(t, "seeds") {
			s.playCarefully()
		}
		if report := s.audit(); report.Grade != verify.GradeProven {
			t.Fatal(report.Line())
		}
		s.rows = s.rows[len(s.rows)-1:]
		if single := s.worstSingleBet(); single.Grade < verify.GradeMatches {
			t.Fatal(single.Line())
		}
	})
}

func TestNoHonestCasinoFails(t *testing.T) {
	log := logtest.Start(t)
	seen := map[verify.Grade]bool{}
	checkSeeded(t, 40, func(t *rapid.T) {
		s := newSession(t, log)
		for range rapid.IntRange(1, 2).Draw(t, "seeds") {
			s.playCarelessly()
		}
		for _, ruling := range []verify.Ruling{s.audit().Ruling, s.worstSingleBet()} {
			seen[ruling.Grade] = true
			if ruling.Grade == verify.GradeFailed {
				t.Fatal(ruling.Line())
			}
		}
	})
	if !seen[verify.GradeMatches] || !seen[verify.GradeUnproven] {
		t.Errorf("the casinos are not unusual enough: they got only %v", seen)
	}
}

// cheat is one seed's dishonest play against a careful player.
type cheat struct {
	best verify.Grade // GradeMatches if it leaves no trace
	play func(s *session)
}

// doctored plays a seed honestly, and then changes its rows.
func doctored(bets int, change func(tb *table, rows []row) []row) func(*session) {
	return func(s *session) {
		earlier := len(s.rows)
		tb := s.openCarefully()
		tb.bet(bets)
		s.rows = append(s.rows[:earlier], change(tb, slices.Clone(s.rows[earlier:]))...)
		tb.close()
	}
}

func (tb *table) anyOf(rows []row) *row {
	return &rows[rapid.IntRange(0, len(rows)-1).Draw(tb.t, "row")]
}

func won(r row) bool { return r.payout > 0 }

func stampedApart(rows []row) []row {
	for i := range rows {
		rows[i].at = rows[0].at.Add(time.Duration(i) * time.Second)
	}
	return rows
}

var cheats = map[string]cheat{
	"false result": {verify.GradeFailed, doctored(10, func(tb *table, rows []row) []row {
		r := tb.anyOf(rows)
		r.roll = math.Mod(r.roll+50, 100)
		return rows
	})},
	"nonces dealt by outcome": {verify.GradeUnproven, doctored(60, func(_ *table, rows []row) []row {
		slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(b.roll, a.roll) })
		return stampedApart(rows)
	})},
	"one nonce served again": {verify.GradeUnproven, doctored(5, func(tb *table, rows []row) []row { return append(rows, *tb.anyOf(rows)) })},
	"one roll skipped":       {verify.GradeMatches, doctored(10, func(_ *table, rows []row) []row { return slices.Delete(rows, 4, 5) })},
	"every win skipped":      {verify.GradeUnproven, doctored(120, func(_ *table, rows []row) []row { return slices.DeleteFunc(rows, won) })},
	"counter begun late":     {verify.GradeMatches, doctored(30, func(_ *table, rows []row) []row { return rows[20:] })},
	"seed columns blanked": {verify.GradeUnproven, doctored(3, func(_ *table, rows []row) []row {
		return append(rows, row{roll: 88.88, stake: 100, at: rows[0].at})
	})},
	"win unpaid": {verify.GradeUnproven, doctored(50, func(_ *table, rows []row) []row {
		rows[slices.IndexFunc(rows, won)].payout = 0
		return rows
	})},
	"win paid short": {verify.GradeUnproven, doctored(50, func(_ *table, rows []row) []row {
		rows[slices.IndexFunc(rows, won)].payout = 1.5
		return rows
	})},
	"bets after the reveal": {verify.GradeUnproven, doctored(3, func(_ *table, rows []row) []row {
		rows[2].at = rows[2].at.Add(48 * time.Hour)
		return rows
	})},
	"first nonce chosen": {verify.GradeUnproven, func(s *session) {
		tb := s.open()
		if s.chance("a start at the first nonce, for show") {
			tb.setClientSeed("the site's default")
		}
		client := tb.pin()
		tb.nonce = rapid.Uint64Range(1, 5000).Draw(s.t, "first nonce")
		tb.setClientSeed(client)
		s.casino.Send(tb.pending...)
		tb.bet(5)
		tb.close()
	}},
	"seed swapped after the pin": {verify.GradeUnproven, func(s *session) {
		pinned := s.open()
		client := pinned.pin()
		tb := s.open()
		pinned.nonce = rapid.Uint64Range(0, 1).Draw(s.t, "bets that it claims")
		pinned.close()
		tb.setClientSeed(client)
		tb.bet(5)
		tb.close()
	}},
	"pinned client seed ignored": {verify.GradeMatches, func(s *session) {
		tb := s.open()
		tb.pin()
		tb.setClientSeed("one that the seed was tuned to")
		tb.bet(5)
		tb.close()
	}},
	"seed made up after the bets": {verify.GradeUnproven, func(s *session) {
		tb := s.newTable()
		tb.setClientSeed("usual")
		s.skew -= 48 * time.Hour
		tb.bet(5)
		s.casino.Send(tb.commitment())
		tb.close()
	}},
	"seed never sealed": {verify.GradeUnproven, func(s *session) {
		tb := s.newTable()
		tb.setClientSeed("usual")
		tb.bet(5)
		s.casino.Send(tb.commitment(), tb.pending[0], api.Reveal(tb.hash, tb.seed, 5))
	}},
	"seed from another channel": {verify.GradeUnproven, func(s *session) {
		s.open()
		tb := s.newTable()
		s.casino.Send(s.casino.Commit(tb.hash, "stock", 0, s.rules.ID()))
		tb.client = "usual"
		tb.bet(5)
		tb.close()
	}},
	"seed never revealed": {verify.GradeUnproven, func(s *session) { s.openCarefully().bet(5) }},
	"wrong seed revealed": {verify.GradeFailed, func(s *session) {
		tb := s.openCarefully()
		tb.bet(5)
		s.casino.Send(api.Reveal(tb.hash, s.newTable().seed, 5))
	}},
	"tilted rules":                    {verify.GradeMatches, underRules(`"mine"`)},
	"tilted rules under a known name": {verify.GradeUnproven, underRules(`"classic"`)},
}

// underRules plays by rules in which no roll is below 50.
func underRules(name string) func(*session) {
	return func(s *session) {
		document := bytes.Replace(s.rules.Document(), []byte(`"classic"`), []byte(name), 1)
		rules, err := derive.Parse(bytes.Replace(document, []byte(`"of":10000`), []byte(`"first":5000,"of":5000`), 1))
		s.must(err)
		s.rules = rules
		s.casino.Send(api.Rules(rules.Document()))
		s.playCarefully()
	}
}

func TestNoCheatGetsProven(t *testing.T) {
	log := logtest.Start(t)
	for name, cheat := range cheats {
		t.Run(name, func(t *testing.T) {
			checkSeeded(t, 5, func(t *rapid.T) {
				s := newSession(t, log)
				if s.chance("an honest seed first") {
					s.playCarefully()
				}
				cheat.play(s)
				if report := s.audit(); report.Grade > cheat.best {
					t.Fatal(report.Line())
				}
			})
		})
	}
}
