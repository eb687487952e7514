package verify_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/verify"
)

// The rolls and multipliers here were computed with Python's hmac.
const roll0 = "51.17"

type list = []api.Statement

func nonces(first, last uint64) *derive.Range { return &derive.Range{First: first, Last: last} }

func honestClaim(change func(*verify.Claim)) verify.Claim {
	claim := verify.Claim{Hash: seedHash, Tag: tag, ClientSeed: new(clientSeed), Nonces: nonces(0, 0), Expect: []string{roll0}}
	if change != nil {
		change(&claim)
	}
	return claim
}

const (
	proven   = verify.GradeProven
	matches  = verify.GradeMatches
	unproven = verify.GradeUnproven
	failed   = verify.GradeFailed
)

// expect demands a grade, and checks written as "id:label", or as "id:" for none with that id.
func expect(t *testing.T, verdict *verify.Verdict, err error, grade verify.Grade, checks string) {
	t.Helper()
	logtest.Must(t, err)
	for want := range strings.FieldsSeq(checks) {
		id, label, _ := strings.Cut(want, ":")
		got := ""
		if i := slices.IndexFunc(verdict.Checks, func(c verify.Check) bool { return c.ID == verify.CheckID(id) }); i >= 0 {
			got = verdict.Checks[i].Label()
		}
		if got != label {
			t.Errorf("the check %s is %q, want %q", id, got, label)
		}
	}
	if verdict.Grade != grade || verdict.Checks.Grade() != grade || t.Failed() {
		t.Errorf("%s, want %s: %+v", verdict.Line(), grade, verdict.Checks)
	}
}

// rolled returns what the test's seed gives under the rules "classic".
func rolled(t *testing.T, client string, first, last uint64) (results []string) {
	rules, _ := derive.Builtin("classic")
	dice, _ := rules.Game("")
	roller, err := dice.Roller(derive.Inputs{ServerSeed: serverSeed, ClientSeed: client})
	logtest.Must(t, err)
	for nonce := range nonces(first, last).All() {
		outcome, err := roller.Roll(nonce)
		logtest.Must(t, err)
		results = append(results, outcome.String())
	}
	return results
}

