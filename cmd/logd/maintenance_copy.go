package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

func (a *app) backupCommand() *cobra.Command {
	var withKeys bool
	cmd := &cobra.Command{
		Use:   "backup FOLDER",
		Short: "Write a checked copy of the log to a new folder",
		Long: "Copy the log and its policy, checking every entry on the way. The log may be running.\n" +
			"The copy cannot be served until logd restore has made sure that doing so is no fork.",
		Example: `  logd backup --data data "/backups/$(date +%F)"`,
		Args:    cli.Args("FOLDER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := maintain(a, cmd, func(ctx context.Context, job recovery.Job) (recovery.Summary, error) {
				return recovery.Backup(ctx, job, args[0], withKeys)
			}, says("backed up"))
			return err
		},
	}
	cmd.Flags().BoolVar(&withKeys, "with-keys", false, "copy the data folder's private keys too")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var from recovery.Sources
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Rebuild the database from a backup, a mirror, receipts and what is left of it",
		Long: "Build a new database, taking each entry from whichever source has it whole. It has to reach\n" +
			"the high-water mark and every receipt, or nothing is replaced. The old database is kept. Stop logd first.\n" +
			"Where no mark shows that the result is the whole log, it is left frozen.",
		Example: `  logd restore --data data --backup /backups/monday --mirror https://mirror.example --receipts handed-over/
  logd restore --data data --database postgres://db/new --replaces postgres://db/old --mirror /srv/mirror`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			restored, err := maintain(a, cmd, func(ctx context.Context, job recovery.Job) (*recovery.Restored, error) {
				return recovery.Restore(ctx, job, from)
			}, showRestored)
			if err != nil {
				return err
			}
			if a.folder.Key == "" && !a.folder.Has(datadir.LogKeyFile) {
				cli.Notef(cmd, "put the log's key at %s, or serve with --log-key", a.folder.Path(datadir.LogKeyFile))
			}
			adviseRestored(cmd, restored)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&from.Backup, "backup", "", "the `folder` that logd backup wrote")
	flags.StringVar(&from.Mirror, "mirror", "", "a `folder or URL` that has the log's checkpoint and tile/")
	flags.StringArrayVar(&from.Receipts, "receipts", nil, "a .tlog-proof `file or folder` of them, from an operator; may be repeated")
	flags.StringArrayVar(&from.Checkpoints, "checkpoint", nil, "a `file` with a checkpoint that a witness, monitor or player has seen; may be repeated")
	flags.StringVar(&from.Replaces, "replaces", "", "the `URL` of the PostgreSQL database that the log was in: it is read, then retired")
	return cmd
}

// adviseRestored names the way to unfreeze only once every operator's receipts have been held against the result.
func adviseRestored(cmd *cobra.Command, restored *recovery.Restored) {
	if restored.Foreign > 0 {
		cli.Notef(cmd, "passed over %d receipts of other logs", restored.Foreign)
	}
	if restored.Refusal.Witness != "" {
		cli.Notef(cmd, "logd will not serve this yet: %v\n"+
			"restore again with a later mirror, the operators' receipts, or the witness's checkpoint (--checkpoint)", restored.Refusal)
		return
	}
	if !restored.Frozen {
		return
	}
	why := "as it was before"
	if restored.Doubt != "" {
		why = "as it may have been longer: " + restored.Doubt
	}
	if len(restored.Unheard) > 0 {
		const shown = 20
		names := strings.Join(restored.Unheard[:min(len(restored.Unheard), shown)], ", ")
		if more := len(restored.Unheard) - shown; more > 0 {
			names += fmt.Sprintf(" and %d more", more)
		}
		cli.Notef(cmd, "the log is frozen, %s\n"+
			"leave it frozen: an operator may hold a receipt for a later entry, and then one new entry would fork the log\n"+
			"restore again with --receipts, once you have the newest receipts of: %s", why, names)
		return
	}
	cli.Notef(cmd, "the log is frozen, %s\n"+
		"it holds every receipt that you gave; one receipt that it lacks would make the next entry a fork\n"+
		"only if those are the newest of every agent, no operator was admitted since, and no replica, witness or monitor\n"+
		"has seen more than %s, run logd freeze --undo\n"+
		"one entry more may be a manifest: restore again with that checkpoint (--checkpoint), which makes it anew", why, words.Entries(restored.Size))
}

func showRestored(restored *recovery.Restored) string {
	text := says("restored")(restored.Summary)
	for _, source := range slices.Sorted(maps.Keys(restored.Taken)) {
		text += fmt.Sprintf("  %d from %s\n", restored.Taken[source], source)
	}
	if restored.Remade > 0 {
		text += fmt.Sprintf("  %d made again, as manifests follow from the entries before them\n", restored.Remade)
	}
	if restored.Kept != "" {
		text += "the old database is kept in " + words.Safe(restored.Kept) + "\n"
	}
	return text
}

func (a *app) migrateCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "migrate --to DESTINATION",
		Short: "Move the log between SQLite and PostgreSQL",
		Long: "Move the log to an empty database, with its root unchanged. Stop logd first. The old database\n" +
			"keeps its entries, but can never be served again. If the move is broken off, run it again.",
		Example: `  logd migrate --data data --to postgres://seedlog@db/seedlog
  logd migrate --data data --database postgres://seedlog@db/seedlog --to sqlite`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := maintain(a, cmd, func(ctx context.Context, job recovery.Job) (recovery.Summary, error) {
				return recovery.Migrate(ctx, job, to)
			}, says("moved"))
			if err == nil && to == recovery.ToSQLite {
				cli.Notef(cmd, "from now on, run logd without --database")
			} else if err == nil {
				cli.Notef(cmd, "from now on, give logd that URL with --database")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the `destination`: a postgres:// URL, or sqlite for DATA/log.db")
	return cmd
}
