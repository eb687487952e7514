package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

func (a *app) proofCommand() *cobra.Command {
	var claim verify.Claim
	var out string
	var full, absent bool
	cmd := &cobra.Command{
		Use:   "proof HASH",
		Short: "Fetch the receipt that proves a hash is logged, or a proof that it is not",
		Long: `Fetch and verify the receipt for a commitment, as a C2SP tlog-proof. It is under the log's current
checkpoint, with the cosignatures that your policy requires, so this also upgrades an older receipt.

With --full it is a bundle of all that your logs hold on the seed: its starts and reveals, its rules,
and the admission of the operator's key.
With --absent it is a proof that no log of your policy had the hash a moment ago, and the status is 1
if one has it. That proves "not logged", and never "not submitted".`,
		Example: `  logcli proof HASH --out commit.tlog-proof
  logcli proof HASH --full --out seed.bundle
  logcli proof HASH --absent --operator casino.example --out absent.json`,
		Args: cli.Args("HASH"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readSubject(cmd, &claim, args[0], ""); err != nil {
				return err
			}
			if err := proofOutput(full, absent).mayReplace(out); err != nil && !toStdout(out) {
				return err
			}
			_, judge, err := a.judge()
			if err != nil {
				return err
			}
			if absent {
				return a.proveAbsent(cmd, judge, claim, out)
			}
			seed, err := judge.Find(cmd.Context(), claim)
			if err != nil {
				return withFlag(err)
			}
			kind, text := "receipt", seed.Receipt().Marshal()
			if full {
				kind, text = "bundle", seed.Proof()
			}
			return a.deliver(cmd, out, text, map[string]any{
				"hash": seed.Hash, "operator": seed.Operator, "index": seed.Commit.Entry, "checkpoint": seed.Checkpoint, kind: string(text),
			}, fmt.Sprintf("the %s for %s's commitment (entry %d)", kind, seed.Operator, seed.Commit.Entry))
		},
	}
	whoseFlags(cmd, &claim)
	cmd.Flags().StringVarP(&out, "out", "o", "", "write to this `FILE` in place of standard output")
	cmd.Flags().BoolVar(&full, "full", false, "fetch the seed's whole history as a bundle")
	cmd.Flags().BoolVar(&absent, "absent", false, "fetch a proof that the hash is not logged")
	cmd.MarkFlagsMutuallyExclusive("full", "absent")
	return cmd
}

func proofOutput(full, absent bool) output {
	switch {
	case full:
		return bundleOutput
	case absent:
		return absenceOutput
	}
	return receiptOutput
}

func (a *app) proveAbsent(cmd *cobra.Command, judge *verify.Judge, claim verify.Claim, out string) error {
	absence, asOf, err := judge.ProveAbsent(cmd.Context(), claim.Operator, claim.Hash)
	if errors.Is(err, verify.ErrLogged) {
		return cli.Exit(int(verify.StatusFailed), err)
	} else if err != nil {
		return err
	}
	text, err := json.MarshalIndent(absence, "", " ")
	if err != nil {
		return err
	}
	return a.deliver(cmd, out, append(text, '\n'), absence, fmt.Sprintf("the proof that %s was not logged as of %s", absence, words.When(asOf)))
}

// deliver saves a proof, or else prints it. Under --json it prints asJSON in either case.
func (a *app) deliver(cmd *cobra.Command, out string, text []byte, asJSON any, what string) error {
	if !toStdout(out) {
		if err := os.WriteFile(out, text, 0o666); err != nil {
			return err
		}
	}
	switch {
	case a.json:
		return cli.PrintJSON(cmd, asJSON)
	case toStdout(out):
		return cli.Printf(cmd, "%s", text)
	}
	cli.Notef(cmd, "saved %s in %s", what, out)
	return nil
}
