package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

// oddsReport is what rules odds says of one wager.
type oddsReport struct {
	Rules  string            `json:"rules"`
	Game   string            `json:"game"`
	Params map[string]string `json:"params"`
	derive.Odds
	Advertised float64           `json:"advertised,omitempty"`
	Comparison derive.Comparison `json:"comparison,omitempty"`
	Table      string            `json:"table"` // a key of tableWords
	Source     string            `json:"source,omitempty"`
}

var tableWords = map[string]string{
	"rules":       "in the rules",
	"confirmed":   "built in, and confirmed by real bets or a published table",
	"unconfirmed": "built in, but unconfirmed",
	"assumed":     "none is known, so a win is taken to pay its multiplier in full",
}

var comparisonWords = map[derive.Comparison]string{
	derive.AsAdvertised: "the return agrees", derive.BelowAdvertised: "the return is BELOW that", derive.AboveAdvertised: "the return is above that",
}

func (a *app) rulesOddsCommand() *cobra.Command {
	var gameName, target string
	var params []string
	cmd := &cobra.Command{
		Use:   "odds NAME|FILE|ID",
		Short: "Work out a game's return to the player",
		Long: `Work out how much of each stake a game pays back in the long run, from its formula and its
pay table. The answer is exact where the outcomes can be counted, and otherwise sampled.

--param takes the game's parameters, the table's choices such as risk or difficulty, and the wager:
direction (over, the default, or under), picks (how many), steps, or chips (such as red,17).
Video poker is played with the best holds.`,
		Example: `  logcli rules odds stake --game limbo --target 2
  logcli rules odds stake --game plinko --param rows=16 --param risk=high
  logcli rules odds stake --game mines --param mines=3 --param picks=5`,
		Args:              cli.Args("the rules' name, file or id"),
		ValidArgsFunction: completeRules,
		RunE: func(cmd *cobra.Command, args []string) error {
			rules, err := a.anyRules(cmd, args[0])
			if err != nil {
				return err
			}
			game, err := rules.Game(gameName)
			if errors.Is(err, derive.ErrSeveralGames) {
				return missingFlag("game", err.Error())
			} else if err != nil {
				return err
			}
			if target != "" {
				params = append(params, "target="+target)
			}
			settings, err := derive.ParseParams(params)
			if err != nil {
				return err
			}
			report, err := workOutOdds(game, settings)
			if err != nil {
				return withOddsFlag(err)
			}
			if a.json {
				return cli.PrintJSON(cmd, report)
			}
			return cli.Printf(cmd, "%s", report.text())
		},
	}
	cmd.Flags().StringVar(&gameName, "game", "", "the `GAME`, where the rules have several")
	cmd.Flags().StringVar(&target, "target", "", "the multiplier `X` to cash out at, or the line in dice")
	cmd.Flags().StringArrayVar(&params, "param", nil, "a setting or a choice as `NAME=VALUE`, such as risk=low; may be repeated")
	return cmd
}

func oddsTable(game *derive.Game, hasTarget bool) (table *derive.PayTable, standing string) {
	switch table = casino.PayTable(game); {
	case table == nil:
		return game.AssumedPayTable(hasTarget), "assumed"
	case game.PayTable() != nil:
		return table, "rules"
	case table.Confirmed():
		return table, "confirmed"
	}
	return table, "unconfirmed"
}

func workOutOdds(game *derive.Game, settings map[string]string) (*oddsReport, error) {
	table, standing := oddsTable(game, settings["target"] != "")
	if table == nil {
		return nil, fmt.Errorf("no pay table is known for %s under the rules %s\n"+
			`to give one, save "logcli rules show RULES --document" as a file, and add "pay" to the game as docs/payouts.md shows`,
			game.Name(), game.Rules().Name())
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
	report := &oddsReport{Rules: game.Rules().Name(), Game: game.Name(), Params: settings, Table: standing, Source: table.Source()}
	report.Odds, err = teller.Odds(wager)
	if advertised, stated := teller.Advertised(); stated {
		report.Advertised, report.Comparison = advertised, report.Against(advertised)
	}
	return report, err
}

// withOddsFlag names the flag where an error is that a choice is missing.
func withOddsFlag(err error) error {
	if param, lacks := errors.AsType[*derive.MissingParamError](err); lacks {
		return missingFlag("param "+param.Name+"=VALUE", err.Error())
	}
	choice, lacks := errors.AsType[*derive.ChoiceError](err)
	switch {
	case !lacks || !choice.Missing:
		return err
	case choice.Name == "target":
		return missingFlag("target", "give "+choice.Allowed)
	case choice.Name == "picks":
		return missingFlag("param picks=N", "say how many picks the player makes")
	case choice.Name == "chips":
		return missingFlag("param chips=FIELD,...", "the table takes "+choice.Allowed)
	}
	return missingFlag("param "+choice.Name+"=VALUE", "give "+choice.Allowed)
}

func (r *oddsReport) text() (text string) {
	row := func(label, value string) { text += labelled(fmt.Sprintf("%-12s", label), words.Safe(value)) }
	row("game", r.Rules+" "+r.Game+" "+derive.DescribeSetting(r.Params))
	if r.Exact {
		row("return", r.Percent()+", exactly")
	} else {
		row("return", r.Percent()+" (one standard error), from "+words.Plural(r.Samples, "sampled roll"))
	}
	row("house edge", derive.ShowPercent(math.Round((1-r.Return)*1e6)/1e6))
	row("wins", derive.ShowPercent(r.WinChance)+" of bets pay more than their stake")
	if r.Comparison == "" {
		row("advertised", "no figure is known")
	} else {
		row("advertised", derive.ShowPercent(r.Advertised)+": "+comparisonWords[r.Comparison])
	}
	row("pay table", tableWords[r.Table])
	if r.Source != "" {
		row("source", r.Source)
	}
	return text
}
