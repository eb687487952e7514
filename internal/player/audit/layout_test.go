package audit_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// How an export is written must neither hide a cheat nor fail an honest casino.

// table writes honest dice bets from nonce 0 on, with further columns that cells fills in.
func (s serverSeed) table(columns string, bets uint64, cells func(nonce uint64, roll float64) string) string {
	text := "hash,client seed,nonce,game," + columns + "\n"
	for nonce := range bets {
		roll, _ := s.roll("dice", "me", nonce, nil).Number()
		if rest := cells(nonce, roll); rest != "" {
			text += fmt.Sprintf("%s,me,%d,dice,%s\n", s.hash, nonce, rest)
		}
	}
	return text
}

// expectConcern demands a grade, and a concern of that grade with that id.
func expectConcern(t *testing.T, report *audit.Report, grade verify.Grade, id verify.CheckID) {
	t.Helper()
	found := slices.ContainsFunc(report.Concerns, func(c verify.Concern) bool { return c.ID == id && c.Grade == grade })
	if report.Grade != grade || !found {
		t.Errorf("%s\nwant %s, with the check %s: %+v", report.Line(), grade, id, report.Concerns)
	}
}

func TestAWinWithABlankPayoutIsUnpaid(t *testing.T) {
	s := newSeed(t, 0)
	paying := func(win, loss string) string {
		return s.table("roll,target,direction,stake,payout", 20, func(_ uint64, roll float64) string {
			payout := loss
			if roll < 50 {
				payout = win
			}
			return fmt.Sprintf("%.2f,50,under,1,%s", roll, payout)
		})
	}
	for _, nothing := range []string{"0", "", "-", "null", "-1"} {
		expectConcern(t, offline(s, paying(nothing, "0")), verify.GradeUnproven, verify.CheckPayout)
	}
	expect(t, offline(s, paying("1.98", "")), 0, counts{Verified: 20})
	expect(t, offline(s, paying("", "")), 0, counts{Verified: 20})
	expect(t, offline(s, paying("", ""), paying("1.98", "0")), 0, counts{Verified: 20, Repeated: 20})
	expectConcern(t, offline(s, paying("1.98", "0"), paying("", "0")), verify.GradeUnproven, verify.CheckPayout)
}

func TestACrashRoundThatPassedTheCashOutMustPay(t *testing.T) {
	c := newCrashChain(t)
	paying := func(payout string) string {
		rows := "target,stake,payout," + crashHeader
		for game := 101; game <= 110; game++ {
			rows += "1.2,100," + payout + "," + c.row(game, "", 0)
		}
		return rows
	}
	expectConcern(t, c.audit(paying("0")), verify.GradeUnproven, verify.CheckPayout)
	expect(t, c.audit(paying("105")), 0, counts{Verified: 10}) // cashed out by hand
}

func TestTheOrderOfTimes(t *testing.T) {
	s := newSeed(t, 0)
	for name, c := range map[string]struct {
		times string
		grade verify.Grade // of the nonces' check
	}{
		"in order":              {"2026-05-05T10:00:01Z 2026-05-05T10:00:09Z 2026-05-05T10:00:07Z", verify.GradeProven},
		"backwards":             {"2026-05-05T10:00:01Z 2026-05-05T10:00:30Z 2026-05-05T10:00:07Z", verify.GradeUnproven},
		"some without seconds":  {"2026-05-05T10:00:20Z 2026-05-05T10:00:50Z 2026-05-05T10:00Z", verify.GradeMatches},
		"some without a zone":   {"2026-05-05T10:00:01Z 2026-05-05T09:00:01 2026-05-05T10:00:07Z", verify.GradeProven}, // by the rows
		"days back, in no zone": {"2026-05-05T10:00:01Z 2026-05-03T09:00:01 2026-05-05T10:00:07Z", verify.GradeUnproven},
		"some undated":          {"2026-05-05T10:00:01Z - 2026-05-05T10:00:07Z", verify.GradeProven},
		"dates alone":           {"2026-05-15 2026-05-15 2026-05-16", verify.GradeProven},
		"dates backwards":       {"2026-05-15 2026-04-15 2026-05-16", verify.GradeUnproven},
		"end of summer time":    {"2026-10-25T02:59:01 2026-10-25T02:00:05 2026-10-25T02:01:05", verify.GradeProven},
		"the same on a Monday":  {"2026-10-26T02:59:01 2026-10-26T02:00:05 2026-10-26T02:01:05", verify.GradeUnproven},
		"twice in that night":   {"2026-10-25T02:59:01 2026-10-25T02:30:05 2026-10-25T02:01:05", verify.GradeUnproven},
	} {
		for _, column := range []string{"time", "Settled at", "updatedAt"} {
			report := offline(s, s.table("roll,"+column, 3, func(nonce uint64, roll float64) string {
				return fmt.Sprintf("%.2f,%s", roll, strings.Fields(c.times)[nonce])
			}))
			if checks := report.Seeds[0].Checks; checks.Grade() != c.grade {
				t.Errorf("%s, under %q: want %s, got %+v", name, column, c.grade, checks)
			}
		}
	}
}

func TestTheOrderOfUndatedRows(t *testing.T) {
	s := newSeed(t, 0)
	for _, c := range []struct {
		files []string
		grade verify.Grade
	}{
		{[]string{header + s.rows("me", 3, 2, 1, 0)}, verify.GradeProven},
		{[]string{header + s.rows("me", 3, 2), header + s.rows("me", 0, 1)}, verify.GradeProven},
		{[]string{header + s.rows("me", 1, 3, 0, 2)}, verify.GradeMatches},
	} {
		if checks := offline(s, c.files...).Seeds[0].Checks; checks.Grade() != c.grade {
			t.Errorf("want %s, got %+v for %q", c.grade, checks, c.files)
		}
	}
}

