// Package daemon puts a running log together: its data folder, sequencer, witnesses and routes.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"

	"github.com/seedlog/seedlog/internal/datadir"
	"github.com/seedlog/seedlog/internal/httpapi"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/web"
	"github.com/seedlog/seedlog/internal/witness"
)

// Config says how to run a log.
type Config struct {
	Folder   datadir.Options
	Listener net.Listener
	Origin   string // see datadir.Name
	URL      string
	Logger   *slog.Logger
	OnReady  func(*datadir.Folder) // may be nil
}

// Run serves a log until the context ends, or until going on would be unsafe.
func Run(ctx context.Context, config Config) error {
	defer config.Listener.Close()
	name := datadir.Name{Origin: config.Origin, URL: config.URL, LocalURL: httpapi.LocalURL(config.Listener)}
	folder, err := datadir.OpenOrCreate(ctx, config.Folder, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	folder.Config.Logger = config.Logger
	opened, err := log.Open(ctx, folder.Config)
	if err != nil {
		return err
	}
	defer opened.Close()

	witnesses := witness.New(opened, folder.Policy, config.Logger)
	if err := witnesses.Check(ctx); err != nil {
		return err
	}
	routes := server.New(server.Config{Log: opened, Policy: folder.Policy, PolicyText: folder.PolicyText, Logger: config.Logger})
	web.Register(routes, web.Config{Log: opened, Policy: folder.Policy, PolicyText: folder.PolicyText})

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { witnesses.Run(ctx) })
	go func() {
		<-opened.Stopped()
		stop()
	}()
	latest, _ := opened.Latest()
	config.Logger.Info("serving", "origin", latest.Origin, "size", latest.Size, "url", name.LocalURL)
	if config.OnReady != nil {
		config.OnReady(folder)
	}
	return errors.Join(httpapi.Serve(ctx, config.Listener, routes), opened.Err())
}
