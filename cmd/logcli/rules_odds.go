package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
)

func (a *app) rulesOddsCommand() *cobra.Command {
	var gameName, target string
	var params []string
	cmd := a.onRules(&cobra.Command{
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
	}, func(cmd *cobra.Command, rules *derive.Rules) error {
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
		report, err := casino.OddsOf(game, casino.PayTable(game), settings)
		if err != nil {
			return withOddsFlag(err)
		}
		if a.json {
			return cli.PrintJSON(cmd, report)
		}
		return cli.Printf(cmd, "%s", describeOdds(report))
	})
	cmd.Flags().StringVar(&gameName, "game", "", "the `GAME`, where the rules have several")
	cmd.Flags().StringVar(&target, "target", "", "the multiplier `X` to cash out at, or the line in dice")
	cmd.Flags().StringArrayVar(&params, "param", nil, "a setting or a choice as `NAME=VALUE`, such as risk=low; may be repeated")
	return cmd
}

// withOddsFlag names the flag where an error is that a choice is missing.
func withOddsFlag(err error) error {
	if errors.Is(err, casino.ErrNoPayTable) {
		return fmt.Errorf("%w\n"+
			`to give one, save "logcli rules show RULES --document" as a file, and add "pay" to the game as docs/payouts.md shows`, err)
	}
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

func describeOdds(odds *casino.Odds) (text string) {
	odds.Describe(func(label, value string) { text += labelled(fmt.Sprintf("%-12s", label), value) })
	return text
}
