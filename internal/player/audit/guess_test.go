package audit_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	profiles "github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// pinnedSeed is a seed that a careful player has pinned and played, so that only its records can lower a grade.
type pinnedSeed struct {
	serverSeed
	rules   *derive.Rules
	client  string
	options audit.Options
}

func newPinnedSeed(t *testing.T, rules *derive.Rules) *pinnedSeed {
	log, secret := logtest.Start(t), verify.NewSecret()
	casino, s := log.Admit(operator), newSeed(t, 0)
	casino.Send(api.Rules(rules.Document()), casino.Commit(s.hash, secret.Tag(operator), 0, rules.ID()))
	_, pin, err := (&verify.Judge{Log: log.Remote, Secret: secret}).BeforePlay(t.Context(), verify.Claim{Hash: s.hash})
	logtest.Must(t, err)
	casino.Send(api.Reveal(s.hash, s.text, api.Uncounted))
	return &pinnedSeed{s, rules, pin.ClientSeed(secret), audit.Options{Log: log.Remote, Secret: secret, Pins: []*verify.Pin{pin}, Rules: rules}}
}

func (p *pinnedSeed) outcome(name string, nonce int) derive.Outcome {
	game, err := p.rules.Game(name)
	logtest.Must(p.t, err)
	roller, err := game.Roller(derive.Inputs{ServerSeed: p.text, ClientSeed: p.client, Params: nil})
	logtest.Must(p.t, err)
	outcome, err := roller.Roll(uint64(nonce))
	logtest.Must(p.t, err)
	return outcome
}

// file has the results of those games, from nonce 0 on, and calls each of them by one name.
func (p *pinnedSeed) file(called string, games ...string) string {
	text := header
	for nonce, game := range games {
		text += p.row(p.client, uint64(nonce), called, strings.TrimSuffix(p.outcome(game, nonce).String(), "x"))
	}
	return text
}

func expectGrade(t *testing.T, report *audit.Report, grade verify.Grade, says string) {
	t.Helper()
	if report.Grade != grade || !strings.Contains(report.Summary, says) {
		t.Errorf("want %s and %q, got %s", grade, says, report.Line())
	}
}

func TestAGuessedGameNeitherProvesNorFails(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, builtin("stake"))
	told := p.options
	told.Reading.Defaults = map[records.Field]string{records.Game: "dice"}
	const guessed = "which game"
	expectGrade(t, runAudit(t, p.options, "", p.file("dice", "dice", "dice")), verify.GradeProven, "")
	expectGrade(t, runAudit(t, told, "", p.file("", "dice", "dice")), verify.GradeProven, "")
	// The player bet on dice, and the casino served limbo's numbers.
	expectGrade(t, runAudit(t, p.options, "", p.file("", "limbo", "limbo")), verify.GradeMatches, guessed)
	expectGrade(t, runAudit(t, told, "", p.file("limbo", "limbo", "limbo")), verify.GradeMatches, guessed)
	// An honest export of two games, which names neither.
	mixed := p.file("", "dice", "dice", "dice", "limbo")
	expectGrade(t, runAudit(t, p.options, "", mixed), verify.GradeUnproven, "may be of another game")
	expectGrade(t, runAudit(t, told, "", mixed), verify.GradeFailed, "")
}

func TestANameOfTwoFormulasProvesNeither(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, builtin("bcgame"))
	p.options.Casino = profiles.Named("bcgame")
	expectGrade(t, runAudit(t, p.options, "", p.file("dice", "classic-dice", "classic-dice")), verify.GradeMatches, "which game")
	expectGrade(t, runAudit(t, p.options, "", p.file("dice", "classic-dice-old", "classic-dice-old")), verify.GradeMatches, "which game")
}

func TestALayoutGivesNoChoiceOfTiles(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, builtin("stake"))
	drawn := func(shift int64) string {
		var tiles []int64
		for _, tile := range p.outcome("keno", 0).Values() {
			tiles = append(tiles, tile+shift)
		}
		list, _ := json.Marshal(tiles)
		return fmt.Sprintf(`[{"id":"1","data":{"gameName":"keno","nonce":0,"clientSeed":%q,"serverSeedHash":"%s","stateKeno":{"drawnNumbers":%s}}}]`, p.client, p.hash, list)
	}
	game, _ := p.rules.Game("keno")
	expectGrade(t, runAudit(t, p.options, "", drawn(0)), verify.GradeProven, "")
	expectGrade(t, runAudit(t, p.options, "", drawn(1-2*game.Display().First)), verify.GradeMatches, "count from another number")
}

