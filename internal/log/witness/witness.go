// Package witness has a log's checkpoints cosigned by the witnesses of its policy, and learns from them
// whether the log's database has been rolled back. No write waits for a cosignature.
//
// One goroutine, Run, owns all state. In a round it offers the newest checkpoint to every witness that
// is due, each in an exchange of its own. Two kinds of slot set the pace, and replicas share both:
// one spaces the rounds, so that all witnesses cosign the same checkpoint, and one for each witness
// spaces its requests and carries its wish for a pause.
//
// A log that starts cannot know whether it is a rolled-back snapshot, so it is held until enough
// witnesses have cosigned its checkpoint. A witness that is ahead stops it for good, at any time.
package witness

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	// DefaultInterval is the highest rate that public witnesses grant a log.
	DefaultInterval = time.Second
	// patience is how long a round waits. An entry may wait out two rounds, and verifiers wait 5 seconds.
	patience = 2 * time.Second
	// refreshInterval renews the cosignatures of an idle log, whose times show that it is current.
	refreshInterval = time.Minute
	// doubtInterval takes its place while the log's clock is in doubt.
	doubtInterval = 5 * time.Second
	// lookInterval is how often to look for a change that sends no signal.
	lookInterval = 250 * time.Millisecond

	roundSlot = "round"
)

// Clock is the log's clock, which witnesses can vouch for.
type Clock interface {
	Now() time.Time
	InDoubt() bool
	Witnessed(times []time.Time)
}

// Config says what a collector works with.
type Config struct {
	Log    *log.Log
	Policy *trust.Policy
	Clock  Clock
	Logger *slog.Logger

	IsNew     bool              // this process has just created the log, so there is no rollback to rule out
	Interval  time.Duration     // between two requests to a witness; by default DefaultInterval
	Pacer     Pacer             // nil for a log without replicas
	Transport http.RoundTripper // may be nil
}

// Collector gathers cosignatures for one log.
type Collector struct {
	config  Config
	pace    *pace
	hold    atomic.Pointer[log.Hold]
	started chan struct{}
	answers chan answer // has room for one of each member
	asking  sync.WaitGroup

	// The rest belongs to Run.
	members    []*member
	cleared    bool      // a rollback is ruled out
	current    *round    // of the newest checkpoint that has been offered
	lastRound  time.Time // when the last round for a new checkpoint ended
	adopted    []byte    // the stored checkpoint that the members know of
	storeFails bool
}

// New returns a collector for the policy's witnesses that have a URL.
func New(config Config) *Collector {
	config.Interval = cmp.Or(config.Interval, DefaultInterval)
	c := &Collector{config: config, started: make(chan struct{})}
	c.pace = &pace{shared: config.Pacer, logger: config.Logger, ends: map[string]time.Time{}}
	for _, witness := range config.Policy.Witnesses {
		if witness.URL != "" {
			c.members = append(c.members, &member{Witness: witness})
		}
	}
	c.answers = make(chan answer, len(c.members))
	c.cleared = config.IsNew || len(c.members) == 0
	c.updateHold()
	return c
}

// Started is closed once the witnesses have had their first chance to answer.
func (c *Collector) Started() <-chan struct{} { return c.started }

// Run keeps the newest checkpoint cosigned, until the context ends or the log stops.
func (c *Collector) Run(ctx context.Context) {
	markStarted := sync.OnceFunc(func() { close(c.started) })
	defer markStarted()
	ctx, cancel := context.WithCancel(ctx)
	defer c.asking.Wait()
	defer cancel()
	for len(c.members) > 0 && ctx.Err() == nil {
		wait, wake := c.step(ctx)
		if c.current != nil { // not before, or a waiver would outrun a witness that is about to answer
			c.review(ctx)
			if !slices.ContainsFunc(c.members, func(m *member) bool { return m.claim != nil }) {
				markStarted()
			}
		}
		select {
		case <-ctx.Done():
		case <-c.config.Log.Stopped():
			return
		case <-wake:
		case <-time.After(min(wait, lookInterval, c.config.Interval)):
		case got := <-c.answers:
			c.take(ctx, got)
			c.publish(ctx, got.round)
		}
	}
}

// step asks the witnesses that are due. It returns when to step again: after a wait, or when wake is closed.
func (c *Collector) step(ctx context.Context) (wait time.Duration, wake <-chan struct{}) {
	c.adoptStored()
	latest, superseded := c.config.Log.Latest()
	if stored, exists := c.config.Log.Cosigned(); exists && stored.Size == latest.Size {
		c.current = newRound(latest, c.members) // it has had its round, in this process or another
	}
	if c.current == nil || c.current.checkpoint.Size != latest.Size {
		return c.offerNew(ctx, latest), nil
	}
	// Those that have missed the round need no slot but their own, so they delay no new checkpoint.
	c.runRound(ctx, c.current, c.due(latest, 0), false)
	return lookInterval, superseded
}

// offerNew runs the round for a new checkpoint, or returns how long that has to wait.
func (c *Collector) offerNew(ctx context.Context, latest trust.Checkpoint) (wait time.Duration) {
	interval := c.config.Interval
	if wait := c.pace.left(roundSlot); wait > 0 {
		return wait
	}
	due := c.due(latest, c.slack())
	if len(due) == 0 {
		return lookInterval
	}
	if wait := c.pace.reserve(ctx, roundSlot, max(interval, patience)); wait > 0 {
		// Another replica has the round. One that must hear the witnesses itself tries often, to catch the gap that follows.
		if !c.cleared || c.config.Clock.InDoubt() {
			c.pace.remember(roundSlot, interval/20)
		}
		return c.pace.left(roundSlot)
	}
	start := time.Now()
	c.current = newRound(latest, c.members)
	busy := time.Since(c.lastRound) < 2*interval
	c.runRound(ctx, c.current, due, busy)
	c.lastRound = time.Now()
	c.pace.extend(ctx, roundSlot, max(interval-time.Since(start), 0))
	if c.config.Pacer != nil { // a gap, in which another replica can get a turn
		c.pace.remember(roundSlot, c.pace.left(roundSlot)+interval/10)
	}
	return 0
}

// due returns the witnesses to which a checkpoint should be offered, and whose slot is free within the slack.
func (c *Collector) due(checkpoint trust.Checkpoint, slack time.Duration) (due []*member) {
	inDoubt := c.config.Clock.InDoubt()
	for _, m := range c.members {
		hasSigned := m.heard() && m.signed.size == checkpoint.Size && time.Since(m.signedAt) < refreshInterval
		wanted := !hasSigned || inDoubt && time.Since(m.askedAt) >= doubtInterval
		if wanted && !m.asking && c.pace.left(m.slot()) <= slack {
			due = append(due, m)
		}
	}
	return due
}
