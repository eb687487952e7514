package verify_test

import (
	"errors"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestAddedGamesLeaveALoggedSeedAsItWas(t *testing.T) {
	f, rules := newForger(t), builtin("stake")
	f.add(f.casino, rules, commitAs("casino", tag, seedHash, 0, rules))
	f.add(f.casino, api.Reveal(seedHash, serverSeed, 1))
	judge := f.judgeOver(f.bundle())
	claim := honestClaim(func(c *verify.Claim) { c.Game, c.ServerSeed, c.Expect = "dice", serverSeed, nil })
	claim.Rules, _ = derive.Builtin("stake")
	verdict, err := judge.Verify(t.Context(), claim)
	expect(t, verdict, err, matches, "rules:proven")

	claim.Game = "darts"
	if _, err := judge.Verify(t.Context(), claim); !errors.Is(err, derive.ErrUnknownGame) {
		t.Errorf("a logged seed is judged by a formula that it does not fix: %v", err)
	}
	verdict, err = judge.Unlogged(t.Context(), claim)
	expect(t, verdict, err, matches, "server-seed:proven")
}
