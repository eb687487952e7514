package casino

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

// Verdicts take the built-in links as shown, and no user walks them.
func TestBuiltinLinksLeadToTheirEnds(t *testing.T) {
	for _, profile := range Builtins() {
		t.Run(profile.Name, func(t *testing.T) {
			t.Parallel()
			if err := profile.checkLinks(); err != nil {
				t.Error(err)
			}
			for _, era := range profile.Eras {
				if era.Source == "" {
					t.Errorf("the era of %s has no source", era.Rules().Name())
				}
				last := era.First
				for _, number := range slices.Sorted(maps.Keys(era.Links)) {
					if era.HasHash() && number-last > LinkSpacing {
						t.Errorf("game %d is over %d past the link before it", number, LinkSpacing)
					}
					last = number
				}
			}
		})
	}
}

func TestAProfileThatIsWrittenOutReadsBack(t *testing.T) {
	duel := Named("Duel.com")
	document, err := json.Marshal(duel.Whole())
	if err != nil {
		t.Fatal(err)
	}
	own, err := Parse(document)
	if err != nil {
		t.Fatal(err)
	}
	if want, got := duel.PaidGames(duel.Eras[0]), own.PaidGames(own.Eras[0]); len(want) == 0 || !slices.Equal(want, got) {
		t.Errorf("it pays %q, and the original %q", got, want)
	}
}

// A log or a file gives its own parsed copy of the rules.
func TestACopyOfTheRulesIsOfTheSameCasino(t *testing.T) {
	copyOf := func(name string) *derive.Game {
		builtin, _ := derive.Builtin(name)
		game, err := mustEmbed(derive.Parse(builtin.Document())).Game("dice")
		return mustEmbed(game, err)
	}
	own := mustEmbed(Parse([]byte(`{"version": 1, "name": "x", "eras": [{"rules": "stake"}], "pay": {"stake": {"dice": {"kind": "line", "edge": "0.05"}}}}`)))
	if table := own.PayTable(copyOf("stake")); table == nil || !strings.Contains(string(table.Document()), "0.05") {
		t.Error("the profile's own table is not found")
	}
	if dice := copyOf("duckdice"); OfRules(dice.Rules()) != Named("duckdice") || Named("duckdice").PayTable(dice) == nil {
		t.Error("the copy is of another casino, or has no table")
	}
}

func TestBadProfiles(t *testing.T) {
	const chain = `"rules": "bustabit", "hash": "` + someHash + `"`
	for fields, want := range map[string]string{
		`"eras": []`:                                                                        "eras must list",
		`"eras": [{}]`:                                                                      "rules is missing",
		`"eras": [{"rules": "nobody"}]`:                                                     `no built-in rules are named "nobody"`,
		`"eras": [{"rules": "stake", "sort": 1}]`:                                           `unknown field "sort"`,
		`"eras": [{"rules": "stake", "from": "1.2.2027"}]`:                                  "is not a date",
		`"eras": [{"rules": "stake", "hash": "` + someHash + `"}]`:                          "for rules of a hash chain",
		`"eras": [{` + chain + `, "links": {"5": "` + someHash + `"}}]`:                     "first must give",
		`"eras": [{` + chain + `, "first": 1, "links": {"5": "` + someHash + `"}}]`:         "does not lead to",
		`"eras": [{` + chain + `, "first": 1, "links": {"999999999": "` + someHash + `"}}]`: "span more than",
		`"eras": [{"rules": "stake"}], "layouts": [{"name": "x"}]`:                          "keys must say",
		`"eras": [{"rules": "stake"}], "pay": {"duel": {"dice": {"kind": "line"}}}`:         "no era has that game",
		`"eras": [{"rules": "stake"}], "pay": {"stake": {"dice": {"kind": "tiles"}}}`:       "the pay table of dice",
	} {
		if _, err := Parse([]byte(`{"version": 1, "name": "x", ` + fields + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", fields, err, want)
		}
	}
	if _, err := Parse([]byte(`{"version": 2, "new": true}`)); err == nil || !strings.Contains(err.Error(), "a newer program") {
		t.Error(err)
	}
}

const someHash = "8d203acdfc54dfb474186b4c5491f9c67e74e0680add911a7a5ca9bdd878b47b"

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"version": 1, "name": "x", "eras": [{"rules": "stake", "from": "2027-01-02"}], "pay": {"stake": {"dice": {"kind": "line", "edge": "0"}}}}`))
	f.Add([]byte(`{"version": 1, "name": "x", "eras": [{"rules": "bustabit", "first": 1, "links": {"5": "` + someHash + `"}}],
		"layouts": [{"keys": [["a"]], "fields": {"result": "a"}}]}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		profile, err := parse(document) // checking the links may be a long walk
		if err != nil {
			return
		}
		written, err := json.Marshal(profile.Whole())
		if err != nil {
			t.Fatal(err)
		}
		if again, err := parse(written); err != nil || !slices.Equal(again.GameNames(), profile.GameNames()) {
			t.Errorf("%s does not read back: %v", written, err)
		}
	})
}
