package derive_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func TestAddedGamesAreNoPartOfACommitment(t *testing.T) {
	for _, rules := range derive.Builtins() {
		committed, document := rules.AsCommitted(), parse(t, string(rules.Document()))
		if committed.ID() != rules.ID() || !committed.IsBuiltin() || !slices.Equal(committed.Games(), document.Games()) {
			t.Errorf("%s as committed is not its document", rules.Name())
		}
		for _, name := range rules.Games() {
			_, err := committed.Game(name)
			isRefused := errors.Is(err, derive.ErrUnknownGame) && strings.Contains(err.Error(), "only without a log")
			if builtinGame(t, rules.Name(), name).Added() != isRefused {
				t.Errorf("%s %s as committed: %v", rules.Name(), name, err)
			}
		}
	}
}

// The multipliers are from github.com/provably-fair-betting/verifierform-stake, tests/lib/games/testcases/darts.json.
func TestDarts(t *testing.T) {
	in := derive.Inputs{ServerSeed: "e1865fe1e308c311d932bb00b2ff3e4b", ClientSeed: "4543e84c4eb767373f78a35a6dee2787"}
	boards := []string{"darts-easy", "darts-medium", "darts-hard", "darts-expert"}
	for nonce, want := range strings.Fields("0.50x 3.10x 2.50x 0.10x 0.80x 3.10x 0.20x 0.10x 0.50x 0.40x") {
		if got := roll(t, builtinGame(t, "stake", boards[nonce%4]), in, uint64(nonce)); got.String() != want {
			t.Errorf("nonce %d: got %s, want %s", nonce, got, want)
		}
	}
	throw := roll(t, builtinGame(t, "stake", "darts"), in, 0)
	for claim, want := range map[string]bool{"0.709 0.91": true, "[0.70912, 0.90968]": true, "0.709 0.911": false} {
		if same, err := throw.Matches(claim); same != want || err != nil {
			t.Errorf("%s: %v, %v", claim, same, err)
		}
	}
	if _, err := throw.Matches("0.5"); err == nil {
		t.Error("a multiplier is held against the throw")
	}
}

func TestAGridHasEdges(t *testing.T) {
	game := onlyGame(t, document(plainDraw, `{"block": "grid", "values": [[1, 2], [3]], "row": {"block": "draw", "of": 1, "first": 1}, "column": `+formulaOf("1")+`}`))
	if _, err := newRoller(t, game, example).Roll(0); err == nil || !strings.Contains(err.Error(), "row 1 and column 1") {
		t.Errorf("got %v", err)
	}
}
