package audit_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/player/audit/page"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func check(t *testing.T, policy *trust.Policy, file []byte) (verify.Status, string) {
	t.Helper()
	report, err := player.CheckFile(&verify.Judge{Beacons: bls.Verifier{}}, policy, file)
	logtest.Must(t, err)
	return report.Grade.Status(), strings.Join(report.Statements, "\n")
}

func TestEvidence(t *testing.T) {
	c := newCrashChain(t)
	s := c.played("me", 3)
	rows := header + s.rows("me", 0, 1) + s.row("me", 2, "dice", 10.25)
	for name, test := range map[string]struct {
		report *audit.Report
		bets   int
		says   string
	}{
		"mismatch":    {c.audit(rows), 1, "wrong result: bet b2, nonce 2"},
		"clean":       {c.audit(header + s.rows("me", 0, 1)), 2, "2 of 2 bets matching"},
		"client seed": {c.audit(header + s.rows("other", 0)), 1, "shows another client seed"},
		"no log":      {offline(s, rows, header+s.rows("me", 2)), 2, "conflict: bet b2"},
		"chain":       {c.audit(crashHeader + c.row(125, "", 1) + c.row(130, c.links[30], 0)), 1, "wrong result: bet, nonce 125"},
	} {
		file, bets, err := test.report.Evidence(t.Context())
		logtest.Must(t, err)
		if status, says := check(t, c.log.Policy, file); status != 3 || bets != test.bets || !strings.Contains(says, test.says) {
			t.Errorf("%s: status %d for %d bets:\n%s", name, status, bets, says)
		}
	}

	// Only what the casino has signed proves itself.
	swapped := c.commit()
	c.Send(api.Reveal(swapped.hash, newSeed(t, 99).text, 1))
	signed, _, err := c.audit(header + swapped.rows("me", 0)).Evidence(t.Context())
	logtest.Must(t, err)
	if status, says := check(t, c.log.Policy, signed); status != 0 {
		t.Errorf("status %d for a signed mismatch:\n%s", status, says)
	}

	file, _, err := c.audit(rows).Evidence(t.Context())
	logtest.Must(t, err)
	if bytes.Contains(file, []byte(tag)) || bytes.Contains(file, []byte("file0")) {
		t.Errorf("it holds a typed tag or a file's name:\n%s", file)
	}
	if status, _ := check(t, logtest.Start(t).Policy, file); status != 1 {
		t.Errorf("status %d under another log's policy", status)
	}
	for old, altered := range map[string]string{
		"10.25": s.roll("dice", "me", 2, nil).String(), `"mismatch"`: `"verified"`, `"nonce": 2`: `"nonce": 1`, `"wrong result:`: `"unpaid win:`,
		operator: "other.example", `"hash": "` + s.hash.String(): `"hash": "` + newSeed(t, 9).hash.String(), `"bundle": "c2`: `"bundle": "c3`,
	} {
		changed := bytes.Replace(file, []byte(old), []byte(altered), 1)
		for _, forged := range [][]byte{changed, audit.WithChecksum(t, changed)} {
			if status, _ := check(t, c.log.Policy, forged); status != 1 {
				t.Errorf("status %d with %s for %s", status, altered, old)
			}
		}
	}
}

