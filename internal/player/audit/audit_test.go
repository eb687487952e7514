package audit_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

type counts = audit.Counts

func TestEveryStatus(t *testing.T) {
	c := newCasino(t)
	s, live, unlogged := c.played("me", 9), c.commit(), newSeed(t, 99)
	expect(t, c.audit(header+s.rows("me", 0, 1, 2)+"slot,,,,Fruit,\n"), 0, counts{Verified: 3, NoSeedData: 1})
	expect(t, c.audit(header+"slot,,,,Fruit,\n"), 3, counts{NoSeedData: 1})

	for name, test := range map[string]struct {
		row  string
		want counts
	}{
		"unrevealed":        {live.rows("me", 0), counts{AwaitingReveal: 1}},
		"unlogged":          {unlogged.rows("me", 0), counts{NotLogged: 1}},
		"unknown game":      {s.row("me", 1, "tarot", 3), counts{Unsupported: 1}},
		"missing parameter": {s.row("me", 1, "mines", "1 2 3"), counts{Unsupported: 1}},
		"unreadable result": {s.row("me", 1, "dice", "win"), counts{BadRows: 1}},
		"no result":         {s.row("me", 1, "dice", ""), counts{BadRows: 1}},
		"no client seed":    {s.row("", 1, "dice", 5), counts{NoSeedData: 1}},
		"no hash":           {"b,,me,1,dice,5\n", counts{NoSeedData: 1}},
		"no nonce":          {fmt.Sprintf("b,%s,me,,dice,5\n", s.hash), counts{NoSeedData: 1}},
		"bad hash":          {"b,5958e9,me,1,dice,5\n", counts{BadRows: 1}},
		"rounded seed":      {s.row("1.23457E+11", 1, "dice", 5), counts{BadRows: 1}},
		"not UTF-8":         {s.row("caf\xe9", 1, "dice", 5), counts{BadRows: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			test.want.Verified = 1
			report := c.audit(header + test.row + s.rows("me", 2))
			expect(t, report, 3, test.want)
			if test.want.BadRows > 0 && !strings.HasPrefix(report.Problems[0].String(), "file0:2: ") {
				t.Errorf("problems: %v", report.Problems)
			}
		})
	}
}

// falseRoll is a roll that dice can give, and that no seed of these tests does.
const falseRoll = 99.99

func TestPrecision(t *testing.T) {
	s := newSeed(t, 0)
	rapid.Check(t, func(rt *rapid.T) {
		game, nonce := rapid.SampledFrom([]string{"dice", "limbo"}).Draw(rt, "game"), rapid.Uint64Range(0, 1e6).Draw(rt, "nonce")
		roll, _ := s.roll(game, "me", nonce, nil).Number()
		noisy := roll + map[string]float64{"dice": 4e-15 * roll, "limbo": 0.0042}[game]
		if report := offline(s, header+s.row("me", nonce, game, noisy)); report.Counts.Verified != 1 {
			rt.Errorf("%v for %v: %+v", noisy, roll, report.Counts)
		}
		if roll <= map[string]float64{"dice": 0.01, "limbo": 1}[game] {
			return // a cent below is no outcome, or is 0, which may be a filler
		}
		report := offline(s, header+s.row("me", nonce, game, fmt.Sprintf("%.2f", roll-0.01)))
		if report.Grade.Status() != 1 || *report.Findings[0].Bet.Nonce != nonce || report.Findings[0].Bet.ID != fmt.Sprint("b", nonce) {
			rt.Errorf("a cent below %v: %+v", roll, report)
		}
	})
}

func TestClientSeeds(t *testing.T) {
	c := newCasino(t)
	s := c.commit()
	c.Send(api.Start(s.hash, 0, tag, "one"), api.Start(s.hash, 3, tag, " two "), api.Start(s.hash, 6, tag, "one"), api.Reveal(s.hash, s.text, 9))

	report := c.audit(header + s.rows("one", 0, 1, 7, 8) + s.rows(" two ", 3, 5))
	expect(t, report, 0, counts{Verified: 6})
	if runs := report.Seeds[0].Runs; len(runs) != 3 || runs[1].ClientSeed != " two " {
		t.Errorf("runs: %+v", runs)
	}
	// The rolls follow from this client seed, but the log shows another.
	expect(t, c.audit(header+s.rows("one", 2, 3, 4)), 3, counts{Verified: 1, InDoubt: 2})
}

