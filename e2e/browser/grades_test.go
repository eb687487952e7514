package browser

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
)

const (
	proven   = client.GradeProven
	matches  = client.GradeMatches
	unproven = client.GradeUnproven
	failed   = client.GradeFailed
)

// scene is one situation's casino, with the seed that is in play.
type scene struct {
	*frontEnds
	casino *logtest.Operator
	rules  *derive.Rules
	tag    string // of the channel that it commits on
	seqs   map[string]uint64
	seed   string
	hash   api.Hash
}

func (s *scene) use(name string) { s.rules, _ = derive.Builtin(name) }

// useOwn plays by the rules "classic" under another name, with one change.
func (s *scene) useOwn(name, from, to string) {
	document := bytes.Replace(s.rules.Document(), []byte("classic"), []byte(name), 1)
	rules, err := derive.Parse(bytes.Replace(document, []byte(from), []byte(to), 1))
	logtest.Must(s.t, err)
	s.rules = rules
}

func (s *scene) draw() {
	s.seed, _ = logtest.NewSeed()
	s.hash, _ = s.rules.Envelope().Commit.Hash(s.seed)
}

func (s *scene) commit(with ...api.Statement) {
	s.casino.Send(append([]api.Statement{api.Rules(s.rules.Document()), s.casino.Commit(s.hash, s.tag, s.seqs[s.tag], s.rules.ID())}, with...)...)
	s.seqs[s.tag]++
}

func (s *scene) start(nonce uint64, clientSeed string) {
	s.casino.Send(api.Start(s.hash, nonce, s.tag, clientSeed))
}

func (s *scene) reveal(bets int64) { s.casino.Send(api.Reveal(s.hash, s.seed, bets)) }

// rolled fills in a record's true results.
func (s *scene) rolled(r record, count int) record {
	game, err := s.rules.Game(r.game)
	logtest.Must(s.t, err)
	inputs := derive.Inputs{ServerSeed: s.seed, ClientSeed: r.client, Salt: r.salt}
	if name, value, found := strings.Cut(r.param, "="); found {
		inputs.Params = map[string]string{name: value}
	}
	roller, err := game.Roller(inputs)
	logtest.Must(s.t, err)
	for i := range count {
		outcome, err := roller.Roll(r.first + uint64(i))
		logtest.Must(s.t, err)
		r.results = append(r.results, outcome.String())
	}
	r.hash, r.game = s.hash, game.Name()
	return r
}

// played commits a new seed, plays so many bets and reveals it. A pin must get that grade.
func (s *scene) played(pin client.Grade, r record, bets int) record {
	s.draw()
	s.commit()
	if pin != "" {
		if pinned := s.pin(pin, s.hash); r.client == "" {
			r.client = pinned
		}
	}
	if r.client != "" {
		s.start(r.first, r.client)
	}
	s.reveal(int64(r.first) + int64(bets))
	return s.rolled(r, bets)
}

func (s *scene) careful(bets int) record { return s.played(proven, record{}, bets) }

// exported is a careful player's history, as the casino has changed it.
func (s *scene) exported(bets int, history func(rows []string) []string) record {
	r := s.careful(bets)
	r.history, r.isPayable = history, true
	return r
}

// chain starts a chain of crash games from number 1, and returns the record of game 3 under a salt.
func (s *scene) chain(start api.Statement, salt string, later ...api.Statement) record {
	s.use("stake-crash")
	s.draw()
	s.tag, s.seed = "crash", s.hash.String()
	s.hash = derive.Text.Walk(s.hash, 3)
	start.Hash = s.hash
	s.commit(start)
	for _, statement := range later {
		statement.Hash = s.hash
		s.casino.Send(statement)
	}
	s.reveal(3)
	return s.rolled(record{first: 3, salt: salt}, 1)
}

// drawn plays a crash game on a local beacon, whose round is due so long from now. A pin must get that grade.
// Its salt is the signature of that round, or of one that is so many later.
func (s *scene) drawn(pin client.Grade, due time.Duration, later uint64, isRenamed bool) record {
	chain := beacontest.Local()
	round := chain.After(time.Now().Add(due))
	s.rules, s.tag = chain.Rules("crash-beacon"), "table"
	s.draw()
	s.commit(api.Round(s.hash, round))
	if pin != "" {
		s.pin(pin, s.hash)
	}
	if isRenamed {
		renaming := api.Round(s.hash, round+later)
		renaming.Instead = true
		s.casino.Send(renaming)
	}
	salt := chain.Sign(round + later).String()
	s.casino.Send(api.StartSalted(s.hash, 0, salt))
	s.reveal(1)
	return s.rolled(record{salt: salt, tag: s.tag, rules: api.Hash(s.rules.ID()).String()}, 1)
}