func TestOneNonceInTwoFiles(t *testing.T) {
	s := newSeed(t, 0)
	at := func(id, when string) string {
		return s.table("roll,id,time", 1, func(_ uint64, roll float64) string { return fmt.Sprintf("%.2f,%s,%s", roll, id, when) })
	}
	const ten = "2026-05-05T10:00:20Z"
	for _, same := range []string{at("", ten), at("", "2026-05-05T10:00Z"), at("", "2026-05-05 15:30:20"), at("a", "2026-05-05T10:02:00Z")} {
		expect(t, offline(s, at("a", ten), same), 0, counts{Verified: 1, Repeated: 1})
	}
	for _, again := range []string{at("", "2026-05-05T10:01:20Z"), at("b", "2026-05-05T10:01:20Z"), at("", "2026-05-05 15:33:20")} {
		expect(t, offline(s, at("a", ten), again), 3, counts{Verified: 2}, audit.Conflict)
	}
	for _, c := range [][2]string{{at("", ""), at("", "")}, {at("a", ""), at("", "")}, {at("", ten), at("", "")}} {
		if report := offline(s, c[0], c[1]); report.Counts.Repeated != 1 || !hasConcern(report, "served a roll twice") {
			t.Errorf("%q: %v", c, report.Concerns)
		}
	}
	for _, same := range []string{at("a", ""), at("", ten)} {
		if report := offline(s, same, same); hasConcern(report, "served a roll twice") {
			t.Errorf("%q: %v", same, report.Concerns)
		}
	}
	expectConcern(t, offline(s, at("", "2026-05-05 10:00:20"), at("", "2026-05-05 13:00:20")), verify.GradeMatches, verify.CheckNonce)
}

func TestSeedlessDiceUnderAnotherName(t *testing.T) {
	s := newSeed(t, 0)
	honest := s.table("roll,target,direction", 2, func(_ uint64, roll float64) string { return fmt.Sprintf("%.2f,50,under", roll) })
	expectConcern(t, offline(s, honest+",,,Classic Dice,77.00,50,under\n"), verify.GradeUnproven, verify.CheckRecords)
	report := offline(s, honest+",,,Lightning Dice,11,,\n")
	if report.Grade != verify.GradeMatches || !strings.Contains(report.Summary, "leaves out 1 record of other games") {
		t.Error(report.Line())
	}
}

func TestSkippedWinsShowWithoutADirection(t *testing.T) {
	s := newSeed(t, 0)
	losses := s.table("roll,target,stake,payout", 100, func(_ uint64, roll float64) string {
		if roll <= 50 {
			return ""
		}
		return fmt.Sprintf("%.2f,50,1,0", roll)
	})
	expectConcern(t, offline(s, losses), verify.GradeUnproven, verify.CheckNonce)
}

func TestAMisreadColumnFailsNoCasino(t *testing.T) {
	c := newCasino(t)
	s := c.played("me", 40)
	for name, write := range map[string]func(roll float64) string{
		"no point":    func(roll float64) string { return fmt.Sprintf("%.0f", 100*roll) },
		"one decimal": func(roll float64) string { return fmt.Sprintf("%.1f", roll) },
		"winnings":    func(roll float64) string { return fmt.Sprint(2 * math.Floor(roll/50)) },
	} {
		t.Run(name, func(t *testing.T) {
			report := c.audit(s.table("result", 40, func(_ uint64, roll float64) string { return write(roll) }))
			expectConcern(t, report, verify.GradeUnproven, verify.CheckResults)
		})
	}
	allFalse := s.table("result", 40, func(_ uint64, roll float64) string { return fmt.Sprintf("%.2f", math.Mod(roll+50, 100)) })
	expectConcern(t, c.audit(allFalse), verify.GradeFailed, verify.CheckResults)
}

func TestOneClientSeedForBetsAcrossAChange(t *testing.T) {
	c := newCasino(t)
	s := c.commit()
	c.Send(api.Start(s.hash, 0, tag, "me"), api.Start(s.hash, 2, tag, "new"), api.Reveal(s.hash, s.text, 4))
	options := audit.Options{Log: c.log.Remote, Tag: tag, Reading: records.Options{Defaults: map[records.Field]string{records.ClientSeed: "me"}}}
	unnamed := func(nonce uint64, client string) string {
		return s.row("", nonce, "dice", s.roll("dice", client, nonce, nil))
	}
	expect(t, runAudit(t, options, "", header+unnamed(1, "me")+unnamed(2, "new")), 3, counts{Verified: 1, InDoubt: 1})
	expect(t, runAudit(t, options, "", header+unnamed(1, "new")), 1, counts{Mismatch: 1}, audit.WrongResult)
}

func TestAcceptingOwnRulesFailsNoOtherSeed(t *testing.T) {
	c, own := newCasino(t), ownRules(t, `"stake"`, `"house"`)
	first := c.played("me", 1)
	c.Send(api.Rules(own.Document()))
	c.rules = own.ID()
	history := header + first.rows("me", 0) + c.played("me", 1).rows("me", 0)
	expect(t, runAudit(t, audit.Options{Log: c.log.Remote, Tag: tag, Rules: own}, "", history), 0, counts{Verified: 2})
	report := runAudit(t, audit.Options{Log: c.log.Remote, Tag: tag, Rules: builtin("stake")}, "", history)
	expect(t, report, 1, counts{Verified: 1, Mismatch: 1}, audit.FailedCheck)
}
