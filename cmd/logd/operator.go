package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/server"
)

// registration logs a statement about a key.
type registration func(*cobra.Command, *server.Admin, api.Key) (*api.Receipt, error)

func (a *app) operatorCommand() *cobra.Command {
	var url string
	var disputedFrom uint64
	// change makes the body of a command that logs one statement about a key.
	change := func(done string, register registration) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			key, err := api.ParseKey(strings.TrimSpace(args[0]))
			if err != nil {
				return err
			}
			return server.WithAdmin(cmd.Context(), a.folder, url, func(admin *server.Admin) error {
				receipt, err := register(cmd, admin, key)
				if err != nil {
					return err
				}
				if a.json {
					return cli.PrintJSON(cmd, map[string]any{"key": key, "index": receipt.Index, "receipt": receipt})
				}
				return cli.Printf(cmd, "%s the key %s+%08x in entry %d\n", done, key.Name, key.ID(), receipt.Index)
			})
		}
	}
	add := &cobra.Command{
		Use:     "add VKEY",
		Short:   "Admit an operator's key",
		Long:    "Admit a key under the name that it carries. A name may have several keys at once.",
		Example: `  logd operator add --data data "$(logcli keygen casino.example --out casino.key)"`,
		Args:    cli.Args("VKEY"),
		RunE: change("admitted", func(cmd *cobra.Command, admin *server.Admin, key api.Key) (*api.Receipt, error) {
			return admin.Register(cmd.Context(), api.Admit(key))
		}),
	}
	revoke := &cobra.Command{
		Use:   "revoke VKEY",
		Short: "Void an operator's key",
		Long: "Void a key for good. What it has signed stands, unless the key was stolen: then give the first\n" +
			"entry that the thief may have signed, and verifiers will rely on none from there on.",
		Example: "  logd operator revoke --data data casino.example+1a2b3c4d+AbCd... --disputed-from 5120",
		Args:    cli.Args("VKEY"),
		RunE: change("revoked", func(cmd *cobra.Command, admin *server.Admin, key api.Key) (*api.Receipt, error) {
			return admin.Revoke(cmd.Context(), key, cli.IfSet(cmd, "disputed-from", disputedFrom))
		}),
	}
	revoke.Flags().Uint64Var(&disputedFrom, "disputed-from", 0, "doubt what the key signed from this entry `index` on")
	list := &cobra.Command{
		Use:     "list",
		Short:   "List every key, admitted or revoked",
		Example: "  logd operator list --data data",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return server.WithAdmin(cmd.Context(), a.folder, url, func(admin *server.Admin) error {
				operators, err := admin.Operators(cmd.Context())
				for _, operator := range operators {
					for _, key := range operator.Keys {
						if err := a.printKey(cmd, key); err != nil {
							return err
						}
					}
				}
				return err
			})
		},
	}
	group := cli.Group("operator", "Admit, revoke and list operators' keys", add, revoke, list)
	group.PersistentFlags().StringVar(&url, "connect", "", "the `URL` of the running log (default: its policy's)")
	return group
}

func (a *app) printKey(cmd *cobra.Command, key ledger.Key) error {
	fields := map[string]any{"name": key.Name, "key": key.Key, "admitted": key.Admitted.Entry}
	text := fmt.Sprintf("%s  admitted in entry %d", key.Key, key.Admitted.Entry)
	if key.Revoked != nil {
		fields["revoked"], text = key.Revoked.Entry, fmt.Sprintf("%s, revoked in entry %d", text, key.Revoked.Entry)
		if key.Disputes(key.Revoked.Entry) {
			fields["disputed_from"], text = key.DisputedFrom, fmt.Sprintf("%s, disputed from entry %d", text, key.DisputedFrom)
		}
	}
	if a.json {
		return cli.PrintJSON(cmd, fields)
	}
	return cli.Printf(cmd, "%s\n", text)
}
