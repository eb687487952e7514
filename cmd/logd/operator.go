package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// countedEntries bounds the reading that it takes to count a name's open seeds.
const countedEntries = 10_000

// keyChange is a statement about a key that has just been logged.
type keyChange struct {
	*server.Admin
	cmd      *cobra.Command
	operator ledger.Operator
	key      ledger.Key
	fields   map[string]any // to print as JSON
}

// changeKey logs one statement about a key, and lets remark say what follows from it.
func (a *app) changeKey(
	cmd *cobra.Command, url, vkey, done string, register func(*server.Admin, api.Key) (*api.Receipt, error), remark func(keyChange) error,
) error {
	key, err := api.ParseKey(strings.TrimSpace(vkey))
	if err != nil {
		return err
	}
	return server.WithAdmin(cmd.Context(), a.folder, url, func(admin *server.Admin) error {
		receipt, err := register(admin, key)
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeRevokedKey {
			return errors.New("this registrar key is revoked: give the current one with --registrar-key\n" +
				"if you did not revoke it, it was stolen: see logd registrar replace --help")
		} else if err != nil {
			return err
		}
		if !a.json {
			if err := cli.Printf(cmd, "%s the key %s in entry %d\n", done, key.Short(), receipt.Index); err != nil {
				return err
			}
		}
		change := keyChange{Admin: admin, cmd: cmd, fields: map[string]any{"key": key, "index": receipt.Index, "receipt": receipt}}
		change.operator, err = admin.Operator(cmd.Context(), key.Name)
		if err == nil && key.Name != api.Registrar {
			change.key, _ = change.operator.Key(key.ID())
			err = remark(change)
		}
		if err != nil {
			cli.Notef(cmd, "the key is %s, but the rest of its name could not be read: %v", done, err)
		}
		if a.json {
			return cli.PrintJSON(cmd, change.fields)
		}
		return nil
	})
}

func remarkOnAdmission(c keyChange) error {
	first := c.operator.Keys[0]
	c.fields["name_taken"] = first.Key != c.key.Key
	taken := fmt.Sprintf("the name %s is taken, since entry %d", first.Name, first.Admitted.Entry)
	switch {
	case !c.key.IsLive():
		cli.Notef(c.cmd, "this key was revoked in entry %d, and stays so: make a new one", c.key.Revoked.Entry)
	case first.Key == c.key.Key:
	case c.key.Contested:
		cli.Notef(c.cmd, "%s, and its live keys do not vouch for this one: until one does, this key's seeds are unproven\n"+
			"if the key is not that operator's, revoke it; if it is, the operator runs: logcli vouch %s", taken, c.key.Key)
	case c.key.Vouched:
		cli.Notef(c.cmd, "%s, and an earlier key vouches for this one", taken)
	default:
		cli.Notef(c.cmd, "%s, and no earlier key vouches for this one: if it is not that operator's, revoke it", taken)
	}
	return nil
}

func remarkOnRevocation(c keyChange) error {
	if c.key.Disputes(c.key.Revoked.Entry) && !c.key.Contested {
		cli.Notef(c.cmd, "each seed that it touched from entry %d on is now due: the operator lists them with logcli disputed", c.key.DisputedFrom)
	}
	if slices.ContainsFunc(c.operator.Keys, ledger.Key.IsLive) {
		return nil
	}
	open, complete, err := c.OpenSeeds(c.cmd.Context(), c.operator.Name, countedEntries)
	if err != nil {
		return err
	}
	c.fields["open_seeds"], c.fields["counted_all"] = open, complete
	count := words.Plural(open, "open seed")
	if !complete {
		count += " in its newest " + words.Grouped(countedEntries) + " entries"
	}
	cli.Notef(c.cmd, "that was the last live key of %s, which has %s: a revoked key can still reveal seeds", c.operator.Name, count)
	return nil
}

func (a *app) operatorCommand() *cobra.Command {
	var url string
	var disputedFrom uint64
	add := &cobra.Command{
		Use:   "add VKEY",
		Short: "Admit an operator's key",
		Long: "Admit a key under the name that it carries. A name may have several keys at once, and a later one\n" +
			"speaks for it once an earlier one has vouched for it.",
		Example: `  logd operator add --data data "$(logcli keygen casino.example --out casino.key)"`,
		Args:    cli.Args("VKEY"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changeKey(cmd, url, args[0], "admitted", func(admin *server.Admin, key api.Key) (*api.Receipt, error) {
				return admin.Register(cmd.Context(), api.Admit(key))
			}, remarkOnAdmission)
		},
	}
	revoke := &cobra.Command{
		Use:   "revoke VKEY",
		Short: "Void an operator's key",
		Long: "Void a key for good. What it has signed stands, unless the key was stolen: then give the first\n" +
			"entry that the thief may have signed, and verifiers will rely on none from there on.\n" +
			"Run it again to dispute a key that is already revoked, or to dispute it further back.",
		Example: "  logd operator revoke --data data casino.example+1a2b3c4d+AbCd... --disputed-from 5120",
		Args:    cli.Args("VKEY"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changeKey(cmd, url, args[0], "revoked", func(admin *server.Admin, key api.Key) (*api.Receipt, error) {
				return admin.Revoke(cmd.Context(), key, cli.IfSet(cmd, "disputed-from", disputedFrom))
			}, remarkOnRevocation)
		},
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
						if err := cli.Print(cmd, remote.ReportKey(key)); err != nil {
							return err
						}
					}
				}
				return err
			})
		},
	}
	group := cli.Group("operator", "Admit, revoke and list operators' keys", add, revoke, list)
	connectFlag(group.PersistentFlags(), &url)
	return group
}
