package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

func (a *app) keysOf(ctx context.Context, name string) (ledger.Operator, error) {
	log, err := a.log()
	if err != nil {
		return ledger.Operator{}, err
	}
	return log.Unwitnessed().Operator(ctx, name)
}

func (a *app) keysCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "keys NAME",
		Short:   "List the keys that are admitted under a name",
		Long:    "List a name's keys. Vouch for each later one that is yours, and disown any that is not.",
		Example: "  logcli keys casino.example",
		Args:    cli.Args("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := parseName(args[0])
			if err != nil {
				return err
			}
			operator, err := a.keysOf(cmd.Context(), name)
			for _, key := range operator.Keys {
				if err := cli.Print(cmd, remote.ReportKey(key)); err != nil {
					return err
				}
			}
			return err
		},
	}
}

// aboutKey completes a command that logs something about the key in its argument.
func (a *app) aboutKey(
	cmd *cobra.Command, done string, send func(*client.Operator, context.Context, api.Key) (*api.Receipt, error),
) *cobra.Command {
	var signer signerFlags
	signer.register(cmd)
	cmd.Args = cli.Args("VKEY")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		key, err := api.ParseKey(strings.TrimSpace(args[0]))
		if err != nil {
			return err
		}
		operator, _, err := a.operator(cmd, signer)
		if err != nil {
			return err
		}
		receipt, err := send(operator, cmd.Context(), key)
		if err != nil {
			return err
		}
		if a.json {
			return cli.PrintJSON(cmd, map[string]any{"key": key, "index": receipt.Index, "receipt": receipt})
		}
		return cli.Printf(cmd, "%s the key %s in entry %d\n", done, key.Short(), receipt.Index)
	}
	return cmd
}

func (a *app) vouchCommand() *cobra.Command {
	return a.aboutKey(&cobra.Command{
		Use:   "vouch VKEY",
		Short: "Log that a later key of your name is yours",
		Long: `Sign with an earlier key that a later one is yours, with all that it has signed. logcli keygen does
this for a new key. A revoked key that is not disputed can still vouch for the one that replaced it.`,
		Example: "  logcli vouch casino.example+1a2b3c4d+AbCd... --key old.key",
	}, "vouched for", (*client.Operator).Vouch)
}

func (a *app) disownCommand() *cobra.Command {
	return a.aboutKey(&cobra.Command{
		Use:   "disown VKEY",
		Short: "Log that a key under your name is not yours",
		Long: `Revoke for good a key that was admitted under your name and that you have not vouched for, and dispute
all that it has signed. For a key of your own that was stolen, go to the log's registrar.`,
		Example: "  logcli disown casino.example+1a2b3c4d+AbCd...",
	}, "disowned", (*client.Operator).Disown)
}
