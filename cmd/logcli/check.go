package main

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/platform/textfile"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (a *app) checkCommand() *cobra.Command {
	var strict strictFlag
	var maxMiB uint16
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Verify a receipt, a bundle or an evidence file, offline",
		Long: `Verify a file against your trust policy, with no network: a receipt, a bundle, a proof of absence,
or evidence from an audit, a monitor or a fork. The last line says what the file proves.
The status is 0 if the file proves its claim, even where that is someone's wrongdoing, 1 if it has
been altered or comes from no log that you trust, and 3 if the claim rests on its sender's word, on an
absence that it does not prove, or on a second log that your policy lacks.`,
		Example: "  logcli check commit.tlog-proof",
		Args:    cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := cli.ReadText(cmd, args[0], int64(maxMiB)<<20)
			if errors.Is(err, textfile.ErrTooLarge) {
				return fmt.Errorf("%w\nif it is, raise --max-size", err)
			} else if err != nil {
				return err
			}
			_, policy, err := a.policy()
			if err != nil && audit.IsUnloggedEvidence(file) {
				policy = new(trust.Policy) // it rests on no log, so it needs no trust
			} else if err != nil {
				return err
			}
			report, err := player.CheckFile(&verify.Judge{Beacons: bls.Verifier{}, Adviser: advise}, policy, file)
			if err != nil {
				return err
			}
			if err := a.printReport(cmd, report, strict.status(report.Grade)); err != nil {
				return err
			}
			return cli.Exit(int(strict.status(report.Grade)), nil)
		},
	}
	strict.register(cmd)
	cmd.Flags().Uint16Var(&maxMiB, "max-size", 64, "refuse a file of over `N` MiB; checking takes about six times its size in memory")
	return cmd
}

func (a *app) printReport(cmd *cobra.Command, report *verify.Report, status verify.Status) error {
	if a.json {
		return cli.PrintJSON(cmd, struct {
			Status verify.Status `json:"status"`
			*verify.Report
		}{status, report})
	}
	var text bytes.Buffer
	if err := printChecks(&text, report.Checks); err != nil {
		return err
	}
	if len(report.Statements) > 0 {
		text.WriteString("\nIt says:\n")
	}
	for _, statement := range report.Statements {
		text.WriteString("  " + words.Safe(statement) + "\n")
	}
	return errors.Join(printRuling(&text, report.Ruling), cli.Printf(cmd, "%s", &text))
}
