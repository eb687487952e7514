package main

import (
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/cli"
	"github.com/seedlog/seedlog/internal/daemon"
	"github.com/seedlog/seedlog/internal/datadir"
)

func (a *app) serveCommand() *cobra.Command {
	var config daemon.Config
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the log, creating it on a first run",
		Example: `  logd serve --data data
  logd serve --data /var/lib/seedlog --url https://log.example`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, stop := cli.UntilSignal(cmd)
			defer stop()
			if config.Listener, err = net.Listen("tcp", listen); err != nil {
				return fmt.Errorf("%w\nchoose another address with --listen", err)
			}
			config.Folder, config.Logger = a.folder, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			config.OnReady = func(folder *datadir.Folder) {
				if folder.Created {
					cmd.PrintErrf(firstRun, folder.Dir, folder.Path(datadir.PolicyFile))
				}
			}
			return cli.ExitIf(cli.Failed, daemon.Run(ctx, config))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:8480", "the `address` to listen on")
	flags.StringVar(&config.URL, "url", "", "the log's public `URL`, for its policy file (default: the address that it listens on)")
	flags.StringVar(&config.Origin, "origin", "", "the log's permanent `name`, on a first run (default: its URL without the scheme)")
	return cmd
}

const firstRun = `
Created a new log in %[1]s. Keep its keys safe. Next, in another terminal:

  logcli trust %[2]s
  logd operator add --data %[1]s "$(logcli keygen casino.example --out casino.key)"
  export SEEDLOG_OPERATOR=casino.example SEEDLOG_KEY=casino.key
  logcli commit --help

`
