package main

import (
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
)

func (a *app) publishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "publish NAME|FILE",
		Short:   "Log a rules document, and print its id",
		Long:    "Log a rules document under your name. Unsafe rules are refused. logcli commit does this by itself on first use.",
		Example: "  logcli rules publish my-dice.json",
		Args:    cli.Args("NAME or FILE"),
	}
	var signer signerFlags
	signer.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rules, err := a.operatorRules(cmd, args[0])
		if err != nil {
			return err
		}
		operator, _, err := a.operator(cmd, signer)
		if err != nil {
			return err
		}
		receipt, err := operator.Publish(cmd.Context(), rules)
		if err != nil {
			return err
		}
		id := rules.ID()
		if a.json {
			return cli.PrintJSON(cmd, map[string]any{"id": id, "index": receipt.Index, "receipt": receipt})
		}
		cli.Notef(cmd, "published in entry %d, with the id:", receipt.Index)
		return cli.Printf(cmd, "%s\n", id)
	}
	return cmd
}
