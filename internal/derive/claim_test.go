package derive_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
)

func TestMatches(t *testing.T) {
	onDigest := func(rules, game, digest string) derive.Outcome {
		outcome, err := forced(t, rules, game, digest)
		if err != nil {
			t.Fatal(err)
		}
		return outcome
	}
	stake := func(game string, params map[string]string) derive.Outcome {
		return roll(t, builtinGame(t, "stake", game), derive.Inputs{ServerSeed: exampleSeed, ClientSeed: exampleClient, Params: params}, 1)
	}
	for _, c := range []struct {
		outcome                     derive.Outcome
		text                        string
		same, different, unreadable []string
	}{
		{onDigest("classic", "", "01366"), "49.66",
			[]string{"49.66", " 49.660 ", `"49.66"`, "49,66", "49.660000000000004", "49.659999999999997", "49.65999984741211", "4.966e1"},
			[]string{"49.67", "49.65", "49.6", "49.7", "50", "49.665", "49.661", "4966", "-49.66"},
			[]string{"", "abc", "NaN", "Inf", "0x31", "49.66 12", "49_66", "1e999", "49,660", "4,9,66"}},
		{onDigest("classic", "", "0184c"), "62.20", []string{"62.2"}, []string{"62"}, nil},
		{onDigest("stake", "limbo", "0020"), "2027.27x",
			[]string{"2027.27", "2027.27x", "x2027.27", "2,027.27×", "2.027,27", "2027.272530208715", "2027.2725"},
			[]string{"2027.28", "2027.26", "2027.282530208715", "2027.262530208715", "2027.2799999999997", "2027", "2027.3"},
			[]string{"2,027", "20,27.27"}},
		{onDigest("stake", "limbo", "bfffff"), "1.31x", []string{"1.31", "1.3199999999999998"}, []string{"1.32", "1.3200000000000003"}, nil},
		{onDigest("stake", "limbo", "ff"), "1.00x", []string{"1", "0.9938823"}, []string{"0.99", "1.01", "0.5"}, nil},
		{onDigest("roobet-crash", "", "84"), "1.00x", []string{"1"}, []string{"2.05", "2.0538"}, nil},
		{onDigest("freebitcoin", "", "ffffffff"), "10000", []string{"10000", "10,000", "10000.0"}, []string{"9999", "10000.4"}, []string{"1,0"}},
		{stake("mines", map[string]string{"mines": "3"}), "13 4 20",
			[]string{"[4,13,20]", "20, 4, 13", "4;13;20", "{4 13 20}", `["4","13","20"]`},
			[]string{"5", "13 5", "13 13", "4 13 21", "4 13 20 21", "4 13 13", "4 13 20 20", "4 13 20.4"},
			[]string{"[]", "4 13 x", "20", "4 13", "20 4"}},
		{stake("hilo", map[string]string{"count": "3"}), "9♦ 4♥ Q♥",
			[]string{"[28,9,41]", "9d 4h qh", "D9,H4,HQ", "9♦\ufe0f 4♥\ufe0f Q♥\ufe0f"},
			[]string{"4♥ 9♦ Q♥", "9♦ 4♥ Q♠", "9♦ 5♥"},
			[]string{"9♦ 4♥", "9♦ 4♥ Q♥ 2♣", "9♦ 4♥ Z♥", "9♦ Q♥", "4♥"}},
		{onDigest("stake", "diamonds", "c0000000"), "pink green green green green green green green pink green",
			[]string{"Orange 0 0 0 0 0 0 0 PINK green"}, nil, nil},
		{stake("dragon-tower", map[string]string{"size": "4", "count": "2", "rounds": "2"}), "2 0 | 3 2",
			[]string{"[[0,2],[2,3]]", "[ [2, 0],\n [3, 2] ]", "[\n [\n  2,\n  0\n ],\n [\n  3,\n  2\n ]\n]", "2 0 3 2", "0,2;2,3", "2 0\n3 2"},
			[]string{"[[3,2],[2,0]]", "[[2],[0,3,2]]", "[[2,2],[0,3]]"},
			[]string{"[[0,2]]"}},
	} {
		if c.outcome.String() != c.text {
			t.Errorf("got %s, want %s", c.outcome, c.text)
		}
		for _, claim := range slices.Concat(c.same, c.different, c.unreadable) {
			same, err := c.outcome.Matches(claim)
			if same != slices.Contains(c.same, claim) || (err != nil) != slices.Contains(c.unreadable, claim) {
				t.Errorf("%s against %q: %v, %v", c.text, claim, same, err)
			}
		}
	}
}

