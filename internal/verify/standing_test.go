package verify_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify"
)

// The player's casino is in no log, and has shown them the seed. Each of these fails the copycat once the player names it.
func TestACopycatFailsNobodysPlayers(t *testing.T) {
	classic, other := builtin("classic"), builtin("justdice")
	own := func(from, to string) api.Statement {
		return api.Rules([]byte(strings.Replace(classic.Document, from, to, 1)))
	}
	right, wrong := api.Reveal(seedHash, serverSeed, 1), api.Reveal(seedHash, strings.Repeat("0", 32), 1)
	for name, c := range map[string]struct {
		rules  api.Statement
		says   list
		claim  func(*verify.Claim)
		checks string
	}{
		"a wrong reveal":          {classic, list{wrong}, func(*verify.Claim) {}, "mismatch:doubt results:proven"},
		"results under its rules": {other, nil, func(*verify.Claim) {}, "results:doubt"},
		"other rules than named":  {other, list{right}, func(c *verify.Claim) { c.RulesID = classic.Rules }, "rules:doubt results:doubt"},
		"the same, still sealed":  {other, nil, func(c *verify.Claim) { *c = verify.Claim{Hash: seedHash, RulesID: classic.Rules} }, "rules:doubt"},
		"unsafe rules":            {own(`"key":"{server}"`, `"key":"house"`), nil, func(*verify.Claim) {}, "rules:doubt"},
		"another encoding":        {own(`"commit":"text"`, `"commit":"bytes"`), nil, func(*verify.Claim) {}, "server-seed:doubt"},
		"another channel":         {classic, nil, func(c *verify.Claim) { c.Tag = tag }, "channel:doubt"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForger(t)
			f.add(f.rival, append(list{c.rules, commitAs("rival", tag, api.Hash{1}, 0, c.rules), commitAs("rival", "x", seedHash, 0, c.rules)}, c.says...)...)
			claim := honestClaim(func(claim *verify.Claim) { claim.Tag, claim.ServerSeed = "", serverSeed; c.claim(claim) })
			verdict, err := f.verdict(claim)
			expect(t, verdict, err, unproven, c.checks)
			claim.Operator = verdict.Operator
			verdict, err = f.verdict(claim)
			expect(t, verdict, err, failed, "")
		})
	}
}

// A copycat can log any hash as a pair's, and the player's seed then seems not to open it.
func TestACopycatCannotSayHowAHashIsMade(t *testing.T) {
	chained, _ := derive.Builtin("stake-crash")
	salted, _ := derive.Builtin("skinclub")
	saltedHash, _ := salted.Envelope().Commitment(serverSeed, "pepper")
	eras := casino.Named("bustabit").Eras
	published := eras[slices.IndexFunc(eras, (*casino.Era).HasHash)].Hash
	for name, claim := range map[string]verify.Claim{
		"a chain":           {Hash: chainLink(0), Rules: chained, ServerSeed: chainLink(7).String()},
		"a published chain": {Hash: published, ServerSeed: chainLink(7).String()},
		"salted rules":      {Hash: saltedHash, Rules: salted, ServerSeed: serverSeed, SecretSalt: "pepper"},
		"a secret salt":     {Hash: saltedHash, ServerSeed: serverSeed, SecretSalt: "pepper"},
	} {
		t.Run(name, func(t *testing.T) {
			f, rules := newForger(t), builtin("classic")
			f.add(f.rival, rules, commitAs("rival", "x", claim.Hash, 0, rules))
			verdict, err := f.verdict(claim)
			expect(t, verdict, err, unproven, "server-seed:doubt")
			claim.Operator = "rival"
			verdict, err = f.verdict(claim)
			expect(t, verdict, err, failed, "server-seed:failed")
		})
	}
}

func TestAFalseResultFailsTheOperatorThatRevealedTheSeed(t *testing.T) {
	verdict, err := playedOut(t).verdict(honestClaim(func(c *verify.Claim) { c.Tag, c.ServerSeed, c.Expect = "", serverSeed, []string{"12.34"} }))
	expect(t, verdict, err, failed, "operator:note results:failed")
}

func TestAChainsPublicTagConfirmsNoOperator(t *testing.T) {
	f := withChain(t, 1001)
	f.add(f.casino, api.Reveal(chainLink(0), chainLink(20).String(), 20))
	verdict, err := f.verdict(verify.Claim{
		Hash: chainLink(0), Tag: "crash", ServerSeed: chainLink(7).String(), Nonces: nonces(1007, 1007), Expect: []string{"1.22"},
	})
	expect(t, verdict, err, unproven, "channel:proven results:doubt")
}

