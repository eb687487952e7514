package audit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// playedUnder logs the first seed of another channel, and returns a file with its first bet.
func (c *casino) playedUnder(tag, rules, client string) string {
	s := newSeed(c.t, 1000+uint64(len(tag)))
	c.Send(c.Commit(s.hash, tag, 0, c.Publish(rules)))
	c.Send(api.Reveal(s.hash, s.text, 1))
	game, err := builtin(rules).Game("")
	logtest.Must(c.t, err)
	roller, err := game.Roller(derive.Inputs{ServerSeed: s.text, ClientSeed: client})
	logtest.Must(c.t, err)
	outcome, err := roller.Roll(0)
	logtest.Must(c.t, err)
	return header + s.row(client, 0, "", fmt.Sprintf("%q", outcome))
}

func expectEvidence(t *testing.T, c *casino, report *audit.Report, findings string) {
	t.Helper()
	file, _, err := report.Evidence(t.Context())
	logtest.Must(t, err)
	checked, err := audit.CheckEvidence(c.log.Policy, file, nil)
	logtest.Must(t, err)
	if !strings.Contains(fmt.Sprint(checked.Checks), "it shows "+findings) {
		t.Errorf("want %s, got %+v", findings, checked)
	}
}

func TestOneTagAndOneRulesForAMixedHistory(t *testing.T) {
	t.Parallel()
	chain, secret := newCrashChain(t), verify.NewSecret()
	c := chain.casino
	c.tag = secret.Tag(operator)
	table, crash := c.playedUnder("table:1", "d6", ""), crashHeader+chain.row(101, "", 0)
	dice := header + c.played("me", 1).rows("me", 0)
	for name, test := range map[string]struct {
		options audit.Options
		grade   verify.Grade
	}{
		"the player's tag":              {audit.Options{Tag: c.tag}, verify.GradeMatches},
		"a game's name":                 {audit.Options{Tag: "crash"}, verify.GradeMatches},
		"a table's tag, and the secret": {audit.Options{Tag: "table:1", Secret: secret}, verify.GradeMatches},
		"a table's tag alone":           {audit.Options{Tag: "table:1"}, verify.GradeUnproven},
		"the rules of the dice":         {audit.Options{Rules: builtin("stake")}, verify.GradeMatches},
		"other rules for the dice":      {audit.Options{Rules: builtin("classic")}, verify.GradeFailed},
	} {
		t.Run(name, func(t *testing.T) {
			test.options.Log, test.options.Operator = c.log.Remote, operator
			expectGrade(t, runAudit(t, test.options, "", dice, table, crash), test.grade, "")
		})
	}
	expectGrade(t, runAudit(t, audit.Options{Log: c.log.Remote, Rules: builtin("d6")}, "", table, crash), verify.GradeMatches, "")
	// A bet with a client seed is no shared game's, whatever rules the casino has put its seed under.
	withClientSeed := strings.Replace(table, ",,0,", ",me,0,", 1)
	expectGrade(t, runAudit(t, audit.Options{Log: c.log.Remote, Rules: builtin("stake")}, "", withClientSeed), verify.GradeFailed, "other rules")
}

func TestATagFailsNoSeedThatIsOlderThanItsChannel(t *testing.T) {
	t.Parallel()
	c := newCasino(t)
	before := c.playedUnder("old", "classic", "me")
	expectGrade(t, c.audit(before), verify.GradeUnproven, "no seed under that tag")
	own := header + c.played("me", 1).rows("me", 0)
	expectGrade(t, c.audit(before, own), verify.GradeUnproven, "began only after")
	expectEvidence(t, c, c.audit(before, own), "0 findings")
	after := c.playedUnder("someone else's", "classic", "me")
	expectGrade(t, c.audit(before, own, after), verify.GradeFailed, "not on the channel")
	expectEvidence(t, c, c.audit(after), "1 finding")

	retired := fmt.Sprintf("log %s\nquorum none", testenv.Signer(t, "retired.example").Key)
	policy, err := trust.ParsePolicy([]byte(strings.Replace(string(logtest.PolicyOf(c.log)), "quorum none", retired, 1)))
	logtest.Must(t, err)
	successor, err := remote.New(remote.Config{Policy: policy, Transport: online.HTTP(nil)})
	logtest.Must(t, err)
	expectGrade(t, runAudit(t, audit.Options{Log: successor, Tag: tag}, "", after), verify.GradeUnproven, "only the earlier log")
}

func TestAPresumedChainFailsOnlyTheBetsThatShowIt(t *testing.T) {
	t.Parallel()
	c := newCrashChain(t)
	other := &crashChain{casino: c.casino}
	for position := range other.links {
		other.links[position] = derive.Text.Walk(newSeed(t, 8).hash, uint64(40-position))
	}
	row := func(salt string, number int, link any, point float64) string {
		return fmt.Sprintf("crash,%s,%d,%v,%.2f\n", salt, number, link, point)
	}
	file := "game,salt,game number,game hash,crash point\n"
	for number := 110; number < 115; number++ {
		file += row("", number, c.links[number-100], c.point(number)) + row(crashSalt, number+5, "", c.point(number+5)) + row("", number-5, "", c.point(number-5))
	}
	for name, test := range map[string]struct {
		row   string
		grade verify.Grade
	}{
		"another table's hash":     {row("", 101, other.links[1], other.point(101)), verify.GradeUnproven},
		"another table's result":   {row("", 101, "", other.point(101)), verify.GradeUnproven},
		"another table's salt":     {row("pepper", 101, "", other.point(101)), verify.GradeUnproven},
		"a chain with no start":    {row("", 141, other.links[1], other.point(101)), verify.GradeUnproven},
		"its hash, a false result": {row("", 101, c.links[1], c.point(101)+1), verify.GradeFailed},
		"its salt, a false result": {row(crashSalt, 101, "", c.point(101)+1), verify.GradeFailed},
	} {
		t.Run(name, func(t *testing.T) { expectGrade(t, c.audit(file+test.row), test.grade, "") })
	}
	expectEvidence(t, c.casino, c.audit(file+row("", 101, other.links[1], c.point(101))), "0 findings")
	named := audit.Options{Log: c.log.Remote, Operator: operator}
	named.Reading.Defaults = map[records.Field]string{records.Hash: c.links[0].String()}
	expectGrade(t, runAudit(t, named, "", file+row("", 101, other.links[1], other.point(101))), verify.GradeFailed, "not the chain's link")

	end := other.links[0]
	c.Send(c.Commit(newSeed(t, 9).hash, "crash", 1, c.Publish("d6")))
	c.Send(api.Commit(end, api.Channel(operator, "crash"), 2, builtin("stake-crash").ID(), time.Time{}), api.StartSalted(end, 141, crashSalt))
	expectGrade(t, c.audit(file+row("", 141, other.links[1], other.point(101))), verify.GradeMatches, "")
}