// Stake's archives hold limbo results with all their digits. These are the draws whose exact result
// is a whole number of cents, where float64 may fall on either side, and a spread of others.
func TestUntruncatedLimboPassesAndACentMoreDoesNot(t *testing.T) {
	var draws []int
	for _, odd := range []int{1, 3, 9, 11, 33, 99} {
		for divisor := odd; divisor <= 1<<24; divisor *= 2 {
			draws = append(draws, divisor-1)
		}
	}
	for draw := 5; draw < 1<<24; draw += 1 + draw/200 {
		draws = append(draws, draw)
	}
	for _, draw := range draws {
		outcome, err := forced(t, "stake", "limbo", fmt.Sprintf("%06x", draw))
		if err != nil {
			t.Fatal(err)
		}
		untruncated := max(1, float64(1<<24/float64(draw+1))*0.99)
		shown, _ := outcome.Number()
		for claim, want := range map[float64]bool{untruncated + 0.01: false, shown - 0.01: false, shown: true, untruncated: true} {
			if same, err := outcome.Matches(strconv.FormatFloat(claim, 'f', -1, 64)); same != want || err != nil {
				t.Errorf("draw %d gives %s, and against %v: %v, %v", draw, outcome, claim, same, err)
			}
		}
	}
}

func TestTheLargestValuesAreComparedExactly(t *testing.T) {
	outcome := roll(t, onlyGame(t, document(plainDraw, formulaOf("9007199254740990")+`, "places": 9`)), example, 0)
	for claim, want := range map[string]bool{"9007199.254740989": false, "9007199.25474099": true, "9007199.254740991": false} {
		if same, err := outcome.Matches(claim); same != want || err != nil {
			t.Errorf("%s against %s: %v, %v", outcome, claim, same, err)
		}
	}
}

func TestOutcomeViews(t *testing.T) {
	in := derive.Inputs{ServerSeed: exampleSeed, ClientSeed: exampleClient, Params: map[string]string{"size": "3", "count": "2", "rounds": "2"}}
	tower := roll(t, builtinGame(t, "stake", "dragon-tower"), in, 1)
	encoded, err := json.Marshal(tower)
	if _, isNumber := tower.Number(); err != nil || string(encoded) != "[[1,0],[2,1]]" || isNumber || len(tower.Rows()) != 2 {
		t.Errorf("got %s, %v", encoded, err)
	}
	if board := tower.Board(); !slices.Equal(board, []string{"0 1 .", ". 1 2"}) || tower.Display().Tiles != 3 {
		t.Errorf("got the board %q", board)
	}
	negative := roll(t, onlyGame(t, document(plainDraw, formulaOf("0 - 5")+`, "places": 2`)), example, 0)
	if number, _ := negative.Number(); number != -0.05 || !slices.Equal(negative.Labels(), []string{"-0.05"}) {
		t.Errorf("got %v and %q", number, negative.Labels())
	}
	var none derive.Outcome
	if same, err := none.Matches(""); same || err == nil || none.String() != "" || string(none.AppendJSON(nil)) != "null" {
		t.Error("the zero outcome is not empty")
	}
}

func FuzzMatches(f *testing.F) {
	var outcomes []derive.Outcome
	for _, name := range []string{"dice", "limbo", "keno", "video-poker", "snakes"} {
		outcomes = append(outcomes, roll(f, builtinGame(f, "stake", name), example, 1))
		f.Add(outcomes[len(outcomes)-1].String())
	}
	f.Add("1.234,5")
	f.Add("[1,\xff]")
	f.Fuzz(func(t *testing.T, claim string) {
		for _, outcome := range outcomes {
			same, err := outcome.Matches(claim)
			number, isNumber := outcome.Number()
			claimed, parseErr := strconv.ParseFloat(claim, 64)
			if same && (err != nil || isNumber && parseErr == nil && math.Abs(claimed-number) >= 0.01) {
				t.Errorf("%q matches %s: %v", claim, outcome, err)
			}
		}
	})
}
