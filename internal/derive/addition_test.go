package derive_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

// classicWith returns the rules "classic" with texts replaced in their document.
func classicWith(t *testing.T, oldNew ...string) *derive.Rules {
	t.Helper()
	classic, _ := derive.Builtin("classic")
	rules, err := derive.Parse([]byte(strings.NewReplacer(oldNew...).Replace(string(classic.Document()))))
	if err != nil || (oldNew != nil && rules.ID() == classic.ID()) {
		t.Fatalf("%q changes nothing, or gives %v", oldNew, err)
	}
	return rules
}

func TestAddedRulesAlterNoGame(t *testing.T) {
	const games, coin = `"games":{`, `"coin":{"result":{"block":"draw","of":2}},`
	own := classicWith(t)
	dice, _ := own.Game("dice")
	edition := classicWith(t, games, games+coin)
	respelt := classicWith(t, `"dice":`, `"d-ice":`)
	restreamed := classicWith(t, "{nonce}", "{nonce}x", games, games+coin)

	wider := own.With(respelt).With(edition).With(restreamed)
	gotDice, _ := wider.Game("d-ice")
	gotCoin, _ := wider.Game("coin")
	if !slices.Equal(wider.Games(), []string{"coin", "dice"}) || gotDice != dice || gotCoin.Rules() != edition || len(own.Games()) != 1 {
		t.Errorf("the seed has %v, and its rules %v", wider.Games(), own.Games())
	}
	if !edition.Keeps(dice) || restreamed.Keeps(dice) || respelt.Keeps(dice) || own.Keeps(gotCoin) {
		t.Error("Keeps tells wrongly which documents define a game alike")
	}
}

func TestAddedRulesMustFitTheSeed(t *testing.T) {
	own := classicWith(t)
	for want, added := range map[string]*derive.Rules{
		"shape":       classicWith(t, `"min":`, `"min":1`, `"max":`, `"max":1`, `"max":1256`, `"max":256`),
		"first nonce": classicWith(t, `"first_nonce":0,`, ``, `"version":`, `"first_nonce":7,"version":`),
		"salt":        classicWith(t, `"dice":`, `"salted":`, "{nonce}", "{nonce}{salt}"),
	} {
		if err := own.CheckAddition(added); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word on the %s", err, want)
		}
	}
}
