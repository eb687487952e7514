package main

import (
	"bytes"
	"os"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// maxEvidenceSize bounds a file for logcli check.
const maxEvidenceSize = 512 << 20

func (a *app) proofCommand() *cobra.Command {
	var claim verify.Claim
	var out string
	var full bool
	cmd := &cobra.Command{
		Use:   "proof HASH",
		Short: "Fetch the receipt that proves a hash is logged",
		Long: `Fetch and verify the receipt for a commitment, as a C2SP tlog-proof. It is under the log's current
checkpoint, with the cosignatures that your policy requires, so this also upgrades an older receipt.

With --full it is a bundle of all that the log holds on the seed: its starts and reveals, its rules,
and the admission of the operator's key.`,
		Example: `  logcli proof HASH --out commit.tlog-proof
  logcli proof HASH --full --out seed.bundle`,
		Args: cli.Args("HASH"),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, c, err := a.openClaim(&claim, args[0])
			if err != nil {
				return err
			}
			seed, err := c.Find(cmd.Context(), claim)
			if err != nil {
				return err
			}
			kind, text := "receipt", seed.Receipt().Marshal()
			if full {
				kind, text = "bundle", seed.Bundle().Marshal()
			}
			if !toStdout(out) {
				if err := os.WriteFile(out, text, 0o666); err != nil {
					return err
				}
			}
			switch {
			case a.json:
				return cli.PrintJSON(cmd, map[string]any{
					"hash": seed.Hash, "operator": seed.Operator, "index": seed.Commit.Entry, "checkpoint": seed.Checkpoint, kind: string(text),
				})
			case toStdout(out):
				return cli.Printf(cmd, "%s", text)
			}
			cli.Notef(cmd, "saved the %s for %s's commitment (entry %d) in %s", kind, seed.Operator, seed.Commit.Entry, out)
			return nil
		},
	}
	whoseFlags(cmd, &claim)
	cmd.Flags().StringVarP(&out, "out", "o", "", "write to this `FILE` in place of standard output")
	cmd.Flags().BoolVar(&full, "full", false, "fetch the seed's whole history as a bundle")
	return cmd
}

func (a *app) checkCommand() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Verify a receipt, a bundle or an evidence file, offline",
		Long: `Verify a file against your trust policy, with no network: a receipt, a bundle, or evidence from an
audit, a monitor or a fork. The status is about the file. It is 0 if the file is authentic and shows
what it claims, even where that is someone's wrongdoing, 1 if it has been altered, and 3 if it is
authentic but cannot prove its claim.`,
		Example: "  logcli check commit.tlog-proof",
		Args:    cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := cli.ReadText(cmd, args[0], maxEvidenceSize)
			if err != nil {
				return err
			}
			_, policy, err := a.policy()
			if err != nil && audit.IsUnloggedEvidence(file) {
				policy = new(trust.Policy) // it rests on no log, so it needs no trust
			} else if err != nil {
				return err
			}
			report, err := verify.CheckFile(policy, file, map[string]verify.FileChecker{audit.EvidenceFormat: audit.CheckEvidence, evidence.Format: evidence.Check})
			if err != nil {
				return err
			}
			if err := a.printReport(cmd, report, strict); err != nil {
				return err
			}
			return cli.Exit(int(report.Checks.Status(strict)), nil)
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with status 3 if any check is open")
	return cmd
}

func (a *app) printReport(cmd *cobra.Command, report *verify.Report, strict bool) error {
	if a.json {
		return cli.PrintJSON(cmd, struct {
			Status verify.Status `json:"status"`
			*verify.Report
		}{report.Checks.Status(strict), report})
	}
	var text bytes.Buffer
	if err := printChecks(&text, report.Checks); err != nil {
		return err
	}
	if len(report.Statements) > 0 {
		text.WriteString("\nIt says:\n")
	}
	for _, statement := range report.Statements {
		text.WriteString("  " + cli.Safe(statement) + "\n")
	}
	return cli.Printf(cmd, "%s\n%s\n", &text, report.Checks.Summary(strict))
}