func TestVerdictsOnWhoSpeaksForAName(t *testing.T) {
	secret, rules := verify.NewSecret(), builtin("classic")
	pinned := secret.ClientSeed("casino", seedHash, rules.Rules)
	commit, start := commitAs("casino", tag, seedHash, 0, rules), api.Start(seedHash, 0, tag, pinned)
	right, wrong := api.Reveal(seedHash, serverSeed, 1), api.Reveal(seedHash, strings.Repeat("0", 32), 1)
	second := testenv.Signer(t, "casino")
	// A step is one entry. The first step's is entry 2.
	type step func(*forger)
	first := func(s ...api.Statement) step { return func(f *forger) { f.add(f.casino, s...) } }
	other := func(s ...api.Statement) step { return func(f *forger) { f.add(second, s...) } }
	revoke := func(from uint64) step { return func(f *forger) { f.add(f.registrar, api.Revoke(f.casino.Key, from)) } }
	admit := func(f *forger) { f.add(f.registrar, api.Admit(second.Key)) }
	vouch, disown, retire := first(api.Vouch(second.Key)), first(api.Disown(second.Key)), revoke(api.MaxNumber)
	for name, c := range map[string]struct {
		steps  []step
		grade  verify.Grade
		checks string
	}{
		"a stranger's wrong reveal":     {[]step{first(commit, start), admit, other(wrong)}, unproven, "mismatch:note reveal:doubt"},
		"and the casino's right one":    {[]step{first(commit, start), admit, other(wrong), first(right)}, proven, "mismatch:note"},
		"a stranger's start":            {[]step{first(commit), admit, other(api.Start(seedHash, 0, tag, "x")), first(right)}, proven, "client-seed:note"},
		"a disowned key's wrong reveal": {[]step{first(commit, start), admit, other(wrong), disown, first(right)}, proven, "mismatch:note"},
		"a vouched key's wrong reveal":  {[]step{first(commit), admit, other(wrong), vouch}, failed, "mismatch:failed"},
		"and the vouch is disputed":     {[]step{first(commit), admit, vouch, other(wrong), revoke(4)}, unproven, "mismatch:doubt"},

		"an unvouched key's own seed": {[]step{admit, other(commit, start), other(right)}, unproven, "logged:doubt"},
		"and its wrong reveal":        {[]step{admit, other(commit), other(wrong)}, unproven, "mismatch:doubt"},
		"vouched for afterwards":      {[]step{admit, other(commit, start), other(right), vouch}, proven, "logged:proven"},
		"disowned afterwards":         {[]step{admit, other(commit, start), other(right), disown}, unproven, "logged:doubt"},

		"rotated without a vouch":  {[]step{first(commit), admit, retire, other(start), other(right)}, proven, "client-seed:proven"},
		"the new key's own seed":   {[]step{admit, retire, other(commit, start), other(right)}, proven, "logged:proven"},
		"the new key's own wrongs": {[]step{admit, retire, other(commit), other(wrong)}, failed, "mismatch:failed"},

		"a disputed mismatch":    {[]step{first(commit, start), first(wrong), revoke(3)}, unproven, "mismatch:doubt"},
		"made good by any key":   {[]step{first(commit, start), first(wrong), revoke(3), first(right)}, proven, "mismatch:note"},
		"an affirmed mismatch":   {[]step{first(commit), admit, vouch, first(wrong), revoke(5), other(api.Affirm(seedHash, 5, 0))}, failed, "mismatch:failed"},
		"an affirmed commitment": {[]step{first(commit), revoke(2), admit, other(api.Affirm(seedHash, 2, 0), start), other(right)}, proven, "logged:proven"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForger(t)
			f.secret = secret
			f.add(f.casino, rules)
			for _, step := range c.steps {
				step(f)
			}
			verdict, err := f.verdict(honestClaim(func(c *verify.Claim) { c.ClientSeed, c.Expect = &pinned, rolled(t, pinned, 0, 0) }))
			expect(t, verdict, err, c.grade, c.checks)
			report, err := new(verify.Judge).CheckFile(f.policy, f.bundle().Marshal(), nil)
			logtest.Must(t, err)
			if report.Wrongdoing != (c.grade == failed) {
				t.Errorf("the bundle's check says: %s", report.Line())
			}
		})
	}
}

