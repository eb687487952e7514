package main

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seedlog/seedlog/internal/log/witness"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/limit"
)

type serveFlags struct {
	config                server.Config
	listen, metricsListen string
	tlsCert, tlsKey       string
	level                 slog.Level
}

func (a *app) serveCommand() *cobra.Command {
	f := serveFlags{config: server.Config{Limits: limit.Defaults(), HTTP: httpapi.Defaults()}}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the log",
		Long: "Serve the log. A first run creates it only if its URL is on loopback: for any other, run logd init first.\n" +
			"Diagnostics go to standard error, as JSON under --json. A limit or time-out of 0 is off.",
		Example: `  logd serve --data data
  logd serve --data /var/lib/seedlog --url https://log.example --trusted-proxies 127.0.0.1 --metrics-listen 127.0.0.1:8489`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd, &f) },
	}
	f.register(cmd.Flags())
	return cmd
}

func (f *serveFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	config, limits, http := &f.config, &f.config.Limits, &f.config.HTTP
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8480", "the `[HOST:]PORT` to listen on")
	flags.StringVar(&config.URL, "url", "", "the log's public `URL`, for its policy file (default: the address that it listens on)")
	flags.StringVar(&config.Origin, "origin", "", "the log's permanent `name`, on a first run (default: its URL without the scheme)")
	witnessFlags(flags, &config.Witnesses)
	flags.DurationVar(&config.WitnessInterval, "witness-interval", witness.DefaultInterval,
		"the `time` between two requests to a witness, for all replicas together")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`, read again when it changes")
	flags.StringVar(&f.tlsKey, "tls-key", "", "the PEM `file` with that certificate's key")
	flags.Var(&limits.TrustedProxies, "trusted-proxies", "believe X-Forwarded-For from these addresses or networks (default: none)")
	flags.StringVar(&f.metricsListen, "metrics-listen", "", "serve /metrics, /healthz and /readyz on this private `address` too")
	flags.BoolVar(&config.Profiling, "pprof", false, "serve Go's profiles there, under /debug/pprof/")
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "the least `level` to print: debug (every request), info, warn or error")

	flags.UintVar(&limits.OperatorRate, "operator-rate", limits.OperatorRate, "new `statements` a second from one operator")
	flags.UintVar(&limits.RulesQuota, "rules-quota", limits.RulesQuota, "rules `documents` of one operator")
	flags.UintVar(&limits.LookupRate, "lookup-rate", limits.LookupRate,
		"`reads` a second from one address; loopback has no limit unless this is set")
	flags.UintVar(&limits.RefusalRate, "refusal-rate", limits.RefusalRate,
		"`submissions` a second from one address that are refused or log nothing new")
	flags.UintVar(&limits.AnswerMemory, "answer-memory", limits.AnswerMemory, "`MiB` for answers that clients are still reading")
	flags.UintVar(&http.MaxConnections, "max-connections", http.MaxConnections, "open `connections`, of which one address gets a quarter")
	flags.DurationVar(&http.ReadTimeout, "read-timeout", http.ReadTimeout, "the `time` to send a whole request")
	flags.DurationVar(&http.WriteTimeout, "write-timeout", http.WriteTimeout, "the `time` from a request to the end of its answer")
	flags.DurationVar(&config.Drain, "drain", 0, "at shutdown, the `time` to go on serving after /readyz has started to fail")
	flags.DurationVar(&http.ShutdownTimeout, "shutdown-timeout", http.ShutdownTimeout, "after that, the `time` for requests under way")
}

// prepare checks the flags, and opens what they name.
func (f *serveFlags) prepare() (err error) {
	config := &f.config
	switch {
	case config.URL != "" && !cli.IsURL(config.URL):
		return errors.New("--url must start with https:// or http://")
	case (f.tlsCert == "") != (f.tlsKey == ""):
		return errors.New("TLS needs both --tls-cert and --tls-key")
	case config.WitnessInterval < 10*time.Millisecond:
		return errors.New("--witness-interval must be 10ms or more")
	case config.Profiling && f.metricsListen == "":
		return errors.New("--pprof needs --metrics-listen, as profiles are not for the public")
	case min(config.HTTP.ReadTimeout, config.HTTP.WriteTimeout, config.HTTP.ShutdownTimeout, config.Drain) < 0:
		return errors.New("a time cannot be negative: 0 turns a time-out off")
	}
	if err := config.Witnesses.Check(); err != nil {
		return err
	}
	if f.tlsCert != "" {
		config.Certificate, err = server.LoadCertificate(f.tlsCert, f.tlsKey)
		if err != nil {
			return err
		}
	}
	config.Listener, err = cli.Listen("listen", f.listen)
	if err != nil {
		return err
	}
	if f.metricsListen != "" {
		config.MetricsListener, err = cli.Listen("metrics-listen", f.metricsListen)
	}
	return err
}

func (a *app) serve(cmd *cobra.Command, f *serveFlags) error {
	ctx, stop := cli.UntilSignal(cmd)
	defer stop()
	if err := f.prepare(); err != nil {
		return err
	}
	config := f.config
	config.Folder = a.folder
	config.Logger = cli.Logger(cmd, f.level)
	config.Limits.SpareLoopback = !cmd.Flags().Changed("lookup-rate")
	config.OnReady = func(folder *datadir.Folder) {
		if folder.Created && !a.json {
			cmd.PrintErrf(firstRun, folder.Dir, folder.Path(datadir.PolicyFile))
		}
	}
	err := cli.ExitIf(cli.Failed, server.Run(ctx, config))
	if err != nil && a.json { // a fixed message, for alarms to match
		config.Logger.Error("stopped", "error", explain(err))
		return cli.Exit(cmp.Or(guardStatus(err), cli.Failed), nil)
	}
	return err
}

const firstRun = `
Created a new log in %[1]s. Keep its keys safe. Next, in another terminal:

  logcli trust %[2]s
  logd operator add --data %[1]s "$(logcli keygen casino.example --out casino.key)"
  export SEEDLOG_OPERATOR=casino.example SEEDLOG_KEY=casino.key
  logcli commit --help

`
