package derive_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/derive"
)

// changed returns d6-beacon under another name, with pairs of old and new text replaced.
func changed(t *testing.T, changes ...string) string {
	document := builtinGame(t, "d6-beacon", "").Rules().Document()
	return strings.NewReplacer(append(changes, "d6-beacon", "mine")...).Replace(string(document))
}

func TestWhichChainCountsAsABeacon(t *testing.T) {
	for _, c := range []struct {
		name, document, code string
		anyone, accepted     bool
	}{
		{"quicknet", changed(t), "", true, true},
		{"the casino's own", changed(t, beacon.Quicknet().Key, beacontest.Local().Key), "unknown-beacon", false, true},
		{"quicknet, an hour late", changed(t, "1692803367", "1692806967"), "beacon-schedule", false, false},
		{"quicknet, slowed", changed(t, `"period":3`, `"period":4`), "beacon-schedule", false, false},
		{"quicknet, not hashed", changed(t, "{salt}", "{client}"), "unused-beacon", true, true},
		{"none", document(), "", false, false},
	} {
		rules := parse(t, c.document)
		var codes []string
		for _, problem := range rules.Lint() {
			codes = append(codes, problem.Code)
		}
		if strings.Join(codes, " ") != c.code || rules.TrustsBeacon(false) != c.anyone || rules.TrustsBeacon(true) != c.accepted {
			t.Errorf("%s: lint finds %v; trusted %v, and if accepted %v", c.name, codes, rules.TrustsBeacon(false), rules.TrustsBeacon(true))
		}
	}
	if _, ok := onlyGame(t, changed(t, "{salt}", "{client}")).Beacon(); ok {
		t.Error("a game that hashes no salt has a beacon")
	}
}

func TestBuiltinsWithABeacon(t *testing.T) {
	var names []string
	for _, rules := range derive.Builtins() {
		if chain, ok := rules.Beacon(); ok && chain == beacon.Quicknet() {
			names = append(names, rules.Name())
		}
	}
	if want := []string{"crash-beacon", "crash-chain-beacon", "d6-beacon", "duel-castle-roulette", "duel-crash"}; !slices.Equal(names, want) {
		t.Errorf("quicknet salts %v, want %v", names, want)
	}
}

func TestAMalformedBeaconIsRefused(t *testing.T) {
	for field, changes := range map[string][]string{
		"beacon.key":     {"83cf", "83CF"},
		"beacon.period":  {`"period":3`, `"period":0`},
		"beacon.genesis": {"1692803367", "1692803367000"},
		"beacon.scheme":  {beacon.Scheme, "pedersen-bls-chained"},
	} {
		_, err := derive.Parse([]byte(changed(t, changes...)))
		if err == nil || !strings.Contains(err.Error(), field) || errors.Is(err, derive.ErrUnsupported) != (field == "beacon.scheme") {
			t.Errorf("%s: %v", field, err)
		}
	}
}

func TestTheSpellingOfASignatureChoosesNoOutcome(t *testing.T) {
	game := builtinGame(t, "crash-beacon", "")
	in := anyInputs(game)
	lower, want := in.Salt, roll(t, game, in, 0).String()
	in.Salt = strings.ToUpper(lower)
	if got := roll(t, game, in, 0).String(); got != want {
		t.Errorf("capitals give %s, not %s", got, want)
	}
	for _, in.Salt = range []string{"0x" + lower, lower + " ", lower[:64]} {
		if _, err := game.Roller(in); err == nil {
			t.Errorf("the salt %q is rolled", in.Salt)
		}
	}
}
