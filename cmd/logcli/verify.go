package main

import (
	"bufio"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// openClaim fills in a claim's hash and what the user's folder adds to it, and connects to the log.
func (a *app) openClaim(claim *verify.Claim, hash string) (dir player.Dir, c *remote.Log, err error) {
	if claim.Hash, err = api.ParseHash(hash); err != nil {
		return "", nil, err
	}
	if err := derive.CheckNotMixedUp(claim.Hash, claim.ServerSeed); err != nil {
		return "", nil, err
	}
	if dir, c, err = a.log(); err != nil {
		return "", nil, err
	}
	return dir, c, dir.Complete(claim)
}

// whoseFlags are the flags that say whose seed a hash is.
func whoseFlags(cmd *cobra.Command, claim *verify.Claim) {
	cmd.Flags().Var((*nameFlag)(&claim.Operator), "operator", "the casino's `NAME` in the log")
	cmd.Flags().StringVar(&claim.Tag, "tag", "", "the `TAG` that you play under, or a public game's name (default: from your secret)")
}

func (a *app) verifyCommand() *cobra.Command {
	var claim verify.Claim
	var seeds seedFlags
	var nonces nonceFlag
	var rules, playedAt string
	var strict, explain bool
	cmd := &cobra.Command{
		Use:   "verify HASH",
		Short: "Check a seed, and your bets under it, against the log",
		Long: `Check that a server seed's hash was logged, that its reveal matches, and that the results
you were shown are what the seed gives. The seed and the formula come from the log. Only the hash
is sent to it.

For a hash chain, HASH is the terminating hash, --nonce is the game's number, and --server-seed is
the game's hash. With --operator and --tag, HASH may be the game's own hash.`,
		Example: `  logcli verify HASH --client-seed my-seed --nonce 38 --expect 97.86
  logcli verify HASH --client-seed my-seed --game mines --param mines=3 --nonce 0-9
  logcli verify TERMINATING_HASH --nonce 1126614 --expect 1.40`,
		Args: cli.Args("HASH"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			claim.ServerSeed, claim.Salt, claim.ClientSeed = seeds.in.ServerSeed, seeds.in.Salt, cli.IfSet(cmd, "client-seed", seeds.in.ClientSeed)
			claim.Nonces = cli.IfSet(cmd, "nonce", nonces.Range)
			if claim.Expect, err = nonces.expected(claim.Expect); err != nil {
				return err
			}
			if claim.Params, err = derive.ParseParams(seeds.params); err != nil {
				return err
			}
			if claim.Rules, err = rulesID(cmd, rules); err != nil {
				return err
			}
			if playedAt != "" {
				if claim.PlayedAt, err = time.Parse(time.RFC3339, playedAt); err != nil {
					return errors.New("--played-at must be a time with its zone, such as 2027-01-02T15:04:05Z")
				}
			}
			_, c, err := a.openClaim(&claim, args[0])
			if err != nil {
				return err
			}
			verdict, err := c.Verify(cmd.Context(), claim)
			if err != nil {
				return askForGame(err)
			}
			if err := a.printVerdict(cmd, verdict, strict, explain); err != nil {
				return err
			}
			return cli.Exit(int(verdict.Checks.Status(strict)), nil)
		},
	}
	whoseFlags(cmd, &claim)
	seeds.register(cmd)
	flags := cmd.Flags()
	flags.Var(&nonces, "nonce", "the bet's nonce, or a range; for a hash chain, the game's number")
	flags.StringVar(&claim.Game, "game", "", "the `GAME`, where the rules have several")
	flags.StringArrayVar(&claim.Expect, "expect", nil, expectUsage)
	flags.StringVar(&rules, "rules", "", "the rules that the casino says it uses: a `NAME`, file or id")
	flags.StringVar(&playedAt, "played-at", "", "the `TIME` of the bet, such as 2027-01-02T15:04:05Z")
	flags.BoolVar(&explain, "explain", false, "show each step of each roll")
	flags.BoolVar(&strict, "strict", false, "exit with status 3 if any check is open")
	return cmd
}

func (a *app) printVerdict(cmd *cobra.Command, verdict *verify.Verdict, strict, explain bool) error {
	if a.json {
		return cli.PrintJSON(cmd, struct {
			Status verify.Status `json:"status"`
			*verify.Verdict
		}{verdict.Checks.Status(strict), verdict})
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	fmt.Fprintf(out, "Seed hash %s\n\n", verdict.Hash)
	if err := printChecks(out, verdict.Checks); err != nil {
		return err
	}
	if len(verdict.Rolls) > 0 {
		fmt.Fprintf(out, "\n  %7s  %s\n", "nonce", cli.Safe(verdict.Game))
	}
	for _, roll := range verdict.Rolls {
		remark := ""
		if roll.Matches != nil && !*roll.Matches {
			remark = "   <- you were shown " + roll.Expected
		}
		fmt.Fprintf(out, "  %7d  %s\n", roll.Nonce, cli.Safe(roll.Outcome.String()+remark))
		if explain {
			steps, err := roll.Explain()
			if err != nil {
				return err
			}
			if err := printSteps(out, steps); err != nil {
				return err
			}
		}
	}
	fmt.Fprintf(out, "\n%s\n", verdict.Checks.Summary(strict))
	return out.Flush()
}