func TestVerdictsOnPairs(t *testing.T) {
	secret, rules := verify.NewSecret(), builtin("classic")
	pinned := secret.ClientSeed("casino", seedHash, rules.Rules)
	startWith := func(nonce uint64, client string) api.Statement { return api.Start(seedHash, nonce, tag, client) }
	start, change, startPinned := startWith(0, clientSeed), startWith(5, "new"), startWith(0, pinned)
	reveal, uncounted := api.Reveal(seedHash, serverSeed, 10), api.Reveal(seedHash, serverSeed, api.Uncounted)
	wrong := api.Reveal(seedHash, strings.Repeat("0", 32), 10)
	at := func(first, last uint64, client string) func(*verify.Claim) {
		return func(c *verify.Claim) {
			c.Nonces, c.ClientSeed, c.Expect = nonces(first, last), &client, rolled(t, client, first, last)
		}
	}
	playedAt := func(sinceEpoch time.Duration) func(*verify.Claim) {
		return func(c *verify.Claim) { c.PlayedAt = epoch.Add(sinceEpoch) }
	}
	withoutClientSeed := func(c *verify.Claim) {
		at(0, 9, pinned)(c)
		c.ClientSeed = nil
	}
	for name, c := range map[string]struct {
		logged list
		claim  func(*verify.Claim)
		grade  verify.Grade
		checks string
	}{
		"honest": {list{start, reveal}, nil, matches,
			"logged:proven witnessed:note channel:proven rules:proven reveal:proven client-seed:proven order:open nonce:open results:proven"},
		"careful":                     {list{startPinned, reveal}, at(0, 9, pinned), proven, "order:proven nonce:proven tuning:"},
		"careful, with no start":      {list{uncounted}, at(0, 9, pinned), proven, "client-seed:note"},
		"careful, after a default":    {list{start, startPinned, reveal}, at(0, 9, pinned), proven, "client-seed:proven"},
		"careful, starts swapped":     {list{startPinned, start, reveal}, at(0, 9, pinned), proven, "client-seed:proven"},
		"careful, start after reveal": {list{start, reveal, startPinned}, at(0, 9, pinned), proven, "client-seed:proven"},
		"careful, client seed unsaid": {list{startPinned, reveal}, withoutClientSeed, proven, "client-seed:proven"},
		"careful, the first bets":     {list{startPinned, reveal}, at(0, 8, pinned), matches, "nonce:open"},
		"careful, a later bet":        {list{startPinned, uncounted}, at(3, 3, pinned), matches, "nonce:open"},
		"careful, no result":          {list{startPinned, reveal}, func(c *verify.Claim) { at(0, 9, pinned)(c); c.Expect = nil }, matches, "results:open"},
		"careful, from a link":        {list{startPinned, reveal}, func(c *verify.Claim) { at(0, 9, pinned)(c); c.BetIsLinked = true }, matches, "link:open"},
		"careful, tag from a link":    {list{startPinned, reveal}, func(c *verify.Claim) { at(0, 9, pinned)(c); c.TagIsLinked = true }, matches, "channel:open"},
		"first nonce chosen":          {list{startWith(7, pinned), reveal}, at(7, 9, pinned), unproven, "nonce:doubt"},
		"and hidden by a late start":  {list{startWith(7, pinned), reveal, start}, at(7, 9, pinned), unproven, "nonce:doubt"},
		"the first start came late":   {list{change, reveal, start}, nil, matches, "coverage: client-seed:proven"},
		"one client seed, two in use": {list{start, change, reveal}, func(c *verify.Claim) {
			c.Nonces, c.Expect = nonces(4, 5), append(rolled(t, clientSeed, 4, 4), rolled(t, "new", 5, 5)...)
		}, unproven, "results:doubt"},

		"client seed unsaid, change never logged": {list{startPinned, reveal}, func(c *verify.Claim) { at(5, 5, "new")(c); c.ClientSeed = nil }, unproven, "results:doubt"},
		"pinned client seed said, false result":   {list{startPinned, reveal}, func(c *verify.Claim) { at(5, 5, "new")(c); c.ClientSeed = &pinned }, failed, "results:failed"},
		"seed shown in capitals":                  {list{start, reveal}, func(c *verify.Claim) { c.ServerSeed = "0x" + strings.ToUpper(serverSeed) }, matches, "server-seed:proven"},

		"two calls":              {list{reveal}, nil, matches, "client-seed:note results:proven"},
		"false result":           {list{start, reveal}, func(c *verify.Claim) { c.Expect = []string{"12.34"} }, failed, "results:failed"},
		"unrevealed":             {list{start}, nil, unproven, "reveal:doubt results:"},
		"revealed to one player": {list{start}, func(c *verify.Claim) { c.ServerSeed = serverSeed }, unproven, "reveal:doubt server-seed:proven results:proven"},
		"abandoned":              {list{start, api.Abandon(seedHash, api.Lost)}, nil, unproven, "reveal:doubt"},
		"mismatch":               {list{start, wrong}, nil, failed, "mismatch:failed results:"},
		"mismatch made good":     {list{startPinned, wrong, reveal}, at(0, 9, pinned), matches, "mismatch:open reveal:proven results:proven"},
		"swapped seed":           {list{start, reveal}, func(c *verify.Claim) { c.ServerSeed = wrong.Seed }, failed, "server-seed:failed"},
		"other rules":            {list{reveal}, func(c *verify.Claim) { c.RulesID = builtin("stake").Rules }, failed, "rules:failed"},
		"given tag is unused":    {list{start, reveal}, func(c *verify.Claim) { c.Tag, c.Operator = "other", "casino" }, failed, "channel:failed client-seed:note"},
		"and no casino is named": {list{start, reveal}, func(c *verify.Claim) { c.Tag = "other" }, failed, "channel:failed operator:note"},
		"linked tag is wrong":    {list{start, reveal}, func(c *verify.Claim) { c.Tag, c.TagIsLinked = "other", true }, matches, "channel:open"},
		"derived tag is unused":  {list{start, reveal}, func(c *verify.Claim) { c.Tag = "" }, matches, "channel:open operator:note"},

		"client seed ignored":      {list{start, reveal}, func(c *verify.Claim) { c.ClientSeed = new("other") }, failed, "client-seed:doubt results:failed"},
		"another start, same roll": {list{start, reveal}, at(0, 0, "other"), unproven, "client-seed:doubt results:proven"},
		"superseded start":         {list{start, startPinned, reveal}, nil, unproven, "client-seed:doubt"},
		"before a change":          {list{start, change, reveal}, at(0, 4, clientSeed), matches, "client-seed:proven"},
		"after a change":           {list{start, change, reveal}, at(5, 9, "new"), matches, "client-seed:proven"},
		"changes out of order":     {list{change, start, reveal}, at(0, 4, clientSeed), matches, "client-seed:proven coverage:"},
		"across a change":          {list{start, change, reveal}, at(4, 5, "new"), unproven, "client-seed:doubt"},
		"change never logged":      {list{start, reveal}, at(5, 5, "new"), unproven, "client-seed:doubt"},
		"change after the reveal":  {list{start, reveal, change}, at(5, 5, "new"), matches, "client-seed:proven"},
		"rewrite after the reveal": {list{start, reveal, change}, at(5, 5, clientSeed), matches, "client-seed:proven"},

		"bet before the import": {list{change, reveal}, nil, unproven, "coverage:doubt"},
		"bet after the import":  {list{change, reveal}, at(5, 5, "new"), matches, "coverage: client-seed:proven"},
		"bet beyond the count":  {list{start, reveal}, at(10, 10, clientSeed), unproven, "count:doubt"},
		"no count":              {list{uncounted}, at(10, 10, clientSeed), matches, "count:"},
		"clock 5 minutes early": {list{reveal}, playedAt(55 * time.Minute), matches, "time:"},
		"clock before commit":   {list{reveal}, playedAt(55*time.Minute - time.Second), unproven, "time:doubt"},
		"clock 5 minutes late":  {list{reveal}, playedAt(125 * time.Minute), matches, "time:"},
		"clock after reveal":    {list{reveal}, playedAt(125*time.Minute + time.Second), unproven, "time:doubt"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForger(t)
			f.secret = secret
			f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
			for _, s := range c.logged {
				f.add(f.casino, s)
			}
			verdict, err := f.verdict(honestClaim(c.claim))
			expect(t, verdict, err, c.grade, c.checks)
		})
	}
}

