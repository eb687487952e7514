package audit_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

const roundsHeader = "hash,server seed,salt,drand round,result,placed at\n"

// sharedGame is a game on a local chain.
type sharedGame struct {
	t     testing.TB
	chain beacontest.Chain
	rules *derive.Rules
}

func newSharedGame(t testing.TB, rules string) sharedGame {
	chain := beacontest.Local()
	return sharedGame{t, chain, chain.Rules(rules)}
}

// row is game n, whose record names the round n while its salt is that of another, and whose bet
// is dated so long after the round was due.
func (x sharedGame) row(n, salting uint64, after time.Duration) string {
	seed, salt := newSeed(x.t, n), x.chain.Sign(salting).String()
	game, err := x.rules.Game("")
	logtest.Must(x.t, err)
	roller, err := game.Roller(derive.Inputs{ServerSeed: seed.text, Salt: salt})
	logtest.Must(x.t, err)
	outcome, err := roller.Roll(0)
	logtest.Must(x.t, err)
	return fmt.Sprintf("%s,%s,%s,%d,%s,%s\n", seed.hash, seed.text, salt, n, outcome, x.chain.Due(n).Add(after).Format(time.RFC3339))
}

func (x sharedGame) honest(count uint64) string {
	var rows strings.Builder
	for n := range count {
		rows.WriteString(x.row(n+1, n+1, -10*time.Second))
	}
	return rows.String()
}

func (x sharedGame) auditWith(beacons beacon.Verifier, file string) *audit.Report {
	x.t.Helper()
	return runAudit(x.t, audit.Options{Rules: x.rules, Beacons: beacons}, "", file)
}

func (x sharedGame) audit(file string) *audit.Report { return x.auditWith(bls.Verifier{}, file) }

// counted counts its calls, and fails them if it has an error.
type counted struct {
	calls atomic.Int64
	err   error
}

func (c *counted) Verify(chain beacon.Chain, rounds []beacon.Round) ([]bool, error) {
	c.calls.Add(1)
	if c.err != nil {
		return nil, c.err
	}
	return bls.Verifier{}.Verify(chain, rounds)
}

func TestAPickedSaltIsFoundAmongHonestRounds(t *testing.T) {
	x, beacons := newSharedGame(t, "crash-beacon"), new(counted)
	honest := roundsHeader + x.honest(20)
	report := x.auditWith(beacons, honest)
	if expect(t, report, 0, counts{Verified: 20}); report.Grade != verify.GradeMatches || beacons.calls.Load() != 1 {
		t.Errorf("%s after %d checks; want matches after one", report.Grade, beacons.calls.Load())
	}
	report = x.audit(honest + x.row(21, 22, -10*time.Second))
	expect(t, report, 1, counts{Verified: 20, Mismatch: 1}, audit.FailedCheck)
	if found := report.Findings[0]; found.Bet.Line != 22 || !strings.Contains(found.Reason, "not round 21") {
		t.Errorf("the finding is %s", found)
	}

	file, _, err := report.Evidence(t.Context())
	logtest.Must(t, err)
	checked, err := audit.CheckEvidence(nil, file, bls.Verifier{})
	if err != nil || !strings.Contains(strings.Join(checked.Statements, "\n"), "not round 21") {
		t.Errorf("the evidence shows %+v, %v", checked, err)
	}
	away := errors.New("no download")
	if _, err := audit.CheckEvidence(nil, file, &counted{err: away}); !errors.Is(err, away) {
		t.Errorf("evidence that cannot be checked gives %v", err)
	}
}

func TestARoundsTimeIsHeldAgainstTheBets(t *testing.T) {
	x := newSharedGame(t, "crash-beacon")
	for _, c := range []struct {
		column  string
		after   time.Duration
		status  verify.Status
		summary string
	}{
		{"placed at", -20 * time.Second, 0, "No log was asked"},
		{"placed at", 2 * time.Second, 0, "nothing shows that the bet came first"},
		{"placed at", 20 * time.Second, 3, "after round 9000 came out"},
		{"time", 20 * time.Second, 0, "nothing shows that the bet came first"},
		{"time", 10 * time.Minute, 3, "after round 9000 came out"},
		{"time", -10 * time.Minute, 0, "No log was asked"}, // only built-in games are known to be short
	} {
		// The first row is in time, and the second is of the same game.
		report := x.audit(strings.Replace(roundsHeader, "placed at", c.column, 1) + x.row(9000, 9000, -15*time.Second) + x.row(9000, 9000, c.after))
		if report.Grade.Status() != c.status || !strings.Contains(report.Summary, c.summary) {
			t.Errorf("%s, %v after: %s", c.column, c.after, report.Line())
		}
	}
	local := strings.Replace(x.row(9000, 9000, 3*time.Hour), "Z\n", "\n", 1)
	expect(t, x.audit(roundsHeader+strings.Replace(local, "T", " ", 1)), 0, counts{Verified: 1})

	dice := newSharedGame(t, "d6-beacon") // its rolls follow the round
	expect(t, dice.audit("nonce,"+roundsHeader+"0,"+dice.row(9000, 9000, time.Hour)), 0, counts{Verified: 1})
}

