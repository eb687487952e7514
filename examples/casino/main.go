// Command casino is a small dice site for play money, on seedlog's Go client. It uses only the
// public packages, so it can be copied into another module. pairs.go, table.go, crash.go and fairness.go
// hold all that an honest casino does; cheats*.go show what the log is there to catch.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/api/client/signer"
)

type config struct {
	listen, data, cheat     string
	policy, logURL, logPage string
	operator, key           string
	beacon, crashRules      string
	crashEvery              time.Duration
}

func main() {
	var c config
	flag.StringVar(&c.listen, "listen", "127.0.0.1:8490", "the `address` to listen on")
	flag.StringVar(&c.data, "data", "casino-data", "the `folder` for seeds, bets and the outbox")
	flag.StringVar(&c.policy, "policy", "data/policy", "the log's trust policy `file`")
	flag.StringVar(&c.logURL, "url", os.Getenv("SEEDLOG_URL"), "reach the log at this `URL` in place of the policy's ($SEEDLOG_URL)")
	flag.StringVar(&c.logPage, "log-page", "", "the log's `URL` for players' browsers (default: the policy's)")
	flag.StringVar(&c.operator, "operator", os.Getenv("SEEDLOG_OPERATOR"), "the casino's `name` in the log ($SEEDLOG_OPERATOR)")
	flag.StringVar(&c.key, "key", os.Getenv("SEEDLOG_KEY"), "its signing `key` ($SEEDLOG_KEY)")
	flag.StringVar(&c.beacon, "beacon", "", "offer a crash game, and fetch its rounds from this `URL` of a drand chain")
	flag.StringVar(&c.crashRules, "crash-rules", "crash-beacon", "the crash game's rules, which name that chain: a built-in `name` or a file")
	flag.DurationVar(&c.crashEvery, "crash-every", client.DefaultMargin, "the `span` between two crash games")
	flag.StringVar(&c.cheat, "cheat", "", "cheat in this `mode`:"+describeCheats())
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, c)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "casino:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, c config) error {
	if c.operator == "" || c.key == "" {
		return errors.New("give the casino's name and key with --operator and --key; logcli keygen makes a key")
	}
	key, err := signer.Load(ctx, c.key, c.operator)
	if err != nil {
		return err
	}
	policy, err := os.ReadFile(c.policy)
	if err != nil {
		return err
	}
	log, err := client.New(policy, client.Options{URL: c.logURL})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(c.data, "players"), 0o700); err != nil {
		return err
	}
	operator, err := outbox.Open(ctx, filepath.Join(c.data, "outbox.db"), log, key, client.DurableOptions{})
	if err != nil {
		return err
	}
	defer operator.Close()

	site, err := newSite(folder(c.data), operator.Operator, cmp.Or(c.logPage, log.Policy().Logs[0].URL))
	if err != nil {
		return err
	}
	if c.beacon != "" {
		site.crash, err = newCrash(folder(c.data), operator.Operator, c)
		if err != nil {
			return err
		}
	}
	if err := site.cheatBy(c.cheat); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.listen)
	if err != nil {
		return err
	}
	slog.Info("the casino is open", "url", "http://"+listener.Addr().String(), "operator", c.operator, "cheat", c.cheat)
	return serve(ctx, listener, site)
}

func serve(ctx context.Context, listener net.Listener, site *site) error {
	server := &http.Server{Handler: site.routes(), ReadTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	site.pairs.recover(ctx)
	var games sync.WaitGroup
	if site.crash != nil {
		games.Go(func() { site.crash.run(ctx) })
	}
	for tick := time.Tick(gameLength / 10); ; {
		select {
		case err := <-failed:
			return err
		case <-tick:
			if err := site.table.closeOlderThan(ctx, gameLength); err != nil {
				slog.Error("closing the table's game", "error", err)
			}
		case <-ctx.Done():
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			// An open game has a deadline, which would pass while the casino is shut.
			err := errors.Join(server.Shutdown(ctx), site.table.closeOlderThan(ctx, 0))
			if games.Wait(); site.crash != nil {
				err = errors.Join(err, site.crash.close(ctx))
			}
			return err
		}
	}
}
