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
	"github.com/seedlog/seedlog/internal/verify/online"
)

// How long the last alerts may take: at the end of --once, and after a signal.
const (
	onceAlertTime = 30 * time.Second
	stopAlertTime = 2 * time.Second
)

type monitorFlags struct {
	config                      monitor.Config
	operators                   []string
	once, testAlert             bool
	interval                    time.Duration
	evidenceMB                  uint32
	listen, webhook, hook, link string
	since, until                string

	// These follow from the others: see completeMonitor.
	logs []monitor.Config
	days monitor.Days
}

func (f *monitorFlags) addPeriod(cmd *cobra.Command, what string) {
	cmd.Flags().StringVar(&f.since, "since", "", what+" from this UTC `DAY` on: a date, or 30d for the last 30 days")
	cmd.Flags().StringVar(&f.until, "until", "", what+" up to the end of this UTC `DAY`")
}

func (a *app) monitorCommand() *cobra.Command {
	f := &monitorFlags{}
	cmd := &cobra.Command{
		Use:   "monitor",
		Short: "Replay the log, and report operators that cheat and a log that lies",
		Long: `Replay every entry of every log in your policy, trusting nothing else, and report mismatched,
unrevealed and reused seeds, unsafe rules, and a log that forks, rolls back or breaks its rules.
Each finding is reported once, with an evidence file that logcli check verifies offline.

It follows the logs until it is stopped. With --once it catches up, prints the operators' figures
and exits with status 0 (nothing is open, or all is acknowledged), 1 (findings are open) or 3 (a log
could not be read to its end). To read a mirror, give its address with --url.`,
		Example: `  logcli monitor --once
  logcli monitor --once --since 30d --json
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
	flags.Uint32Var(&f.evidenceMB, "max-evidence", monitor.DefaultMaxEvidence>>20, "the most `MiB` of evidence to keep for each log")
	flags.StringVar(&f.config.Mirror, "mirror", "", "keep a verified copy of the log in this `DIR`, as static tiles")
	flags.StringVar(&f.listen, "listen", "",
		"serve the dashboard, feed and metrics on this `[HOST:]PORT`; a port alone serves this machine only")
	flags.StringVar(&f.webhook, "webhook", "",
		"post each alert to this `URL`, in a form that Slack and Discord take ($"+alert.WebhookVariable+")")
	flags.StringVar(&f.hook, "hook", "", "run this `PROGRAM` for each alert, with the alert as JSON on its standard input")
	flags.StringVar(&f.link, "dashboard-url", "", "the `URL` at which readers of alerts reach the dashboard (default: that of --listen)")
	flags.BoolVar(&f.testAlert, "test-alert", false, "send one test alert to the webhook and the hook, and exit")
	f.addPeriod(cmd, "with --once, give the figures of the seeds committed")
	cmd.MarkFlagsMutuallyExclusive("once", "listen")
	cmd.AddCommand(a.findingsCommand(f), a.ackCommand(f))
	return cmd
}

// completeMonitor checks the flags, and adds what the user's folder and the shared flags say.
func (a *app) completeMonitor(cmd *cobra.Command, f *monitorFlags) (err error) {
	for i, name := range f.operators {
		f.operators[i], err = parseName(name)
		if err != nil {
			return err
		}
	}
	if f.config.Grace < 0 || f.config.WitnessGrace < 0 || f.interval <= 0 || f.config.MaxOpen <= 0 || f.evidenceMB == 0 {
		return errors.New("--grace and --witness-grace cannot be negative, and --interval, --max-open and --max-evidence must be above zero")
	}
	if f.link != "" && !cli.IsURL(f.link) {
		return errors.New("--dashboard-url must start with https:// or http://")
	}
	f.days, err = monitor.ParseDays(f.since, f.until, time.Now())
	if err != nil {
		return err
	}
	dir, policy, err := a.policy()
	if err != nil {
		return err
	}
	f.config.Policy, f.config.Origin, f.config.URL, f.config.Transport = policy, a.origin, strings.TrimRight(a.url, "/"), online.HTTP(nil)
	f.config.MaxEvidence, f.config.Recovery = int64(f.evidenceMB)<<20, monitor.DefaultRecovery
	f.logs, err = f.config.ForEachLog(cmd.Context(), dir.Path("monitor"))
	return err
}

// outsideSinks returns the webhook and the hook, as far as they are set.
func outsideSinks(cmd *cobra.Command, f *monitorFlags) (sinks []alert.Sink, failures error) {
	add := func(sink alert.Sink, err error) {
		sinks, failures = append(sinks, sink.Shared()), errors.Join(failures, err)
	}
	if address := cmp.Or(f.webhook, os.Getenv(alert.WebhookVariable)); address != "" {
		add(alert.Webhook(address))
	}
	if f.hook != "" {
		add(alert.Hook(f.hook, cmd.ErrOrStderr()))
	}
	return sinks, failures
}

func (a *app) runMonitor(cmd *cobra.Command, f *monitorFlags) error {
	outside, err := outsideSinks(cmd, f)
	switch {
	case err != nil:
		return err
	case f.testAlert && len(outside) == 0:
		return fmt.Errorf("there is nowhere to send a test alert: give --webhook, $%s or --hook", alert.WebhookVariable)
	case f.since+f.until != "" && !f.once:
		return errors.New("--since and --until go with --once: a dashboard takes them in its address, as in /?since=30d")
	}
	if err := a.completeMonitor(cmd, f); err != nil {
		return err
	}
	output := alert.Sink{Name: "output", IsRecord: true}
	output.Send = func(_ context.Context, one alert.Alert) error { return a.printEvent(cmd, one.Event) }
	sinks := append([]alert.Sink{output.Shared()}, outside...)
	if f.testAlert {
		return cli.ExitIf(cli.Unchecked, alert.Test(cmd.Context(), f.logs[0].Origin, f.link, time.Now(), sinks))
	}
	var listener net.Listener
	if f.listen != "" {
		listener, err = cli.Listen("listen", f.listen)
		if err != nil {
			return err
		}
		defer listener.Close()
		f.link = cmp.Or(f.link, httpapi.LocalURL(listener))
	}

	cli.PaceGC()
	ctx, stop := cli.UntilSignal(cmd)
	defer stop()
	logs, couriers, err := openMonitors(ctx, cmd, f, sinks)
	if err != nil {
		return err
	}
	defer logs.Close()
	noteBlindSpots(cmd, f, logs.Status(nil))

	if f.once {
		problem := logs.CatchUp(ctx)
		ctx, cancel := context.WithTimeout(ctx, onceAlertTime)
		defer cancel()
		return a.endOnce(cmd, f, logs, errors.Join(problem, couriers.Finish(ctx)))
	}
	pages := dashboard.Config{Logs: logs, Operators: f.operators, Interval: f.interval, Backlog: couriers.Backlog}
	err = followLogs(ctx, cmd, pages, listener)
	ctx, cancel := context.WithTimeout(cmd.Context(), stopAlertTime)
	defer cancel()
	if left := couriers.Finish(ctx); left != nil {
		cli.Notef(cmd, "%v", left)
	}
	return cli.ExitIf(cli.Unchecked, err)
}

// openMonitors opens one for each log, and starts its courier.
func openMonitors(ctx context.Context, cmd *cobra.Command, f *monitorFlags, sinks []alert.Sink) (monitor.Logs, alert.Couriers, error) {
	delivery := alert.Config{Sinks: sinks, Operators: f.operators, Warn: func(err error) { cli.Notef(cmd, "%v", err) }}
	if f.link != "" {
		delivery.Link = func(first monitor.Event, count int) string { return dashboard.Link(f.link, first, count) }
	}
	couriers, checkNames := make(alert.Couriers, len(f.logs)), nameChecker(cmd, f)
	for i := range f.logs {
		config, showProgress := &f.logs[i], progressBar()
		config.Warn = delivery.Warn
		if len(f.logs) > 1 {
			config.Warn = func(err error) { cli.Notef(cmd, "%s: %v", config.Origin, err) }
		}
		config.OnEvents = func() { couriers[i].Wake() }
		config.OnStatus = func(status *monitor.Status) {
			showProgress(status)
			checkNames(status)
		}
	}
	logs, err := monitor.OpenLogs(ctx, f.logs)
	for i, m := range logs {
		delivery.Store = m.Store
		couriers[i] = alert.New(delivery)
		couriers[i].Start()
	}
	return logs, couriers, err
}

func followLogs(ctx context.Context, cmd *cobra.Command, shown dashboard.Config, listener net.Listener) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, status := range shown.Logs.Status(nil) {
		cli.Notef(cmd, "following the log %s from entry %d", status.Log, status.Replayed)
	}
	if listener != nil {
		shown.Logger = cli.Logger(cmd, slog.LevelInfo)
		shown.Logger.Info("the dashboard is listening", "url", httpapi.LocalURL(listener))
		group.Go(func() error { return httpapi.Serve(ctx, listener, dashboard.New(shown)) })
	}
	group.Go(func() error { return shown.Logs.Follow(ctx, shown.Interval) })
	return group.Wait()
}

// endOnce prints the summaries and chooses the exit status. Open findings outrank any trouble.
func (a *app) endOnce(cmd *cobra.Command, f *monitorFlags, logs monitor.Logs, trouble error) error {
	all, err := logs.StatusOver(context.WithoutCancel(cmd.Context()), f.operators, f.days)
	if err != nil {
		return err
	}
	if trouble == nil {
		trouble = all.Demand(f.operators)
	}
	for _, status := range all {
		if err := a.printMonitorSummary(cmd, status); err != nil {
			return err
		}
		if status.MirrorProblem != "" {
			trouble = errors.Join(trouble, fmt.Errorf("the mirror of %s is incomplete: free or mend its disk, and run this again", status.Log))
		}
	}
	if all.Open().Sum().Count > 0 {
		return cli.Exit(cli.Failed, trouble)
	}
	return cli.ExitIf(cli.Unchecked, trouble)
}
