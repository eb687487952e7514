package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/verify"
)

func (a *app) secretCommand() *cobra.Command {
	return cli.Group("secret", "Copy your secret to a backup or another device", a.secretExportCommand(), a.secretImportCommand())
}

func (a *app) secretExportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print your secret",
		Long: `Print the secret that your tags and pinned client seeds derive from. Keep it like a password: a
casino that learns it can tune its seeds to your client seeds.`,
		Example: "  logcli secret export --out secret.txt",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := home.Default()
			if err != nil {
				return err
			}
			secret, err := dir.Keeper().Secret()
			switch {
			case err != nil:
				return err
			case secret == nil:
				return errors.New("you have no secret yet\nlogcli tag OPERATOR makes one")
			case toStdout(out) && a.json:
				return cli.PrintJSON(cmd, map[string]any{"secret": secret.Export()})
			case toStdout(out):
				return cli.Printf(cmd, "%s\n", secret.Export())
			}
			file, err := os.OpenFile(out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if errors.Is(err, os.ErrExist) {
				return fmt.Errorf("%s exists, and may hold another secret: choose another name", out)
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprintln(file, secret.Export())
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			if a.json {
				return cli.PrintJSON(cmd, map[string]any{"file": out})
			}
			cli.Notef(cmd, "saved your secret in %s", out)
			return nil
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "write to this new `FILE`, which only you can read")
	return cmd
}

func (a *app) secretImportCommand() *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use:   "import [FILE]",
		Short: "Use a secret from a backup or another device",
		Long: `Read a secret from a file, or else from standard input. If another secret is here, it is replaced
only with --replace, and a copy of it is kept.`,
		Example: "  logcli secret import secret.txt",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readSecret(cmd, append(args, "-")[0])
			if err != nil {
				return err
			}
			secret, err := verify.ParseSecret(string(text))
			dir, dirErr := home.Default()
			if err := errors.Join(err, dirErr); err != nil {
				return err
			}
			var kept string
			if replace {
				kept, err = dir.Keeper().ReplaceSecret(secret)
			} else if err := dir.Keeper().ImportSecret(secret); err != nil {
				return fmt.Errorf("%w\nadd --replace to switch, which keeps a copy of the old one", err)
			}
			if err != nil {
				return err
			}
			if a.json {
				return cli.PrintJSON(cmd, map[string]any{"imported": true, "previous_file": kept})
			}
			cli.Notef(cmd, "this is now your secret")
			if kept != "" {
				cli.Notef(cmd, "the one before it is kept as %s", kept)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "switch even if another secret is here")
	return cmd
}

func readSecret(cmd *cobra.Command, path string) ([]byte, error) {
	switch {
	case strings.HasPrefix(strings.ToLower(path), "seedlog-secret-v"):
		return nil, errors.New("a secret on the command line stays in your shell's history\n" +
			"run logcli secret import alone and paste it, or name a file")
	case path == "-" && cli.IsTerminal(os.Stdin):
		cmd.PrintErr("Paste your secret (it is not shown): ")
		defer cmd.PrintErrln()
		return term.ReadPassword(int(os.Stdin.Fd()))
	}
	return cli.ReadText(cmd, path, 4096)
}
