package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

// maintain does a piece of work under a progress bar, and prints its outcome as JSON or with show.
func maintain[T any](a *app, cmd *cobra.Command, work func(context.Context, recovery.Job) (T, error), show func(T) string) (T, error) {
	ctx, stop := cli.UntilSignal(cmd)
	defer stop()
	bar := cli.Progress("entries", 1)
	outcome, err := work(ctx, recovery.Job{Folder: a.folder, Progress: func(done, total uint64) {
		bar.ChangeMax64(int64(total) + 1) // a full bar would not start again for a second pass
		_ = bar.Set64(int64(done))
	}})
	_ = bar.Finish()
	switch {
	case recovery.IsFinding(err):
		return outcome, cli.Exit(cli.Failed, err)
	case errors.Is(err, log.ErrUnreachable) || errors.Is(err, recovery.ErrMirror):
		return outcome, cli.Exit(cli.Unchecked, err)
	case err != nil:
		return outcome, err
	case a.json:
		return outcome, cli.PrintJSON(cmd, outcome)
	}
	return outcome, cli.Printf(cmd, "%s", show(outcome))
}

// says makes the one line that most of these commands print.
func says(done string) func(recovery.Summary) string {
	return func(s recovery.Summary) string {
		return fmt.Sprintf("%s %s: %s, root %s\n", done, s.Origin, words.Entries(s.Size), s.Root)
	}
}

func (a *app) fsckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "fsck",
		Short: "Check the whole database and the index for damage",
		Long: "Check the database's pages, every entry, signature, manifest and tile, the index's files and the high-water mark.\n" +
			"The log may be running, and no private key is needed. It checks a backup's folder too.\n" +
			"The exit status is 1 if anything is damaged.",
		Example: "  logd fsck --data data\n  logd fsck --data /backups/monday",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := maintain(a, cmd, recovery.Fsck, showReport)
			if err != nil || report.Count == 0 {
				return err
			}
			if report.Remedy == recovery.ByReindex {
				return cli.Exit(cli.Failed, errors.New("the entries are sound: run logd reindex, which rebuilds the rest from them"))
			}
			return cli.Exit(cli.Failed, errors.New("stop logd, and run logd restore with a backup or a mirror"))
		},
	}
}

func showReport(report *recovery.Report) (text string) {
	if report.Count == 0 {
		text = says("no damage in")(report.Summary)
		if report.Frozen {
			text += "the log is frozen\n"
		}
		if report.Role != log.Live.String() {
			text += "this is not the live database: its role is " + report.Role + "\n"
		}
	}
	if report.Partial {
		text += "every entry was checked, but not the file's whole structure, as the log is too busy: for that, run fsck at a quiet time\n"
	}
	for _, problem := range report.Problems {
		text += "damaged: " + words.Safe(problem.What) + "\n"
	}
	if more := report.Count - len(report.Problems); more > 0 {
		text += fmt.Sprintf("and %d more\n", more)
	}
	return text
}

func (a *app) reindexCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reindex",
		Short: "Rebuild the tiles and the index from the entries",
		Long: "Rebuild all that is derived from the entries, once they prove to be sound.\n" +
			"The log may be running: it keeps the index that it has, and takes the new one at its next start.",
		Example: "  logd reindex --data data",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			done, err := maintain(a, cmd, recovery.Reindex, func(r recovery.Reindexed) string { return says("reindexed")(r.Summary) })
			if err == nil && done.AwaitsRestart {
				cli.Notef(cmd, "logd is running: restart it, and every replica in this folder, to take the new index")
			}
			return err
		},
	}
}
