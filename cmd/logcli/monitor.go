package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/monitor/alert"
	"github.com/seedlog/seedlog/internal/monitor/dashboard"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/online"
)

// How long the last alerts may take: at the end of --once, and after a signal.
const (
	onceAlertTime = 30 * time.Second
	stopAlertTime = 2 * time.Second
)

type monitorFlags struct {
	config                monitor.Config
	operators             []string
	once, testAlert       bool
	interval              time.Duration
	listen, webhook, hook string
}

func (a *app) monitorCommand() *cobra.Command {
	f := &monitorFlags{}
	cmd := &cobra.Command{
		Use:   "monitor",
		Short: "Replay the log, and report operators that cheat and a log that lies",
		Long: `Replay every entry of the log, trusting nothing but your policy, and report mismatched,
unrevealed and reused seeds, unsafe rules, and a log that forks, rolls back or breaks its rules.
Each finding is reported once, with an evidence file that logcli check verifies offline.

It follows the log until it is stopped. With --once it catches up and exits with status 0 (nothing
is open), 1 (findings are open) or 3 (the log could not be read to its end). To read a mirror,
give its address with --url.`,
		Example: `  logcli monitor --once
  logcli monitor --listen 8481 --mirror ./mirror
  SEEDLOG_WEBHOOK=https://hooks.example/abc logcli monitor --operator casino.example`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runMonitor(cmd, f) },
	}
	cmd.PersistentFlags().StringVar(&f.config.State, "state", "",
		"the SQLite `FILE` that keeps progress and findings (default: in $SEEDLOG_HOME/monitor)")
	cmd.PersistentFlags().StringSliceVar(&f.operators, "operator", nil, "report only on this `NAME` and on the log; may be repeated")
	flags := cmd.Flags()
	flags.BoolVar(&f.once, "once", false, "catch up, report and exit")
	flags.DurationVar(&f.config.Grace, "grace", monitor.DefaultGrace, "how long a reveal may take once it is due")
	flags.DurationVar(&f.config.WitnessGrace, "witness-grace", monitor.DefaultWitnessGrace,
		"how long an entry may wait for the policy's witnesses")
	flags.DurationVar(&f.interval, "interval", monitor.DefaultInterval, "how often to ask for a new checkpoint")
	flags.IntVar(&f.config.MaxOpen, "max-open", monitor.DefaultMaxOpen, "the most open findings of one kind against one operator; others wait")
	flags.StringVar(&f.config.Mirror, "mirror", "", "keep a verified copy of the log in this `DIR`, as static tiles")
	flags.StringVar(&f.listen, "listen", "",
		"serve the dashboard, feed and metrics on this `[HOST:]PORT`; a port alone serves this machine only")
	flags.StringVar(&f.webhook, "webhook", "",
		"post each alert to this `URL`, in a form that Slack and Discord take ($"+alert.WebhookVariable+")")
	flags.StringVar(&f.hook, "hook", "", "run this `PROGRAM` for each alert, with the alert as JSON on its standard input")
	flags.BoolVar(&f.testAlert, "test-alert", false, "send one test alert, and exit")
	cmd.MarkFlagsMutuallyExclusive("once", "listen")
	cmd.AddCommand(a.findingsCommand(f))
	return cmd
}

// completeMonitor checks the flags, and adds what the user's folder and the shared flags say.
func (a *app) completeMonitor(f *monitorFlags) (err error) {
	for i, name := range f.operators {
		f.operators[i], err = parseName(name)
		if err != nil {
			return err
		}
	}
	if f.config.Grace < 0 || f.config.WitnessGrace < 0 || f.interval <= 0 || f.config.MaxOpen <= 0 {
		return errors.New("--grace and --witness-grace cannot be negative, and --interval and --max-open must be above zero")
	}
	dir, policy, err := a.policy()
	if err != nil {
		return err
	}
	log, err := policy.Log(a.origin)
	f.config.Policy, f.config.Origin, f.config.URL, f.config.Transport = policy, log.Key.Name, strings.TrimRight(a.url, "/"), online.HTTP(nil)
	f.config.State = cmp.Or(f.config.State, dir.Path("monitor", fmt.Sprintf("%08x.db", log.Key.ID())))
	return err
}

func (a *app) monitorSinks(cmd *cobra.Command, f *monitorFlags) ([]alert.Sink, error) {
	sinks := []alert.Sink{{Name: "output", Send: func(_ context.Context, event monitor.Event) error { return a.printEvent(cmd, event) }}}
	var failures error
	add := func(sink alert.Sink, err error) { sinks, failures = append(sinks, sink), errors.Join(failures, err) }
	if address := cmp.Or(f.webhook, os.Getenv(alert.WebhookVariable)); address != "" {
		add(alert.Webhook(address))
	}
	if f.hook != "" {
		add(alert.Hook(f.hook, cmd.ErrOrStderr()))
	}
	return sinks, failures
}

