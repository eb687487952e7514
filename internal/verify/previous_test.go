package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestPrevious(t *testing.T) {
	for _, name := range []string{"stake-crash", "bustabit"} {
		rules, _ := derive.Builtin(name)
		encoding := rules.Envelope().Commit
		end := api.Hash(encoding.Walk(seedHash, 3))
		for _, c := range []struct {
			hash   api.Hash
			number *derive.Range
			count  uint64
			want   string
		}{
			{api.Hash{}, nil, 4, "0 0 0 0 0"},
			{api.Hash{}, nonces(2, 2), 9, "2 1"},
			{end, nil, 1, "3 2"},
			{end, nil, 9, "3 2 1"},
			{end, nonces(103, 103), 9, "103 102 101"},
			{api.Hash{1}, nil, 9, ""},
		} {
			judge := &verify.Judge{MaxLinks: 100}
			verdict, err := judge.Unlogged(t.Context(), verify.Claim{Hash: c.hash, Rules: rules, ServerSeed: seedHash.String(), Salt: "00ff", Nonces: c.number})
			logtest.Must(t, err)
			games, err := verdict.Previous(c.count)
			logtest.Must(t, err)
			var numbers []string
			for game, err := range games {
				logtest.Must(t, err)
				link := api.Hash(encoding.Walk(seedHash, uint64(len(numbers))))
				alone, err := judge.Unlogged(t.Context(), verify.Claim{Rules: rules, ServerSeed: link.String(), Salt: "00ff", Expect: []string{game.Outcome.String()}})
				if err != nil || game.Hash != link || !alone.Checks.Has(verify.CheckResults, verify.Proven) {
					t.Errorf("%s: %+v is not what its hash gives: %v", name, game, err)
				}
				numbers = append(numbers, fmt.Sprint(game.Number))
			}
			if got := strings.Join(numbers, " "); got != c.want {
				t.Errorf("%s: got the games %q, want %q", name, got, c.want)
			}
		}
	}
}