func TestTheLastLineSaysItAll(t *testing.T) {
	f := playedOut(t)
	verdict, err := f.verdict(honestClaim(nil))
	logtest.Must(t, err)
	const want = "Verdict: matches. 1 of 1 bet agrees with the seed. " +
		"The casino may have known your client seed beforehand, and picked its own seed to suit it. " +
		"Next time, pin the hash before you play, and use the client seed that the pin gives you. " +
		"casino kept the seed sealed in the log from 2021-01-01 02:00:00 to 04:00:00 UTC."
	if verdict.Line() != want {
		t.Errorf("got  %s\nwant %s", verdict.Line(), want)
	}
}

func TestALogsWrongClockIsNotHeldAgainstTheCasino(t *testing.T) {
	for name, shift := range map[string]time.Duration{"ahead": -48 * time.Hour, "behind": 48 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			f, rules := newForger(t), builtin("classic")
			f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
			pin := f.pin(seedHash)
			f.add(f.casino, api.Reveal(seedHash, serverSeed, 1))
			claim := honestClaim(func(c *verify.Claim) { c.PlayedAt = pin.SavedAt.Add(shift) })
			verdict, err := f.verdict(claim)
			expect(t, verdict, err, unproven, "time:doubt clock:")
			pin.SavedAt = claim.PlayedAt // the player's own clock sides with the casino's
			verdict, err = f.verdict(claim)
			expect(t, verdict, err, matches, map[string]string{"ahead": "time: clock:note", "behind": "time: clock:open"}[name])
			claim.PlayedAt = claim.PlayedAt.Add(-3 * shift) // a clock that is wrong in one way explains nothing in the other
			verdict, err = f.verdict(claim)
			expect(t, verdict, err, unproven, "time:doubt")
		})
	}
}

func TestASlowClockAtThePinExcusesNoEarlierBet(t *testing.T) {
	f, rules, secret := newForger(t), builtin("classic"), verify.NewSecret()
	f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
	pin := f.pin(seedHash)
	pin.SavedAt = pin.SavedAt.Add(-3 * time.Hour)
	f.add(f.casino, api.Reveal(seedHash, serverSeed, 1))
	judge, pinned := f.judgeOver(f.bundle()), pin.ClientSeed(secret)
	judge.Secret = secret
	claim := honestClaim(func(c *verify.Claim) {
		c.ClientSeed, c.Expect, c.PlayedAt = &pinned, rolled(t, pinned, 0, 0), pin.SavedAt
	})
	verdict, err := judge.Verify(t.Context(), claim)
	expect(t, verdict, err, proven, "clock:note")
	claim.PlayedAt = pin.SavedAt.Add(-24 * time.Hour)
	verdict, err = judge.Verify(t.Context(), claim)
	expect(t, verdict, err, unproven, "time:doubt")
}

