package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/server"
)

func (a *app) registrarCommand() *cobra.Command {
	var url string
	group := cli.Group("registrar", "Recover from a lost or stolen registrar key", a.replaceCommand(&url), a.undoCommand(&url))
	connectFlag(group.PersistentFlags(), &url)
	return group
}

func printActs(cmd *cobra.Command, acts []server.Act) error {
	for _, act := range acts {
		if err := cli.Print(cmd, act); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) replaceCommand(url *string) *cobra.Command {
	var disputedFrom uint64
	cmd := &cobra.Command{
		Use:   "replace VKEY",
		Short: "Make a new key the registrar's only one",
		Long: "Revoke every registrar key with the log's own key, and admit this one. After a theft, give the first\n" +
			"entry that the thief may have signed. It then lists what was done since, for logd registrar undo.",
		Example: `  logd registrar replace --data data "$(logcli keygen registrar --out new-registrar.key)" --disputed-from 5120`,
		Args:    cli.Args("VKEY"),
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := api.ParseKey(strings.TrimSpace(args[0]))
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("disputed-from") {
				disputedFrom = api.MaxNumber
			}
			return server.WithAdmin(cmd.Context(), a.folder, *url, func(admin *server.Admin) error {
				if err := admin.ReplaceRegistrar(cmd.Context(), key, disputedFrom); err != nil {
					return err
				}
				cli.Notef(cmd, "%s is the registrar's only key: give its private key with --registrar-key, or put that at DATA/registrar.key", key.Short())
				acts, err := admin.DisputedActs(cmd.Context())
				if len(acts) > 0 {
					cli.Notef(cmd, "the disputed keys did the following, which stands until you run logd registrar undo, with --keep for your own entries")
				}
				if err != nil {
					return err
				}
				return printActs(cmd, acts)
			})
		},
	}
	cmd.Flags().Uint64Var(&disputedFrom, "disputed-from", 0, "doubt what the old keys signed from this entry `index` on")
	return cmd
}

func (a *app) undoCommand(url *string) *cobra.Command {
	var keep []uint
	cmd := &cobra.Command{
		Use:   "undo",
		Short: "Undo what a stolen registrar key did",
		Long: "Take back each revocation that logd registrar replace has listed. Revoke each key that it has listed\n" +
			"as admitted, and dispute all that the key signed. That is for good, so keep the entries that were yours.",
		Example: "  logd registrar undo --data data --keep 5121,5130",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return server.WithAdmin(cmd.Context(), a.folder, *url, func(admin *server.Admin) error {
				acts, err := admin.DisputedActs(cmd.Context())
				if err != nil {
					return err
				}
				for _, entry := range keep {
					if !slices.ContainsFunc(acts, func(act server.Act) bool { return act.Entry == uint64(entry) }) {
						return fmt.Errorf("--keep names entry %d, which has nothing to undo: run logd registrar replace again for the list", entry)
					}
				}
				acts = slices.DeleteFunc(acts, func(act server.Act) bool { return slices.Contains(keep, uint(act.Entry)) })
				if err := admin.Undo(cmd.Context(), acts); err != nil {
					return err
				}
				cli.Notef(cmd, "undid %s of keys that logd registrar replace has disputed", words.Plural(len(acts), "statement"))
				return printActs(cmd, acts)
			})
		},
	}
	cmd.Flags().UintSliceVar(&keep, "keep", nil, "leave what these `entries` did")
	return cmd
}
