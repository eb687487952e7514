package main

import (
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/cli"
	"github.com/seedlog/seedlog/internal/derive"
)

// anyRules returns the rules that a built-in name, a file or an id stands for. An id that is not
// built in is looked up in the log.
func (a *app) anyRules(cmd *cobra.Command, text string) (*derive.Rules, error) {
	id, notAnID := api.ParseHash(text)
	if notAnID != nil {
		return loadRules(text)
	}
	if rules, builtin := derive.BuiltinByID(id); builtin {
		return rules, nil
	}
	_, c, err := a.client()
	if err != nil {
		return nil, err
	}
	document, err := c.Rules(cmd.Context(), id)
	if err != nil {
		return nil, err
	}
	rules, err := derive.Parse([]byte(document))
	return rules, cli.ExitIf(cli.Unchecked, err)
}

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
		rules, err := loadRules(args[0])
		if err != nil {
			return err
		}
		operator, err := a.operator(cmd, signer)
		if err != nil {
			return err
		}
		receipt, err := operator.Publish(cmd.Context(), rules)
		if err != nil {
			return err
		}
		id := api.Hash(rules.ID())
		if a.json {
			return cli.PrintJSON(cmd, map[string]any{"id": id, "index": receipt.Index, "receipt": receipt})
		}
		cli.Notef(cmd, "published in entry %d, with the id:", receipt.Index)
		return cli.Printf(cmd, "%s\n", id)
	}
	return cmd
}
