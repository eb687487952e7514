package verifier

import (
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// shownRolls is how many outcomes a page draws.
const shownRolls = 100

// Roll is an outcome as its game shows it.
type Roll struct {
	Nonce    *uint64        `json:"nonce,omitempty"` // nil where the game has none
	Text     string         `json:"text"`
	Display  derive.Display `json:"display"`
	Rows     [][]int64      `json:"rows"`
	Labels   []string       `json:"labels"` // of the values, row after row
	Expected string         `json:"expected,omitempty"`
	Matches  *bool          `json:"matches,omitempty"`
	Steps    []derive.Step  `json:"steps"`
}

// addRolls draws a verdict's first rolls. Where there are too many, those that differ come first.
func (a *Answer) addRolls(rolls []verify.Roll, numbered bool) error {
	if len(rolls) > shownRolls {
		differs := func(roll verify.Roll) bool { return roll.Matches != nil && !*roll.Matches }
		agrees := func(roll verify.Roll) bool { return !differs(roll) }
		rolls = slices.Concat(slices.DeleteFunc(slices.Clone(rolls), agrees), slices.DeleteFunc(rolls, differs))
		a.MoreRolls, rolls = len(rolls)-shownRolls, rolls[:shownRolls]
	}
	for _, roll := range rolls {
		steps, err := roll.Explain()
		if err != nil {
			return err
		}
		outcome := roll.Outcome
		shown := Roll{
			Text: outcome.String(), Display: outcome.Display(), Rows: outcome.Rows(), Labels: outcome.Labels(),
			Expected: roll.Expected, Matches: roll.Matches, Steps: steps,
		}
		if numbered {
			shown.Nonce = &roll.Nonce
		}
		a.Rolls = append(a.Rolls, shown)
	}
	return nil
}

// Game is a choice for a form, with the fields that it needs.
type Game struct {
	Name   string  `json:"name"`
	Params []Param `json:"params,omitempty"`
	// Unused names the form's fields that play no part in the game.
	Unused []string `json:"unused,omitempty"`
}

// Param is a setting of a game.
type Param struct {
	Name    string `json:"name"`
	Allowed string `json:"allowed"`
	Default string `json:"default"`
}

func gamesOf(rules *derive.Rules) (games []Game) {
	for _, name := range rules.Games() {
		game, _ := rules.Game(name) // the rules have named it
		offer := Game{Name: name}
		for _, param := range game.Params() {
			offer.Params = append(offer.Params, Param{param.Name, param.Allowed(), param.Default})
		}
		for field, used := range map[string]bool{"client_seed": game.UsesClientSeed(), "nonce": game.UsesNonce(), "salt": game.UsesSalt()} {
			if !used {
				offer.Unused = append(offer.Unused, field)
			}
		}
		games = append(games, offer)
	}
	return games
}
