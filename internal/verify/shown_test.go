package verify_test

import (
	"bytes"
	"crypto/sha256"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestResultsAsPlayersSeeThem(t *testing.T) {
	const (
		same, open, doubt, failed = verify.GradeProven, verify.GradeMatches, verify.GradeUnproven, verify.GradeFailed
		noTables                  = true
	)
	type seeds struct {
		server, client string
		nonce          uint64
	}
	// These are published in github.com/provably-fair-betting/verifierform-stake and github.com/ProvablyHero/engine.
	pump := seeds{"d027ce5077bd62a2072de5521fcad8b7", "b39cea8e183258455750e51667d3aec0", 0}  // 9 safe steps
	wheel := seeds{"734db4b5d75c339f037ba64ac5ecada3", "bb0f7423c07974b393e4f03d86c6c6d8", 5} // segment 9
	slot := seeds{"0c8f48139d81447799a5310edb9e5aac", "0beeaafc2e5364be411d4b7279923662", 9}  // slot 1
	path := seeds{"910af731f943e44fa03584d7e760fd1a8cc8d075befd69249e2801a27187ddd9", "Boobs", 1}
	stake, _ := derive.Builtin("stake")
	renamed, err := derive.Parse(bytes.Replace(stake.Document(), []byte(`"name":"stake"`), []byte(`"name":"other"`), 1))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		seeds
		game     string
		params   []string
		shown    string
		want     verify.Grade
		noTables bool
	}{
		{pump, "pump", []string{"count=1"}, "1.53", same, false},
		{pump, "pump", []string{"difficulty=Easy"}, "1,17x", same, false},
		{pump, "pump", []string{"count=1"}, "0x", doubt, false},
		{pump, "pump", []string{"count=1"}, "1.63", doubt, false}, // the table is unconfirmed
		{pump, "pump", []string{"count=1"}, "outcome:10", failed, false},
		{wheel, "wheel", []string{"segments=10"}, "9", same, false},
		{wheel, "wheel", []string{"segments=10"}, "9.0", open, false},
		{wheel, "wheel", []string{"segments=10"}, "3", open, false},
		{wheel, "wheel", []string{"segments=10"}, "1.5x", doubt, false},
		{wheel, "wheel", []string{"segments=10"}, "7", failed, false},
		{wheel, "wheel", []string{"segments=10"}, "outcome:3", failed, false},
		{wheel, "wheel", []string{"segments=10", "risk=medium"}, "3", same, false},
		{wheel, "wheel", []string{"segments=10", "risk=medium"}, "×3.00", same, false},
		{wheel, "wheel", []string{"segments=10", "risk=medium"}, "1.5", failed, false},
		{wheel, "wheel", []string{"segments=10", "risk=medium"}, "2.9x", doubt, false},
		{wheel, "wheel", []string{"segments=10"}, "3", doubt, noTables},
		{wheel, "wheel", []string{"segments=10"}, "9", same, noTables},
		{wheel, "wheel", []string{"segments=10"}, "9x", doubt, noTables},
		{slot, "plinko", []string{"rows=8", "risk=medium"}, "3x", same, false},
		{slot, "plinko", []string{"rows=8", "risk=low"}, "1x", failed, false},
		{slot, "plinko", []string{"rows=8"}, "4.6", open, false},
		{slot, "plinko-path", []string{"rows=8", "risk=medium"}, "3", same, false},
		{slot, "mines", []string{"mines=3"}, "1.13", doubt, false},
		{path, "plinko-path", []string{"rows=8"}, "LLRLLRRR", same, false},
		{path, "plinko-path", []string{"rows=8"}, "LRLLLRRR", failed, false},
		{path, "plinko", []string{"rows=8"}, `["l","l","r","l","left","r","r","right"]`, same, false},
		{path, "plinko", []string{"rows=8"}, "LRLLLRRR", doubt, false},
		{path, "plinko", []string{"rows=8"}, "LLLLLRRR", failed, false},
	} {
		judge, rules := &verify.Judge{}, stake
		if c.noTables {
			rules = renamed
		}
		params, _ := derive.ParseParams(c.params)
		verdict, err := judge.Unlogged(t.Context(), verify.Claim{
			Hash: sha256.Sum256([]byte(c.server)), Rules: rules, ServerSeed: c.server, ClientSeed: &c.client,
			Nonces: &derive.Range{First: c.nonce, Last: c.nonce}, Game: c.game, Params: params, Expect: []string{c.shown},
		})
		if err != nil {
			t.Errorf("%s %v %s: %v", c.game, c.params, c.shown, err)
			continue
		}
		var got []verify.Grade
		for _, check := range verdict.Checks {
			if check.ID == verify.CheckResults {
				got = append(got, check.Grade)
			}
		}
		if len(got) != 1 || got[0] != c.want || verdict.Grade != min(c.want, open) {
			t.Errorf("%s %v %s is %v, want %v: %s", c.game, c.params, c.shown, got, c.want, verdict.Line())
		}
	}
}