func TestASeedInPlaceOfItsHashIsNotSent(t *testing.T) {
	f := playedOut(t)
	seed, hash := logtest.NewSeed()
	mistaken, _ := api.ParseHash(seed)
	claim, judge := verify.Claim{Hash: mistaken, ServerSeed: hash.String()}, f.judgeOver(f.bundle())
	_, verifyErr := judge.Verify(t.Context(), claim)
	_, _, pinErr := judge.BeforePlay(t.Context(), claim)
	_, findErr := judge.Find(t.Context(), claim)
	_, rulesErr := judge.RulesOf(t.Context(), claim)
	for _, err := range []error{verifyErr, pinErr, findErr, rulesErr} {
		if err == nil || !strings.Contains(err.Error(), "swapped") || f.asked != nil {
			t.Errorf("%v, after asking %q", err, f.asked)
		}
	}
}

func TestSeedsOfTheWrongShape(t *testing.T) {
	asBytes := api.Rules([]byte(strings.NewReplacer(`"commit":"text"`, `"commit":"bytes"`, "classic", "mine").Replace(builtin("classic").Document)))
	for name, c := range map[string]struct {
		rules    api.Statement
		encoding derive.Encoding
		seed     string
		grade    verify.Grade
	}{
		"a UUID":                    {builtin("classic"), derive.Text, "3f2504e0-4f89-41d3-9a0c-0305e82c3301", matches},
		"capitals":                  {builtin("classic"), derive.Text, strings.ToUpper(serverSeed), matches},
		"too long for HMAC":         {builtin("classic"), derive.Text, strings.Repeat(serverSeed, 4), unproven},
		"too short":                 {builtin("classic"), derive.Text, "abc123", unproven},
		"capitals that open as any": {asBytes, derive.Bytes, strings.ToUpper(serverSeed), unproven},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForger(t)
			hash, _ := c.encoding.Hash(c.seed)
			f.add(f.casino, c.rules, commitAs("casino", tag, hash, 0, c.rules))
			f.add(f.casino, api.Reveal(hash, c.seed, 1))
			verdict, err := f.verdict(honestClaim(func(claim *verify.Claim) { claim.Hash, claim.Expect = hash, nil }))
			expect(t, verdict, err, c.grade, "reveal:proven")
		})
	}
}

func TestDisputedKeysNeitherProveNorAccuse(t *testing.T) {
	for disputedFrom, grade := range map[uint64]verify.Grade{2: unproven, 3: matches, api.MaxNumber: matches} {
		f := playedOut(t)
		f.add(f.registrar, api.Revoke(f.casino.Key, disputedFrom))
		verdict, err := f.verdict(honestClaim(nil))
		expect(t, verdict, err, grade, "results:proven")
	}
	f, rules, successor := newForger(t), builtin("classic"), testenv.Signer(t, "casino")
	f.add(f.casino, rules)
	f.add(f.registrar, api.Revoke(f.casino.Key, 0), api.Admit(successor.Key))
	f.add(successor, commitAs("casino", tag, seedHash, 0, rules))
	f.add(successor, api.Reveal(seedHash, serverSeed, 1))
	verdict, err := f.verdict(honestClaim(nil))
	expect(t, verdict, err, matches, "logged:proven")

	f = newForger(t)
	f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
	f.add(f.casino, api.Start(seedHash, 0, tag, "the thief's"), api.Reveal(seedHash, strings.Repeat("0", 32), 1))
	f.add(f.registrar, api.Revoke(f.casino.Key, 2))
	verdict, err = f.verdict(honestClaim(nil))
	expect(t, verdict, err, unproven, "mismatch:doubt client-seed:note")
}

func TestCopycat(t *testing.T) {
	f, rules := playedOut(t), builtin("classic")
	f.add(f.rival, rules, commitAs("casino", tag, seedHash, 0, rules), api.Reveal(seedHash, strings.Repeat("0", 32), 1))
	for _, says := range []func(*verify.Claim){
		nil,
		func(c *verify.Claim) { c.Tag, c.Operator = "", "casino" },
		func(c *verify.Claim) { c.Tag, f.pins = "", []*verify.Pin{{Operator: "casino", Hash: seedHash}} },
	} {
		verdict, err := f.verdict(honestClaim(says))
		expect(t, verdict, err, matches, "mismatch:")
	}
	f.pins = nil
	_, err := f.verdict(honestClaim(func(c *verify.Claim) { c.Tag = "" }))
	if lack, lacks := errors.AsType[*verify.MissingError](err); !lacks || lack.Input != verify.InputOperator {
		t.Errorf("with nothing to tell them apart: %v", err)
	}
}

