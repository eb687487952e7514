package verify_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// respellings returns honest ways to write an outcome.
func respellings(random *rand.Rand, game *derive.Game, o derive.Outcome) []string {
	display, labels := o.Display(), o.Labels()
	if number, isNumber := o.Number(); isNumber {
		places := random.IntN(display.Places + 1)
		unit := math.Pow10(places)
		all := []string{strconv.FormatFloat(number, 'f', places, 64), strconv.FormatFloat(math.Floor(number*unit+1e-6)/unit, 'f', places, 64)}
		if display.Places > 0 {
			all = append(all, fmt.Sprint(o.Values()[0]), fmt.Sprintf("%.*e", random.IntN(3), number))
		}
		if game.Name() == "pump" || game.Name() == "chicken" {
			all = append(all, fmt.Sprint(random.Int64N(o.Values()[0]+2)))
		}
		return all
	}
	join := func(labels []string) string { return strings.Join(labels, []string{" ", ", "}[random.IntN(2)]) }
	var rows []string
	for _, row := range slices.Backward(slices.Collect(slices.Chunk(labels, len(o.Rows()[0])))) {
		rows = append(rows, join(row))
	}
	part := slices.Clone(labels[:1+random.IntN(len(labels))])
	all := []string{join(part), strings.Join(rows, " | ")}
	if display.Depth == 2 {
		return all
	}
	all = append(all, join(slices.Sorted(slices.Values(labels))))
	if slices.Reverse(part); display.Kind != derive.ShowLabels {
		random.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
	}
	if display.Kind == derive.ShowTiles {
		board, fromNext := slices.Repeat([]string{"0"}, display.Tiles), []string{}
		for _, tile := range o.Values() {
			board[tile-display.First], fromNext = "1", append(fromNext, fmt.Sprint(tile+1))
		}
		all = append(all, join(board), join(fromNext))
	}
	return append(all, join(part))
}

// checkOf judges a claim without a log, and returns the worst check of one kind.
func checkOf(t *testing.T, claim verify.Claim, id verify.CheckID) verify.Check {
	t.Helper()
	verdict, err := new(verify.Judge).Unlogged(t.Context(), claim)
	if err != nil {
		return verify.Check{Grade: unproven, Reason: err.Error()}
	}
	worst := verify.Check{Grade: proven}
	for _, check := range verdict.Checks {
		if check.ID == id && check.Grade <= worst.Grade {
			worst = check
		}
	}
	return worst
}

func TestOnlyAnotherOutcomeOrSeedAccuses(t *testing.T) {
	t.Parallel()
	for _, rules := range derive.Builtins() {
		for _, name := range rules.Games() {
			t.Run(rules.Name()+" "+name, func(t *testing.T) {
				game, _ := rules.Game(name)
				random, caught := rand.New(rand.NewPCG(1, 2)), 0
				for range 10 {
					claim, outcome := randomBet(t, random, game, nil)
					other, otherOutcome := randomBet(t, random, game, claim.Params)
					result := func(text string) verify.Check {
						shown := claim
						shown.Expect = []string{text}
						return checkOf(t, shown, verify.CheckResults)
					}
					for _, text := range respellings(random, game, outcome) {
						if check := result(text); check.Grade == failed {
							t.Errorf("%s as %s: %s", outcome, text, check.Reason)
						}
					}
					if same, _ := outcome.Matches(otherOutcome.String()); !same && !outcome.IsGuise(otherOutcome.String()) {
						check := result("outcome:" + otherOutcome.String())
						if caught++; check.Grade != failed && !strings.Contains(check.Reason, "No published result confirms") {
							t.Errorf("%s for %s: %s", otherOutcome, outcome, check.Reason)
						}
					}
					if rules.Envelope().Kind == derive.Pair {
						expectOnlyOtherSeedFails(t, claim, other.ServerSeed)
					}
				}
				if caught < 3 {
					t.Errorf("only %d other outcomes are no guise", caught)
				}
			})
		}
	}
}

func expectOnlyOtherSeedFails(t *testing.T, claim verify.Claim, other string) {
	t.Helper()
	seed := claim.ServerSeed
	claim.BetIsLinked = true
	for _, shown := range []string{
		other, "NOT_YET_REVEALED", strings.Repeat("0", 64), strings.Repeat("x", 32), strings.Repeat("deadbeef", 8),
		"hidden-until-you-rotate-your-seed-pair", seed[:8] + "..." + seed[56:], seed[:12], `"` + seed + `"`, claim.Hash.String()[:32],
	} {
		claim.ServerSeed = shown
		want := unproven
		if shown == other {
			want = failed
		}
		if check := checkOf(t, claim, verify.CheckServerSeed); check.Grade != want {
			t.Errorf("%s for the seed %s is %s: %s", shown, seed, check.Grade, check.Reason)
		}
	}
}

// randomBet draws the parameters too, unless they are given.
func randomBet(t *testing.T, random *rand.Rand, game *derive.Game, params map[string]string) (verify.Claim, derive.Outcome) {
	t.Helper()
	rules, seed := game.Rules(), sha256.Sum256(fmt.Append(nil, random.Uint64()))
	in := derive.Inputs{ServerSeed: fmt.Sprintf("%x", seed), ClientSeed: "1234", Params: params}
	claim := verify.Claim{Rules: rules, Game: game.Name(), ServerSeed: in.ServerSeed, ClientSeed: &in.ClientSeed}
	if game.UsesSalt() {
		in.Salt = strings.Repeat("00c0ffee", 12)
	}
	if params == nil {
		in.Params = map[string]string{}
		for _, param := range game.Params() {
			offered := map[string][]int64{"count": {3, 5}, "segments": {10, 30}, "rows": {8, 12}, "size": {param.Max}, "range": {param.Max}}[param.Name]
			if offered == nil {
				offered = []int64{3, 4, 5, 6}
			}
			in.Params[param.Name] = fmt.Sprint(max(param.Min, min(offered[random.IntN(len(offered))], param.Max)))
		}
	}
	if rules.Envelope().Salted() {
		claim.SecretSalt = "5a17c0de"
	}
	claim.Hash, _ = rules.Envelope().Commitment(in.ServerSeed, claim.SecretSalt)
	claim.Salt, claim.Params = in.Salt, in.Params
	if game.UsesNonce() {
		claim.Nonces = &derive.Range{First: 1, Last: 1}
	}
	roller, err := game.Roller(in)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := roller.Roll(1)
	if err != nil {
		t.Fatal(err)
	}
	return claim, outcome.Clone()
}
