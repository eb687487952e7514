package audit_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	profiles "github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
)

const proven, matches, unproven, failed = verify.GradeProven, verify.GradeMatches, verify.GradeUnproven, verify.GradeFailed

// careful is a player who pins every seed, and so gets proven unless a test spoils something.
type careful struct {
	*casino
	options audit.Options
}

func newCareful(t *testing.T) *careful {
	secret, err := verify.ParseSecret("seedlog-secret-v1-" + strings.Repeat("00", 32) + "66687aad")
	logtest.Must(t, err)
	c := newCasino(t)
	c.tag = secret.Tag(operator)
	return &careful{c, audit.Options{Log: c.log.Remote, Secret: secret}}
}

func (c *careful) judge() *verify.Judge {
	return &verify.Judge{Log: c.options.Log, Secret: c.options.Secret, Pins: verify.NewPinMap(c.options.Pins...)}
}

// pinned commits a seed, and returns it with the client seed of its pin.
func (c *careful) pinned() (serverSeed, string) {
	s := c.commit()
	_, pin, err := c.judge().BeforePlay(c.t.Context(), verify.Claim{Hash: s.hash})
	logtest.Must(c.t, err)
	c.options.Pins = append(c.options.Pins, pin)
	return s, pin.ClientSeed(c.options.Secret)
}

func (c *careful) started() (serverSeed, string) {
	s, client := c.pinned()
	c.Send(api.Start(s.hash, 0, c.tag, client))
	return s, client
}

func (c *careful) revealed(bets int64) (serverSeed, string) {
	s, client := c.started()
	c.Send(api.Reveal(s.hash, s.text, bets))
	return s, client
}

// expectVerdict demands a grade, and some words in the last line.
func (c *careful) expectVerdict(file string, grade verify.Grade, says string) *audit.Report {
	c.t.Helper()
	report := runAudit(c.t, c.options, "", file)
	if report.Grade != grade || !strings.Contains(report.Line(), says) {
		c.t.Errorf("%s\nwant %s, and %q", report.Line(), grade, says)
	}
	return report
}

func upTo(end uint64) []uint64 { return slices.Collect(derive.Range{Last: end - 1}.All()) }

func TestRowsGiveTheOrderWhereTimesDoNot(t *testing.T) {
	c := newCareful(t)
	s, client := c.revealed(6)
	base := time.Now().UTC().Truncate(time.Minute).Add(-3*time.Minute + time.Second)
	file := func(layout string, step time.Duration, nonces ...uint64) string {
		rows := "time," + header
		for _, nonce := range nonces {
			rows += base.Add(time.Duration(nonce)*step).Format(layout) + "," + s.rows(client, nonce)
		}
		return rows
	}
	const minutes, shuffled = "2006-01-02T15:04Z", "nor their rows show the order"
	for _, layout := range []string{"", time.DateOnly, minutes} {
		c.expectVerdict(file(layout, 15*time.Second, 2, 0, 1, 3, 5, 4), matches, shuffled)
		c.expectVerdict(file(layout, 15*time.Second, 0, 1, 2, 3, 4, 5), proven, "")
		c.expectVerdict(file(layout, 15*time.Second, 5, 4, 3, 2, 1, 0), proven, "")
	}
	c.expectVerdict(file(minutes, 15*time.Second, 4, 5, 0, 1, 2, 3), matches, shuffled) // newest first, and each minute reversed
	c.expectVerdict(file(minutes, time.Minute, 0, 2, 4, 1, 3, 5), proven, "")           // by game
	c.expectVerdict(file(time.RFC3339, time.Second, 0, 2, 4, 1, 3, 5), proven, "")
}

func TestADisputeErasesNoCount(t *testing.T) {
	c := newCareful(t)
	s, client := c.started()
	reveal := c.Send(api.Reveal(s.hash, s.text, 10))
	c.log.Register(api.Revoke(c.Key, reveal.Index))
	c.expectVerdict(header+s.rows(client, upTo(14)...), matches, "disputed or revoked")
	c.expectVerdict(header+s.rows(client, upTo(6)...), matches, "disputed or revoked")
	c.expectVerdict(header+s.rows(client, upTo(10)...), proven, "")
}

func TestAStartShowsTheBetsBeforeIt(t *testing.T) {
	for _, count := range []int64{api.Uncounted, 6} {
		c := newCareful(t)
		s, client := c.started()
		start := c.Send(api.Start(s.hash, 10, c.tag, "second"))
		c.Send(api.Reveal(s.hash, s.text, count))
		c.expectVerdict(header+s.rows(client, upTo(6)...), matches, "lacks 4 rolls")
		if count == api.Uncounted {
			c.expectVerdict(header+s.rows(client, upTo(10)...), proven, "")
		}
		c.log.Register(api.Revoke(c.Key, start.Index))
		c.expectVerdict(header+s.rows(client, upTo(6)...), matches, "disputed or revoked")
	}
}

func TestALateStartNeedsABetToBearItOut(t *testing.T) {
	for best, other := range map[verify.Grade]string{proven: "", matches: "not the pinned one"} {
		c := newCareful(t)
		s, client := c.pinned()
		client = cmp.Or(other, client)
		c.Send(api.Start(s.hash, 5, c.tag, client))
		c.Send(api.Reveal(s.hash, s.text, 8))
		c.Send(api.Start(s.hash, 0, c.tag, client))
		c.expectVerdict(header+s.rows(client, 5, 6, 7), unproven, "at nonce 5")
		c.expectVerdict(header+s.rows(client, upTo(8)...), best, "")
		for nonce, want := range map[uint64]verify.Grade{0: matches, 5: unproven} {
			if got := c.verify(s, client, nonce); got.Grade != want {
				t.Errorf("nonce %d: %s", nonce, got.Line())
			}
		}
	}
}