func TestFailedOrOpenSeedVerifiesNothing(t *testing.T) {
	c := newCasino(t)
	s := c.played("me", 2)
	rows := header + s.rows("me", 0, 1)
	log := c.log.Remote
	expect(t, runAudit(t, audit.Options{Log: log, Operator: operator, Tag: "another"}, "", rows), 3, counts{InDoubt: 2})
	expect(t, runAudit(t, audit.Options{Log: log, Operator: operator, Rules: builtin("stake-2020")}, "", rows), 1, counts{Mismatch: 2}, audit.FailedCheck)
	expect(t, runAudit(t, audit.Options{Log: log, Operator: "other.example"}, "", rows), 3, counts{NotLogged: 2})

	swapped := c.commit()
	c.Send(api.Reveal(swapped.hash, newSeed(t, 99).text, 1))
	report := c.audit(header + swapped.rows("me", 0))
	if expect(t, report, 1, counts{Mismatch: 1}, audit.FailedCheck); report.Findings[0].Basis != verify.Signed {
		t.Errorf("a signed mismatch: %+v", report.Findings)
	}

	late := c.commit()
	c.Send(api.Start(late.hash, 5, tag, "me"), api.Reveal(late.hash, late.text, 7))
	expect(t, c.audit(header+late.rows("me", 4, 5, 6)), 3, counts{Verified: 2, NotLogged: 1})

	// A seed from the player's files shows a false result, but does not stand in for the log's reveal.
	private := c.commit()
	report = runAudit(t, audit.Options{Log: log, Operator: operator}, private.text, header+private.rows("me", 0)+private.row("me", 1, "dice", falseRoll))
	expect(t, report, 1, counts{AwaitingReveal: 1, Mismatch: 1}, audit.WrongResult)

	copycat := c.log.Admit("copycat.example")
	copycat.Send(copycat.Commit(s.hash, "x", 0, copycat.Publish("classic")))
	expect(t, runAudit(t, audit.Options{Log: log}, "", rows), 3, counts{NotLogged: 2})
	expect(t, c.audit(rows), 0, counts{Verified: 2})

	c.log.Register(api.Revoke(c.Key, 1))
	expect(t, c.audit(rows), 3, counts{NotLogged: 2})
}

func TestPinnedClientSeed(t *testing.T) {
	c, secret := newCasino(t), verify.NewSecret()
	c.tag = secret.Tag(operator)
	derived := secret.ClientSeed(operator, newSeed(t, 0).hash, c.rules)
	pinned, other := c.played(derived, 1), c.played("me", 1)
	rows := header + pinned.row("", 0, "dice", pinned.roll("dice", derived, 0, nil)) + other.row("", 0, "dice", other.roll("dice", "me", 0, nil))
	expect(t, runAudit(t, audit.Options{Log: c.log.Remote, Secret: secret}, "", rows), 3, counts{Verified: 1, NoSeedData: 1})
}

