package verifier

import (
	"context"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
)

// Game is a choice for a form, with the fields that it needs.
type Game struct {
	Name   string  `json:"name"`
	Chosen bool    `json:"chosen,omitempty"`
	Params []Param `json:"params,omitempty"`
	Wager  []Param `json:"wager,omitempty"` // what its odds depend on, in place of Params
	// Unused names the form's fields that play no part in the game.
	Unused []string `json:"unused,omitempty"`
}

// Param is a setting of a game.
type Param struct {
	Name    string `json:"name"`
	Allowed string `json:"allowed"`
	Default string `json:"default"`
}

var wagerParams = map[string]Param{
	"target":    {"target", "a multiplier, or the line in dice", ""},
	"direction": {"direction", "over or under", "over"},
	"picks":     {"picks", "how many you make", ""},
	"steps":     {"steps", "before you cash out", ""},
	"chips":     {"chips", "the fields that you bet on, such as red, 17", ""},
}

func (v *Verifier) games(_ context.Context, request Request) (*Answer, error) {
	at, err := v.venueOf(request.Fields)
	return &Answer{State: Note, Games: at.offers(request.Fields.word("game"))}, err
}

// offers lists the games, and marks the one that a name stands for.
func (at venue) offers(chosenName string) (offers []Game) {
	chosen := at.game(chosenName)
	for _, game := range at.games() {
		offer := Game{Name: game.Name(), Chosen: game == chosen, Unused: unusedFields(game)}
		for _, param := range game.Params() {
			offer.Params = append(offer.Params, Param{param.Name, param.Allowed(), param.Default})
		}
		offer.Wager = slices.Clone(offer.Params)
		if table := at.payTable(game); table != nil {
			offer.addTable(table)
		} else if game.AssumedPayTable(true) != nil {
			offer.Wager = append(offer.Wager, wagerParams["target"])
		}
		offers = append(offers, offer)
	}
	return offers
}

// addTable adds the table's choices, such as the risk, and the parts of a wager.
func (g *Game) addTable(table *derive.PayTable) {
	for _, name := range table.Choices() {
		choice := Param{Name: name, Allowed: strings.Join(table.Values(name), ", ")}
		g.Wager = append(g.Wager, choice)
		if table.ShowsMultiplier() {
			g.Params = append(g.Params, Param{Name: name, Allowed: "for a multiplier: " + choice.Allowed})
		}
	}
	takes := table.Takes()
	for _, name := range takes[len(g.Wager):] {
		if name != "steps" || !slices.Contains(takes, "picks") { // which would say the same
			g.Wager = append(g.Wager, wagerParams[name])
		}
	}
}

func unusedFields(game *derive.Game) (unused []string) {
	_, hasBeacon := game.Beacon()
	envelope := game.Rules().Envelope()
	uses := map[string]bool{
		"client_seed": game.UsesClientSeed(), "nonce": game.UsesNonce(), "salt": game.UsesSalt(), "round": hasBeacon,
		"secret_salt": envelope.Salted(), "previous": envelope.Kind == derive.Chain,
	}
	for field, used := range uses {
		if !used {
			unused = append(unused, field)
		}
	}
	return unused
}
