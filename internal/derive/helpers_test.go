package derive_test

import (
	"strconv"
	"strings"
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
	if _, ok := game.Beacon(); ok {
		in.Salt = strings.Repeat(in.Salt, 12)
	}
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

// document returns valid rules, with each given text replaced by the one after it.
func document(changes ...string) string {
	text := `{
  "version": 1, "name": "mine",
  "seed": {"kind": "pair", "commit": "text", "alphabet": "hex", "min": 32, "max": 64},
  "stream": {
    "digests": [{"hash": "hmac-sha256", "key": "{server}", "message": "{client}:{nonce}:{counter}"}],
    "advance": "counter", "bits": 32, "reduce": "unbiased-remainder"
  },
  "games": {"dice": {"result": ` + plainDraw + `}}
}`
	for i := 0; i < len(changes); i += 2 {
		if !strings.Contains(text, changes[i]) {
			panic("the document does not hold " + changes[i])
		}
		text = strings.Replace(text, changes[i], changes[i+1], 1)
	}
	return text
}

const plainDraw = `{"block": "draw", "of": 100}`

func formulaOf(formula string) string {
	return `{"block": "formula", "x": ` + plainDraw + `, "formula": "` + formula + `"}`
}

func parse(t testing.TB, document string) *derive.Rules {
	t.Helper()
	rules, err := derive.Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func onlyGame(t testing.TB, document string) *derive.Game {
	t.Helper()
	game, err := parse(t, document).Game("")
	if err != nil {
		t.Fatal(err)
	}
	return game
}
