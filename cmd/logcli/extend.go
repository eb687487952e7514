package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/platform/cli"
)

func (a *app) extendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extend NEW --live OLD",
		Short: "Launch new games on seeds that are already committed",
		Long: `Log that your seeds under the rules OLD also serve those games of NEW which they lack. Each is a name, a file or an id.

Take no bet on a new game before this has succeeded. The games that a seed has never change.
A player's bets on a new game can be proven once they play a seed that they pinned after the launch.`,
		Example: "  logcli rules extend house-v3.json --live house-v1.json --live house-v2.json",
		Args:    cli.Args("NEW"),
	}
	var signer signerFlags
	signer.register(cmd)
	names := cmd.Flags().StringArray("live", nil, "the `RULES` of live seeds; repeat it for each version that still has any")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(*names) == 0 {
			return errors.New("say whose seeds are to gain the games: --live RULES")
		}
		var all []*client.Rules
		for _, name := range append(args, *names...) {
			rules, err := a.operatorRules(cmd, name)
			if err != nil {
				return err
			}
			all = append(all, rules)
		}
		operator, _, err := a.operator(cmd, signer)
		if err != nil {
			return err
		}
		added, live := all[0], all[1:]
		receipt, err := operator.Extend(cmd.Context(), added, live...)
		if err != nil {
			return err
		}
		for _, rules := range live {
			cli.Notef(cmd, "seeds under %s now also serve: %s", rules.ID().Short(), strings.Join(added.GamesBeyond(rules), ", "))
			if changed := added.GamesChangedFrom(rules); len(changed) > 0 {
				cli.Notef(cmd, "warning: they keep their old formulas for %s, so go on using those", strings.Join(changed, ", "))
			}
		}
		if a.json {
			return cli.PrintJSON(cmd, map[string]any{"id": added.ID(), "index": receipt.Index, "receipt": receipt})
		}
		return cli.Printf(cmd, "logged in entry %d\n", receipt.Index)
	}
	return cmd
}
