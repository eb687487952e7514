package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

// freezing is one run of logd freeze. A stopped log may be a rolled-back copy, in which a new entry is
// a fork, so there it signs only when it is told to.
type freezing struct {
	cmd                    *cobra.Command
	undo, logged, unlogged bool
	successorFile, url     string
}

func (a *app) freezeCommand() *cobra.Command {
	f := &freezing{}
	f.cmd = &cobra.Command{
		Use:   "freeze",
		Short: "Make the log read-only",
		Long: "Make the log refuse operators' new statements, at once and on every replica. It goes on serving proofs,\n" +
			"and receipts for statements that it has.\n" +
			"A running log says so in an entry, which stops monitors' clocks and may name a successor. A stopped\n" +
			"one may have lost entries, so it signs nothing unless you give --logged or --successor.\n" +
			"After a restore, undo it only once logd restore has had every operator's newest receipts.",
		Example: "  logd freeze --data data\n  logd freeze --data data --successor data2/policy\n  logd freeze --data data --undo",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if f.undo {
				_, err = maintain(a, cmd, f.thaw, says("unfroze"))
			} else {
				_, err = maintain(a, cmd, f.freeze, says("froze"))
			}
			return err
		},
	}
	flags := f.cmd.Flags()
	flags.BoolVar(&f.undo, "undo", false, "take new statements again")
	flags.StringVar(&f.successorFile, "successor", "", "name the first log of this policy `file` as the successor")
	flags.BoolVar(&f.logged, "logged", false, "sign the entry even if the log is stopped or was restored: its database has lost nothing")
	flags.BoolVar(&f.unlogged, "unlogged", false, "sign nothing, as when the database may have lost entries")
	connectFlag(flags, &f.url)
	f.cmd.MarkFlagsMutuallyExclusive("undo", "logged", "unlogged")
	f.cmd.MarkFlagsMutuallyExclusive("undo", "successor", "unlogged")
	return f.cmd
}

func (f *freezing) freeze(ctx context.Context, job recovery.Job) (recovery.Summary, error) {
	successor, err := f.successor(job.Folder)
	if err != nil {
		return recovery.Summary{}, err
	}
	switch {
	case f.unlogged:
		return recovery.Freeze(ctx, job, true)
	case f.logged:
		if _, err := recovery.Freeze(ctx, job, false); err != nil {
			return recovery.Summary{}, err
		}
	case successor == nil && f.url == "" && !isServed(ctx, job.Folder):
		return f.freezeUnlogged(ctx, job, errors.New("logd is not running"))
	}
	summary, err := f.sign(ctx, job, func(admin *server.Admin) error {
		if err := admin.Freeze(ctx, successor); err != nil {
			return err
		}
		if err := admin.Cover(ctx); err != nil { // an unlogged freeze in its place would rule the manifest out
			cli.Notef(f.cmd, "the freeze is logged, but no manifest covers it yet (%v): run logd freeze --logged again", err)
		}
		return nil
	})
	summary.Frozen = true
	switch {
	case err == nil:
		return summary, nil
	case f.logged: // its database must not be left open, not even after an interrupt
		_, notFrozen := recovery.Freeze(context.WithoutCancel(ctx), job, true)
		return summary, errors.Join(err, notFrozen)
	case successor == nil:
		return f.freezeUnlogged(ctx, job, err)
	case api.HasCode(err, api.CodeFrozen):
		return summary, errors.New("the database is frozen and signs nothing: if it has lost no entries, add --logged")
	}
	return summary, err
}

func (f *freezing) freezeUnlogged(ctx context.Context, job recovery.Job, why error) (recovery.Summary, error) {
	summary, err := recovery.Freeze(ctx, job, true)
	if err == nil {
		cli.Notef(f.cmd, "nothing was signed (%v), and without an entry monitors' clocks run on\n"+
			"if the database has lost no entries, add one with logd freeze --logged", why)
	}
	return summary, err
}

func (f *freezing) thaw(ctx context.Context, job recovery.Job) (recovery.Summary, error) {
	wasUnlogged, err := recovery.IsFrozen(ctx, job)
	if err != nil {
		return recovery.Summary{}, err
	}
	opened, err := recovery.Freeze(ctx, job, false)
	if err != nil {
		return opened, err
	}
	summary, err := f.sign(ctx, job, func(admin *server.Admin) error { return admin.Thaw(ctx) })
	if err != nil && wasUnlogged { // that takes neither the log's key nor its URL
		cli.Notef(f.cmd, "if the log also has a freeze among its entries, that still holds: %v", err)
		return opened, nil
	}
	return summary, err
}

// sign lets the log's own key speak, and returns the log's state after that.
func (f *freezing) sign(ctx context.Context, job recovery.Job, speak func(*server.Admin) error) (summary recovery.Summary, _ error) {
	err := server.WithAdmin(ctx, job.Folder, f.url, func(admin *server.Admin) error {
		if err := speak(admin); err != nil {
			return err
		}
		latest := admin.Latest()
		summary = recovery.Summary{Origin: admin.Origin(), Size: latest.Size, Root: latest.Root}
		return nil
	})
	return summary, err
}

// successor returns the log that --successor names, or nil.
func (f *freezing) successor(folder datadir.Options) (*api.Successor, error) {
	own, _, err := folder.Policy()
	if err != nil || f.successorFile == "" {
		return nil, err
	}
	policy, err := readPolicy(f.cmd, f.successorFile)
	if err != nil {
		return nil, err
	}
	next := policy.Logs[0]
	if next.Key.Name == own.Logs[0].Key.Name || next.URL == "" {
		return nil, fmt.Errorf("the first log line of %s must be the successor's, with another origin than this log's, and a URL", f.successorFile)
	}
	return &api.Successor{Key: next.Key, URL: next.URL}, nil
}

func isServed(ctx context.Context, folder datadir.Options) bool {
	release, err := folder.LockAll(ctx)
	if err == nil {
		_ = release() // the process ends soon in any case
	}
	return errors.Is(err, datadir.ErrInUse)
}