func TestLookUpsGoInBatchesAndHoldOnlyHashes(t *testing.T) {
	c := newCasino(t)
	const seeds = 640
	rows := header
	for range seeds / 32 {
		var commits, reveals []api.Statement
		for range 32 {
			s, commit := c.draw()
			commits, reveals = append(commits, commit), append(reveals, api.Reveal(s.hash, s.text, 1))
			rows += s.rows("private", 0)
		}
		c.Send(commits...)
		c.Send(reveals...)
	}
	var requests atomic.Int32
	log, err := remote.New(remote.Config{Policy: c.log.Policy, Transport: func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		if requests.Add(1); strings.Trim(string(body), "0123456789abcdef\n") != "" || strings.Contains(url, tag) || strings.Contains(url, "private") {
			t.Errorf("it sent %s with %.200s", url, body)
		}
		return online.HTTP(nil)(ctx, url, body)
	}})
	logtest.Must(t, err)
	if expect(t, runAudit(t, audit.Options{Log: log, Tag: tag}, "", rows), 0, counts{Verified: seeds}); requests.Load() > 5 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestGapsAndCount(t *testing.T) {
	c := newCasino(t)
	s := c.played("me", 8)
	report := c.audit(header + s.rows("me", 12, 1, 2, 5, 6))
	expect(t, report, 3, counts{Verified: 5}, audit.BeyondCount)
	roll := func(nonce uint64) string { return s.roll("dice", "me", nonce, nil).String() }
	want := []string{"nonce 0 would have rolled, as dice: " + roll(0), "nonces 3 to 4 would have rolled, as dice: " + roll(3) + ", " + roll(4), "nonce 7 would have rolled, as dice: " + roll(7)}
	if seed := report.Seeds[0]; fmt.Sprint(seed.Gaps) != fmt.Sprint(want) || seed.Missing != 4 || seed.Beyond != 1 || report.Grade.StrictStatus() != 3 {
		t.Errorf("got %+v", seed)
	}

	vast := offline(s, header+s.rows("me", 5, 1<<63, 1<<64-1)).Seeds[0]
	if len(vast.Gaps) != 3 || len(vast.Gaps[1].Rolls) != 70 || vast.Missing != 1<<64-3 {
		t.Errorf("vast gaps: %+v", vast)
	}
}

func TestRepeatsAndConflicts(t *testing.T) {
	s := newSeed(t, 0)
	first := header + s.rows("me", 0, 1)
	expect(t, offline(s, first, header+s.rows("me", 1, 2)+"slot,,,,Fruit,\nslot,,,,Fruit,\n"), 0, counts{Verified: 3, NoSeedData: 1, Repeated: 2})
	expect(t, offline(s, first, header+s.row("me", 1, "dice", falseRoll)), 1, counts{Verified: 2, Mismatch: 1}, audit.WrongResult, audit.Conflict)
	expect(t, offline(s, first, header+s.row("me", 1, "limbo", s.roll("limbo", "me", 1, nil))), 3, counts{Verified: 3}, audit.Conflict)
	expect(t, offline(s, first+"another"+s.rows("me", 1)), 3, counts{Verified: 3}, audit.Conflict)

	unrevealed := offline(newSeed(t, 1), header+s.row("me", 0, "limbo", 3.06)+s.row("me", 1, "dice", 5), header+s.row("me", 0, "Limbo", 3.0633)+s.row("me", 1, "dice", 5.01))
	expect(t, unrevealed, 3, counts{AwaitingReveal: 3, Repeated: 1}, audit.Conflict)
}

func TestSeedsAreJoinedByHashing(t *testing.T) {
	a, b, none := newSeed(t, 0), newSeed(t, 1), newSeed(t, 2)
	beside := func(s serverSeed, shown string) string { return shown + "," + s.rows("me", 0) }
	options, withSeeds := audit.Options{Rules: builtin("stake")}, "server seed,"+header
	rows := header + a.rows("me", 0) + b.rows("me", 0)
	for _, seeds := range []string{b.text + "\r\n" + a.text, fmt.Sprintf(`[{"seed":%q},{"x":%q}]`, a.text, b.text), "seed=" + a.text + ";" + b.text} {
		expect(t, runAudit(t, options, seeds, rows), 0, counts{Verified: 2})
	}
	expect(t, runAudit(t, options, "", rows, fmt.Sprintf("hash,seed\n%s,%s\n", a.hash, b.text)), 3, counts{Verified: 1, AwaitingReveal: 1})
	expect(t, runAudit(t, options, "", withSeeds+beside(a, none.text)+beside(b, a.text)), 3, counts{Verified: 1, AwaitingReveal: 1})
	expect(t, runAudit(t, options, "", withSeeds+beside(a, a.text)+beside(b, "not yet revealed")), 3, counts{Verified: 1, AwaitingReveal: 1})
	expect(t, runAudit(t, options, "", withSeeds+beside(a, a.text)+beside(b, none.text)), 1, counts{Verified: 1, Mismatch: 1}, audit.FailedCheck)

	c := newCasino(t)
	c.played("me", 1)
	expect(t, c.audit(strings.ReplaceAll(withSeeds+beside(a, a.text), a.hash.String(), "")), 0, counts{Verified: 1})
	expect(t, c.audit(withSeeds+beside(a, none.text)), 1, counts{Mismatch: 1}, audit.FailedCheck)
}