func TestADisputedWrongLinkIsADoubtUntilTheChainGetsThatFar(t *testing.T) {
	f := withChain(t, 1001)
	f.add(f.casino, api.Reveal(chainLink(0), chainLink(10).String(), 10))
	f.add(f.casino, api.Reveal(chainLink(0), seedHash.String(), 20))
	f.add(f.registrar, api.Revoke(f.casino.Key, 3))
	claim := verify.Claim{Hash: chainLink(0), Nonces: nonces(1008, 1008), Expect: []string{"1.22"}}
	verdict, err := f.verdict(claim)
	expect(t, verdict, err, unproven, "mismatch:doubt results:proven")
	f.add(f.casino, api.Reveal(chainLink(0), chainLink(20).String(), 20))
	verdict, err = f.verdict(claim)
	expect(t, verdict, err, matches, "mismatch:note")
}

func TestAClaimOfTheftLetsNoCasinoPickASalt(t *testing.T) {
	for affirmed, want := range map[uint64]verify.Grade{3: matches, 4: unproven} {
		f, rules, next := newForger(t), builtin("stake-crash"), testenv.Signer(t, "casino")
		f.add(f.casino, rules)
		f.add(f.casino, commitAs("casino", "crash", chainLink(0), 0, rules), api.Vouch(next.Key))
		f.add(f.casino, api.StartSalted(chainLink(0), 1001, "salt"))
		f.add(f.casino, api.StartSalted(chainLink(0), 1001, "pepper"))
		f.add(f.registrar, api.Admit(next.Key), api.Revoke(f.casino.Key, 3))
		f.add(next, api.Affirm(chainLink(0), affirmed, 0), api.Reveal(chainLink(0), chainLink(20).String(), 20))
		verdict, err := f.verdict(verify.Claim{Hash: chainLink(0), Nonces: nonces(1008, 1008)})
		expect(t, verdict, err, want, "")
	}
}

func TestAStrangerCannotFailASeedBeforePlay(t *testing.T) {
	rules := builtin("classic")
	for name, says := range map[string]list{
		"a wrong reveal": {api.Reveal(seedHash, strings.Repeat("0", 32), 1)},
		"an abandon":     {api.Abandon(seedHash, api.Lost)},
		"later seeds":    {commitAs("casino", tag, api.Hash{1}, 1, rules), commitAs("casino", tag, api.Hash{2}, 2, rules)},
	} {
		t.Run(name, func(t *testing.T) {
			f, stranger := newForger(t), testenv.Signer(t, "casino")
			f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
			f.add(f.registrar, api.Admit(stranger.Key))
			f.add(stranger, says...)
			verdict, pin, err := f.judgeOver(f.bundle()).BeforePlay(t.Context(), verify.Claim{Hash: seedHash, Tag: tag})
			expect(t, verdict, err, unproven, "sealed:doubt")
			if pin != nil {
				t.Error("it was pinned")
			}
		})
	}
}

func TestOnlyTheCasinoCanFailASeedBeforePlayByMovingOn(t *testing.T) {
	rules := builtin("classic")
	for want, checks := range map[verify.Grade]string{failed: "sealed:failed", unproven: "sealed:doubt"} {
		f := newForger(t)
		f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
		mover := f.casino
		if want == unproven {
			mover = testenv.Signer(t, "casino")
			f.add(f.registrar, api.Admit(mover.Key))
		}
		f.add(mover, commitAs("casino", tag, api.Hash{1}, 1, rules), commitAs("casino", tag, api.Hash{2}, 2, rules))
		verdict, pin, err := f.judgeOver(f.bundle()).BeforePlay(t.Context(), verify.Claim{Hash: seedHash, Operator: "casino"})
		if expect(t, verdict, err, want, checks); pin != nil {
			t.Error("it was pinned")
		}
	}
}

func TestAFrozenLogHoldsNoPromiseAgainstTheCasino(t *testing.T) {
	f, rules := newForger(t), builtin("classic")
	f.add(f.casino, rules, api.Commit(seedHash, api.Channel("casino", tag), 0, rules.Rules, epoch.Add(5*time.Hour)))
	for _, step := range []struct {
		statement api.Statement
		says      string
	}{{api.Freeze(0, nil), "was frozen on 2021-01-01 02:00:00"}, {api.Thaw(1), "promised one by"}} {
		raw, err := api.SignAsLog(f.log, step.statement)
		logtest.Must(t, err)
		f.entries = append(f.entries, api.MarshalEntry(epoch.Add(2*time.Hour), raw))
		verdict, err := f.verdict(honestClaim(nil))
		if expect(t, verdict, err, unproven, "reveal:doubt"); !strings.Contains(verdict.Line(), step.says) {
			t.Errorf("after %s: %s", step.statement.Kind, verdict.Line())
		}
	}
}