func TestAGuessAtTheRoundsAccusesNobody(t *testing.T) {
	x := newSharedGame(t, "crash-beacon")
	var shifted, numbered string
	for n := range uint64(6) {
		shifted += x.row(n+1, n+2, -10*time.Second)
		numbered += x.row(n+1, n+90_000, 90_000*time.Second)
	}
	report := x.audit(roundsHeader + shifted)
	expect(t, report, 3, counts{InDoubt: 6})
	file, _, err := report.Evidence(t.Context())
	if err != nil || strings.Contains(string(file), "mismatch") {
		t.Errorf("the evidence accuses: %v\n%s", err, file)
	}

	plain := strings.Replace(roundsHeader, "drand round", "round", 1)
	expect(t, x.audit(plain+numbered), 0, counts{Verified: 6})
	expect(t, x.audit(plain+x.row(1, 2, -10*time.Second)), 1, counts{Mismatch: 1}, audit.FailedCheck)
	undated := strings.Replace(plain, "placed at", "remark", 1)
	expect(t, x.audit(undated+x.honest(3)+x.row(4, 5, 0)), 1, counts{Verified: 3, Mismatch: 1}, audit.FailedCheck)
	expect(t, x.audit(roundsHeader+x.honest(1)+strings.Replace(x.row(2, 2, 0), ",2,", ",2.8E+07,", 1)), 3, counts{Verified: 1, BadRows: 1})
}

func TestLeavingARoundOutHidesNoSalt(t *testing.T) {
	x := newSharedGame(t, "crash-beacon")
	bare := strings.Replace(x.row(7, 8, 0), ",7,", ",,", 1)
	expect(t, x.audit(roundsHeader+x.honest(2)+bare), 3, counts{Verified: 2, InDoubt: 1})
	options := audit.Options{Rules: x.rules, Beacons: bls.Verifier{}}
	expect(t, runAudit(t, options, "", roundsHeader+x.honest(2), roundsHeader+bare), 0, counts{Verified: 3})
}

func TestOneRoundSaltsAHashChain(t *testing.T) {
	x := newSharedGame(t, "crash-chain-beacon")
	game, _ := x.rules.Game("")
	salt, link := x.chain.Sign(9000).String(), newSeed(t, 1).hash
	history := "game number,game hash,result,placed at\n"
	for number := 3; number > 0; number-- {
		roller, err := game.Roller(derive.Inputs{ServerSeed: link.String(), Salt: salt})
		logtest.Must(t, err)
		outcome, err := roller.Roll(0)
		logtest.Must(t, err)
		history += fmt.Sprintf("%d,%s,%s,%d\n", number, link, outcome, x.chain.Due(9000).Unix()+int64(number)*3600)
		link = derive.Text.Walk(link, 1)
	}
	run := func(round string) *audit.Report {
		defaults := map[records.Field]string{records.Hash: link.String(), records.Salt: salt, records.Round: round}
		return runAudit(t, audit.Options{Rules: x.rules, Beacons: bls.Verifier{}, Reading: records.Options{Defaults: defaults}}, "", history)
	}
	expect(t, run("9000"), 0, counts{Verified: 3})
	expect(t, run("9001"), 1, counts{Mismatch: 3}, audit.FailedCheck)
}

func TestRoundsThatCannotBeCheckedDoNotPass(t *testing.T) {
	x, broken := newSharedGame(t, "crash-beacon"), &counted{err: errors.New("no download")}
	expect(t, x.auditWith(broken, roundsHeader+x.honest(6)), 3, counts{InDoubt: 6})
	expect(t, x.auditWith(nil, roundsHeader+x.honest(6)), 3, counts{InDoubt: 6})
	if broken.calls.Load() != 1 {
		t.Errorf("it was tried %d times", broken.calls.Load())
	}
}

func TestTheRoundOfALoggedSalt(t *testing.T) {
	c, round := newCasino(t), beacontest.Recorded()
	c.rules, c.tag = c.Publish("crash-beacon"), "crash"
	s := c.commit()
	c.Send(api.StartSalted(s.hash, 0, round.Signature.String()))
	c.Send(api.Reveal(s.hash, s.text, 1))
	game, _ := builtin("crash-beacon").Game("")
	roller, err := game.Roller(derive.Inputs{ServerSeed: s.text, Salt: round.Signature.String()})
	logtest.Must(t, err)
	outcome, err := roller.Roll(0)
	logtest.Must(t, err)
	run := func(number uint64) *audit.Report {
		file := fmt.Sprintf("hash,game,drand round,result\n%s,crash,%d,%s\n", s.hash, number, outcome)
		return runAudit(t, audit.Options{Log: c.log.Remote, Operator: operator, Beacons: bls.Verifier{}}, "", file)
	}
	expect(t, run(round.Number), 3, counts{InDoubt: 1}) // the casino named no round
	expect(t, run(round.Number+1), 1, counts{Mismatch: 1}, audit.FailedCheck)
}

func TestATablesRunningNumberIsNoNonce(t *testing.T) {
	c, round := newCasino(t), beacontest.Recorded()
	c.rules, c.tag = c.Publish("d6-beacon"), "dice"
	s := c.commit()
	c.Send(api.StartSalted(s.hash, 0, round.Signature.String()))
	c.Send(api.Reveal(s.hash, s.text, 1))
	run := func(number int) *audit.Report {
		return c.audit(fmt.Sprintf("hash,game,game number,result\n%s,dice,%d,6 6\n", s.hash, number))
	}
	expect(t, run(500), 3, counts{InDoubt: 1}, audit.BeyondCount)
	expect(t, run(0), 1, counts{Mismatch: 1}, audit.WrongResult)
}

// go test -run '^$' -bench Rounds ./internal/player/audit
func BenchmarkRounds(b *testing.B) {
	const rounds = 10_000
	x := newSharedGame(b, "crash-beacon")
	file := roundsHeader + x.honest(rounds-1) + x.row(rounds, 1, -10*time.Second)
	for b.Loop() {
		expect(b, x.audit(file), 1, counts{Verified: rounds - 1, Mismatch: 1}, audit.FailedCheck)
	}
	b.ReportMetric(float64(b.N*rounds)/b.Elapsed().Seconds(), "rounds/s")
}
