package verify_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func chainLink(position uint64) api.Hash { return derive.Text.Walk(api.Hash{7}, 100-position) }

// withChain starts a chain in entry 1.
func withChain(t *testing.T, first uint64) *forger {
	f, rules := newForger(t), builtin("stake-crash")
	f.add(f.casino, rules, commitAs("casino", "crash", chainLink(0), 0, rules), api.StartSalted(chainLink(0), first, "salt"))
	return f
}

// Anyone on the path can drop an entry, so that a later retry of its statement seems new.
func TestDroppingAnEntryCannotFrameTheLog(t *testing.T) {
	rules, wrongSeed := builtin("classic"), strings.Repeat("0", 32)
	wrongHash, _ := derive.Text.Hash(wrongSeed)
	for name, c := range map[string]struct{ retried, between api.Statement }{
		"an abandon": {api.Abandon(seedHash, api.Lost), api.Reveal(seedHash, serverSeed, 1)},
		"a mismatch": {api.Reveal(seedHash, wrongSeed, 1), commitAs("casino", tag, wrongHash, 1, rules)},
	} {
		f := newForger(t)
		f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
		f.add(f.casino, c.retried)
		f.add(f.casino, c.between)
		f.add(f.casino, c.retried, builtin("stake"))
		bundle := f.bundle()
		bundle.Entries = slices.Delete(bundle.Entries, 2, 3)
		if _, err := f.seeds(bundle, seedHash); !errors.Is(err, trust.ErrBadAnswer) {
			t.Errorf("without %s: %v", name, err)
		}
	}
}

func TestAThiefCannotFailAVerdict(t *testing.T) {
	t.Run("with rules", func(t *testing.T) {
		f, rules := newForger(t), api.Rules([]byte(strings.Replace(builtin("classic").Document, `"key":"{server}"`, `"key":"house"`, 1)))
		f.add(f.casino, rules, commitAs("casino", "the thief's", seedHash, 0, rules), api.Reveal(seedHash, serverSeed, 1))
		f.add(f.registrar, api.Revoke(f.casino.Key, 1))
		verdict, err := f.verdict(honestClaim(nil))
		expect(t, verdict, err, unproven, "channel:doubt rules:doubt results:doubt")
		verdict, err = f.verdict(honestClaim(func(c *verify.Claim) { c.ServerSeed = strings.Repeat("0", 32) }))
		expect(t, verdict, err, failed, "server-seed:failed")
	})
	t.Run("with a salt", func(t *testing.T) {
		f := withChain(t, 1001)
		f.add(f.casino, api.StartSalted(chainLink(0), 1008, "pepper"), api.Reveal(chainLink(0), chainLink(20).String(), 20))
		f.add(f.registrar, api.Revoke(f.casino.Key, 2))
		verdict, err := f.verdict(verify.Claim{Hash: chainLink(0), Nonces: nonces(1008, 1008), Expect: []string{"1.22"}})
		expect(t, verdict, err, matches, "salt:open results:proven")
		verdict, err = f.verdict(verify.Claim{Hash: chainLink(0), Operator: "casino", Nonces: nonces(1007, 1007), Expect: []string{"1.22"}})
		expect(t, verdict, err, failed, "results:failed")
	})
	t.Run("with a wrong reveal before play", func(t *testing.T) {
		f, rules := newForger(t), builtin("classic")
		f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
		f.add(f.casino, api.Reveal(seedHash, strings.Repeat("0", 32), 1))
		f.add(f.registrar, api.Revoke(f.casino.Key, 2))
		verdict, pin, err := f.judgeOver(f.bundle()).BeforePlay(t.Context(), verify.Claim{Hash: seedHash})
		expect(t, verdict, err, unproven, "sealed:doubt")
		if pin != nil {
			t.Error("it was pinned")
		}
	})
}

func TestTheTerminatingHashDecidesNoGame(t *testing.T) {
	f := withChain(t, 0)
	f.add(f.casino, api.Reveal(chainLink(0), chainLink(20).String(), 20))
	verdict, err := f.verdict(verify.Claim{Hash: chainLink(0), Nonces: nonces(math.MaxUint64, math.MaxUint64)})
	expect(t, verdict, err, unproven, "reveal:doubt results:")
}

