package alert

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/seedlog/seedlog/internal/monitor"
)

const (
	pageSize = 256
	maxPause = 5 * time.Minute
)

// route is the way from a store to one sink. All but its backlog belongs to one goroutine.
type route struct {
	*Courier
	sink  Sink
	place string // names its progress in the store

	topics
	marks   monitor.Marks // as they were at the start; without Topics until they are loaded
	read    int64         // the last event that has been sorted into the topics
	marked  int64         // the stored mark
	backlog atomic.Int64  // how many events are due

	pauses      *backoff.ExponentialBackOff
	retryAt     time.Time // after a failure
	isThrottled bool      // the sink has asked for that pause
}

// deliver sends what is due, and returns when there will be more to do. That is zero if nothing waits.
func (r *route) deliver(ctx context.Context, isLastCall bool) (next time.Time) {
	var err error
	if r.sink.IsRecord {
		next, err = r.sendEach(ctx)
	} else {
		next, err = r.sendByTopic(ctx, isLastCall)
	}
	if err == nil {
		return next
	}
	pause := r.pauses.NextBackOff()
	asked, isThrottled := errors.AsType[*backoff.RetryAfterError](err)
	if isThrottled {
		pause = asked.Duration
	}
	if ctx.Err() == nil {
		r.Warn(fmt.Errorf("%w; trying again in %s", err, pause.Round(100*time.Millisecond)))
	}
	r.retryAt, r.isThrottled = r.Now().Add(pause), isThrottled
	return r.retryAt
}

func (r *route) isPausing() bool {
	left := r.retryAt.Sub(r.Now())
	return left > 0 && left <= 2*maxPause // or the clock was set back
}

func (r *route) send(ctx context.Context, alert Alert) error {
	if alert.Count == 1 {
		alert.IDs = nil
	}
	if r.Link != nil {
		alert.Link = r.Link(alert.Event, alert.Count)
	}
	err := r.sink.attempt(ctx, alert)
	if err == nil {
		r.pauses.Reset()
	}
	return err
}

func (r *route) sendEach(ctx context.Context) (next time.Time, _ error) {
	if r.isPausing() {
		return r.retryAt, nil
	}
	lasting := context.WithoutCancel(ctx) // an event that was taken must be marked so
	for {
		events, err := r.Store.Undelivered(lasting, r.place, pageSize)
		if err != nil || len(events) == 0 {
			return time.Time{}, err
		}
		for i, event := range events {
			if r.Operators.Include(event.Operator) {
				if err := r.send(ctx, Alert{Event: event, Count: 1}); err != nil {
					return time.Time{}, err
				}
			} else if i < len(events)-1 {
				continue
			}
			if err := r.Store.MarkDelivered(lasting, r.place, event); err != nil {
				return time.Time{}, err
			}
		}
	}
}

// sendByTopic looks for new events before each alert, so that a fork waits for one at most.
func (r *route) sendByTopic(ctx context.Context, isLastCall bool) (next time.Time, _ error) {
	lasting := context.WithoutCancel(ctx)
	for {
		if err := r.readEvents(lasting); err != nil {
			return time.Time{}, err
		}
		due, next := r.due(r.Now(), isLastCall)
		var backlog int64
		for _, b := range due {
			backlog += int64(b.Count)
		}
		r.backlog.Store(backlog)
		switch {
		case len(due) == 0:
			return next, r.advance(lasting, nil)
		case r.isPausing():
			return r.retryAt, nil
		}
		b := r.first(due)
		if err := r.send(ctx, b.Alert); err != nil {
			return time.Time{}, err
		}
		r.sent(b, r.Now())
		if err := r.advance(lasting, map[string]int64{topicOf(b.Event): b.last}); err != nil {
			return time.Time{}, err
		}
	}
}

func (r *route) readEvents(ctx context.Context) error {
	if r.marks.Topics == nil {
		marks, err := r.Store.Marks(ctx, r.place)
		if err != nil {
			return err
		}
		r.marks, r.read, r.marked = marks, marks.All, marks.All
	}
	for {
		events, err := r.Store.EventsAfter(ctx, r.read, pageSize)
		if err != nil || len(events) == 0 {
			return err
		}
		for _, event := range events {
			r.read = event.Serial
			if !r.Operators.Include(event.Operator) || event.Serial <= r.marks.Topics[topicOf(event)] {
				continue
			}
			if b := r.add(event, r.Now()); b.isFork() && !r.isThrottled {
				r.retryAt = time.Time{}
			}
		}
	}
}

// advance stores how far the sink has come, in all and with some topics.
func (r *route) advance(ctx context.Context, topics map[string]int64) error {
	mark := r.mark(r.read)
	if mark == r.marked && topics == nil {
		return nil
	}
	err := r.Store.Advance(ctx, r.place, monitor.Marks{All: mark, Topics: topics})
	if err == nil {
		r.marked = mark
	}
	return err
}