func (c *careful) verify(s serverSeed, client string, nonce uint64) *verify.Verdict {
	verdict, err := c.judge().Verify(c.t.Context(), verify.Claim{
		Hash: s.hash, Game: "dice", ClientSeed: &client, Nonces: &derive.Range{First: nonce, Last: nonce},
		Expect: []string{s.roll("dice", client, nonce, nil).String()},
	})
	logtest.Must(c.t, err)
	return verdict
}

func TestSeedlessBetsAreKnownByAnyNameOfTheirGame(t *testing.T) {
	c := newCareful(t)
	s, client := c.revealed(1)
	file := "difficulty," + header + "," + s.rows(client, 0)
	c.expectVerdict(file+"easy,x,,,,cases,0.1\n", unproven, "Seed data is missing")
	c.expectVerdict(file+",x,,,,Cases,0.1\n", unproven, "Seed data is missing")
	c.expectVerdict(file+"easy,x,,,,Sweet Bonanza,0.1\n", proven, "leaves out 1 record")
}

// diceAtEvens returns a file of bets on a roll under 49.5. The first wins have the given cells, and the others pay 2.
func diceAtEvens(s serverSeed, client string, bets uint64, wins int, cells string) string {
	rows := "stake,target,direction,payout," + header
	for nonce := range bets {
		terms := "1,49.5,under,2"
		if roll, _ := s.roll("dice", client, nonce, nil).Number(); roll >= target {
			terms = "1,49.5,under,0"
		} else if wins--; wins >= 0 {
			terms = cells
		}
		rows += terms + "," + s.rows(client, nonce)
	}
	return rows
}

func TestABlankCellHidesNoUnpaidWin(t *testing.T) {
	c := newCareful(t)
	s, client := c.revealed(60)
	for _, c.options.Casino = range []*profiles.Profile{nil, profiles.Named("stake")} {
		for _, cells := range []string{",49.5,under,0", "-1,49.5,under,0", "1,,under,0", "1,0,under,0", "1,150,under,0", "1,49.5,,0", "1,49.5,x,0"} {
			if report := c.expectVerdict(diceAtEvens(s, client, 60, 5, cells), matches, "For 5 bets"); report.Payouts.Unchecked != 5 {
				t.Errorf("%s: %+v", cells, report.Payouts)
			}
		}
		c.expectVerdict(diceAtEvens(s, client, 60, 5, "0,49.5,under,0"), proven, "") // free bets
		for _, column := range []string{"stake", "target", "direction"} {
			if report := c.expectVerdict(strings.Replace(diceAtEvens(s, client, 60, 0, ""), column, "unread", 1), proven, ""); !hasConcern(report, "not checked") {
				t.Errorf("without the %s: %v", column, report.Concerns)
			}
		}
	}
}

func TestMoreShortWinsAreNotProven(t *testing.T) {
	c := newCareful(t)
	s, client := c.revealed(100)
	all := strings.Count(diceAtEvens(s, client, 100, 0, ""), "under,2")
	c.expectVerdict(diceAtEvens(s, client, 100, 2, "1,49.5,under,1.83"), unproven, "paid short on 2 wins")
	c.expectVerdict(diceAtEvens(s, client, 100, all-1, "1,49.5,under,1.83"), matches, "No one house edge")
	if report := c.expectVerdict(diceAtEvens(s, client, 100, 15, "1,49.5,under,1.83"), matches, "paid short"); !hasConcern(report, "15 paid less") {
		t.Error(report.Concerns)
	}
	c.expectVerdict(diceAtEvens(s, client, 100, all, "1,49.5,under,1.83"), proven, "")     // its own edge
	c.expectVerdict(diceAtEvens(s, client, 100, 15, "0.333,49.5,under,0.666"), proven, "") // other stakes
}

func TestAPayTableCannotExcuseEveryWin(t *testing.T) {
	for limit, want := range map[string]verify.Grade{`"tolerance":"0.9"`: unproven, `"caps":{"btc":"0.2"}`: matches} {
		c := newCareful(t)
		document := strings.Replace(string(builtin("stake").Document()), `"name":"stake"`, `"name":"ours"`, 1)
		rules, err := derive.Parse([]byte(strings.Replace(document, `"dice":{`, fmt.Sprintf(`"dice":{"pay":{"kind":"line","edge":"0.01",%s},`, limit), 1)))
		logtest.Must(t, err)
		c.Send(api.Rules(rules.Document()))
		c.rules, c.options.Rules = rules.ID(), rules
		s, client := c.revealed(100)
		file := strings.ReplaceAll(diceAtEvens(s, client, 100, 100, "1,49.5,under,0.2"), "\n1,", "\nbtc,1,")
		c.expectVerdict("currency,"+file, want, "less than")
	}
}

func TestCapitalsPickNoResultWithoutALog(t *testing.T) {
	rules := ownRules(t, `"commit":"text"`, `"commit":"bytes"`)
	rules, err := derive.Parse([]byte(strings.Replace(string(rules.Document()), `"name":"stake"`, `"name":"ours"`, 1)))
	logtest.Must(t, err)
	s, secret := newSeed(t, 0), verify.NewSecret()
	s.hash, _ = derive.Bytes.Hash(s.text)
	client := secret.OfflineClientSeeds(s.hash).Usual
	for text, want := range map[string]verify.Grade{s.text: matches, strings.ToUpper(s.text): unproven} {
		s.text = text
		report := runAudit(t, audit.Options{Rules: rules, Secret: secret}, "", "server seed,"+header+text+","+s.rows(client, 0))
		if report.Grade != want || strings.Contains(report.Line(), "not swapped") != (want == matches) {
			t.Error(report.Line())
		}
	}
}
