package verify_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// house returns the rules "classic" under a name of a casino's own, with texts replaced.
func house(oldNew ...string) api.Statement {
	replacer := strings.NewReplacer(append(oldNew, `"name":"classic"`, `"name":"house"`)...)
	return api.Rules([]byte(replacer.Replace(builtin("classic").Document)))
}

func withCoin(sides string, oldNew ...string) api.Statement {
	return house(append(oldNew, `"games":{`, `"games":{"coin":{"result":{"block":"draw","of":`+sides+`}},`)...)
}

// playedUnder is the claim of a seed's first three bets on a game, as a document defines it.
func playedUnder(t *testing.T, rules api.Statement, name, client string) verify.Claim {
	parsed, err := derive.Parse([]byte(rules.Document))
	logtest.Must(t, err)
	game, err := parsed.Game(name)
	logtest.Must(t, err)
	roller, err := game.Roller(derive.Inputs{ServerSeed: serverSeed, ClientSeed: client})
	logtest.Must(t, err)
	claim := verify.Claim{Hash: seedHash, Operator: "casino", Game: name, ClientSeed: &client, Nonces: nonces(0, 2)}
	for nonce := range claim.Nonces.All() {
		outcome, err := roller.Roll(nonce)
		logtest.Must(t, err)
		claim.Expect = append(claim.Expect, outcome.String())
	}
	return claim
}

