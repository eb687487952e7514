package casino

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Odds is what one wager returns, and what that figure rests on.
type Odds struct {
	Rules  string            `json:"rules"`
	Game   string            `json:"game"`
	Params map[string]string `json:"params"`
	derive.Odds
	Advertised float64           `json:"advertised,omitempty"`
	Comparison derive.Comparison `json:"comparison,omitempty"`
	Leeway     float64           `json:"leeway,omitempty"` // see derive.PayTable.Leeway
	Table      string            `json:"table"`            // a key of tableWords
	Source     string            `json:"source,omitempty"`
}

var tableWords = map[string]string{
	"rules":       "in the rules",
	"confirmed":   "built in, and confirmed by real bets or a published table",
	"unconfirmed": "built in, but unconfirmed",
	"profile":     "in the casino's profile",
	"assumed":     "none is known, so a win is taken to pay its multiplier in full",
}

var comparisonWords = map[derive.Comparison]string{
	derive.AsAdvertised: "the return agrees", derive.BelowAdvertised: "the return is BELOW that", derive.AboveAdvertised: "the return is above that",
}

// ErrNoPayTable means that nothing says what a game pays.
var ErrNoPayTable = errors.New("no pay table is known")

// OddsOf works out a wager's odds by the game's table, which is nil if none is known. A line is bet over, unless the settings say otherwise.
func OddsOf(game *derive.Game, table *derive.PayTable, settings map[string]string) (*Odds, error) {
	odds := &Odds{Rules: game.Rules().Name(), Game: game.Name(), Params: settings, Table: standingOf(game, table)}
	if table == nil {
		table = game.AssumedPayTable(settings["target"] != "")
	}
	if table == nil {
		return nil, fmt.Errorf("%w for %s under the rules %s", ErrNoPayTable, game.Name(), game.Rules().Name())
	}
	if slices.Contains(table.Takes(), "direction") && settings["direction"] == "" {
		settings["direction"] = "over"
	}
	wager, err := table.ParseWager(settings)
	if err != nil {
		return nil, err
	}
	teller, err := table.Teller(settings)
	if err != nil {
		return nil, err
	}
	odds.Source, odds.Leeway = table.Source(), table.Leeway()
	odds.Odds, err = teller.Odds(wager)
	if advertised, stated := teller.Advertised(); stated {
		odds.Advertised, odds.Comparison = advertised, odds.Against(advertised)
	}
	return odds, err
}

func standingOf(game *derive.Game, table *derive.PayTable) string {
	switch {
	case table == nil:
		return "assumed"
	case table == game.PayTable():
		return "rules"
	case table != PayTable(game):
		return "profile"
	case table.Confirmed():
		return "confirmed"
	}
	return "unconfirmed"
}

// Describe gives the odds in words, a row at a time.
func (o *Odds) Describe(row func(label, text string)) {
	row("game", o.Rules+" "+o.Game+" "+derive.DescribeSetting(o.Params))
	if o.Exact {
		row("return", o.Percent()+", exactly")
	} else {
		row("return", o.Percent()+" (one standard error), from "+words.Plural(o.Samples, "sampled roll"))
	}
	if o.Leeway > 0 {
		row("leeway", "the table lets wins pay up to "+derive.ShowPercent(o.Leeway)+" less than that")
	}
	row("house edge", derive.ShowPercent(math.Round((1-o.Return)*1e6)/1e6))
	row("wins", derive.ShowPercent(o.WinChance)+" of bets pay more than their stake")
	if o.Comparison == "" {
		row("advertised", "no figure is known")
	} else {
		row("advertised", derive.ShowPercent(o.Advertised)+": "+comparisonWords[o.Comparison])
	}
	row("pay table", tableWords[o.Table])
	if o.Source != "" {
		row("source", o.Source)
	}
}
