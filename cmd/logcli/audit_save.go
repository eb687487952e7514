package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/player/audit/page"
	"github.com/seedlog/seedlog/internal/present/words"
)

// save writes the files that the user asked for. Only they can read them: bets are private.
func (f *auditFlags) save(cmd *cobra.Command, report *audit.Report) error {
	write := func(path, what string, content func(io.Writer) error) error {
		if path == "" {
			return nil
		}
		file, err := createPrivate(path)
		if err == nil {
			err = errors.Join(content(file), file.Close())
		}
		if err == nil {
			cli.Notef(cmd, "saved %s in %s", what, path)
		}
		return err
	}
	err := errors.Join(
		write(f.csv, "a line for each bet", report.WriteCSV),
		write(f.html, "the report", func(to io.Writer) error { return page.Write(to, report) }),
	)
	if err != nil || f.evidence == "" {
		return err
	}
	evidence, bets, err := report.Evidence(cmd.Context())
	if err != nil {
		return cli.Exit(cli.Unchecked, err)
	}
	return write(f.evidence, "evidence on "+words.Plural(bets, "bet"), func(to io.Writer) error {
		_, err := to.Write(evidence)
		return err
	})
}

// createPrivate is os.Create for a file that only its owner can read, even if others could before.
func createPrivate(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(0o600) // some file systems have no modes
	}
	return file, nil
}
