package log

import (
	"context"
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// RoundStats describes a round that had submissions.
type RoundStats struct {
	Entries, Statements int // that were added
	Duration            time.Duration
	Err                 error // of the store or the signer
}

func (l *Log) sequence(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
			return
		case <-l.queue.wake:
		}
		p := l.queue.take()
		if len(p.requests) > 0 {
			l.runRound(context.WithoutCancel(ctx), p.requests) // cut short, it would have an unknown outcome
		}
		close(p.done)
	}
}

func (l *Log) runRound(ctx context.Context, requests []*request) {
	start := time.Now()
	stats, err := l.round(ctx, requests)
	if hold, held := errors.AsType[*Hold](err); held {
		for _, r := range requests {
			r.err = unavailable(hold.Error())
		}
		return
	}
	if err != nil {
		stats = RoundStats{Err: err}
		l.abort(requests, err)
	}
	stats.Duration = time.Since(start)
	if l.config.OnRound != nil {
		l.config.OnRound(stats)
	}
}

// abort answers a round that failed. If the store has committed it after all, the next round or the
// follower will find it there, as they would another process's.
func (l *Log) abort(requests []*request, err error) {
	for _, r := range requests {
		r.err = unavailable("the log cannot use its storage or key now, and the request may or may not be logged: sending it again is safe")
	}
	if IsFatal(err) {
		l.Halt(err)
		return
	}
	l.config.Logger.Error("a round failed; writes resume once the cause is mended", "error", err, "requests", len(requests))
}

func (l *Log) round(ctx context.Context, requests []*request) (stats RoundStats, err error) {
	var next snapshot
	endTurn := func() {}
	defer func() { endTurn() }()
	err = l.config.Store.Append(ctx, func(head Head) (round *Round, err error) {
		endTurn = l.takeTurn()
		if err := l.catchUp(ctx, head, l.published.Load()); err != nil {
			return nil, err
		}
		next = *l.published.Load()
		now := l.config.Now().Round(0) // by the wall clock alone
		if err := l.maySign(head.Status, now, next.lastTime); err != nil {
			return nil, err
		}
		round = &Round{First: next.tree.Size()}
		isManifestDue := l.isManifestDue(&next)
		if !head.Frozen {
			if err := l.addManifest(ctx, &next, round); err != nil {
				return nil, err
			}
		}
		stats.Statements, err = l.admit(&next, round, requests, now, head.Frozen)
		if err != nil {
			return nil, err
		}
		if len(round.Entries) == 0 || stats.Statements == 0 && !isManifestDue { // a refusal or a repeat alone brings no manifest
			return nil, nil
		}
		stats.Entries = len(round.Entries)
		// Should the commit fail, nobody is ever shown this signature.
		next.checkpoint, err = l.sign(next.tree)
		round.Checkpoint, round.Status = next.checkpoint.Raw, head.Status
		return round, err
	})
	if err != nil {
		return stats, err
	}
	l.follower.lagging.Store(false) // the store answers again, so look-ups must not make do until the next poll
	if stats.Entries == 0 {
		return stats, nil
	}
	return stats, l.publish(&next)
}

// maySign decides for a whole round, repeats and refusals included: a stale database would answer
// those wrongly too. A frozen log signs nothing, so it needs no guard.
func (l *Log) maySign(status Status, now, lastEntry time.Time) error {
	if err := status.Standing.Err(); err != nil || status.Frozen {
		return err
	}
	if hold := l.guard(now, lastEntry); hold != nil {
		return hold
	}
	return nil
}

// takeTurn returns the function that ends the turn, and takes back whatever it has not published.
func (l *Log) takeTurn() (end func()) {
	l.turn.Lock()
	return func() {
		l.state.Rollback()
		l.turn.Unlock()
	}
}

// admit runs the requests through the ledger, and extends the round and the snapshot with those
// that say something new.
func (l *Log) admit(next *snapshot, round *Round, requests []*request, now time.Time, frozen bool) (statements int, _ error) {
	received := time.UnixMilli(max(now.UnixMilli(), next.lastTime.UnixMilli()))
	for _, r := range requests {
		if r.batch == nil {
			continue
		}
		// No replica lags under the write lock. The sender may be lying, so only its own note is refused.
		if r.since > round.First {
			r.err = lacksEntries(round.First, r.since)
			continue
		}
		r.index, r.batch.Time = next.tree.Size(), received
		if frozen || l.state.IsShutOut(r.batch.Note) {
			r.result, r.err = l.state.Repeat(r.batch, r.index)
		} else {
			r.result, r.err = l.state.Apply(r.batch, r.index)
		}
		if _, isRefusal := errors.AsType[*api.Error](r.err); r.err != nil && !isRefusal && !errors.Is(r.err, ledger.ErrWalk) {
			return 0, indexError(r.err)
		}
		if r.err != nil || r.result.Logged == 0 {
			continue
		}
		r.entry = api.MarshalEntry(received, r.batch.Note.Raw)
		entry := Entry{tiles.LeafHash(r.entry), r.entry}
		round.Entries = append(round.Entries, entry)
		next.extend(entry.Hash, r.batch, &round.Derived)
		statements += r.result.Logged
	}
	return statements, nil
}