func (s *scene) unlogged(rules string, bets int) record {
	s.use(rules)
	s.draw()
	return s.rolled(record{unlogged: true, rules: rules, seed: s.seed, client: "mine", first: s.rules.FirstNonce()}, bets)
}

func falsified(r record, count int) record {
	for i := range count {
		if r.results[i] == "12.34" {
			r.results[i] = "43.21"
		} else {
			r.results[i] = "12.34"
		}
	}
	return r
}

func isWonRow(row string) bool { return strings.HasSuffix(row, ",2") }

func withPayout(payout string) func([]string) []string {
	return func(rows []string) []string {
		won := slices.IndexFunc(rows, isWonRow)
		rows[won] = strings.TrimSuffix(rows[won], "2") + payout
		return rows
	}
}

// dated gives each row a time.
func dated(layout string, at func(row int) time.Time) func([]string) []string {
	return func(rows []string) []string {
		for i := range rows {
			rows[i] = strings.Replace(rows[i], ",,49.5", ","+at(i).UTC().Format(layout)+",49.5", 1)
		}
		return rows
	}
}

func hoursAgo(hours time.Duration) func(int) time.Time {
	return func(int) time.Time { return time.Now().Add(-hours * time.Hour) }
}

var situations = []struct {
	name  string
	grade client.Grade
	play  func(s *scene) record
}{
	{"tag, pin and the whole history", proven, func(s *scene) record { return s.careful(4) }},
	{"one bet from the middle", matches, func(s *scene) record {
		r := s.careful(4)
		r.first, r.results = 2, r.results[2:3]
		return r
	}},
	{"no tag", matches, func(s *scene) record {
		s.tag = "the casino's own"
		return s.played(matches, record{}, 2)
	}},
	{"no pin", matches, func(s *scene) record { return s.played("", record{client: "usual"}, 2) }},
	{"a pin after the bets", matches, func(s *scene) record { return s.played(proven, record{client: "usual"}, 2) }},
	{"a false result", failed, func(s *scene) record { return falsified(s.careful(3), 1) }},
	{"a swapped seed", failed, func(s *scene) record {
		r := s.careful(1)
		r.seed, _ = logtest.NewSeed()
		return r
	}},
	{"no input from the player", matches, func(s *scene) record {
		s.use("d6")
		r := s.played(matches, record{}, 2)
		if r.client != "" {
			s.t.Error("the pin gave a useless client seed")
		}
		return r
	}},
	{"one salt, logged before play", matches, func(s *scene) record { return s.chain(api.StartSalted(s.hash, 1, "salt"), "salt") }},
	{"a salt that changed", unproven, func(s *scene) record {
		return s.chain(api.StartSalted(s.hash, 1, "salt"), "pepper", api.StartSalted(s.hash, 3, "pepper"))
	}},
	{"a salt after the reveal", unproven, func(s *scene) record {
		s.use("duel-crash")
		r := s.played("", record{salt: "abcd"}, 1)
		s.casino.Send(api.StartSalted(s.hash, 0, "abcd"))
		return r
	}},
	{"a beacon's round, pinned before it was due", proven, func(s *scene) record { return s.drawn(matches, 3*time.Minute, 0, false) }},
	{"a beacon's round, with only the log's clock", matches, func(s *scene) record { return s.drawn("", 3*time.Minute, 0, false) }},
	{"a round that was named late", unproven, func(s *scene) record { return s.drawn(unproven, -time.Minute, 0, false) }},
	{"a round that changed", unproven, func(s *scene) record { return s.drawn(matches, 3*time.Minute, 1, true) }},
	{"a false signature", failed, func(s *scene) record { return s.drawn(matches, 3*time.Minute, 1, false) }},
	{"a hashed parameter", unproven, func(s *scene) record {
		s.use("bustadice")
		return s.played(unproven, record{param: "audit_seed=picked"}, 1)
	}},
	{"own rules", matches, func(s *scene) record {
		s.useOwn("mine", "", "")
		return s.played(matches, record{}, 2)
	}},
	{"own rules, accepted", proven, func(s *scene) record {
		s.useOwn("mine", "", "")
		return s.played(matches, record{rules: api.Hash(s.rules.ID()).String()}, 2)
	}},
	{"own rules under a built-in's name", unproven, func(s *scene) record {
		s.useOwn("classic", `"of":10000`, `"first":5000,"of":5000`)
		return s.played(unproven, record{}, 2)
	}},
	{"own rules on which lint warns", unproven, func(s *scene) record {
		s.useOwn("mine", `"min":32`, `"min":12`)
		return s.played(unproven, record{rules: api.Hash(s.rules.ID()).String()}, 2)
	}},
	{"a clock two minutes out", proven, func(s *scene) record { return s.played(proven, record{at: time.Now().Add(-2 * time.Minute)}, 2) }},
	{"a bet before the commit", unproven, func(s *scene) record { return s.played("", record{client: "usual", at: time.Now().Add(-time.Hour)}, 2) }},
	{"a bet after the reveal", unproven, func(s *scene) record { return s.played(proven, record{at: time.Now().Add(time.Hour)}, 2) }},
	{"a local time 11 hours behind", proven, func(s *scene) record { return s.exported(2, dated(time.DateTime, hoursAgo(11))) }},
	{"a local time 15 hours behind", unproven, func(s *scene) record { return s.exported(2, dated(time.DateTime, hoursAgo(15))) }},
	{"only a date, a week before", unproven, func(s *scene) record { return s.exported(2, dated(time.DateOnly, hoursAgo(7*24))) }},
	{"commit and reveal in one entry", unproven, func(s *scene) record {
		s.draw()
		s.commit(api.Reveal(s.hash, s.seed, 2))
		return s.rolled(record{client: "usual"}, 2)
	}},
	{"bets before an import", unproven, func(s *scene) record {
		r := s.played("", record{client: "usual", first: 2}, 2)
		return s.rolled(record{client: r.client}, 4)
	}},
	{"chain games before an import", unproven, func(s *scene) record {
		start := api.StartSalted(s.hash, 1, "salt")
		start.LoggedFrom = 4
		return s.chain(start, "salt")
	}},
	{"a seed off the player's channel", unproven, func(s *scene) record {
		s.careful(1)
		s.tag = "someone else's"
		r := s.played(unproven, record{client: "usual"}, 2)
		if s.pins[s.hash] != nil {
			s.t.Error("it was pinned")
		}
		return r
	}},
	{"a seed off the channel of a typed tag", failed, func(s *scene) record {
		s.tag = "mine"
		s.draw()
		s.commit()
		s.tag = "someone else's"
		return s.played("", record{client: "usual", tag: "mine"}, 1)
	}},
	{"a pinned seed that was never played", unproven, func(s *scene) record {
		s.draw()
		s.commit()
		return s.played("", record{client: s.pin(proven, s.hash)}, 2)
	}},
	{"a pinned client seed that was carried over", matches, func(s *scene) record {
		earlier := s.careful(1)
		return s.played("", record{client: earlier.client, earlier: &earlier}, 2)
	}},
	{"a first start above the first nonce", unproven, func(s *scene) record { return s.played(proven, record{first: 4722}, 2) }},
	{"bets beyond the signed count", unproven, func(s *scene) record { return s.rolled(record{client: s.careful(2).client}, 3) }},
	{"concurrent bets", proven, func(s *scene) record {
		return s.exported(6, dated(time.RFC3339, func(row int) time.Time { return time.Now().Add(time.Duration(row^1) * time.Second) }))
	}},
	{"nonces out of step", unproven, func(s *scene) record {
		return s.exported(12, dated(time.RFC3339, func(row int) time.Time { return time.Now().Add(time.Duration(-row) * time.Second) }))
	}},
	{"one nonce for several bets", unproven, func(s *scene) record {
		return s.exported(2, func(rows []string) []string { return append(rows, "again-"+rows[1]) })
	}},
	{"a gap", matches, func(s *scene) record {
		return s.exported(5, func(rows []string) []string { return slices.Delete(rows, 2, 3) })
	}},
	{"gaps that hold the wins", unproven, func(s *scene) record {
		return s.exported(120, func(rows []string) []string { return slices.DeleteFunc(rows, isWonRow) })
	}},
	{"records without seed data", unproven, func(s *scene) record {
		return s.exported(2, func(rows []string) []string { return append(rows, "r,,,,,dice,,,88.88,,49.5,under,100,0") })
	}},
	{"a sports bet", proven, func(s *scene) record {
		return s.exported(2, func(rows []string) []string { return append(rows, "r,,,,,football,,,lost,,,,100,0") })
	}},
	{"a win that was not paid", unproven, func(s *scene) record { return s.exported(50, withPayout("0")) }},
	{"a win that was paid short", unproven, func(s *scene) record { return s.exported(50, withPayout("0.2")) }},
	{"the client seed changed before the first bet", proven, func(s *scene) record {
		s.draw()
		s.commit(api.Start(s.hash, 0, s.tag, "carried over"))
		pinned := s.pin(proven, s.hash)
		s.start(0, "tpyo")
		s.start(0, pinned)
		s.reveal(2)
		return s.rolled(record{client: pinned}, 2)
	}},
	{"the logged start differs", unproven, func(s *scene) record {
		s.played("", record{client: "logged"}, 2)
		return s.rolled(record{client: "played"}, 2)
	}},
	{"only the mine that was hit", matches, func(s *scene) record {
		s.use("stake")
		r := s.played(proven, record{game: "mines", param: "mines=3"}, 1)
		r.results[0] = strings.Fields(r.results[0])[1]
		return r
	}},
	{"a seed that is not revealed", unproven, func(s *scene) record {
		s.draw()
		s.commit()
		return s.rolled(record{client: s.pin(proven, s.hash)}, 2)
	}},
	{"a wrong reveal", failed, wronglyRevealed},
	{"a copycat's wrong reveal, and the player holds the seed", unproven, func(s *scene) record {
		s.tag = "a copycat's"
		r := wronglyRevealed(s)
		r.seed = s.seed
		return r
	}},
	{"no log, and all matches", matches, func(s *scene) record { return s.unlogged("classic", 6) }},
	{"no log, and a false result", failed, func(s *scene) record { return falsified(s.unlogged("classic", 6), 1) }},
	{"no log, and nearly all differ", unproven, func(s *scene) record { return falsified(s.unlogged("classic", 10), 9) }},
	{"no log, and an unconfirmed formula", unproven, func(s *scene) record { return falsified(s.unlogged("justdice", 6), 1) }},
	{"no log, and a seed that does not open the hash", failed, func(s *scene) record {
		r := s.unlogged("classic", 2)
		r.seed, _ = logtest.NewSeed()
		return r
	}},
	{"no log and no hash", unproven, func(s *scene) record {
		r := s.unlogged("classic", 2)
		r.isHashless = true
		return r
	}},
}