func TestOperatorsOwnRules(t *testing.T) {
	document := strings.Replace(builtin("classic").Document, "classic", "mine", 1)
	for name, c := range map[string]struct {
		from, to string
		accepted bool
		grade    verify.Grade
		checks   string
	}{
		"unknown":             {"", "", false, matches, "rules:open results:proven"},
		"accepted":            {"", "", true, matches, "rules:proven results:proven"},
		"under a known name":  {`"mine"`, `"stake"`, true, unproven, "rules:doubt results:proven"},
		"with a lint warning": {`"min":32`, `"min":12`, true, unproven, "rules:doubt"},
		"from the future":     {`"block":"draw"`, `"block":"quantum"`, false, unproven, "rules:doubt results:"},
		"with no secret":      {`"key":"{server}"`, `"key":"house"`, false, failed, "rules:failed"},
		"with a long key":     {`"max":64`, `"max":128`, true, failed, "rules:failed"},
	} {
		t.Run(name, func(t *testing.T) {
			f, rules := newForger(t), api.Rules([]byte(strings.Replace(document, c.from, c.to, 1)))
			f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
			f.add(f.casino, api.Reveal(seedHash, serverSeed, 1))
			claim := honestClaim(nil)
			if c.accepted {
				claim.RulesID = rules.Rules
			}
			verdict, err := f.verdict(claim)
			expect(t, verdict, err, c.grade, c.checks)
			if verdict.Rules != rules.Rules.String() {
				t.Errorf("the rules are called %s", verdict.Rules)
			}
		})
	}
}

func TestVerdictsOnChains(t *testing.T) {
	link := func(position uint64) api.Hash { return derive.Text.Walk(api.Hash{7}, 100-position) }
	f, rules := newForger(t), builtin("stake-crash")
	f.add(f.casino, rules, commitAs("casino", "crash", link(0), 0, rules), api.StartSalted(link(0), 1001, "salt"))
	f.add(f.casino, api.Reveal(link(0), link(20).String(), 20), api.Reveal(link(0), link(50).String(), 50))
	for name, c := range map[string]struct {
		claim  verify.Claim
		grade  verify.Grade
		checks string
	}{
		"the chain":             {verify.Claim{Tag: "crash"}, matches, "channel:proven reveal:proven salt:open"},
		"by number":             {verify.Claim{Nonces: nonces(1007, 1008), Expect: []string{"4.07", "1.22"}}, matches, "results:proven"},
		"false result":          {verify.Claim{Nonces: nonces(1007, 1007), Expect: []string{"1.22"}}, failed, "results:failed"},
		"last revealed":         {verify.Claim{Nonces: nonces(1050, 1050), Expect: []string{"5.20"}}, matches, "results:proven"},
		"not revealed":          {verify.Claim{Nonces: nonces(1050, 1051)}, unproven, "reveal:doubt"},
		"by hash":               {verify.Claim{ServerSeed: link(70).String(), Expect: []string{"2.69"}}, matches, "server-seed:proven results:proven"},
		"another game's hash":   {verify.Claim{ServerSeed: link(8).String(), Nonces: nonces(1007, 1007)}, failed, "server-seed:failed"},
		"off the chain":         {verify.Claim{ServerSeed: seedHash.String(), Nonces: nonces(1007, 1007)}, failed, "server-seed:failed"},
		"before the first game": {verify.Claim{Nonces: nonces(1000, 1000)}, unproven, "coverage:doubt"},
		"another salt":          {verify.Claim{Salt: "pepper", Nonces: nonces(1007, 1007)}, failed, "salt:failed"},
		"a shortened salt":      {verify.Claim{Salt: "sa…", Nonces: nonces(1007, 1007)}, unproven, "salt:doubt"},
	} {
		t.Run(name, func(t *testing.T) {
			c.claim.Hash, c.claim.Operator = link(0), "casino"
			verdict, err := f.verdict(c.claim)
			expect(t, verdict, err, c.grade, c.checks)
		})
	}
	// An old link at a new position is a mismatch, also where the look-up leaves out the links between.
	f.add(f.casino, api.Reveal(link(0), link(10).String(), 60))
	f.add(f.casino, api.Reveal(link(0), link(55).String(), 55))
	bundle := f.bundle()
	bundle.Entries = slices.Delete(bundle.Entries, 2, 3)
	if seeds, err := f.seeds(bundle, link(0)); err != nil || len(seeds[0].Mismatches) != 1 || seeds[0].Reveal.Bets != 55 {
		t.Errorf("got %v, %v", seeds, err)
	}
	for _, claim := range []verify.Claim{{ServerSeed: link(0).String()}, {Expect: []string{"1.00"}}} {
		claim.Hash = link(0)
		if verdict, err := f.verdict(claim); err == nil {
			t.Errorf("bad input gives %s", fmt.Sprint(verdict.Checks))
		}
	}
}
