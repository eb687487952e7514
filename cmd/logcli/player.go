package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/verify"
)

const madeSecret = "made your secret, which finds your seeds again: keep a copy (logcli secret export)"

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
			dir, err := home.Default()
			if err := errors.Join(err, invalid); err != nil {
				return err
			}
			secret, isNew, err := dir.Keeper().EnsureSecret()
			if err != nil {
				return err
			}
			if isNew {
				cli.Notef(cmd, madeSecret)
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
	var rules, profile string
	var offline bool
	var strict strictFlag
	cmd := &cobra.Command{
		Use:   "pin HASH",
		Short: "Before you play: save a seed's hash, and get a client seed for it",
		Long: `Check that a hash is logged for you and not yet revealed, save its receipt, and print a client
seed to play with. That client seed is made from the hash and your secret, so the casino cannot have
known it when it chose its own seed. A game that takes no client seed gets none.

For a casino that is in no log, give --offline with --casino or --rules. That saves only the hash, and needs no
policy and no network. An audit then shows you that the seed came first, but convinces nobody else.

Play only if the status is 0.`,
		Example: `  logcli pin HASH
  logcli pin HASH --offline --casino stake`,
		Args: cli.Args("HASH"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := readSubject(cmd, &claim, args[0], rules); err != nil {
				return err
			}
			claim.Casino, err = loadCasino(cmd, profile)
			if err != nil {
				return err
			}
			if claim.Casino != nil && !offline {
				return cli.Misuse(cmd, "--casino is for --offline: in a log, a casino is named with --operator")
			}
			dir, pinned, err := a.pin(cmd, claim, offline)
			if err != nil {
				return withFlag(err)
			}
			if pinned.NewSecret != nil {
				cli.Notef(cmd, madeSecret)
			}
			result := pinResult{Status: strict.status(pinned.Verdict.Grade), Verdict: pinned.Verdict, ClientSeed: pinned.ClientSeed, Digits: pinned.Digits}
			if pinned.OfflinePin != nil {
				result.PinFile = dir.Keeper().Storage.Where(player.OfflinePin, claim.Hash.String())
			}
			if pinned.Pin != nil {
				result.Receipt, err = dir.SaveReceipt(pinned.Pin)
				if err != nil {
					return err
				}
			}
			if err := a.printPin(cmd, result); err != nil {
				return err
			}
			return cli.Exit(int(result.Status), nil)
		},
	}
	whoseFlags(cmd, &claim)
	cmd.Flags().StringVar(&rules, "rules", "", rulesUsage)
	cmd.Flags().BoolVar(&offline, "offline", false, "use no log, for a casino that is in none; needs --casino or --rules")
	casinoFlag(cmd, &profile)
	cmd.MarkFlagsMutuallyExclusive("offline", "operator")
	cmd.MarkFlagsMutuallyExclusive("offline", "tag")
	strict.register(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rules", completeRules))
	return cmd
}

func (a *app) pin(cmd *cobra.Command, claim verify.Claim, offline bool) (dir home.Dir, pinned player.Pinned, err error) {
	var judge *verify.Judge
	pin := player.Keeper.PinSeed
	if offline {
		pin = player.Keeper.PinOffline
		dir, judge, err = judgeFor(nil)
	} else {
		dir, judge, err = a.judge()
	}
	if err == nil {
		pinned, err = pin(dir.Keeper(), cmd.Context(), judge, claim)
	}
	if errors.Is(err, home.ErrNoPolicy) {
		err = fmt.Errorf("%w\nor, for a casino that is in no log, pin with --offline --casino NAME", err)
	}
	return dir, pinned, err
}

type pinResult struct {
	Status verify.Status `json:"status"`
	*verify.Verdict
	ClientSeed string `json:"client_seed,omitempty"`
	Digits     string `json:"client_seed_digits,omitempty"`
	Receipt    string `json:"receipt_file,omitempty"`
	PinFile    string `json:"pin_file,omitempty"`
}

// printPin gives standard output the client seed alone, for scripts.
func (a *app) printPin(cmd *cobra.Command, result pinResult) error {
	if a.json {
		return cli.PrintJSON(cmd, result)
	}
	if err := printChecks(cmd.ErrOrStderr(), result.Checks); err != nil {
		return err
	}
	if result.Receipt != "" {
		cli.Notef(cmd, "saved the receipt in %s", result.Receipt)
	}
	if result.PinFile != "" {
		cli.Notef(cmd, "saved the hash in %s", result.PinFile)
	}
	if result.ClientSeed != "" {
		cli.Notef(cmd, "the client seed for this hash is:")
		if err := cli.Printf(cmd, "%s\n", result.ClientSeed); err != nil {
			return err
		}
	}
	if result.Digits != "" {
		cli.Notef(cmd, "if the casino takes only digits, use %s", result.Digits)
	}
	return printRuling(cmd.ErrOrStderr(), result.Ruling)
}
