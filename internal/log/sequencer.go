package log

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tiles"
)

// RoundStats describes a round that had submissions.
type RoundStats struct {
	Entries, Statements int // that were added
	Duration            time.Duration
	Err                 error // of the store or the signer
}

func (l *Log) sequence(ctx context.Context) {
	defer close(l.stopped)
	poll := time.Tick(l.config.Poll) // nil if there is no polling
	var retry <-chan time.Time
	for ctx.Err() == nil {
		polled := true
		select {
		case <-ctx.Done():
			continue
		case <-l.queue.wake:
			polled = false
		case <-poll:
		case <-retry:
		}
		p := l.queue.take()
		if len(p.requests) == 0 && !polled {
			continue
		}
		// A round is never cut short, as that would leave its outcome unknown.
		err := l.round(context.WithoutCancel(ctx), p.requests)
		if retry = nil; err != nil {
			l.abort(p.requests, err)
			retry = time.After(time.Second)
		}
		close(p.done)
	}
	l.err = context.Cause(ctx)
}

// abort forgets a round that failed. If the store has committed it after all, the next round will
// find it there, as it would another process's.
func (l *Log) abort(requests []*request, err error) {
	l.stateMu.Lock()
	l.state.Rollback()
	l.stateMu.Unlock()
	for _, r := range requests {
		r.err = unavailable("the log cannot use its storage or key now, and the request may or may not be logged: sending it again is safe")
	}
	_, isDamage := errors.AsType[*DamageError](err)
	if _, isBehind := errors.AsType[*BehindError](err); isBehind || isDamage {
		l.Halt(err)
		return
	}
	l.config.Logger.Error("a round failed; writes resume once the cause is mended", "error", err, "requests", len(requests))
}

func (l *Log) round(ctx context.Context, requests []*request) (err error) {
	if !slices.ContainsFunc(requests, func(r *request) bool { return r.batch != nil }) {
		head, err := l.config.Store.Head(ctx)
		if err != nil {
			return err
		}
		return l.catchUp(ctx, head)
	}

	var stats RoundStats
	if l.config.OnRound != nil {
		defer func(start time.Time) {
			if stats.Duration = time.Since(start); err != nil {
				stats = RoundStats{Duration: stats.Duration, Err: err}
			}
			l.config.OnRound(stats)
		}(time.Now())
	}
	var next snapshot
	err = l.config.Store.Append(ctx, func(head Head) (round *Round, err error) {
		if err := l.catchUp(ctx, head); err != nil {
			return nil, err
		}
		next = *l.published.Load()
		if round, stats.Statements = l.admit(&next, requests, head.Frozen); len(round.Entries) == 0 {
			return nil, nil
		}
		// Should the commit fail, this signature never leaves the process.
		next.checkpoint, err = sign(l.config, next.tree)
		round.Checkpoint, stats.Entries = next.checkpoint.Raw, len(round.Entries)
		return round, err
	})
	if err != nil || stats.Entries == 0 {
		return err
	}
	return l.publish(&next)
}

// admit runs the requests through the ledger, and extends the snapshot with those that say
// something new.
func (l *Log) admit(next *snapshot, requests []*request, frozen bool) (round *Round, statements int) {
	round = &Round{First: next.tree.Size()}
	if now := l.config.Now().Round(0); now.After(next.lastTime) { // by the wall clock, which can step back
		next.lastTime = now
	}
	for _, r := range requests {
		if r.batch == nil {
			continue
		}
		r.index = next.tree.Size()
		l.stateMu.Lock()
		if r.result, r.err = l.state.Apply(r.batch, r.index); frozen && r.result.Logged > 0 {
			l.state.Rollback()
			r.err = api.Errorf(api.CodeFrozen, "the log is frozen and takes no new statements: use its successor")
		}
		l.stateMu.Unlock()
		if r.err != nil || r.result.Logged == 0 {
			continue
		}
		r.entry = api.MarshalEntry(next.lastTime, r.batch.Note.Raw)
		entry := Entry{tiles.LeafHash(r.entry), r.entry}
		round.Entries = append(round.Entries, entry)
		l.extend(next, entry.Hash, r.result, &round.Derived)
		statements += r.result.Logged
	}
	return round, statements
}
