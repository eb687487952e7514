package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/operator/agent"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/player/home"
)

type agentFlags struct {
	signer            signerFlags
	listen, tokenFile string
	outbox            outboxFlag
	rules             []string
}

// outboxFlag names an agent's outbox.
type outboxFlag string

func (f *outboxFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(f), "outbox", "", "the agent's `FILE` for calls that are not yet logged (default: outbox.db in $SEEDLOG_HOME)")
}

func (f outboxFlag) path() (string, error) {
	if f != "" {
		return string(f), nil
	}
	dir, err := home.Default()
	return dir.Path("outbox.db"), err
}

func (a *app) agentCommand() *cobra.Command {
	var flags agentFlags
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run a sidecar that logs seeds for a casino in any language",
		Long: `Take commits, starts, reveals and rotations as JSON over HTTP, sign them and log them.

200 carries the receipt. 202 means stored in the outbox and not yet logged: play can go on, but a
hash may be shown to a player only after 200. logcli agent pending lists what is waiting or parked.
When its log is frozen, it moves to the successor as soon as you trust that: logcli trust --successor.
An agent that meets a fork of the log stops sending, keeps its calls, and says so there.

Every request but GET /healthz needs the bearer token: $` + agent.TokenVariable + `, or else the one
in the token file, which is made on a first run. Each agent needs an outbox of its own.`,
		Example: `  logcli agent --outbox outbox.db
  curl -H "Authorization: Bearer $(cat outbox.db.token)" http://127.0.0.1:8470/v1/commit \
    -d '{"hash": "HASH", "rules": "classic", "tag": "PLAYERS_TAG", "seq": 0}'`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runAgent(cmd, flags) },
	}
	flags.signer.register(cmd)
	cmd.Flags().StringVar(&flags.listen, "listen", "127.0.0.1:8470", "the `[HOST:]PORT` to listen on")
	flags.outbox.register(cmd)
	cmd.Flags().StringVar(&flags.tokenFile, "token-file", "", "the `FILE` for the token (default: the outbox's name, with .token added)")
	cmd.Flags().StringArrayVar(&flags.rules, "rules", nil, "your own rules, as a `FILE` or a logged id, for requests to name; repeat it for each version, the newest last")
	cmd.AddCommand(a.pendingCommand(), a.retryCommand(), a.dropCommand(), a.receiptsCommand())
	return cmd
}

func (a *app) runAgent(cmd *cobra.Command, flags agentFlags) (err error) {
	config := agent.Config{Logger: cli.Logger(cmd, slog.LevelInfo)}
	for _, name := range flags.rules {
		rules, err := a.operatorRules(cmd, name)
		if err != nil {
			return err
		}
		config.Rules = append(config.Rules, rules)
	}
	key, err := flags.signer.load(cmd)
	if err != nil {
		return err
	}
	path, err := flags.outbox.path()
	if err != nil {
		return err
	}
	newest := func() (*client.Client, error) { return a.client(path + ".state") }
	log, err := newest()
	if err != nil {
		return err
	}
	var tokenSource string
	config.Token, tokenSource, err = agent.Token(cmp.Or(flags.tokenFile, path+".token"))
	if err != nil {
		return err
	}
	ctx, stop := cli.UntilSignal(cmd)
	defer stop()
	service, err := agent.Open(config, log, agent.Wiring{
		Open: func(log *client.Client) (*outbox.Outbox, error) {
			return outbox.Open(ctx, path, log, key, client.DurableOptions{Logger: config.Logger})
		},
		Newest: newest, OnFrozen: func(ctx context.Context) { config.Logger.Warn(a.adviseOnFreeze(ctx)) },
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.Close()) }()

	listener, err := cli.Listen("listen", flags.listen)
	if err != nil {
		return err
	}
	config.Logger.Info("the agent is listening", "url", httpapi.LocalURL(listener), "operator", key.Name(),
		"token", tokenSource, "pending", service.Pending())
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		config.Logger.Warn("other machines can reach the agent, and its token travels unencrypted: keep it on a private network")
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return httpapi.Serve(running, listener, service) })
	group.Go(func() error {
		if listed, err := a.keysOf(running, key.Name()); err == nil { // the status tells of a log that is down
			if own, _ := listed.Key(key.KeyHash()); own.Contested {
				config.Logger.Warn("no earlier key vouches for this one, so its seeds are unproven: logcli vouch " + own.String() + " --key OLD")
			}
		}
		return nil
	})
	if a.url == "" { // that URL would not be the successor's
		group.Go(func() error { return service.Follow(running) })
	}
	return group.Wait()
}

// adviseOnFreeze tells an agent's operator how to move it.
func (a *app) adviseOnFreeze(ctx context.Context) string {
	const frozen = "the log is frozen, and calls are being stored. "
	if log, err := a.log(); err == nil && a.origin == "" {
		if freezes, err := log.Unwitnessed().Freezes(ctx); err == nil && freezes.Successor != nil {
			return frozen + "The agent moves as soon as you trust its successor. If its owner confirms the key: " + commandToTrust(*freezes.Successor)
		}
	}
	return frozen + "The agent moves as soon as you trust a policy that lists a successor above this log, unless --log holds it here"
}