func TestAnAddedGameIsProvenOnlyWhereTheCasinoGainedNoChoice(t *testing.T) {
	own, fair, other := house(), withCoin("1000"), withCoin("999")
	documents := map[string]api.Statement{
		"fair": fair, "other": other,
		"redice":  withCoin("1000", "{nonce}", "{nonce}x"),
		"unsafe":  withCoin("1"),
		"unknown": house(`"version":1`, `"version":99`),
	}
	type change func(*verify.Claim)
	lying := func(c *verify.Claim) {
		other := "1"
		if c.Expect[1] == other {
			other = "0"
		}
		c.Expect[1] = "outcome:" + other
	}
	unaccepted := func(c *verify.Claim) { c.RulesID = api.Hash{} }
	atHour := func(hour time.Duration) change {
		return func(c *verify.Claim) { c.PlayedAt = epoch.Add(hour*time.Hour - 10*time.Minute) }
	}
	// Each step but "pin" is an entry, from entry 3 on. The player uses the last pin, and accepts the rules "fair".
	for name, c := range map[string]struct {
		steps, game string
		changes     []change
		grade       verify.Grade
		reason      string
	}{
		"added before the pin":       {"commit +fair pin reveal", "coin", nil, proven, ""},
		"added before the commit":    {"+fair commit pin reveal", "coin", nil, proven, ""},
		"the pin's file is lost":     {"commit +fair pin forget reveal", "coin", nil, proven, ""},
		"not accepted":               {"commit +fair pin reveal", "coin", []change{unaccepted}, matches, "own formula"},
		"a false result":             {"commit +fair pin reveal", "coin", []change{lying}, failed, "the seed gives"},
		"added after the pin":        {"commit pin +fair reveal", "coin", nil, matches, "may have known your client seed"},
		"and the pin is lost":        {"commit pin +fair forget reveal", "coin", nil, matches, "may have known your client seed"},
		"and pinned again":           {"commit pin +fair pin reveal", "coin", nil, matches, "may have known your client seed"},
		"and again on a new device":  {"commit pin start +fair forget pin reveal", "coin", nil, matches, "may have known your client seed"},
		"and a false result":         {"commit pin +fair reveal", "coin", []change{lying}, failed, "the seed gives"},
		"the old game stays proven":  {"commit pin +fair reveal", "dice", nil, proven, ""},
		"also without the pin":       {"commit pin +fair forget reveal", "dice", nil, proven, ""},
		"also without its name":      {"commit pin +fair reveal", "", nil, proven, ""},
		"an unnamed game differs":    {"commit pin +fair reveal", "", []change{lying}, unproven, "others were added"},
		"a late game is no excuse":   {"commit pin reveal +fair", "", []change{lying}, failed, "the seed gives"},
		"played before it was added": {"commit pin +fair reveal", "coin", []change{atHour(4)}, unproven, "before it was added"},
		"and by another formula":     {"commit pin +fair reveal", "coin", []change{atHour(4), lying}, unproven, "before it was added"},
		"played after it was added":  {"commit +fair pin reveal", "coin", []change{atHour(5)}, proven, ""},
		"added after the reveal":     {"commit pin reveal +fair", "coin", nil, unproven, "after the seed was revealed"},
		"and with another formula":   {"commit pin reveal +fair", "coin", []change{lying}, unproven, "after the seed was revealed"},
		"the first counts":           {"commit +fair +other pin reveal", "coin", nil, proven, ""},
		"and not the second":         {"commit +other +fair pin reveal", "coin", nil, failed, "the seed gives"},
		"a later one takes nothing":  {"commit +fair pin +redice reveal", "coin", nil, proven, ""},
		"the old game is kept":       {"commit +redice +fair pin reveal", "dice", nil, proven, ""},
		"named rules alter it": {"commit +redice pin reveal", "dice",
			[]change{func(c *verify.Claim) { c.RulesID = documents["redice"].Rules }}, unproven, "keeps it as it was"},
		"named rules were never added": {"commit +other pin reveal", "dice", nil, failed, "other rules than you expected"},
		"unsafe":                       {"commit +unsafe pin reveal", "coin", []change{unaccepted}, failed, "unsafe rules"},
		"unsafe, but a stranger's":     {"commit stranger +unsafe pin casino reveal", "coin", []change{unaccepted}, unproven, "not vouched for"},
		"after unreadable rules":       {"commit +unknown +fair pin reveal", "coin", []change{lying}, unproven, "cannot read"},
		"a stranger spoils no old one": {"commit pin stranger +fair casino reveal", "dice", nil, proven, ""},
		"a stranger cannot accuse":     {"commit stranger +other casino +fair pin reveal", "coin", nil, unproven, ""},
		"a dispute gives no choice":    {"commit heir +other casino +fair pin dispute reveal", "coin", nil, unproven, ""},
		"disputed":                     {"commit heir +fair pin dispute casino reveal", "coin", []change{lying}, unproven, "disputed"},
		"disputed, and said again":     {"commit heir +fair pin dispute casino +fair reveal", "coin", nil, proven, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForger(t)
			f.secret = verify.NewSecret()
			stranger, heir, signer, client := testenv.Signer(t, "casino"), testenv.Signer(t, "casino"), f.casino, ""
			f.add(f.registrar, api.Admit(stranger.Key), api.Admit(heir.Key))
			f.add(f.casino, own, api.Vouch(heir.Key))
			for step := range strings.FieldsSeq(c.steps) {
				switch step {
				case "commit":
					f.add(signer, commitAs("casino", f.secret.Tag("casino"), seedHash, 0, own))
				case "pin":
					client = f.pin(seedHash).ClientSeed(f.secret)
				case "forget":
					f.pins = nil
				case "start":
					f.add(signer, api.Start(seedHash, 0, f.secret.Tag("casino"), client))
				case "reveal":
					f.add(signer, api.Reveal(seedHash, serverSeed, 3))
				case "dispute":
					f.add(f.registrar, api.Revoke(heir.Key, 0))
				case "casino", "stranger", "heir":
					signer = map[string]testenv.Party{"casino": f.casino, "stranger": stranger, "heir": heir}[step]
				default:
					added := documents[step[1:]]
					f.add(signer, added, api.Extend(own.Rules, added.Rules))
				}
			}
			claim := playedUnder(t, map[bool]api.Statement{true: own, false: fair}[c.game == ""], c.game, client)
			claim.RulesID = fair.Rules
			for _, change := range c.changes {
				change(&claim)
			}
			verdict, err := f.verdict(claim)
			expect(t, verdict, err, c.grade, "")
			says := func(check verify.Check) bool {
				return check.Grade == c.grade && strings.Contains(check.Reason, c.reason)
			}
			if !slices.ContainsFunc(verdict.Checks, says) {
				t.Errorf("no check says %q: %+v", c.reason, verdict.Checks)
			}
		})
	}
}

