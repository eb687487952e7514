package log

import (
	"bytes"
	"cmp"
	"context"
	"sync/atomic"
	"time"
)

const (
	// idlePoll is how often a store that is not shared is looked at, for a freeze or for a commit
	// of unknown outcome.
	idlePoll = time.Second
	// lookUpPatience is how long a look-up waits for a shared store before it does without.
	lookUpPatience = time.Second
)

// follower keeps a log abreast of its store. It never takes the store's write lock.
type follower struct {
	next    atomic.Pointer[look] // has not yet begun to read the store
	wake    chan struct{}
	lagging atomic.Bool // the store's last answer was an error, or late
}

// look is one read of the head, which serves everyone who asked before it began.
type look struct {
	done chan struct{}
	err  error
}

func newFollower() *follower {
	f := &follower{wake: make(chan struct{}, 1)}
	f.next.Store(&look{done: make(chan struct{})})
	return f
}

func (l *Log) follow(ctx context.Context) {
	poll := time.Tick(cmp.Or(l.config.Poll, idlePoll))
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.follower.wake:
		case <-poll:
		}
		current := l.follower.next.Swap(&look{done: make(chan struct{})})
		start := time.Now()
		err := l.readStore(ctx)
		l.follower.lagging.Store(err != nil || time.Since(start) > lookUpPatience)
		switch {
		case IsFatal(err):
			l.Halt(err)
		case err == nil && failing:
			l.config.Logger.Info("the database can be read again")
		case err != nil && !failing && ctx.Err() == nil:
			l.config.Logger.Error("cannot keep up with the database; serving what this process has", "error", err)
		}
		failing = err != nil
		if failing {
			current.err = ErrUnreachable
		}
		close(current.done)
	}
}

func (l *Log) readStore(ctx context.Context) error {
	known := l.published.Load()
	head, err := l.config.Store.Head(ctx)
	if err != nil {
		return err
	}
	if head.Identity == l.identity && bytes.Equal(head.Checkpoint, known.checkpoint.Raw) {
		return l.adopt(ctx, head) // without waiting for a commit of our own
	}
	endTurn := l.takeTurn()
	defer endTurn()
	if l.settled.tree.Size() > l.published.Load().tree.Size() { // a round may have replayed past this head, and failed
		if head, err = l.config.Store.Head(ctx); err != nil {
			return err
		}
	}
	return l.catchUp(ctx, head, known)
}

// Refresh returns once the log has caught up with what other processes had added to the store.
func (l *Log) Refresh(ctx context.Context) error {
	awaited := l.follower.next.Load()
	select {
	case l.follower.wake <- struct{}{}:
	default:
	}
	select {
	case <-awaited.done:
		return awaited.err
	case <-ctx.Done():
		return ctx.Err()
	case <-l.stopped:
		return unavailable("the log has stopped: send this again later")
	}
}

// freshen is Refresh for a read that can make do with what the process has, should a shared store
// be slow or away.
func (l *Log) freshen(ctx context.Context) {
	if l.config.Poll == 0 || l.follower.lagging.Load() {
		return
	}
	patient, cancel := context.WithTimeout(ctx, lookUpPatience)
	defer cancel()
	if l.Refresh(patient) != nil && ctx.Err() == nil {
		l.follower.lagging.Store(true)
	}
}
