package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/records"
)

// casinoFlag registers the flag that names a profile.
func casinoFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "casino", "", "the casino, as a `NAME` from \"logcli casinos list\" or a profile's file")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("casino", completeCasinos))
}

func completeCasinos(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, profile := range casino.Builtins() {
		names = append(names, profile.Name)
	}
	return names, cobra.ShellCompDirectiveDefault
}

// loadCasino returns the built-in profile of that name, or the one in that file. For no name it returns nil.
func loadCasino(cmd *cobra.Command, nameOrPath string) (*casino.Profile, error) {
	if nameOrPath == "" {
		return nil, nil
	}
	return casino.Load(nameOrPath, func(path string) ([]byte, error) { return cli.ReadText(cmd, path, casino.MaxSize) })
}

func (a *app) casinosCommand() *cobra.Command {
	return cli.Group("casinos", "Show what is known of casinos that are in no log", &cobra.Command{
		Use:     "list",
		Short:   "List the casinos that have a profile",
		Long:    `List the casinos that have a profile. --casino also takes the name of any built-in rules.`,
		Example: "  logcli casinos list",
		Args:    cli.Args(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listCasinos(cmd) },
	}, &cobra.Command{
		Use:   "show NAME|FILE",
		Short: "Show a casino's eras, chains, layouts and pay tables, with their sources",
		Long: `Show a casino's eras, chains, layouts and pay tables, with their sources. A file is checked first.
With --json it prints the profile itself, to start your own from.`,
		Example:           "  logcli casinos show stake\n  logcli casinos show duel --json > mine.json",
		Args:              cli.Args("the casino's name or file"),
		ValidArgsFunction: completeCasinos,
		RunE: func(cmd *cobra.Command, args []string) error {
			profile, err := loadCasino(cmd, args[0])
			if err != nil {
				return err
			}
			if profile == nil {
				return cli.Misuse(cmd, "the casino's name is empty")
			}
			if _, err := records.NewLayouts(profile); err != nil {
				return err
			}
			if a.json {
				return cli.PrintJSON(cmd, profile.Whole())
			}
			return cli.Printf(cmd, "%s", describeCasino(profile))
		},
	})
}

func (a *app) listCasinos(cmd *cobra.Command) error {
	for _, profile := range casino.Builtins() {
		var err error
		if a.json {
			err = cli.PrintJSON(cmd, map[string]any{"name": profile.Name, "title": profile.String(), "games": profile.GameNames()})
		} else {
			err = cli.Printf(cmd, "%s", labelled(fmt.Sprintf("%-11s", profile.Name), strings.Join(profile.GameNames(), ", ")))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func describeCasino(profile *casino.Profile) string {
	var out strings.Builder
	line := func(label, text string) {
		if text != "" {
			out.WriteString(labelled(fmt.Sprintf("  %-9s", label), text))
		}
	}
	out.WriteString(words.Safe(profile.String()) + "\n")
	for _, era := range profile.Eras {
		fmt.Fprintf(&out, "\nRules %s\n", words.Safe(era.Rules().Name()))
		line("games", strings.Join(era.Rules().Games(), ", "))
		line("pay", strings.Join(profile.PaidGames(era), ", "))
		line("when", era.Span())
		if era.HasHash() {
			line("ends in", era.Hash.String())
		}
		line("salt", era.Salt)
		for _, refusal := range era.Refused {
			line("refused", era.Refusal(refusal.First))
		}
		line("note", era.Note)
		line("source", era.Source)
	}
	for _, layout := range profile.Layouts {
		fmt.Fprintf(&out, "\nLayout of its %s\n", words.Safe(layout.Name))
		line("source", layout.Source)
	}
	return out.String()
}