// If both counted, the casino could play each bet with the one that loses.
func TestASeedHasOnePinnedClientSeed(t *testing.T) {
	f, own, fair := newForger(t), builtin("classic"), withCoin("2")
	f.secret = verify.NewSecret()
	f.add(f.casino, own, commitAs("casino", f.secret.Tag("casino"), seedHash, 0, own))
	f.add(f.casino, fair, api.Extend(own.Rules, fair.Rules))
	f.add(f.casino, api.Reveal(seedHash, serverSeed, 3))
	seeds, err := f.seeds(f.bundle(), seedHash)
	logtest.Must(t, err)
	c, err := f.judgeOver(f.bundle()).Open(t.Context(), verify.Subject{Hash: seedHash}, trust.Found{Seeds: seeds})
	logtest.Must(t, err)
	for i, added := range [][]api.Hash{nil, {fair.Rules}} {
		checks, err := c.Check(t.Context(), verify.Run{ClientSeed: new(f.secret.ClientSeed("casino", seedHash, own.Rules, added...))})
		if err != nil || checks.Has(verify.CheckOrder, verify.Proven) != (i == 0) {
			t.Errorf("client seed %d: %+v, %v", i, checks, err)
		}
	}
}

func TestBuiltInRulesCountOnlyAsAWhole(t *testing.T) {
	stake := builtin("stake")
	parsed, _ := derive.Builtin("stake")
	for name, c := range map[string]struct {
		keeps string // the seed's own game
		grade verify.Grade
	}{"an edition": {"dice", verify.GradeProven}, "a mixture": {"roll", matches}} {
		t.Run(name, func(t *testing.T) {
			f, own := newForger(t), onlyDice(t, parsed, c.keeps)
			f.secret = verify.NewSecret()
			f.add(f.casino, own, commitAs("casino", f.secret.Tag("casino"), seedHash, 0, own))
			f.add(f.casino, stake, api.Extend(own.Rules, stake.Rules))
			client := f.pin(seedHash).ClientSeed(f.secret)
			f.add(f.casino, api.Reveal(seedHash, serverSeed, 3))
			claim := playedUnder(t, stake, "limbo", client)
			claim.RulesID = own.Rules
			verdict, err := f.verdict(claim)
			expect(t, verdict, err, c.grade, "")
		})
	}
}

// onlyDice returns rules that have just the dice game of others, under some name.
func onlyDice(t *testing.T, rules *derive.Rules, name string) api.Statement {
	var document map[string]any
	logtest.Must(t, json.Unmarshal(rules.Document(), &document))
	document["name"], document["games"] = "house", map[string]any{name: document["games"].(map[string]any)["dice"]}
	text, err := json.Marshal(document)
	logtest.Must(t, err)
	cut, err := derive.Parse(text)
	logtest.Must(t, err)
	return api.Rules(cut.Document())
}

func TestRulesThatDoNotFitAddNoGame(t *testing.T) {
	f, own, salted := newForger(t), builtin("classic"), withCoin("2", "{nonce}", "{nonce}{salt}")
	f.add(f.casino, own, commitAs("casino", tag, seedHash, 0, own))
	f.add(f.casino, salted, api.Extend(own.Rules, salted.Rules), rightReveal)
	_, err := f.verdict(honestClaim(func(c *verify.Claim) { c.Game = "coin" }))
	if !errors.Is(err, derive.ErrUnknownGame) || !strings.Contains(err.Error(), "takes a salt") {
		t.Errorf("got %v", err)
	}
}

func TestALogCannotHideAnAddition(t *testing.T) {
	tb, first, second := newTable(t), withCoin("1000"), withCoin("999")
	casino, claim := tb.open("casino")
	for _, added := range []api.Statement{first, second} {
		casino.Send(added)
		casino.Send(api.Extend(builtin("classic").Rules, added.Rules))
	}
	casino.Send(api.Reveal(seedHash, serverSeed, 3))
	claim = playedUnder(t, second, "coin", *claim.ClientSeed)
	p := tb.proxy()
	verdict, err := p.verify(claim)
	expect(t, verdict, err, failed, "results:failed")

	proof, err := tb.Policy.OpenProof(verdict.Seed.Proof())
	logtest.Must(t, err)
	seeds, err := proof.Seeds((*trust.Excerpt).EverySeed)
	logtest.Must(t, err)
	if added := seeds[0].Additions(); len(added) != 2 || added[0].Document != first.Document || !seeds[0].Complete.IsProven() {
		t.Errorf("the seed's own proof has %+v", added)
	}

	p.alter = dropping(" " + first.Rules.String() + "\n")
	if _, err := p.verify(claim); !errors.Is(err, trust.ErrBadAnswer) {
		t.Errorf("without the statement: %v", err)
	}
	p.alter = dropping(first.Document)
	verdict, err = p.verify(claim)
	expect(t, verdict, err, unproven, "added:doubt")
}