func wronglyRevealed(s *scene) record {
	s.draw()
	s.commit()
	wrong, _ := logtest.NewSeed()
	s.casino.Send(api.Reveal(s.hash, wrong, 1))
	return s.rolled(record{client: "usual"}, 1)
}

func TestEveryFrontEndGivesTheSameGrade(t *testing.T) {
	player, casinos := newFrontEnds(t, logtest.Start(t)), 0
	stage := func(t *testing.T) *scene {
		casinos++
		ends := *player
		ends.t = t
		if ends.tab != nil {
			ends.tab = &tab{t, ends.tab.ctx}
		}
		name := fmt.Sprintf("casino%d.example", casinos)
		s := &scene{frontEnds: &ends, casino: player.log.Admit(name), tag: player.secret.Tag(name), seqs: map[string]uint64{}}
		s.use("classic")
		return s
	}
	for _, situation := range situations {
		t.Run(situation.name, func(t *testing.T) {
			s := stage(t)
			s.demand(situation.grade, situation.play(s))
		})
	}
	t.Run("files", func(t *testing.T) {
		s := stage(t)
		bets := s.file("bets.csv", falsified(s.careful(2), 1).export())
		receipt, _ := s.run("proof", s.hash.String())
		s.check(proven, false, receipt)
		s.check(failed, false, strings.Replace(receipt, "\nindex ", "\nindex 1", 1))

		s.run("audit", bets, "--evidence", bets+".json")
		dispute, err := os.ReadFile(bets + ".json")
		logtest.Must(t, err)
		s.check(unproven, false, string(dispute))

		bundle, _ := s.run("proof", wronglyRevealed(s).hash.String(), "--full")
		s.check(proven, true, bundle)
	})
}
