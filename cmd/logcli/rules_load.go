package main

import (
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/verify"
)

// loadRules returns the built-in rules of that name, or those in that file.
func loadRules(cmd *cobra.Command, nameOrPath string) (*derive.Rules, error) {
	return derive.Load(nameOrPath, func(path string) ([]byte, error) { return cli.ReadText(cmd, path, derive.MaxSourceSize) })
}

// anyRules returns the rules that a built-in name, a file or an id stands for. An id that is not
// built in is looked up in the log.
func (a *app) anyRules(cmd *cobra.Command, text string) (*derive.Rules, error) {
	id, notAnID := api.ParseHash(text)
	if notAnID != nil {
		return loadRules(cmd, text)
	}
	if rules, builtin := derive.BuiltinByID(id); builtin {
		return rules, nil
	}
	log, err := a.log()
	if err != nil {
		return nil, err
	}
	return verify.RulesByID(cmd.Context(), log, id)
}

// onRules completes a command that acts on the rules in its argument.
func (a *app) onRules(cmd *cobra.Command, act func(*cobra.Command, *derive.Rules) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cli.Args("the rules' name, file or id"), completeRules
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rules, err := a.anyRules(cmd, args[0])
		if err != nil {
			return err
		}
		return act(cmd, rules)
	}
	return cmd
}

// completeRules offers the built-in names, and files.
func completeRules(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return derive.BuiltinNames(), cobra.ShellCompDirectiveDefault
}
