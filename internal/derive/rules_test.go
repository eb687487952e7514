package derive_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func repeatOf(count int, each string) string {
	return fmt.Sprintf(`{"block": "repeat", "count": %d, "each": %s}`, count, each)
}

func sumOf(list string) string { return `{"block": "sum", "from": ` + list + `}` }

func TestBadDocumentsAreRefused(t *testing.T) {
	gameField := func(field string) string { return document(`"result"`, field+`, "result"`) }
	const unbiased, counter = `"reduce": "unbiased-remainder"`, `"advance": "counter"`
	nested := plainDraw
	for range 7 {
		nested = sumOf(repeatOf(2, nested))
	}
	for want, text := range map[string]string{
		// Hostile.
		"count must be a number from 1 to 1024": document(plainDraw, repeatOf(1e15, plainDraw)),
		"result: from: it asks for too much":    document(plainDraw, sumOf(repeatOf(1000, sumOf(repeatOf(1000, plainDraw))))),
		"result: it asks for too much":          document(plainDraw, repeatOf(1000, `{"block": "take", "count": 1, "of": 1024}`)),
		"of must be a number from 1 to 1024":    document(plainDraw, `{"block": "shuffle", "count": 1, "of": 1000000000}`),
		"or a param within that range":          document(`"result"`, `"params": {"n": {"min": 1, "max": 99999999}}, "result"`, plainDraw, `{"block": "repeat", "count": "n", "each": {"block": "field"}}`),
		"nested more than 16":                   document(plainDraw, nested),
		"below rejects too much":                document(unbiased, `"below": 0`),
		"at least 1 field in 8":                 document(unbiased, `"below": 1000`),
		"need each other":                       document(":{counter}", ""),
		"formula: it is longer than":            document(plainDraw, formulaOf(strings.Repeat("(", 5000))),
		"more than 8 placeholders":              document("{client}", strings.Repeat("{client}", 9)),
		"1048576 bytes with its white space":    document("mine", "") + strings.Repeat(" ", derive.MaxSourceSize),
		"larger than 32768 bytes":               document("mine", strings.Repeat("a", 40_000)),
		"first must be from":                    document(`"of": 100`, `"of": 100, "first": 9999999999999999`),
		// Mistaken.
		`needs "version": 1`:              document(`"version": 1,`, ""),
		"name must be":                    document("mine", "My rules"),
		"seed.kind must be":               document(`"pair"`, `"pear"`),
		"games must hold":                 document(`"dice": {"result": `+plainDraw+`}`, ""),
		"bits must be 1 to 64":            document(`"bits": 32`, `"bits": 65`),
		"bits cannot be a JSON string":    document(`"bits": 32`, `"bits": "32"`),
		"below must be at most 256":       document(`"bits": 32, `+unbiased, `"bits": 8, "below": 257`),
		"from 1 to 16,":                   document(`"bits": 32`, `"bits": 4`),
		"takes no fallback":               document(counter, counter+`, "fallback": 1`),
		"leaves room in the digest":       document(counter, counter+`, "window": {"bits": 8, "modulo": 60}`),
		"one digest holds 8":              document(":{counter}", "", counter+",", "", plainDraw, repeatOf(9, plainDraw)),
		"an HMAC needs a key":             document(`"key": "{server}", `, ""),
		"must use {digest}":               document("}],", `}, {"hash": "sha256", "message": "x"}],`),
		"unmatched brace":                 document("{counter}", "{counter"),
		"{nonce} has no form bytes":       document("{nonce}", "{nonce:bytes}"),
		`needs seed.alphabet "hex"`:       document(`"hex"`, `"alnum"`, "{server}", "{server:bytes}"),
		"a chain has one link a game":     document(`"pair"`, `"chain"`, `"min": 32`, `"min": 64`),
		"result must be an object":        document(plainDraw, "5"),
		"sum needs a list":                document(plainDraw, sumOf(plainDraw)),
		"rows cannot be repeated":         document(plainDraw, repeatOf(2, repeatOf(2, repeatOf(2, plainDraw)))),
		"from 1 to 5,":                    document(plainDraw, `{"block": "take", "count": 6, "of": 5}`),
		"bands must rise":                 document(plainDraw, `{"block": "bands", "values": [0, 5, 5], "from": `+plainDraw+`}`),
		"not a whole-number param":        document(`"of": 100`, `"of": "sides"`),
		"expected ) at its end":           document(plainDraw, formulaOf("(x + 1")),
		`expected +, -, * or / before "^`: document(plainDraw, formulaOf("2 ^ x")),
		`"nonce" is reserved`:             gameField(`"params": {"nonce": {"text": true}}`),
		"outside its min and max":         gameField(`"params": {"n": {"min": 1, "max": 2, "default": 3}}`),
		"places must be 0 to 9":           gameField(`"places": 10`),
		"any_order needs a list":          gameField(`"any_order": true`),
		"must begin with a letter":        gameField(`"display": {"kind": "labels", "labels": ["1", "0"]}`),
		"names two values":                gameField(`"display": {"kind": "labels", "labels": ["win", "WIN"]}`),
		"have the same value":             gameField(`"display": {"kind": "cards", "deck": {"ranks": "AK", "suits": "HS", "rank_step": 1, "suit_step": 1}}`),
	} {
		if _, err := derive.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestANewerDocumentAsksForAnUpgrade(t *testing.T) {
	for _, text := range []string{
		document(`"version": 1`, `"version": 2`, `"name": "mine"`, `"name": 5`),
		document(`"name"`, `"extra": 1, "name"`),
		document(`"draw"`, `"mersenne"`),
		document(`"of": 100`, `"of": 100, "passes": 2`),
		document("hmac-sha256", "blake3"),
		document("{client}", "{client:base64}"),
		document(plainDraw, formulaOf("log(x)")),
	} {
		if _, err := derive.Parse([]byte(text)); !errors.Is(err, derive.ErrUnsupported) || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("got %v for %s", err, text)
		}
	}
}

func TestFormattingDoesNotChangeTheID(t *testing.T) {
	reordered := document(`"version": 1, "name": "mine"`, `"name":"\u006dine",  "version":1`)
	if parse(t, reordered).ID() != parse(t, document()).ID() || parse(t, document("100", "101")).ID() == parse(t, document()).ID() {
		t.Error("the id does not follow the document's meaning")
	}
}

func TestFindingAGame(t *testing.T) {
	if game := builtinGame(t, "stake", "Video Poker"); game.Name() != "video-poker" {
		t.Errorf("found %s", game.Name())
	}
	stake, _ := derive.Builtin("stake")
	if _, err := stake.Game(""); err == nil || !strings.Contains(err.Error(), "limbo") {
		t.Errorf("no name: %v", err)
	}
	classic, _ := derive.Builtin("classic")
	if _, err := classic.Game("limbo"); !errors.Is(err, derive.ErrUnknownGame) {
		t.Errorf("another name: %v", err)
	}
}

func TestOnlyHashedParamsAreOpen(t *testing.T) {
	if open := builtinGame(t, "csgoroll", "prefixed-roll").OpenParams(); !slices.Equal(open, []string{"game"}) {
		t.Errorf("got %q", open)
	}
}

func FuzzParse(f *testing.F) {
	for _, rules := range derive.Builtins() {
		f.Add(rules.Document())
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if rules, err := derive.Parse(text); err == nil {
			exercise(t, rules)
		}
	})
}

