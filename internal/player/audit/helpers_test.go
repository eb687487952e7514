package audit_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
)

const (
	operator = "casino.example"
	tag      = "a-player"
	header   = "id,hash,client seed,nonce,game,result\n"
)

func builtin(name string) *derive.Rules {
	rules, _ := derive.Builtin(name)
	return rules
}

// serverSeed is the same in every run, so that no test can match by chance.
type serverSeed struct {
	t    testing.TB
	text string
	hash api.Hash
}

func newSeed(t testing.TB, n uint64) serverSeed {
	text := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, "seed ", n)))
	return serverSeed{t, text, sha256.Sum256([]byte(text))}
}

func (s serverSeed) roller(game, client string, params map[string]string) *derive.Roller {
	g, err := builtin("stake").Game(game)
	logtest.Must(s.t, err)
	roller, err := g.Roller(derive.Inputs{ServerSeed: s.text, ClientSeed: client, Params: params})
	logtest.Must(s.t, err)
	return roller
}

func (s serverSeed) roll(game, client string, nonce uint64, params map[string]string) derive.Outcome {
	outcome, err := s.roller(game, client, params).Roll(nonce)
	logtest.Must(s.t, err)
	return outcome
}

// rows returns honest dice bets, to go under header.
func (s serverSeed) rows(client string, nonces ...uint64) (text string) {
	for _, nonce := range nonces {
		text += s.row(client, nonce, "dice", s.roll("dice", client, nonce, nil))
	}
	return text
}

func (s serverSeed) row(client string, nonce uint64, game string, result any) string {
	return fmt.Sprintf("b%d,%s,%s,%d,%s,%v\n", nonce, s.hash, client, nonce, game, result)
}

// casino logs seeds on one channel of a real log, under the rules "stake".
type casino struct {
	*logtest.Operator
	named string // what the player gives as its name
	t     testing.TB
	log   *logtest.Log
	rules api.Hash
	tag   string
	seq   uint64
}

func newCasino(t testing.TB) *casino {
	log := logtest.Start(t)
	op := log.Admit(operator)
	return &casino{Operator: op, t: t, log: log, rules: op.Publish("stake"), tag: tag}
}

func (c *casino) draw() (serverSeed, api.Statement) {
	s := newSeed(c.t, c.seq)
	c.seq++
	return s, c.Commit(s.hash, c.tag, c.seq-1, c.rules)
}

func (c *casino) commit() serverSeed {
	s, commit := c.draw()
	c.Send(commit)
	return s
}

// played logs a seed's whole life.
func (c *casino) played(client string, bets int64) serverSeed {
	s, commit := c.draw()
	c.Send(commit, api.Start(s.hash, 0, c.tag, client))
	c.Send(api.Reveal(s.hash, s.text, bets))
	return s
}

func (c *casino) audit(files ...string) *audit.Report {
	c.t.Helper()
	return runAudit(c.t, audit.Options{Log: c.log.Remote, Operator: c.named, Tag: c.tag}, "", files...)
}

func offline(s serverSeed, files ...string) *audit.Report {
	s.t.Helper()
	return runAudit(s.t, audit.Options{Rules: builtin("stake")}, s.text, files...)
}

func runAudit(t testing.TB, options audit.Options, seeds string, files ...string) *audit.Report {
	t.Helper()
	a := audit.New(options)
	a.SetReach(500_000)
	a.AddSeeds(seeds)
	for i, file := range files {
		a.Read(fmt.Sprint("file", i), strings.NewReader(file))
	}
	report, err := a.Run(t.Context())
	logtest.Must(t, err)
	sum := 0
	for _, count := range report.Counts.List() {
		sum += count.Records
	}
	if sum != report.Records {
		t.Errorf("the counts add up to %d, of %d records", sum, report.Records)
	}
	return report
}

func expect(t testing.TB, report *audit.Report, status verify.Status, counts audit.Counts, findings ...audit.FindingKind) {
	t.Helper()
	var found []audit.FindingKind
	for _, finding := range report.Findings {
		found = append(found, finding.Kind)
	}
	if report.Grade.Status() != status || report.Counts != counts || fmt.Sprint(found) != fmt.Sprint(findings) {
		t.Errorf("status %d, %+v\nwant   %d, %+v and the findings %q\n%+v\n%+v\n%+v", report.Grade.Status(), report.Counts, status, counts, findings, report.Findings, report.Concerns, report.Problems)
	}
}