// slotRules has a game whose slots, as numbers, are all prizes of its table too.
func slotRules(t *testing.T) *derive.Rules {
	const game = `"games":{"spin":{"pay":{"kind":"slots","pays":["1","2","0"]},"result":{"block":"draw","of":3}},` +
		`"walk":{"pay":{"kind":"steps","pays":["1.1","1.5","3"]},"result":{"block":"draw","first":2,"of":2}},`
	rules, err := derive.Parse([]byte(strings.NewReplacer(`"games":{`, game, "classic", "house").Replace(string(builtin("classic").Document()))))
	logtest.Must(t, err)
	return rules
}

func TestResultsAreReadInOneWay(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, slotRules(t))
	slot := func(nonce int, called string) string {
		return p.row(p.client, uint64(nonce), called, p.outcome("spin", nonce))
	}
	prize := func(nonce int, called string) string {
		return p.row(p.client, uint64(nonce), called, (p.outcome("spin", nonce).Values()[0]+1)%3)
	}
	check := func(files ...string) *audit.Report { return runAudit(t, p.options, "", files...) }
	expectGrade(t, check(header+slot(0, "spin")+slot(1, "spin")), verify.GradeProven, "")
	expectGrade(t, check(header+prize(0, "spin")+prize(1, "spin")), verify.GradeProven, "")
	expectGrade(t, check(header+prize(0, "spin")+prize(1, "spin")+slot(2, "spin")), verify.GradeFailed, "")
	// The casino shows whichever is less, and spells the game to suit.
	expectGrade(t, check(header+prize(0, "spin")+slot(1, "Spin")), verify.GradeMatches, "some as multipliers")
	// Two honest programs have each recorded a part.
	expectGrade(t, check(header+slot(0, "spin")+slot(1, "spin"), header+prize(2, "spin")), verify.GradeUnproven, "accuses nobody")
}

func TestAMultiplierIsHeldAgainstTheSteps(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, slotRules(t))
	walked := func(multiplier string) *audit.Report {
		return runAudit(t, p.options, "", "steps,"+header+"2,"+p.row(p.client, 0, "walk", multiplier))
	}
	expectGrade(t, walked("1.5x"), verify.GradeProven, "")
	expectGrade(t, walked("1.1x"), verify.GradeUnproven, "")
}

func TestOnlyAGamesOwnNumberProvesItsPlace(t *testing.T) {
	t.Parallel()
	log, chain := logtest.Start(t), beacontest.Local()
	casino, rules := log.Admit(operator), chain.Rules("crash-chain-beacon")
	round := chain.Round(chain.After(time.Now().Add(time.Minute)))
	link := func(number int) api.Hash { return rules.Envelope().Commit.Walk(newSeed(t, 0).hash, uint64(40-number)) }
	casino.Send(api.Rules(rules.Document()), casino.Commit(link(0), "crash", 0, rules.ID()), api.Round(link(0), round.Number))
	judge := &verify.Judge{Log: log.Remote, Beacons: bls.Verifier{}}
	_, pin, err := judge.BeforePlay(t.Context(), verify.Claim{Hash: link(0), Tag: "crash", Rules: rules})
	logtest.Must(t, err)
	casino.Send(api.StartSalted(link(0), 1, round.Signature.String()), api.Reveal(link(0), link(40).String(), 40))
	game, _ := rules.Game("")
	// played takes pairs: the id that a bet's game had, and the game that the casino served.
	played := func(column string, pairs ...int) *audit.Report {
		text := "terminating hash,game," + column + ",game hash,result\n"
		for i := 0; i < len(pairs); i += 2 {
			roller, err := game.Roller(derive.Inputs{ServerSeed: link(pairs[i+1]).String(), Salt: round.Signature.String()})
			logtest.Must(t, err)
			outcome, err := roller.Roll(0)
			logtest.Must(t, err)
			text += fmt.Sprintf("%s,crash,%d,%s,%s\n", link(0), pairs[i], link(pairs[i+1]), outcome)
		}
		return runAudit(t, audit.Options{Log: log.Remote, Tag: "crash", Rules: rules, Pins: []*verify.Pin{pin}, Beacons: bls.Verifier{}}, "", text)
	}
	const chosen = "which of the chain's games"
	expectGrade(t, played("game id", 1, 1, 2, 2, 3, 3), verify.GradeProven, "")
	expectGrade(t, played("game number", 1, 18, 2, 19, 3, 20), verify.GradeFailed, "")
	expectGrade(t, played("game id", 1, 18, 2, 19, 3, 20), verify.GradeMatches, chosen)
	expectGrade(t, played("game id", 1, 5, 2, 17, 3, 31), verify.GradeMatches, chosen)
	expectGrade(t, played("game id", 1, 5), verify.GradeMatches, chosen)
	expectGrade(t, played("remark", 1, 5, 2, 17), verify.GradeMatches, chosen)

	judge.Pins = verify.NewPinMap(pin)
	roller, err := game.Roller(derive.Inputs{ServerSeed: link(5).String(), Salt: round.Signature.String()})
	logtest.Must(t, err)
	outcome, _ := roller.Roll(0)
	for nonces, want := range map[*derive.Range]verify.Grade{nil: verify.GradeMatches, {First: 5, Last: 5}: verify.GradeProven} {
		verdict, err := judge.Verify(t.Context(), verify.Claim{
			Hash: link(0), Tag: "crash", Rules: rules, ServerSeed: link(5).String(), Nonces: nonces, Expect: []string{outcome.String()},
		})
		if logtest.Must(t, err); verdict.Grade != want {
			t.Errorf("want %s, got %s", want, verdict.Line())
		}
	}
}

