package verify_test

import (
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

// expect demands a status, and checks written as "id:state", or as "id:" for none with that id.
func expect(t *testing.T, verdict *verify.Verdict, err error, status verify.Status, checks string) {
	t.Helper()
	logtest.Must(t, err)
	for want := range strings.FieldsSeq(checks) {
		id, state, _ := strings.Cut(want, ":")
		got := ""
		if i := slices.IndexFunc(verdict.Checks, func(c verify.Check) bool { return c.ID == id }); i >= 0 {
			got = string(verdict.Checks[i].State)
		}
		if got != state {
			t.Errorf("the check %s is %q, want %q", id, got, state)
		}
	}
	if got := verdict.Checks.Status(false); got != status || t.Failed() {
		t.Errorf("status %d, want %d: %+v", got, status, verdict.Checks)
	}
}

func TestVerdictsOnPairs(t *testing.T) {
	secret, rules := verify.NewSecret(), builtin("classic")
	pinned := secret.ClientSeed("casino", seedHash, rules.Rules)
	start, reveal := api.Start(seedHash, 0, tag, clientSeed), api.Reveal(seedHash, serverSeed, 10)
	wrong, change := api.Reveal(seedHash, strings.Repeat("0", 32), 10), api.Start(seedHash, 5, tag, "new")
	at := func(first, last uint64, client string) func(*verify.Claim) {
		return func(c *verify.Claim) { c.Nonces, c.ClientSeed, c.Expect = nonces(first, last), &client, nil }
	}
	for name, c := range map[string]struct {
		logged list
		claim  func(*verify.Claim)
		status verify.Status
		checks string
	}{
		"honest":                 {list{start, reveal}, nil, 0, "logged:proven witnessed:open channel:proven rules:proven reveal:proven client-seed:proven order:open results:proven count:"},
		"two calls":              {list{reveal}, nil, 0, "client-seed:open results:proven"},
		"false result":           {list{start, reveal}, func(c *verify.Claim) { c.Expect = []string{"12.34"} }, 1, "results:failed"},
		"unrevealed":             {list{start}, nil, 3, "reveal:open results:"},
		"revealed to one player": {list{start}, func(c *verify.Claim) { c.ServerSeed = serverSeed }, 3, "reveal:open server-seed:proven results:proven"},
		"abandoned":              {list{start, api.Abandon(seedHash, api.Lost)}, nil, 3, "reveal:open"},
		"mismatch":               {list{start, wrong}, nil, 1, "mismatch:failed results:"},
		"mismatch made good":     {list{start, wrong, reveal}, nil, 0, "mismatch:open reveal:proven results:proven"},
		"swapped seed":           {list{start, reveal}, func(c *verify.Claim) { c.ServerSeed = wrong.Seed }, 1, "server-seed:failed"},
		"other rules":            {list{reveal}, func(c *verify.Claim) { c.Rules = builtin("stake").Rules }, 1, "rules:failed"},
		"given tag is wrong":     {list{start, reveal}, func(c *verify.Claim) { c.Tag = "other" }, 1, "channel:failed client-seed:open"},
		"derived tag is unused":  {list{start, reveal}, func(c *verify.Claim) { c.Tag, c.Secret = "", secret }, 0, "channel:open client-seed:open"},
		"client seed ignored":    {list{start, reveal}, at(0, 0, "other"), 1, "client-seed:failed"},
		"before a change":        {list{start, change, reveal}, at(0, 4, clientSeed), 0, "client-seed:proven"},
		"after a change":         {list{start, change, reveal}, at(5, 9, "new"), 0, "client-seed:proven"},
		"across a change":        {list{start, change, reveal}, at(4, 5, "new"), 1, "client-seed:failed"},
		"change not logged yet":  {list{start}, at(5, 5, "new"), 3, "client-seed:open"},
		"change never logged":    {list{start, reveal}, at(5, 5, "new"), 1, "client-seed:failed"},
		"bet before the import":  {list{change, reveal}, nil, 3, "coverage:open"},
		"bet after the import":   {list{change, reveal}, at(5, 5, "new"), 0, "coverage: client-seed:proven"},
		"bet beyond the count":   {list{start, reveal}, at(10, 10, clientSeed), 0, "count:open"},
		"no count":               {list{api.Reveal(seedHash, serverSeed, api.Uncounted)}, at(10, 10, clientSeed), 0, "count:"},
		"clock before commit":    {list{reveal}, func(c *verify.Claim) { c.PlayedAt = epoch }, 0, "time:open"},
		"clock after reveal":     {list{reveal}, func(c *verify.Claim) { c.PlayedAt = epoch.Add(9 * time.Hour) }, 0, "time:open"},
		"pinned client seed": {list{api.Start(seedHash, 0, tag, pinned), reveal},
			func(c *verify.Claim) { c.Secret, c.ClientSeed, c.Expect = secret, nil, nil }, 0, "client-seed:proven order:proven tuning:"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForger(t)
			f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
			for _, s := range c.logged {
				f.add(f.casino, s)
			}
			verdict, err := f.verdict(honestClaim(c.claim))
			expect(t, verdict, err, c.status, c.checks)
		})
	}
}

