// Package server puts a running log together: its data folder, sequencer, witnesses and routes.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/platform/release"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/limit"
	"github.com/seedlog/seedlog/internal/server/routes"
	"github.com/seedlog/seedlog/internal/web"
)

// Config says how to run a log. It needs a folder, a listener and a logger.
type Config struct {
	Folder    datadir.Options
	Listener  net.Listener
	Origin    string // see datadir.Name
	URL       string
	Witnesses Witnesses
	Logger    *slog.Logger
	OnReady   func(*datadir.Folder) // may be nil

	WitnessInterval time.Duration // see witness.Config
	Manifests       log.Pace      // see log.Config

	Limits      limit.Config
	HTTP        httpapi.Options
	Certificate *Certificate  // nil for plain HTTP
	Drain       time.Duration // how long to go on serving once readiness has been withdrawn

	MetricsListener net.Listener // may be nil
	Profiling       bool         // on that listener
}

// Run serves a log until the context ends, or until going on would be unsafe.
func Run(ctx context.Context, config Config) error {
	defer config.Listener.Close()
	if config.MetricsListener != nil {
		defer config.MetricsListener.Close()
	}
	folder, err := openFolder(ctx, config)
	if err != nil {
		return err
	}
	defer folder.Close()
	m := newMetrics()
	folder.Config.OnRound, folder.Config.Manifests = m.onRound, config.Manifests
	folder.Config.BeforeRead = limit.BeforeRead
	guarded, err := openGuarded(ctx, folder, config.Logger, config.WitnessInterval)
	if err != nil {
		return err
	}
	defer guarded.close()
	if err := guarded.start(ctx); err != nil {
		return err
	}
	opened := guarded.Log

	config.Limits.RemoteStore = folder.Config.Poll > 0
	limits := limit.New(config.Limits)
	m.watch(opened, folder, limits)
	m.watchHolds(guarded)
	public := routes.New(routes.Config{
		Log: opened, Policy: folder.Policy, PolicyText: folder.PolicyText, Logger: config.Logger, Guard: limits,
		OnNote: newOperatorMetrics(m.factory).onNote,
	})
	public.Pre(m.observe(config.Logger))
	public.GET(routes.MetricsPath, localMetrics(config, m, folder.Policy.Logs[0].URL))
	routes.RegisterHealth(public, opened, ctx.Done())
	web.Register(public, web.Config{Log: opened, Policy: folder.Policy, PolicyText: folder.PolicyText, BeforeLongWork: limit.BeforeLongWork})

	latest, _ := opened.Latest()
	config.Logger.Info("serving", "origin", latest.Origin, "size", latest.Size, "url", config.localURL(),
		"witnesses", len(folder.Policy.Witnesses), "version", release.Version())
	if config.OnReady != nil {
		config.OnReady(folder)
	}

	// The tasks outlive the context by the drain. The first to return an error ends them all.
	tasks, running := errgroup.WithContext(context.WithoutCancel(ctx))
	tasks.Go(func() error { return config.httpOptions(m).Serve(running, config.Listener, public) })
	if config.MetricsListener != nil {
		private := privateRoutes(config, m)
		routes.RegisterHealth(private, opened, ctx.Done())
		tasks.Go(func() error { return httpapi.Serve(running, config.MetricsListener, private) })
	}
	if config.Certificate != nil {
		tasks.Go(func() error {
			config.Certificate.follow(running, config.Logger, folder.KeepCertificate)
			return nil
		})
	}
	tasks.Go(func() error {
		select {
		case <-running.Done():
		case <-opened.Stopped():
		case <-ctx.Done():
			config.Logger.Info("shutting down")
			time.Sleep(config.Drain)
		}
		return errEnded
	})
	if err := tasks.Wait(); !errors.Is(err, errEnded) {
		return err
	}
	return opened.Err()
}

var errEnded = errors.New("the log has ended")

func openFolder(ctx context.Context, config Config) (*datadir.Folder, error) {
	name := datadir.Name{Origin: config.Origin, URL: config.URL, LocalURL: config.localURL()}
	folder, err := datadir.OpenToServe(ctx, config.Folder, name)
	if err != nil {
		return nil, err
	}
	err = config.Witnesses.Set(folder)
	if err == nil && config.Certificate != nil {
		err = folder.KeepCertificate(config.Certificate.leaf())
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

func (c Config) localURL() string {
	if c.Certificate != nil {
		return c.Certificate.url(httpapi.LocalAddress(c.Listener.Addr().String()))
	}
	return httpapi.LocalURL(c.Listener)
}

func (c Config) httpOptions(m *metrics) httpapi.Options {
	options := c.HTTP
	options.PartyOf, options.Logger = c.Limits.TrustedProxies.PartyOf, c.Logger
	options.OnConnections = func(open int) { m.connections.Set(float64(open)) }
	if c.Certificate != nil {
		options.TLS = c.Certificate.config()
	}
	return options
}
