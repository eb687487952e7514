package audit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestARewrittenBetIsNoRepeat(t *testing.T) {
	s := newSeed(t, 0)
	roll, _ := s.roll("dice", "me", 0, nil).Number()
	lost := func(side string, offset float64) string {
		return fmt.Sprintf("target,condition,stake,payout,%s%.2f,%s,1,0,%s", header, roll+offset, side, s.rows("me", 0))
	}
	for _, rewritten := range []string{lost("under", -1), lost("over", 1)} {
		expect(t, offline(s, rewritten, lost("over", -1)), 3, counts{Verified: 2}, audit.Conflict, audit.Unpaid)
	}
	mines := func(count string) string {
		return "mines," + header + count + "," + s.row("me", 0, "mines", s.roll("mines", "me", 0, map[string]string{"mines": count}))
	}
	expect(t, offline(s, mines("3"), mines("4")), 3, counts{Verified: 2}, audit.Conflict)
	expect(t, offline(s, mines("3"), mines("3")), 0, counts{Verified: 1, Repeated: 1})
	// The second record could be checked if it had its hash, and must not vanish behind the first.
	expect(t, offline(s, header+s.rows("me", 0)+"b1,,,,dice,5\nb1,,me,1,dice,5\n"), 3, counts{Verified: 1, NoSeedData: 1, Repeated: 1})
}

func TestRulesOfPairsDoNotFailAChain(t *testing.T) {
	c := newCrashChain(t)
	s := c.played("me", 1)
	dice, crash := header+s.rows("me", 0), "game,"+crashHeader+"crash,"+c.row(105, c.links[5], 0)
	expect(t, runAudit(t, audit.Options{Log: c.log.Remote, Rules: builtin("stake")}, "", dice, crash), 0, counts{Verified: 2})
	expect(t, offline(s, dice, crash), 0, counts{Verified: 2})

	// A chain in place of the player's own seed pair ignores their client seed, and their tag.
	posing := "client seed," + crashHeader + "me," + c.row(105, "", 0)
	expect(t, runAudit(t, audit.Options{Log: c.log.Remote, Operator: operator, Rules: builtin("stake")}, "", posing), 1, counts{Mismatch: 1}, audit.FailedCheck)
	expectOpen(t, c.audit(posing), "client-seed")
}

func expectOpen(t *testing.T, report *audit.Report, id verify.CheckID) {
	t.Helper()
	checks := report.Seeds[0].Runs[0].Checks
	if !slices.ContainsFunc(checks, func(c verify.Check) bool { return c.ID == id && c.State == verify.Open }) {
		t.Errorf("no check %s is open: %+v", id, checks)
	}
}

func TestAHashThatIsOffTheChainIsNotAwaitingReveal(t *testing.T) {
	c := newCrashChain(t)
	expect(t, c.audit(crashHeader+c.row(130, newSeed(t, 1).text, 0)), 1, counts{Mismatch: 1}, audit.FailedCheck)
}

func TestADisputedKeyMakesNoMismatch(t *testing.T) {
	c := newCrashChain(t)
	s := c.played("me", 1)
	theft := c.Send(api.StartSalted(c.links[0], 125, "pepper"), api.Reveal(c.links[0], c.links[30].String(), 30))
	c.log.Register(api.Revoke(c.Key, theft.Index-2))
	expect(t, c.audit(crashHeader+c.row(105, "", 0)+c.row(128, "", 0)), 0, counts{Verified: 2}) // the thief's salt counts for nothing
	expect(t, c.audit(header+s.row("me", 0, "dice", falseRoll)), 3, counts{InDoubt: 1})
}

// ownRules returns stake's rules with one change.
func ownRules(t *testing.T, from, to string) *derive.Rules {
	rules, err := derive.Parse(bytes.Replace(builtin("stake").Document(), []byte(from), []byte(to), 1))
	logtest.Must(t, err)
	return rules
}

func TestASaltThatNoLogFixesIsADoubt(t *testing.T) {
	c, s, rules := newCasino(t), newSeed(t, 0), ownRules(t, "{client}", "{client}{salt}")
	c.Send(api.Rules(rules.Document()), c.Commit(s.hash, tag, 0, rules.ID()))
	c.Send(api.Reveal(s.hash, s.text, 1))
	report := c.audit("salt," + header + "e," + s.row("m", 0, "dice", s.roll("dice", "me", 0, nil)))
	expect(t, report, 3, counts{InDoubt: 1})
	expectOpen(t, report, verify.CheckSalt)
}

func TestCellsThatHoldMoreStayOutOfOutputs(t *testing.T) {
	s := newSeed(t, 0)
	const private = `"{""mines"":3,""user"":""account-7"",""ip"":""192.0.2.10""}"`
	report := offline(s, "params,"+header+private+","+s.row("me", 0, "mines", "1 2 3")+","+s.row("me", 1, "tarot", private)+","+s.row("me", 2, "tarot", "192.0.2.10"))
	expect(t, report, 1, counts{Mismatch: 1, Unsupported: 2}, audit.WrongResult)
	evidence, _, err := report.Evidence(t.Context())
	logtest.Must(t, err)
	outputs := bytes.NewBuffer(evidence)
	logtest.Must(t, report.WriteCSV(outputs))
	if text := outputs.String(); strings.Contains(text, "account-7") || strings.Contains(text, "192.0.2") || !strings.Contains(text, "mines=3") {
		t.Errorf("the outputs:\n%s", text)
	}
}

func TestASeedWhoseOnlyRowIsBad(t *testing.T) {
	c := newCasino(t)
	rows := header + c.played("me", 1).rows("me", 0) + strings.Repeat("b", 300) + newSeed(t, 99).rows("me", 0)
	expect(t, c.audit(rows), 3, counts{Verified: 1, BadRows: 1})
}

func TestALineCannotEndAFileQuietly(t *testing.T) {
	s := newSeed(t, 0)
	bet := func(nonce uint64, result any) string {
		return fmt.Sprintf(`{"hash":"%s","clientSeed":"me","game":"dice","nonce":%d,"result":%v}`+"\n", s.hash, nonce, result)
	}
	file := bet(0, s.roll("dice", "me", 0, nil)) + `{"format":"seedlog-audit-report/v1"}` + "\n" + bet(1, falseRoll)
	expect(t, offline(s, file), 1, counts{Verified: 1, Mismatch: 1, BadRows: 1}, audit.WrongResult)
}

func TestAStakeCannotSpoilTheReport(t *testing.T) {
	s := newSeed(t, 0)
	for _, stake := range []string{"1e-320", "0." + strings.Repeat("0", 319) + "1"} {
		_, err := json.Marshal(offline(s, "target,condition,stake,payout,"+header+"50,over,"+stake+",1000,"+s.rows("me", 0)))
		logtest.Must(t, err)
	}
}
