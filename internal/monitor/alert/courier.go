// Package alert hands a monitor's events to the places where people will see them, in order and at
// least once. What a sink has not taken stays in the monitor's store, also across restarts.
package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

const (
	pageSize = 256
	// sendTimeout bounds one attempt.
	sendTimeout = 30 * time.Second
	maxPause    = 5 * time.Minute
)

// Sink is a place that takes events.
type Sink struct {
	Name string
	Send func(context.Context, monitor.Event) error
}

func (s Sink) attempt(ctx context.Context, event monitor.Event) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if err := s.Send(ctx, event); err != nil {
		return fmt.Errorf("the %s did not take an alert: %w", s.Name, err)
	}
	return nil
}

// Test sends one made-up event to each sink, once.
func Test(ctx context.Context, origin string, sinks []Sink) (err error) {
	event := monitor.Event{
		Type: monitor.Test, Time: time.Now().UTC().Truncate(time.Millisecond), ID: "test", Claim: evidence.Claim{Kind: "test", Log: origin},
		Summary: "Alerts about the log " + origin + " will arrive here. Nothing is wrong.",
	}
	for _, sink := range sinks {
		err = errors.Join(err, sink.attempt(ctx, event))
	}
	return err
}

// Courier serves each sink from a goroutine of its own, so that a dead one holds up nothing else.
type Courier struct {
	Sinks     []Sink
	Operators monitor.Operators
	Warn      func(error) // hears of each attempt that fails

	store   *monitor.Store
	wakes   []chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
	left    []error // for each sink, why it was left with events
}

// Start begins to deliver what the store holds.
func (c *Courier) Start(store *monitor.Store) {
	ctx, stop := context.WithCancel(context.Background())
	c.store, c.stop, c.left = store, stop, make([]error, len(c.Sinks))
	for i, sink := range c.Sinks {
		wake := make(chan struct{}, 1)
		c.wakes = append(c.wakes, wake)
		c.running.Go(func() {
			for more := true; more && c.left[i] == nil; {
				_, more = <-wake
				c.left[i] = c.deliver(ctx, sink)
			}
		})
	}
	c.Wake()
}

// Wake says that the store has new events.
func (c *Courier) Wake() {
	for _, wake := range c.wakes {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

// Finish delivers what is left, for as long as the context lasts, and says which sinks still lack events.
func (c *Courier) Finish(ctx context.Context) error {
	defer c.stop()
	defer context.AfterFunc(ctx, c.stop)()
	for _, wake := range c.wakes {
		close(wake)
	}
	c.running.Wait()
	return errors.Join(c.left...)
}

// place names a sink's progress in the store. What one filter passes over, another still gets.
func (c *Courier) place(sink Sink) string {
	return strings.Join(append([]string{sink.Name}, slices.Sorted(slices.Values(c.Operators))...), " ")
}

// Backlog counts by name the events that each sink has yet to take.
func (c *Courier) Backlog(ctx context.Context) (counts map[string]int, err error) {
	counts = map[string]int{}
	for _, sink := range c.Sinks {
		counts[sink.Name], err = c.store.Backlog(ctx, c.place(sink))
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// deliver tries until the sink has every event, or the context ends.
func (c *Courier) deliver(ctx context.Context, sink Sink) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = maxPause
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, c.drain(ctx, sink, pauses.Reset) },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, pause time.Duration) {
			c.Warn(fmt.Errorf("%w; trying again in %s", err, pause.Round(100*time.Millisecond)))
		}))
	if err != nil {
		return fmt.Errorf("the %s has not taken every alert: they are kept, and the next run sends them", sink.Name)
	}
	return nil
}

func (c *Courier) drain(ctx context.Context, sink Sink, onProgress func()) error {
	lasting := context.WithoutCancel(ctx) // an event that was taken must be marked so
	for {
		events, err := c.store.Undelivered(lasting, c.place(sink), pageSize)
		if err != nil || len(events) == 0 {
			return err
		}
		for i, event := range events {
			if c.Operators.Include(event.Operator) {
				if err := sink.attempt(ctx, event); err != nil {
					return err
				}
				onProgress()
			} else if i < len(events)-1 {
				continue
			}
			if err := c.store.MarkDelivered(lasting, c.place(sink), event); err != nil {
				return err
			}
		}
	}
}
