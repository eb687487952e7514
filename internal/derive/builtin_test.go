package derive_test

import (
	"bytes"
	"encoding/hex"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

// Commitments in a log name a built-in by its id. To change a formula, add rules with a new name.
func TestBuiltinsKeepTheirIDs(t *testing.T) {
	files, err := os.ReadDir("builtin")
	if err != nil || len(files) != len(derive.BuiltinNames()) {
		t.Fatalf("%d documents for %d catalogue entries: %v", len(files), len(derive.BuiltinNames()), err)
	}
	for _, name := range derive.BuiltinNames() {
		rules, _ := derive.Builtin(name)
		id := rules.ID()
		about, ok := rules.About()
		if !ok || rules.Name() != name || about.ID != hex.EncodeToString(id[:]) {
			t.Errorf("%s calls itself %s and has the id %x, which is not the catalogue's", name, rules.Name(), id)
			continue
		}
		if found, ok := derive.BuiltinByID(id); !ok || found != rules {
			t.Errorf("%s is not found by its id", name)
		}
		if about.Summary == "" || about.Source == "" || len(about.Confirmed)+len(about.Unconfirmed) != len(rules.Games()) {
			t.Errorf("the catalogue's entry does not fit %s: %+v", name, about)
		}
		unsalted := rules.Envelope()
		unsalted.Salting = derive.Salting{}
		if envelope, err := derive.ParseEnvelope(rules.Document()); err != nil || envelope != unsalted {
			t.Errorf("the ledger reads %s as %+v, %v", name, envelope, err)
		}
	}
}

func TestBuiltinsPassLint(t *testing.T) {
	for _, rules := range derive.Builtins() {
		for _, problem := range rules.Lint() {
			if problem.Severity != derive.SeverityNote {
				t.Errorf("%s: %s", rules.Name(), problem)
			}
		}
	}
}

func TestANameDoesNotMakeRulesBuiltIn(t *testing.T) {
	document := builtinGame(t, "classic", "").Rules().Document()
	if !parse(t, string(document)).IsBuiltin() {
		t.Error("a copy of classic is not built in")
	}
	forged := parse(t, string(bytes.Replace(document, []byte("10000}"), []byte("9000}"), 1)))
	game, _ := forged.Game("")
	if _, known := forged.About(); forged.Name() != "classic" || forged.IsBuiltin() || forged.Confirmed() || game.Confirmed() || known {
		t.Error("other rules named classic pass for the built-in")
	}
	if _, ok := derive.BuiltinByID(forged.ID()); ok {
		t.Error("the forged id is found")
	}
}

func TestLoad(t *testing.T) {
	files := func(path string) ([]byte, error) {
		switch path {
		case "mine.json":
			return []byte("\ufeff" + strings.ReplaceAll(document(), "\n", "\r\n")), nil
		case "broken.json":
			return []byte("{"), nil
		}
		return nil, fs.ErrNotExist
	}
	for given, want := range map[string]string{"Stake": "stake", "mine.json": "mine"} {
		if rules, err := derive.Load(given, files); err != nil || rules.Name() != want {
			t.Errorf("Load(%q): %v", given, err)
		}
	}
	for given, want := range map[string]string{
		"steak": "did you mean stake?", "roobet": "roobet-crash", "bc.game": "bcgame",
		"zzzzzzzz": "the built-in rules are: 999dice", "broken.json": "broken.json: ",
	} {
		if _, err := derive.Load(given, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Load(%q) = %v, want %q", given, err, want)
		}
	}
}

// The published vectors have none of these, so the values come from a separate implementation of the
// formulas in Python. They show that a document says what was meant, not that a casino agrees.
func TestUnconfirmedGames(t *testing.T) {
	covered := 0
	for _, c := range []struct{ rules, game, want string }{
		{"justdice", "dice", `"41.4741"`},
		{"betking", "dice", `"20.2640"`},
		{"yolodice", "dice", `"94.1141"`},
		{"safedice", "dice", `"49.3618"`},
		{"999dice", "dice", `"10.3063"`},
		{"csgoempire", "roulette", `7`},
		{"csgoroll", "roll", `664521426`},
		{"csgoroll", "prefixed-roll", `334764517`},
		{"bcgame", "limbo", `"1.12"`},
		{"bcgame", "hash-dice", `2241`},
		{"bcgame", "classic-dice-old", `"12.09"`},
		{"bcgame", "roulette", `4`},
		{"bcgame", "mines", `[10,4,5,11,13,15,12,23,24,18,6,3,22,20,8,7,1,21,16,19,9,14,25,2]`},
		{"bcgame", "keno", `[14,38,36,24,13,21,28,12,35,19]`},
		{"bustabit-v1", "crash", `"1.53"`},
		{"roobet-crash", "crash", `"1.53"`},
		{"roobet-crash-20", "crash", `"1.53"`},
		{"roobet-crash-25", "crash", `"1.53"`},
		{"crash-beacon", "crash", `"1.00"`},
		{"crash-chain-beacon", "crash", `"1.00"`},
		{"d6-beacon", "dice", `[5,6]`},
		{"d6", "dice", `[2,5]`},
		{"zeroplay", "backgammon", `[6,1]`},
		{"stake", "darts-easy", `"0.50"`},
		{"stake", "darts-medium", `"0.40"`},
		{"stake", "darts-hard", `"0.20"`},
		{"stake", "darts-expert", `"0.10"`},
	} {
		game := builtinGame(t, c.rules, c.game)
		if got := roll(t, game, anyInputs(game), 7).AppendJSON(nil); string(got) != c.want {
			t.Errorf("%s %s: got %s, want %s", c.rules, c.game, got, c.want)
		}
		covered++
	}
	hasPublishedResults := func(game *derive.Game) bool {
		about, _ := game.Rules().About()
		return game.Confirmed() && about.Source != derive.OwnSource
	}
	if unconfirmed := slices.DeleteFunc(builtinGames(t), hasPublishedResults); len(unconfirmed) != covered {
		t.Errorf("%d games are unconfirmed, and %d are tested here", len(unconfirmed), covered)
	}
}

func TestDescribe(t *testing.T) {
	for name, phrases := range map[string][]string{
		"classic":      {"32 to 64 lower-case hex digits", `HMAC-SHA256 of "{client seed}:{nonce}" under the key "{server seed}"`, "skipping any of 1000000 or more", "0 to 9999", "divided by 100"},
		"d6":           {"dice (unconfirmed)", "counter starts at 0", "2 times (a draw among 1 to 6)"},
		"roobet-crash": {"terminating hash", "Bitcoin block", "multiple of 33"},
		"stake":        {"{mines} taken one by one", "mines (1 to 24)", "tails, heads", "as above"},
	} {
		rules, _ := derive.Builtin(name)
		for _, phrase := range phrases {
			if !strings.Contains(rules.Describe(), phrase) {
				t.Errorf("%s lacks %q:\n%s", name, phrase, rules.Describe())
			}
		}
	}
}