func TestDisputedKeysNeitherProveNorAccuse(t *testing.T) {
	for disputedFrom, status := range map[uint64]verify.Status{2: 3, 3: 0, api.MaxNumber: 0} {
		f := playedOut(t)
		f.add(f.registrar, api.Revoke(f.casino.Key, disputedFrom))
		verdict, err := f.verdict(honestClaim(nil))
		expect(t, verdict, err, status, "results:proven")
	}
	f, rules, successor := newForger(t), builtin("classic"), testenv.Signer(t, "casino")
	f.add(f.casino, rules)
	f.add(f.registrar, api.Revoke(f.casino.Key, 0), api.Admit(successor.Key))
	f.add(successor, commitAs("casino", tag, seedHash, 0, rules), api.Reveal(seedHash, serverSeed, 1))
	verdict, err := f.verdict(honestClaim(nil))
	expect(t, verdict, err, 0, "logged:proven")

	f = newForger(t)
	f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
	f.add(f.casino, api.Start(seedHash, 0, tag, "the thief's"), api.Reveal(seedHash, strings.Repeat("0", 32), 1))
	f.add(f.registrar, api.Revoke(f.casino.Key, 2))
	verdict, err = f.verdict(honestClaim(nil))
	expect(t, verdict, err, 3, "mismatch:open client-seed:open")
}

func TestCopycat(t *testing.T) {
	f, rules := playedOut(t), builtin("classic")
	f.add(f.rival, rules, commitAs("casino", tag, seedHash, 0, rules), api.Reveal(seedHash, strings.Repeat("0", 32), 1))
	for _, says := range []func(*verify.Claim){
		nil,
		func(c *verify.Claim) { c.Tag, c.Operator = "", "casino" },
		func(c *verify.Claim) { c.Tag, c.Pin = "", &verify.Pin{Operator: "casino"} },
	} {
		verdict, err := f.verdict(honestClaim(says))
		expect(t, verdict, err, 0, "mismatch:")
	}
	if _, err := f.verdict(honestClaim(func(c *verify.Claim) { c.Tag = "" })); err == nil || !strings.Contains(err.Error(), "--operator") {
		t.Errorf("with nothing to tell them apart: %v", err)
	}
}

func TestOperatorsOwnRules(t *testing.T) {
	document := builtin("classic").Document
	for name, c := range map[string]struct {
		from, to string
		status   verify.Status
		checks   string
	}{
		"passing as built in": {`"fallback":999999`, `"fallback":999998`, 0, "rules:open results:proven"},
		"from the future":     {`"block":"draw"`, `"block":"quantum"`, 3, "rules:open results:"},
		"with no secret":      {`"key":"{server}"`, `"key":"house"`, 1, "rules:failed"},
		"with a long key":     {`"max":64`, `"max":128`, 1, "rules:failed"},
	} {
		t.Run(name, func(t *testing.T) {
			f, rules := newForger(t), api.Rules([]byte(strings.Replace(document, c.from, c.to, 1)))
			f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules), api.Reveal(seedHash, serverSeed, 1))
			verdict, err := f.verdict(honestClaim(nil))
			expect(t, verdict, err, c.status, c.checks)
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
		status verify.Status
		checks string
	}{
		"the chain":           {verify.Claim{Tag: "crash"}, 0, "channel:proven reveal:proven salt:open"},
		"by number":           {verify.Claim{Nonces: nonces(1007, 1008), Expect: []string{"4.07", "1.22"}}, 0, "results:proven"},
		"false result":        {verify.Claim{Nonces: nonces(1007, 1007), Expect: []string{"1.22"}}, 1, "results:failed"},
		"last revealed":       {verify.Claim{Nonces: nonces(1050, 1050), Expect: []string{"5.20"}}, 0, "results:proven"},
		"not revealed":        {verify.Claim{Nonces: nonces(1050, 1051)}, 3, "reveal:open"},
		"by hash":             {verify.Claim{ServerSeed: link(70).String(), Expect: []string{"2.69"}}, 0, "server-seed:proven results:proven"},
		"another game's hash": {verify.Claim{ServerSeed: link(8).String(), Nonces: nonces(1007, 1007)}, 1, "server-seed:failed"},
		"off the chain":       {verify.Claim{ServerSeed: seedHash.String(), Nonces: nonces(1007, 1007)}, 1, "server-seed:failed"},
		"another salt":        {verify.Claim{Salt: "pepper", Nonces: nonces(1007, 1007)}, 1, "salt:failed"},
	} {
		t.Run(name, func(t *testing.T) {
			c.claim.Hash = link(0)
			verdict, err := f.verdict(c.claim)
			expect(t, verdict, err, c.status, c.checks)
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
	for _, claim := range []verify.Claim{{Nonces: nonces(1000, 1000)}, {ServerSeed: link(0).String()}, {Expect: []string{"1.00"}}} {
		claim.Hash = link(0)
		if verdict, err := f.verdict(claim); err == nil {
			t.Errorf("bad input gives %s", fmt.Sprint(verdict.Checks))
		}
	}
}