func (a *app) runMonitor(cmd *cobra.Command, f *monitorFlags) error {
	if err := a.completeMonitor(f); err != nil {
		return err
	}
	sinks, err := a.monitorSinks(cmd, f)
	if err != nil {
		return err
	}
	if f.testAlert {
		return cli.ExitIf(cli.Unchecked, alert.Test(cmd.Context(), f.config.Origin, sinks))
	}
	var listener net.Listener
	if f.listen != "" {
		listener, err = cli.Listen("listen", f.listen)
		if err != nil {
			return err
		}
		defer listener.Close()
	}

	cli.PaceGC()
	ctx, stop := cli.UntilSignal(cmd)
	defer stop()
	warn := func(err error) { cli.Notef(cmd, "%v", err) }
	courier := &alert.Courier{Sinks: sinks, Operators: f.operators, Warn: warn}
	f.config.Warn, f.config.OnEvents, f.config.OnStatus = warn, courier.Wake, showStatus(cmd, f)
	m, err := monitor.Open(ctx, f.config)
	if err != nil {
		return err
	}
	defer m.Close()
	if a.origin == "" {
		for _, other := range f.config.Policy.Logs {
			if other.Key.Name != f.config.Origin && other.URL != "" {
				cli.Notef(cmd, "this leaves out the findings of another log of your policy: logcli monitor --log %s", words.Quoted(other.Key.Name))
			}
		}
	}
	courier.Start(m.Store)

	if f.once {
		problem := m.Sync(ctx)
		ctx, cancel := context.WithTimeout(ctx, onceAlertTime)
		defer cancel()
		return a.endOnce(cmd, m, f.operators, errors.Join(problem, courier.Finish(ctx)))
	}
	pages := dashboard.Config{Monitor: m, Operators: f.operators, Interval: f.interval, Backlog: courier.Backlog}
	err = followLog(ctx, cmd, f, pages, listener)
	ctx, cancel := context.WithTimeout(cmd.Context(), stopAlertTime)
	defer cancel()
	if left := courier.Finish(ctx); left != nil {
		warn(left)
	}
	return cli.ExitIf(cli.Unchecked, err)
}

func followLog(ctx context.Context, cmd *cobra.Command, f *monitorFlags, shown dashboard.Config, listener net.Listener) error {
	group, ctx := errgroup.WithContext(ctx)
	cli.Notef(cmd, "following the log %s from entry %d", f.config.Origin, shown.Monitor.Status().Replayed)
	if listener != nil {
		shown.Logger = cli.Logger(cmd, slog.LevelInfo)
		shown.Logger.Info("the dashboard is listening", "url", httpapi.LocalURL(listener))
		group.Go(func() error { return httpapi.Serve(ctx, listener, dashboard.New(shown)) })
	}
	group.Go(func() error { return shown.Monitor.Follow(ctx, f.interval) })
	return group.Wait()
}

// endOnce prints the summary and chooses the exit status. Open findings outrank any trouble.
func (a *app) endOnce(cmd *cobra.Command, m *monitor.Monitor, operators monitor.Operators, trouble error) error {
	status := m.Status().Narrow(operators)
	if err := a.printMonitorSummary(cmd, status); err != nil {
		return err
	}
	if trouble == nil {
		trouble = status.Demand(operators)
	}
	if status.OpenFindings() > 0 {
		return cli.Exit(cli.Failed, trouble)
	}
	return cli.ExitIf(cli.Unchecked, trouble)
}

func (a *app) findingsCommand(f *monitorFlags) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "findings",
		Short:   "List the open findings in a monitor's state",
		Long:    "List the open findings in a monitor's state, without asking the log. The monitor may be running.",
		Example: "  logcli monitor findings --operator casino.example --all",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.completeMonitor(f); err != nil {
				return err
			}
			if _, err := os.Stat(f.config.State); err != nil {
				return fmt.Errorf("%w\nrun logcli monitor --once first, or name its --state", err)
			}
			store, err := monitor.OpenStore(cmd.Context(), f.config.State)
			if err != nil {
				return err
			}
			defer store.Close()
			findings, err := store.Findings(cmd.Context(), f.operators, all)
			if err != nil {
				return err
			}
			if len(findings) == 0 {
				cli.Notef(cmd, "no finding is open")
			}
			return a.printFindings(cmd, findings)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list closed findings too")
	return cmd
}
