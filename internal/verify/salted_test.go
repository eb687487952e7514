package verify_test

import (
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestSaltedRulesWithoutALog(t *testing.T) {
	skinclub, _ := derive.Builtin("skinclub")
	classic, _ := derive.Builtin("classic")
	hash, _ := skinclub.Envelope().Commitment(serverSeed, "pepper")
	for name, c := range map[string]struct {
		hash   api.Hash
		rules  *derive.Rules
		salt   string
		grade  verify.Grade
		checks string
	}{
		"the right salt":   {hash, skinclub, "pepper", matches, "server-seed:proven"},
		"no salt":          {hash, skinclub, "", unproven, "server-seed:doubt"},
		"another salt":     {hash, skinclub, "paper", failed, "server-seed:failed"},
		"an unsalted hash": {seedHash, skinclub, "pepper", unproven, "rules:doubt server-seed:"},
		"unsalted rules":   {hash, classic, "pepper", unproven, "rules:doubt server-seed:"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict, err := new(verify.Judge).Unlogged(t.Context(), honestClaim(func(claim *verify.Claim) {
				claim.Hash, claim.Rules, claim.ServerSeed, claim.SecretSalt, claim.Tag, claim.Expect = c.hash, c.rules, serverSeed, c.salt, "", nil
			}))
			expect(t, verdict, err, c.grade, c.checks)
		})
	}
}

func TestSaltedRulesInALogProveNothing(t *testing.T) {
	f, rules := newForger(t), builtin("skinclub")
	f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
	f.add(f.casino, api.Reveal(seedHash, serverSeed, 1))
	verdict, err := f.verdict(honestClaim(func(c *verify.Claim) { c.RulesID, c.Expect = rules.Rules, []string{"1"} }))
	expect(t, verdict, err, unproven, "rules:doubt results:")
}