func FuzzFormula(f *testing.F) {
	for _, formula := range []string{"x * 0", "99 / (1 - significant(x / 100, 9))", "floor(x / 100) + decimals(1.5, 1)", "1 / (x - 50)"} {
		f.Add(formula, "{client}:{nonce:be32}{{")
	}
	f.Fuzz(func(t *testing.T, formula, message string) {
		if rules, err := derive.Parse([]byte(document(plainDraw, formulaOf(formula), "{client}:{nonce}", message))); err == nil {
			exercise(t, rules)
		}
	})
}

// exercise checks what must hold for every document that parses.
func exercise(t *testing.T, rules *derive.Rules) {
	if again, err := derive.Parse(rules.Document()); err != nil || !bytes.Equal(again.Document(), rules.Document()) {
		t.Fatalf("the canonical form does not parse to itself: %v", err)
	}
	if strings.ContainsFunc(rules.Describe(), func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
		t.Fatalf("the description is not printable: %q", rules.Describe())
	}
	var constant []string
	for _, problem := range rules.Lint() {
		if problem.Code == "constant" {
			constant = problem.Games
		}
	}
	for _, name := range rules.Games() {
		game, _ := rules.Game(name)
		in, seen := anyInputs(game), map[string]bool{}
		for i := range 4 {
			in.ServerSeed = fmt.Sprintf("%064x", i)
			roller, err := game.Roller(in)
			if err != nil {
				continue
			}
			_, explainErr := roller.Explain(1)
			outcome, err := roller.Roll(1)
			if (err == nil) != (explainErr == nil) {
				t.Fatalf("Roll gives %v, and Explain %v", err, explainErr)
			}
			if err != nil {
				continue
			}
			outcome.Board()
			seen[outcome.String()] = true
			for _, claim := range []string{outcome.String(), string(outcome.AppendJSON(nil))} {
				if same, err := outcome.Matches(claim); !same {
					t.Fatalf("%s does not match itself: %v", claim, err)
				}
			}
		}
		if slices.Contains(constant, name) && len(seen) > 1 {
			t.Fatalf("%s is called constant, and gives %v", name, seen)
		}
	}
}