func TestChainsWithTheSameNumbersFailNobody(t *testing.T) {
	t.Parallel()
	old := newCrashChain(t)
	next := &crashChain{casino: old.casino}
	for position := range next.links {
		next.links[position] = derive.Text.Walk(newSeed(t, 8).hash, uint64(40-position))
	}
	end := next.links[0]
	old.Send(api.Commit(end, api.Channel(operator, "crash"), 1, builtin("stake-crash").ID(), time.Time{}),
		api.StartSalted(end, 101, crashSalt), api.Reveal(end, next.links[20].String(), 20))
	for _, withHashes := range []bool{false, true} {
		row := func(c *crashChain, number int) string {
			link := ""
			if withHashes {
				link = c.links[number-100].String()
			}
			return fmt.Sprintf("crash,%d,%s,%.2f\n", number, link, c.point(number))
		}
		report := old.audit("game,game number,game hash,crash point\n" + row(old, 119) + row(next, 101) + row(next, 102))
		expectGrade(t, report, verify.GradeUnproven, "accuses nobody")
	}
}

func TestEvidenceSurvivesOddBytes(t *testing.T) {
	t.Parallel()
	c := newCasino(t)
	s := c.played("me", 2)
	report := c.audit(header + "caf\xe9" + s.row("me", 0, "dice", falseRoll) + s.row("me", 1, "dice", "5\xe9"))
	file, _, err := report.Evidence(t.Context())
	logtest.Must(t, err)
	_, err = audit.CheckEvidence(c.log.Policy, file, nil)
	logtest.Must(t, err)
}

func TestEvidenceNamesWhomItAccuses(t *testing.T) {
	t.Parallel()
	log, s := logtest.Start(t), newSeed(t, 0)
	unsafe := ownRules(t, "{server}", "x")
	copycat := log.Admit("copycat.example")
	copycat.Send(api.Rules(unsafe.Document()), copycat.Commit(s.hash, tag, 0, unsafe.ID()))
	copycat.Send(api.Reveal(s.hash, s.text, 1))
	file, _, err := runAudit(t, audit.Options{Log: log.Remote, Operator: "copycat.example"}, "", header+s.rows("me", 0)).Evidence(t.Context())
	logtest.Must(t, err)
	checked, err := audit.CheckEvidence(log.Policy, file, nil)
	logtest.Must(t, err)
	if !checked.Wrongdoing || !strings.Contains(checked.Claim, "copycat.example") || strings.Contains(checked.Claim, "record") {
		t.Errorf("the claim is %q", checked.Claim)
	}
}

func TestALogThatHidesAPinnedSeedIsNoLackOfALog(t *testing.T) {
	t.Parallel()
	p := newPinnedSeed(t, builtin("stake"))
	p.options.Log, p.options.AbsentFrom = nil, "log.example"
	expectGrade(t, runAudit(t, p.options, p.text, p.file("dice", "dice")), verify.GradeUnproven, "you hold a receipt")
}

func TestAChoiceThatTheTableLacksHidesNoPayout(t *testing.T) {
	t.Parallel()
	const game = `"games":{"spin":{"pay":{"kind":"slots","tables":[{"pays":["2","3"],"when":{"risk":"low"}},{"pays":["4","5"],"when":{"risk":"high"}}]},` +
		`"result":{"block":"draw","of":2}},`
	rules, err := derive.Parse([]byte(strings.NewReplacer(`"games":{`, game, "classic", "house").Replace(string(builtin("classic").Document()))))
	logtest.Must(t, err)
	p := newPinnedSeed(t, rules)
	unpaid := func(risk string) *audit.Report {
		return runAudit(t, p.options, "", "risk,stake,payout,"+header+risk+",1,0,"+p.row(p.client, 0, "spin", p.outcome("spin", 0)))
	}
	expectGrade(t, unpaid("high"), verify.GradeUnproven, "unpaid")
	expectGrade(t, unpaid("hi"), verify.GradeMatches, "has no entry")
}

func TestUnnamedGamesFailNobodyWithoutALog(t *testing.T) {
	t.Parallel()
	s := newSeed(t, 0)
	p := &pinnedSeed{serverSeed: s, rules: builtin("stake"), client: "me"}
	expectGrade(t, offline(s, p.file("", "dice", "dice", "dice", "limbo")), verify.GradeUnproven, "may be of another game")
}
