package main

import (
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/present/words"
)

func (a *app) seedsCommand() *cobra.Command {
	var tag string
	cmd := &cobra.Command{
		Use:   "seeds OPERATOR",
		Short: "List the seeds that a casino has logged for you",
		Long: `List your channel at a casino, in order. Each seed is next, active, revealed, retired but
unrevealed, abandoned or skipped. A skipped seed was logged for you and never played.

The status is 1 if the casino signed a reveal that does not match and has not put it right, and 3 if
the log shows no seed for you.`,
		Example: "  logcli seeds casino.example",
		Args:    cli.Args("OPERATOR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			operator, err := parseName(args[0])
			if err != nil {
				return err
			}
			_, judge, err := a.judge()
			if err != nil {
				return err
			}
			if tag == "" {
				if judge.Secret == nil {
					return errors.New("you have no secret here, so there is no channel to list\n" +
						"bring yours with logcli secret import, or name a tag with --tag")
				}
				tag = judge.Secret.Tag(operator)
			}
			channel, err := audit.ListChannel(cmd.Context(), judge, operator, tag)
			if err != nil {
				return err
			}
			if err := a.printChannel(cmd, channel); err != nil {
				return err
			}
			return cli.Exit(int(channel.Status()), nil)
		},
	}
	cmd.Flags().StringVar(&tag, "tag", "", "the `TAG` that you play under, or a public game's name (default: from your secret)")
	return cmd
}

func (a *app) printChannel(cmd *cobra.Command, channel audit.Channel) error {
	if a.json {
		for _, seed := range channel {
			if err := cli.PrintJSON(cmd, seed); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "seq\thash\tcommitted\tstate")
	for _, seed := range channel {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", seed.Seq, seed.Hash, words.When(seed.Committed), seed)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if complete := channel.Completeness(); complete.IsDated() {
		cli.Notef(cmd, "the log proves that this list is complete as of %s", words.When(complete.AsOf))
	} else {
		cli.Notef(cmd, "the log has not proven that this list is complete")
	}
	return nil
}