func TestAChangedSaltIsADoubtAndExcusesNoFalseResult(t *testing.T) {
	f := withChain(t, 1001)
	f.add(f.casino, api.StartSalted(chainLink(0), 1008, "pepper"), api.Reveal(chainLink(0), chainLink(20).String(), 20))
	rules, _ := derive.Builtin("stake-crash")
	crash, _ := rules.Game("")
	roller, err := crash.Roller(derive.Inputs{ServerSeed: chainLink(8).String(), Salt: "pepper"})
	logtest.Must(t, err)
	peppered, _ := roller.Roll(0)
	for result, grade := range map[string]verify.Grade{"1.22": unproven, peppered.String(): unproven, "777.77": failed} {
		verdict, err := f.verdict(verify.Claim{Hash: chainLink(0), Operator: "casino", Nonces: nonces(1008, 1008), Expect: []string{result}})
		expect(t, verdict, err, grade, "salt:doubt")
	}
}

func TestAChainCoversNoGameFromBeforeItsImport(t *testing.T) {
	from, imported := api.StartSalted(chainLink(0), 1001, "salt"), api.StartSalted(chainLink(0), 1001, "salt")
	from.LoggedFrom, imported.Imported = 1008, true
	for _, start := range []api.Statement{from, imported} {
		f, rules := newForger(t), builtin("stake-crash")
		f.add(f.casino, rules, commitAs("casino", "crash", chainLink(0), 0, rules), start)
		f.add(f.casino, api.Reveal(chainLink(0), chainLink(7).String(), 7))
		f.add(f.casino, api.Reveal(chainLink(0), chainLink(20).String(), 20))
		verdict, err := f.verdict(verify.Claim{Hash: chainLink(0), Nonces: nonces(1007, 1007), Expect: []string{"4.07"}})
		expect(t, verdict, err, unproven, "coverage:doubt results:proven")
		verdict, err = f.verdict(verify.Claim{Hash: chainLink(0), Nonces: nonces(1008, 1008), Expect: []string{"1.22"}})
		expect(t, verdict, err, matches, "coverage: results:proven")
	}
}

func TestAPinnedClientSeedProvesNothingWhereItIsIgnored(t *testing.T) {
	secret := verify.NewSecret()
	rules := api.Rules([]byte(strings.NewReplacer("{client}", "house", "classic", "mine").Replace(builtin("classic").Document)))
	pinned, f := secret.ClientSeed("casino", seedHash, rules.Rules), newForger(t)
	f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules), api.Start(seedHash, 0, tag, pinned))
	f.add(f.casino, api.Reveal(seedHash, serverSeed, 1))
	f.secret = secret
	verdict, err := f.verdict(honestClaim(func(c *verify.Claim) { c.RulesID, c.ClientSeed, c.Expect = rules.Rules, &pinned, nil }))
	expect(t, verdict, err, matches, "client-seed:open order: tuning:open")
}

func TestAChainMayBeLongerThanTheSearch(t *testing.T) {
	f := withChain(t, 1)
	judge := f.judgeOver(f.bundle())
	judge.MaxLinks = 50
	verdict, err := judge.Verify(t.Context(), verify.Claim{Hash: chainLink(0), ServerSeed: chainLink(51).String()})
	expect(t, verdict, err, unproven, "server-seed:doubt")
}

func TestABoundOnACrashIsAFiniteNumber(t *testing.T) {
	f := withChain(t, 1)
	f.add(f.casino, api.Reveal(chainLink(0), chainLink(5).String(), 5))
	for result, isRead := range map[string]bool{">=1": true, "<NaN": false, "<Inf": false, ">=-Inf": false, "<": false} {
		_, err := f.verdict(verify.Claim{Hash: chainLink(0), Nonces: nonces(1, 1), Expect: []string{result}})
		if errors.As(err, new(verify.ResultError)) == isRead {
			t.Errorf("%s: %v", result, err)
		}
	}
}