func TestAChainIsNotFailedForItsSuccessorsSalt(t *testing.T) {
	t.Parallel()
	c, next := newCrashChain(t), newSeed(t, 8).hash
	c.Send(c.Commit(next, "crash", 1, builtin("stake-crash").ID()), api.StartSalted(next, 141, "announced"))
	verdict, pin, err := (&verify.Judge{Log: c.log.Remote}).BeforePlay(t.Context(), verify.Claim{Hash: c.links[0], Tag: "crash"})
	if logtest.Must(t, err); verdict.Grade != verify.GradeUnproven || pin != nil {
		t.Errorf("got %s", verdict.Line())
	}
}

func TestAnAssumedClientSeedSaysHowToSettleIt(t *testing.T) {
	t.Parallel()
	c, secret := newCasino(t), verify.NewSecret()
	c.tag = secret.Tag(operator)
	pinned := secret.ClientSeed(operator, newSeed(t, 0).hash, c.rules)
	file := header + c.played(pinned, 1).row("", 0, "dice", falseRoll)
	options := audit.Options{Log: c.log.Remote, Secret: secret}
	expectGrade(t, runAudit(t, options, "", file), verify.GradeUnproven, pinned+". If you played with it, that fails the casino. Give your client seed")
	options.Reading.Defaults = map[records.Field]string{records.ClientSeed: pinned}
	expectGrade(t, runAudit(t, options, "", file), verify.GradeFailed, "")
}

func TestClientSeedsAreTakenByteForByte(t *testing.T) {
	t.Parallel()
	s := newSeed(t, 0)
	for _, client := range []string{"a\r\nb", "a\nb", "a\rb", "null", "-", "N/A"} {
		for _, ending := range []string{"\n", "\r\n"} {
			file := func(result any) string {
				return fmt.Sprintf("hash,client seed,nonce,game,result%s%s,\"%s\",0,dice,%v%[1]s", ending, s.hash, client, result)
			}
			expectGrade(t, offline(s, file(s.roll("dice", client, 0, nil))), verify.GradeMatches, "")
			if records.IsBlank(client) { // it may mean that the export has none, until the player says otherwise
				expectGrade(t, offline(s, file(falseRoll)), verify.GradeUnproven, "client seed")
				told := audit.Options{Rules: builtin("stake"), Reading: records.Options{Defaults: map[records.Field]string{records.ClientSeed: client}}}
				expectGrade(t, runAudit(t, told, s.text, file(falseRoll)), verify.GradeFailed, "")
			}
		}
	}
}

func TestACancelledBetNeitherFailsNorPasses(t *testing.T) {
	t.Parallel()
	s := newSeed(t, 0)
	filler := s.row("me", 0, "dice", 50)
	object := fmt.Sprintf(`{"hash":"%s","clientSeed":"me","nonce":0,"game":"dice","result":50,`, s.hash)
	for _, file := range []string{"status," + header + "Cancelled," + filler, "is void," + header + "1," + filler, object + `"state":"void"}`, object + `"cancelled":true}`} {
		expectGrade(t, offline(s, file), verify.GradeUnproven, "marked as cancelled")
	}
	for _, file := range []string{"status," + header + "settled," + filler, object + `"cancelled":false}`} {
		expectGrade(t, offline(s, file), verify.GradeFailed, "")
	}
}

func TestAServerSeedCountsInTheSpellingThatOpensItsHash(t *testing.T) {
	t.Parallel()
	c := newCasino(t)
	s := c.played("me", 1)
	for _, shown := range []string{strings.ToUpper(s.text), "0x" + s.text} {
		beside := "server seed," + header + shown + ","
		expectGrade(t, c.audit(beside+s.rows("me", 0)), verify.GradeMatches, "")
		expectGrade(t, runAudit(t, audit.Options{Rules: builtin("stake")}, shown, header+s.rows("me", 0)), verify.GradeMatches, "")
		rolledAsShown := serverSeed{t, shown, s.hash}
		expectGrade(t, c.audit(beside+rolledAsShown.rows("me", 0)), verify.GradeFailed, "")
	}
}

func TestGameHashesThatFollowFromEachOtherAreAChain(t *testing.T) {
	t.Parallel()
	c := newCrashChain(t)
	file := "game number,game hash,crash point\n"
	for number := 110; number < 115; number++ {
		file += fmt.Sprintf("%d,%v,%.2fx\n", number, c.links[number-100], c.point(number))
	}
	expectGrade(t, c.audit(file), verify.GradeMatches, "5 of 5")
}