func TestOutputsHoldNoAccountAndNoMarkup(t *testing.T) {
	s := newSeed(t, 0)
	const private = `"ip":"192.0.2.10","userId":"account-7","user":{"id":"account-7"}`
	record := func(id, client, game string, nonce, result any) string {
		return fmt.Sprintf(`{%s,"id":%q,"clientSeed":%q,"game":%q,"currency":%[4]q,"nonce":%v,"result":%v,"amount":1,"payout":0,"hash":"%s"}`+"\n", private, id, client, game, nonce, result, s.hash)
	}
	report := offline(s, record("=1+1", "@x;-2", "dice", 0, falseRoll)+record("", "me", "<script>", 1, 5)+record("", "me", "dice", 2, s.roll("dice", "me", 2, nil))+
		record("", "me", "dice", `"192.0.2.10"`, 1)+record("", "me", "dice", 3, `"192.0.2.10"`)+"{"+private+",}\n")
	expect(t, report, 1, counts{Verified: 1, Mismatch: 1, Unsupported: 1, BadRows: 3}, audit.WrongResult)

	var table, html bytes.Buffer
	logtest.Must(t, report.WriteCSV(&table))
	logtest.Must(t, page.Write(&html, report))
	text, err := json.Marshal(report)
	logtest.Must(t, err)
	evidence, _, err := report.Evidence(t.Context())
	logtest.Must(t, err)
	for _, output := range []string{table.String(), html.String(), string(text), string(evidence)} {
		if strings.Contains(output, "192.0.2") || strings.Contains(output, "account-7") {
			t.Errorf("it holds private data:\n%s", output)
		}
	}
	if page := strings.ToLower(html.String()); strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script") || !strings.Contains(page, "dice rolls") {
		t.Errorf("the page:\n%s", page)
	}
	// An audit of a folder meets the outputs of the last one.
	expect(t, offline(s, header+s.rows("me", 0), table.String(), string(text), string(evidence)), 0, counts{Verified: 1})
	rows, err := csv.NewReader(&table).ReadAll()
	if err != nil || len(rows) != 5 || rows[1][2] != "'=1+1" || rows[1][4] != "'@x;'-2" || rows[1][9] != "mismatch" {
		t.Errorf("%v: %q", err, rows)
	}
}

func TestEvidenceIsNotCalledAlteredUnderAPolicyWithMoreLogs(t *testing.T) {
	c := newCasino(t)
	file, _, err := c.audit(header + c.played("me", 1).row("me", 0, "dice", falseRoll)).Evidence(t.Context())
	logtest.Must(t, err)
	policy, err := trust.ParsePolicy(logtest.PolicyOf(c.log, logtest.Start(t)))
	logtest.Must(t, err)
	if report, err := player.CheckFile(new(verify.Judge), policy, file); err != nil || report.Grade != verify.GradeUnproven {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestOversizeEvidenceIsRefused(t *testing.T) {
	for bets, want := range map[int]string{5001: "over 5000 bets", 1_000_000: "too many parts"} {
		file := fmt.Sprintf(`{"format":%q,"seeds":[{"bets":[%s{}]}]}`, audit.EvidenceFormat, strings.Repeat("{},", bets-1))
		if _, err := player.CheckFile(new(verify.Judge), nil, []byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d bets: %v", bets, err)
		}
	}
}

func FuzzAudit(f *testing.F) {
	s := newSeed(f, 0)
	f.Add("target,condition,stake,payout," + header + "50,over,1,2," + s.rows("me", 1))
	for game, state := range stakeStates(s, 0, 0) {
		f.Add(fmt.Sprintf(`[{"nonce":0,"clientSeed":"me","hash":"%s","state%s":%s}]`, s.hash, game, state))
	}
	honest := header + s.rows("me", 0)
	f.Fuzz(func(t *testing.T, file string) {
		report := runAudit(t, audit.Options{Rules: builtin("stake")}, s.text, honest, file)
		_, err := json.Marshal(report)
		logtest.Must(t, err)
		logtest.Must(t, page.Write(new(bytes.Buffer), report))
		if evidence, _, err := report.Evidence(t.Context()); err == nil {
			_, err := audit.CheckEvidence(nil, evidence, nil)
			logtest.Must(t, err)
		}
	})
}

// FuzzAddSeeds holds that no text beside a seed keeps it from being found.
func FuzzAddSeeds(f *testing.F) {
	s := newSeed(f, 0)
	f.Add(`{"seed": "a=b", "game": 130}`)
	f.Add("Game #130: " + s.hash.String())
	honest := header + s.rows("me", 0)
	f.Fuzz(func(t *testing.T, text string) {
		if report := runAudit(t, audit.Options{Rules: builtin("stake")}, s.text+" "+text, honest); report.Counts.Verified != 1 {
			t.Error(report.Line())
		}
	})
}

func FuzzCheckEvidence(f *testing.F) {
	c := newCasino(f)
	file, _, err := c.audit(header + c.played("me", 1).row("me", 0, "dice", falseRoll)).Evidence(f.Context())
	logtest.Must(f, err)
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) {
		if report, err := audit.CheckEvidence(c.log.Policy, audit.WithChecksum(t, file), bls.Verifier{}); err == nil && len(report.Statements) == 0 {
			t.Error("it passed, and shows nothing")
		}
	})
}
