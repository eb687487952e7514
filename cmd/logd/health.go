package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/server"
)

func (a *app) healthCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:     "health",
		Short:   "Ask the running log whether it is ready",
		Long:    "Ask the running log whether it is ready. The exit status is 0 if it is, and 1 if it is not or does not answer.",
		Example: "  logd health --data data\n  logd health --connect http://127.0.0.1:8480",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if url == "" {
				policy, _, err := a.folder.Policy()
				if err != nil {
					return err
				}
				url = policy.Logs[0].URL
			}
			problem := cli.ExitIf(cli.Failed, server.Probe(cmd.Context(), a.folder, url))
			if a.json {
				return cmp.Or(cli.PrintJSON(cmd, map[string]any{"ready": problem == nil}), problem)
			} else if problem != nil {
				return problem
			}
			return cli.Printf(cmd, "ready\n")
		},
	}
	connectFlag(cmd.Flags(), &url)
	return cmd
}
