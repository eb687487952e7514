package server

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/clock"
	"github.com/seedlog/seedlog/internal/log/witness"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

const (
	// startPatience is how long a start waits for the witnesses' first answers.
	startPatience = 3 * time.Second
	// watchInterval is how often the clock is checked, and the owner's word on it looked for.
	watchInterval = 500 * time.Millisecond
)

// guarded is an open log that signs only while its witnesses and its clock allow. Every process that
// may add an entry opens the log so.
type guarded struct {
	*log.Log
	clock     *clock.Guard
	witnesses *witness.Collector
	logger    *slog.Logger

	started atomic.Bool
	cancel  context.CancelFunc // nil until start
	tasks   sync.WaitGroup
}

// openGuarded opens a folder's log. It stays held until start.
func openGuarded(ctx context.Context, folder *datadir.Folder, logger *slog.Logger, witnessInterval time.Duration) (*guarded, error) {
	maxPause := clock.MaxPause
	if datadir.IsLoopbackURL(folder.Policy.Logs[0].URL) {
		maxPause = clock.MaxLocalPause
	}
	g := &guarded{clock: clock.Open(folder.Path(datadir.ClockFile), clock.This(), maxPause), logger: logger}
	config := folder.Config
	config.Logger, config.Now, config.Guard = logger, g.clock.Now, g.check
	opened, err := log.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	g.Log = opened
	pacer, _ := config.Store.(witness.Pacer)
	g.witnesses = witness.New(witness.Config{
		Log: opened, Policy: folder.Policy, Clock: g.clock, Logger: logger,
		IsNew: folder.Created, Interval: witnessInterval, Pacer: pacer,
	})
	return g, nil
}

func (g *guarded) check(now, lastEntry time.Time) *log.Hold {
	if !g.started.Load() { // a command that only reads must not bring a manifest about
		return &log.Hold{Cause: log.ByWitnesses, Reason: "it is starting"}
	}
	byWitnesses := g.witnesses.Hold() // first, as they tell the time before they let the log sign
	return cmp.Or(byWitnesses, g.clock.Check(now, lastEntry))
}

// start begins to ask the witnesses, and returns once they have had a chance to refuse the log.
func (g *guarded) start(ctx context.Context) error {
	if g.cancel != nil { // it has been started before
		return g.Err()
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	g.cancel = cancel
	g.started.Store(true)
	g.tasks.Go(func() { g.witnesses.Run(running) })
	select {
	case <-g.witnesses.Started():
	case <-time.After(startPatience):
	case <-ctx.Done():
	}
	g.tasks.Go(func() { g.watch(running) })
	return g.Err()
}

// close stops the log and its guards.
func (g *guarded) close() {
	if g.cancel != nil {
		g.cancel()
	}
	g.tasks.Wait()
	g.Close()
}

// watch keeps the clock's file, and tells the owner of each hold.
func (g *guarded) watch(ctx context.Context) {
	var told log.Cause
	saveFails := false
	ticks := time.Tick(watchInterval)
	for {
		hold := g.Held()
		switch {
		case hold == nil && told != "":
			g.logger.Info("the log signs again")
			told = ""
		case hold != nil && hold.Cause != told:
			g.logger.Error("the log signs nothing for now", "cause", hold.Cause, "reason", hold.Reason, "next", NextStep(hold))
			told = hold.Cause
		}
		err := g.clock.Sync()
		if err != nil && !saveFails {
			g.logger.Warn("cannot record the time", "error", err)
		}
		saveFails = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
