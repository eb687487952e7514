package derive_test

import (
	"strconv"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

// The worked example of the classic recipe.
const (
	exampleSeed   = "b7e3c91f4a2d8e6015f9c3a7d4e8b2f6"
	exampleClient = "shattered-demo-42"
)

var example = derive.Inputs{ServerSeed: exampleSeed, ClientSeed: exampleClient}

func builtinGame(t testing.TB, rulesName, gameName string) *derive.Game {
	t.Helper()
	rules, ok := derive.Builtin(rulesName)
	if !ok {
		t.Fatalf("%s is not built in", rulesName)
	}
	game, err := rules.Game(gameName)
	if err != nil {
		t.Fatal(err)
	}
	return game
}

func builtinGames(t testing.TB) []*derive.Game {
	t.Helper()
	var games []*derive.Game
	for _, rules := range derive.Builtins() {
		for _, name := range rules.Games() {
			games = append(games, builtinGame(t, rules.Name(), name))
		}
	}
	return games
}

// anyInputs returns inputs that every game accepts, with each parameter at its largest.
func anyInputs(game *derive.Game) derive.Inputs {
	in := derive.Inputs{ServerSeed: exampleSeed + exampleSeed, ClientSeed: "1234", Salt: "00c0ffee", Params: map[string]string{}}
	for _, param := range game.Params() {
		in.Params[param.Name] = strconv.FormatInt(param.Max, 10)
	}
	return in
}

func newRoller(t testing.TB, game *derive.Game, in derive.Inputs) *derive.Roller {
	t.Helper()
	roller, err := game.Roller(in)
	if err != nil {
		t.Fatal(err)
	}
	return roller
}

func roll(t testing.TB, game *derive.Game, in derive.Inputs, nonce uint64) derive.Outcome {
	t.Helper()
	outcome, err := newRoller(t, game, in).Roll(nonce)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}
