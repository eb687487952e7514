package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/verify"
)

// ensureSecret returns the player's secret, and makes one on first use.
func ensureSecret(cmd *cobra.Command, dir player.Dir) (*verify.Secret, error) {
	fresh := verify.NewSecret()
	secret, err := dir.OfferSecret(fresh)
	if err == nil && *secret == *fresh {
		cli.Notef(cmd, "made your secret, which finds your seeds again: keep a copy (logcli secret export)")
	}
	return secret, err
}

func (a *app) tagCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tag OPERATOR",
		Short: "Print your tag for a casino",
		Long: `Print the tag to enter at a casino. The casino logs your seeds under it, one after another, so it
cannot pick among seeds afterwards. It derives from your secret, and differs at every casino.`,
		Example: "  logcli tag casino.example",
		Args:    cli.Args("OPERATOR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			operator, invalid := parseName(args[0])
			dir, err := player.Default()
			if err := errors.Join(err, invalid); err != nil {
				return err
			}
			secret, err := ensureSecret(cmd, dir)
			if err != nil {
				return err
			}
			tag := secret.Tag(operator)
			if a.json {
				return cli.PrintJSON(cmd, map[string]any{"operator": operator, "tag": tag, "channel": api.Channel(operator, tag)})
			}
			return cli.Printf(cmd, "%s\n", tag)
		},
	}
}

func (a *app) pinCommand() *cobra.Command {
	var claim verify.Claim
	cmd := &cobra.Command{
		Use:   "pin HASH",
		Short: "Before you play: save a seed's receipt, and get a client seed for it",
		Long: `Check that a hash is logged and not yet revealed, save its receipt, and print a client seed to
play with. That client seed is made from the hash and your secret, so the casino cannot have known
it when it chose its own seed.`,
		Example: "  logcli pin HASH",
		Args:    cli.Args("HASH"),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, c, err := a.openClaim(&claim, args[0])
			if err != nil {
				return err
			}
			verdict, pin, err := c.Pin(cmd.Context(), claim)
			if err != nil {
				return err
			}
			result := struct {
				Status verify.Status `json:"status"`
				*verify.Verdict
				ClientSeed string `json:"client_seed,omitempty"`
				Receipt    string `json:"receipt_file,omitempty"`
			}{Status: verdict.Checks.Status(false), Verdict: verdict}
			if pin != nil {
				secret, err := ensureSecret(cmd, dir)
				if err != nil {
					return err
				}
				result.ClientSeed = secret.ClientSeed(pin.Operator, pin.Hash, verdict.Seed.Commit.Rules)
				if result.Receipt, err = dir.SavePin(pin); err != nil {
					return err
				}
			}
			if a.json {
				err = cli.PrintJSON(cmd, result)
			} else if err = printChecks(cmd.ErrOrStderr(), verdict.Checks); err == nil && pin != nil {
				cli.Notef(cmd, "saved the receipt in %s\nplay with this client seed:", result.Receipt)
				err = cli.Printf(cmd, "%s\n", result.ClientSeed)
			}
			if err != nil {
				return err
			}
			return cli.Exit(int(result.Status), nil)
		},
	}
	whoseFlags(cmd, &claim)
	return cmd
}
