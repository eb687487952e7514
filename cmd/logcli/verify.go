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
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

const rulesUsage = "the rules that you expect and accept: a `NAME`, file or id"

// readSubject fills in a claim's hash, and the rules that a name, a file or an id stands for.
func readSubject(cmd *cobra.Command, claim *verify.Claim, hash, rules string) (err error) {
	claim.Hash, err = api.ParseHash(hash)
	if err != nil || rules == "" {
		return err
	}
	if id, err := api.ParseHash(rules); err == nil {
		claim.RulesID = id
		return nil
	}
	claim.Rules, err = loadRules(cmd, rules)
	return err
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
	var explain bool
	var strict strictFlag
	cmd := &cobra.Command{
		Use:   "verify HASH",
		Short: "Check a seed, and your bets under it, against the log",
		Long: `Check that a server seed's hash was logged, that its reveal matches, and that the results
you were shown are what the seed gives. The seed and the formula come from the log. Your bets and
client seeds are not sent to it. The last line is the verdict: proven, matches, unproven or failed.

For a hash that is in no log, give --server-seed and --rules to check what can be checked without one.

For a hash chain, HASH is the terminating hash, --nonce is the game's number, and --server-seed is
the game's hash. With --operator and --tag, HASH may be the game's own hash.`,
		Example: `  logcli verify HASH --client-seed my-seed --nonce 38 --expect 97.86
  logcli verify HASH --client-seed my-seed --game mines --param mines=3 --nonce 0-9
  logcli verify TERMINATING_HASH --nonce 1126614 --expect 1.40`,
		Args: cli.Args("HASH"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			claim.ServerSeed, claim.Salt, claim.ClientSeed = seeds.in.ServerSeed, seeds.in.Salt, cli.IfSet(cmd, "client-seed", seeds.in.ClientSeed)
			claim.SecretSalt = seeds.secretSalt
			claim.Nonces = cli.IfSet(cmd, "nonce", nonces.Range)
			claim.Expect, err = nonces.expected(claim.Expect)
			if err != nil {
				return err
			}
			claim.Params, err = derive.ParseParams(seeds.params)
			if err != nil {
				return err
			}
			if err := readSubject(cmd, &claim, args[0], rules); err != nil {
				return err
			}
			if playedAt != "" {
				claim.PlayedAt, err = time.Parse(time.RFC3339, playedAt)
				if err != nil {
					return errors.New("--played-at must be a time with its zone, such as 2027-01-02T15:04:05Z")
				}
			}
			_, judge, err := a.judge()
			if errors.Is(err, home.ErrNoPolicy) && claim.ServerSeed != "" {
				_, judge, err = judgeFor(nil)
			}
			if err != nil {
				return err
			}
			verdict, err := judge.Verify(cmd.Context(), claim)
			if err != nil {
				return withFlag(err)
			}
			status := strict.status(verdict.Grade)
			if err := a.printVerdict(cmd, verdict, status, explain); err != nil {
				return err
			}
			return cli.Exit(int(status), nil)
		},
	}
	whoseFlags(cmd, &claim)
	seeds.register(cmd)
	(*roundFlag)(&claim.Round).register(cmd)
	flags := cmd.Flags()
	flags.Var(&nonces, "nonce", "the bet's nonce, or a range; for a hash chain, the game's number")
	flags.StringVar(&claim.Game, "game", "", "the `GAME`, where the rules have several")
	flags.StringArrayVar(&claim.Expect, "expect", nil, expectUsage)
	flags.StringVar(&rules, "rules", "", rulesUsage)
	flags.StringVar(&playedAt, "played-at", "", "the `TIME` of the bet, such as 2027-01-02T15:04:05Z")
	flags.BoolVar(&explain, "explain", false, "show each step of each roll")
	strict.register(cmd)
	return cmd
}

func (a *app) printVerdict(cmd *cobra.Command, verdict *verify.Verdict, status verify.Status, explain bool) error {
	rolls, err := verdict.AllRolls()
	if err != nil {
		return err
	}
	if a.json {
		return cli.PrintJSON(cmd, struct {
			Status verify.Status `json:"status"`
			*verify.Verdict
			Rolls []verify.Roll `json:"rolls,omitempty"`
		}{status, verdict, rolls})
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	fmt.Fprintf(out, "Seed hash %s\n\n", verdict.Hash)
	if err := printChecks(out, verdict.Checks); err != nil {
		return err
	}
	if len(rolls) > 0 {
		fmt.Fprintf(out, "\n  %7s  %s\n", "nonce", words.Safe(verdict.Game))
	}
	for _, roll := range rolls {
		remark := ""
		if roll.AsksPay() {
			remark = "  " + roll.PaysText()
		}
		if roll.Expected != "" && (roll.Matches == nil || !*roll.Matches) {
			remark += "   <- you were shown " + roll.Expected
		}
		fmt.Fprintf(out, "  %7d  %s\n", roll.Nonce, words.Safe(roll.Outcome.String()+remark))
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
	return errors.Join(printRuling(out, verdict.Ruling), out.Flush())
}