func TestALeftOutDocumentAccusesNobody(t *testing.T) {
	tb, added := newTable(t), withCoin("1000")
	casino, claim := tb.open("casino")
	casino.Send(added)
	casino.Send(api.Extend(builtin("classic").Rules, added.Rules))
	casino.Send(api.Reveal(seedHash, serverSeed, 3))
	p := tb.proxy()
	p.alter = dropping(added.Document)

	named := playedUnder(t, added, "dice", *claim.ClientSeed)
	named.RulesID = added.Rules
	verdict, err := p.verify(named)
	expect(t, verdict, err, unproven, "rules:doubt")

	unnamed := playedUnder(t, added, "coin", *claim.ClientSeed)
	unnamed.Game = ""
	verdict, err = p.verify(unnamed)
	expect(t, verdict, err, unproven, "results:doubt")
}

func TestAdditionsFollowASeedIntoASuccessor(t *testing.T) {
	newMove, fair := moves(t), withCoin("1000")
	launch := func(by *logtest.Operator, added api.Statement) {
		by.Send(added, api.Extend(builtin("classic").Rules, added.Rules))
	}
	for name, c := range map[string]struct {
		before, after func(*move)
		grade         verify.Grade
	}{
		"added before the move": {func(m *move) { launch(m.old, fair) }, func(*move) {}, proven},
		"added after it":        {func(*move) {}, func(m *move) { launch(m.next, fair) }, matches},
		"the old log's counts":  {func(m *move) { launch(m.old, withCoin("999")) }, func(m *move) { launch(m.next, fair) }, failed},
		"the successor's owner": {func(*move) {}, func(m *move) { launch(m.newLog.Admit(m.old.Name()), withCoin("999")) }, unproven},
		"cannot alter a game":   {func(m *move) { launch(m.old, fair) }, func(m *move) { launch(m.newLog.Admit(m.old.Name()), withCoin("999")) }, proven},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMove(t)
			c.before(m)
			claim := playedUnder(t, fair, "coin", *m.begin().ClientSeed)
			c.after(m)
			m.next.Send(m.commit(seedHash, 0), api.Reveal(seedHash, serverSeed, 3))
			claim.Operator = m.old.Name()
			if c.grade != unproven {
				claim.RulesID = fair.Rules
			}
			verdict, err := m.judge().Verify(t.Context(), claim)
			expect(t, verdict, err, c.grade, "")
		})
	}
}

// The older log's commit counts, and all that precedes it there would seem to have come first.
func TestAnOlderLogCannotPutAnAdditionBeforeThePin(t *testing.T) {
	m, tuned := moves(t)(t), withCoin("1000")
	m.next.Send(m.commit(seedHash, 0))
	_, pin, err := m.judge().BeforePlay(t.Context(), verify.Claim{Hash: seedHash})
	logtest.Must(t, err)
	time.Sleep(2 * time.Millisecond)
	m.old.Send(tuned, api.Extend(builtin("classic").Rules, tuned.Rules), m.commit(seedHash, 0))
	m.next.Send(api.Reveal(seedHash, serverSeed, 3))
	claim := playedUnder(t, tuned, "coin", pin.ClientSeed(m.secret))
	claim.Operator, claim.RulesID = m.old.Name(), tuned.Rules
	for _, m.pins = range [][]*verify.Pin{{pin}, nil} {
		verdict, err := m.judge().Verify(t.Context(), claim)
		expect(t, verdict, err, unproven, "added:open")
	}
}
