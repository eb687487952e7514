package audit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const seedsOutOfStep = "order of the seeds is out of step"

func TestBetsDoNotGoBackToAnEarlierSeed(t *testing.T) {
	t.Parallel()
	c := newCasino(t)
	seeds := []serverSeed{c.played("me", 2), c.played("me", 2)}
	start := time.Now().UTC().Truncate(time.Minute)
	const minutes = "2006-01-02T15:04Z"
	for name, test := range map[string]struct {
		layout      string
		seconds     [4]int // of the first seed's two bets, and then the second's
		isOutOfStep bool
	}{
		"in order":                 {time.RFC3339, [4]int{1, 8, 15, 22}, false},
		"together at the rotation": {time.RFC3339, [4]int{1, 15, 12, 22}, false},
		"in one minute":            {minutes, [4]int{1, 40, 50, 70}, false},
		"by turns":                 {time.RFC3339, [4]int{1, 15, 8, 22}, true},
		"by turns, in local time":  {time.DateTime, [4]int{1, 15, 8, 22}, true},
	} {
		file := "time," + header
		for i, second := range test.seconds {
			row := seeds[i/2].rows("me", uint64(i%2))
			file += fmt.Sprintf("%s,%d%s", start.Add(time.Duration(second)*time.Second).Format(test.layout), i, row)
		}
		report := c.audit(file)
		if strings.Contains(report.Summary, seedsOutOfStep) != test.isOutOfStep || (report.Grade == verify.GradeUnproven) != test.isOutOfStep {
			t.Errorf("%s: %s", name, report.Line())
		}
	}
}

func TestWithoutTimesTheRowsGiveTheOrderOfTheSeeds(t *testing.T) {
	t.Parallel()
	c := newCasino(t)
	a, b := c.played("me", 2), c.played("me", 2)
	a0, a1, b0, b1 := "a"+a.rows("me", 0), "a"+a.rows("me", 1), b.rows("me", 0), b.rows("me", 1)
	for name, test := range map[string]struct {
		files      []string
		isShuffled bool
	}{
		"in order":      {[]string{header + a0 + a1 + b0 + b1}, false},
		"newest first":  {[]string{header + b1 + b0 + a1 + a0}, false},
		"several files": {[]string{header + a0 + b0, header + a1 + b1}, false},
		"by turns":      {[]string{header + a0 + b0 + a1 + b1}, true},
	} {
		report := c.audit(test.files...)
		if strings.Contains(fmt.Sprint(report.Concerns), "back and forth") != test.isShuffled {
			t.Errorf("%s: %v", name, report.Concerns)
		}
	}
}

// The successor numbers a channel from 0 again.
func TestSeedsKeepTheirOrderAcrossAMove(t *testing.T) {
	t.Parallel()
	c, successor := newCasino(t), logtest.Start(t)
	c.played("me", 0)
	before := c.played("me", 1)
	policy, err := trust.ParsePolicy(logtest.PolicyOf(successor, c.log))
	logtest.Must(t, err)
	moved, after := successor.Readmit(c.Operator), newSeed(t, 2)
	moved.Send(moved.Commit(after.hash, tag, 0, moved.Publish("stake")), api.Start(after.hash, 0, tag, "me"))
	moved.Send(api.Reveal(after.hash, after.text, 1))
	reader, err := remote.New(remote.Config{Policy: policy, Transport: online.HTTP(nil)})
	logtest.Must(t, err)
	early, late := time.Now().Format(time.RFC3339), time.Now().Add(100*time.Second).Format(time.RFC3339)
	for _, times := range [][2]string{{early, late}, {late, early}} {
		file := "time," + header + times[0] + ",0" + before.rows("me", 0) + times[1] + ",1" + after.rows("me", 0)
		report := runAudit(t, audit.Options{Log: reader, Operator: operator}, "", file)
		if strings.Contains(report.Summary, seedsOutOfStep) != (times[0] == late) {
			t.Errorf("%s: %s", times, report.Line())
		}
	}
}

// The times are local, so only their order counts.
func TestPinsDoNotProveBetsThatGoBackInAQueue(t *testing.T) {
	t.Parallel()
	log, chain := logtest.Start(t), beacontest.Local()
	casino, rules, start := log.Admit(operator), chain.Rules("crash-beacon"), time.Now().UTC().Truncate(time.Minute)
	casino.Send(api.Rules(rules.Document()))
	game, _ := rules.Game("")
	var pins []*verify.Pin
	var bets []string
	for seq := range uint64(2) {
		secret, hash := logtest.NewSeed()
		round := chain.Round(chain.After(start.Add(3*time.Minute)) + 10*seq)
		casino.Send(casino.Commit(hash, "crash", seq, rules.ID()), api.Round(hash, round.Number))
		judge := verify.Judge{Log: log.Remote, Beacons: bls.Verifier{}}
		_, pin, err := judge.BeforePlay(t.Context(), verify.Claim{Hash: hash, Tag: "crash", RulesID: rules.ID()})
		logtest.Must(t, err)
		pins = append(pins, pin)
		casino.Send(api.StartSalted(hash, 0, round.Signature.String()), api.Reveal(hash, secret, 1))
		roller, err := game.Roller(derive.Inputs{ServerSeed: secret, Salt: round.Signature.String()})
		logtest.Must(t, err)
		outcome, err := roller.Roll(0)
		logtest.Must(t, err)
		bets = append(bets, fmt.Sprintf(",crash,%s,%s\n", hash, outcome))
	}
	early, late := start.Add(175*time.Second).Format(time.DateTime), start.Add(185*time.Second).Format(time.DateTime)
	for want, rows := range map[verify.Grade]string{
		verify.GradeProven:  early + bets[0] + late + bets[1],
		verify.GradeMatches: early + bets[1] + late + bets[0],
	} {
		report := runAudit(t, audit.Options{Log: log.Remote, Rules: rules, Pins: pins, Beacons: bls.Verifier{}}, "", "placed at,game,hash,result\n"+rows)
		if report.Grade != want {
			t.Errorf("want %s, got %s", want, report.Line())
		}
	}
}