func TestUnnamedGame(t *testing.T) {
	s := newSeed(t, 0)
	rows := func(game string, last any) string {
		return header + s.row("me", 0, "", s.roll(game, "me", 0, nil)) + s.row("me", 1, "", s.roll(game, "me", 1, nil)) + s.row("me", 2, "", last)
	}
	expect(t, offline(s, rows("dice", falseRoll)), 3, counts{Verified: 2, InDoubt: 1})
	expect(t, offline(s, rows("roulette", 5)), 3, counts{Unsupported: 3})
}

func TestSettlement(t *testing.T) {
	s := newSeed(t, 0)
	bet := func(nonce uint64, game, side string, offset float64, payout string) string {
		roll, _ := s.roll(game, "me", nonce, nil).Number()
		return fmt.Sprintf("%.2f,%s,1,%s,", roll+offset, side, payout) + s.row("me", nonce, game, roll)
	}
	const priced = "target,condition,stake,payout," + header
	for row, unpaid := range map[string]bool{
		bet(0, "dice", "above", -0.01, "0"): true, bet(0, "dice", "Under", 0.01, "0"): true, bet(0, "limbo", "", 0, "0"): true,
		bet(0, "dice", "above", 0, "0"): false, bet(0, "dice", "below", -0.01, "0"): false, bet(0, "limbo", "", 0.01, "0"): false,
		bet(0, "dice", "", -1, "0"): false, bet(0, "dice", "above", -1, ""): false, bet(0, "dice", "above", -1, "900"): false,
	} {
		if report := offline(s, priced+row); (report.Grade.Status() == 3) != unpaid || unpaid != slices.ContainsFunc(report.Findings, func(f audit.Finding) bool { return f.Kind == audit.Unpaid }) {
			t.Errorf("%s: %+v", row, report.Findings)
		}
	}

	rows, wins := priced, 0.0
	for nonce := range uint64(400) {
		roll, _ := s.roll("dice", "me", nonce, nil).Number()
		payout := 0.0
		if roll < 25 {
			payout, wins = 7.6, wins+1
		}
		rows += fmt.Sprintf("25,under,2,%g,", payout) + s.rows("me", nonce)
	}
	got := offline(s, rows).Returns[0]
	if want := fmt.Sprintf("dice: 400 bets staked 800 and returned %.2f%%. The wins imply a house edge of 5.01%%, "+
		"so expect 94.99%% in the long run, and luck can explain the difference.", wins*7.6/8); got.String() != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestChannel(t *testing.T) {
	c := newCasino(t)
	judge := &verify.Judge{Log: c.log.Remote}
	if _, err := audit.ListChannel(t.Context(), judge, operator, tag); err == nil {
		t.Error("an empty channel gave no error")
	}
	c.played("me", 4)
	c.Send(api.Start(c.commit().hash, 0, tag, "me"))
	c.commit()
	active := c.commit()
	c.Send(api.Start(active.hash, 0, tag, "me"))
	c.commit()
	_, pin, err := judge.BeforePlay(t.Context(), verify.Claim{Hash: active.hash})
	logtest.Must(t, err)
	judge.Pins = verify.NewPinMap(pin)
	channel, err := audit.ListChannel(t.Context(), judge, operator, tag)
	logtest.Must(t, err)
	const want = "[revealed after 4 bets retired but unrevealed skipped (retired but unrevealed) active, pinned next]"
	if fmt.Sprint(channel) != want || channel.Status() != 0 {
		t.Errorf("got %v", channel)
	}
	c.Send(api.Reveal(active.hash, newSeed(t, 99).text, 1))
	if channel, _ = audit.ListChannel(t.Context(), judge, operator, tag); channel.Status() != 1 || !channel[3].Mismatch {
		t.Errorf("after a mismatch: %v", channel)
	}
}
