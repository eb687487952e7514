package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

func (a *app) rulesLintCommand() *cobra.Command {
	return a.onRules(&cobra.Command{
		Use:   "lint NAME|FILE|ID",
		Short: "Check rules for outcomes that leak or lean",
		Long: `Check rules for outcomes that do not depend on the secret, for a key so long that HMAC
replaces it with the published hash, for biased draws, and more.

The status is 1 for a finding that is unsafe or a warning, 0 for notes alone, and 2 for
a document that is not valid.`,
		Example: "  logcli rules lint mine.json",
	}, func(cmd *cobra.Command, rules *derive.Rules) error {
		problems := append([]derive.Problem{}, rules.Lint()...)
		status, text := cli.OK, ""
		for _, problem := range problems {
			text += labelled(fmt.Sprintf("%-9s", problem.Severity), problem.String())
			if problem.Severity != derive.SeverityNote {
				status = cli.Failed
			}
		}
		if status == cli.OK {
			text += fmt.Sprintf("ok       %s has no fault that lint looks for\n", rules.Name())
		}
		var err error
		if a.json {
			err = cli.PrintJSON(cmd, map[string]any{"name": rules.Name(), "id": api.Hash(rules.ID()), "ok": status == cli.OK, "problems": problems})
		} else {
			err = cli.Printf(cmd, "%s", text)
		}
		return errors.Join(err, cli.Exit(status, nil))
	})
}

func (a *app) rulesDetectCommand() *cobra.Command {
	var seeds seedFlags
	var nonces nonceFlag
	var hash string
	cmd := &cobra.Command{
		Use:   "detect --server-seed SEED [flags] [NONCE=]RESULT...",
		Short: "Find the built-in rules that give the results you saw",
		Long: `Find the built-in rules that give the results you saw, from the revealed seeds.

Give results in the order of play, from --nonce on, or each with its nonce as 38=97.86.
Three or more rule out chance. For a hash chain, give the hash of the last game.
Without --salt it tries those that casinos have published.

The status is 1 if no rules fit. That is no evidence against the casino, which may
have a formula of its own.`,
		Example: `  logcli rules detect --server-seed b7e3c91f4a2d8e6015f9c3a7d4e8b2f6 \
    --client-seed shattered-demo-42 --nonce 0 75.65 73.05 38=97.86`,
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := seeds.inputs()
			if err != nil {
				return err
			}
			seen, err := derive.ParseObservations(args, nonces.First)
			if err != nil {
				return err
			}
			if !nonces.Single() && nonces.Last-nonces.First != uint64(len(seen)-1) {
				return fmt.Errorf("give one result for each nonce of %s, or only the first nonce", nonces)
			}
			fits := derive.Detect(in, seen, casino.SaltsOf)
			if hash != "" {
				commitment, err := api.ParseHash(hash)
				if err != nil {
					return fmt.Errorf("--hash: %w", err)
				}
				if err := derive.CheckNotMixedUp(commitment, in.ServerSeed); err != nil {
					return err
				}
				fits = derive.WithCommitment(fits, commitment, in.ServerSeed, seeds.secretSalt)
			}
			noted := map[*derive.Rules]bool{}
			for _, fit := range fits {
				if rules := fit.Game.Rules(); !noted[rules] {
					noted[rules] = true
					noteShape(cmd, rules, in.ServerSeed)
				}
			}
			return a.printFits(cmd, fits)
		},
	}
	seeds.register(cmd)
	cmd.Flags().Var(&nonces, "nonce", "the nonce of the first result")
	cmd.Flags().StringVar(&hash, "hash", "", "the server seed's `HASH`, to tell apart rules that differ only in how they commit")
	return cmd
}

func (a *app) printFits(cmd *cobra.Command, fits []derive.Fit) error {
	// Hundreds of games and settings are tried, so a fit has to be this unlikely to mean much.
	const telling = 1e-5
	if len(fits) == 0 {
		return cli.Exit(cli.Failed, errors.New("no built-in rules give these results\n"+
			"check the seeds and nonces; if they are right, the casino's formula needs a document of its own"))
	}
	for _, fit := range fits {
		var err error
		if a.json {
			err = cli.PrintJSON(cmd, map[string]any{
				"rules": fit.Game.Rules().Name(), "game": fit.Game.Name(), "params": fit.Params, "salt": fit.Salt,
				"nonce_shift": fit.Shift, "confirmed": fit.Game.Confirmed(), "chance": fit.Chance,
			})
		} else {
			err = cli.Printf(cmd, "%s\n", words.Safe(describeFit(fit)))
		}
		if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(fits, func(fit derive.Fit) bool { return fit.Chance > telling }) {
		cli.Notef(cmd, "so few results can fit by chance: give more to be sure")
	}
	return nil
}

func describeFit(fit derive.Fit) string {
	parts := []string{"--rules", fit.Game.Rules().Name(), "--game", fit.Game.Name()}
	for _, name := range slices.Sorted(maps.Keys(fit.Params)) {
		parts = append(parts, "--param", name+"="+fit.Params[name])
	}
	if fit.Salt != "" {
		parts = append(parts, "--salt", fit.Salt)
	}
	if fit.Shift != 0 {
		parts = append(parts, fmt.Sprintf(" (with %+d on every nonce)", fit.Shift))
	}
	if !fit.Game.Confirmed() {
		parts = append(parts, " (unconfirmed)")
	}
	return strings.Join(parts, " ")
}
