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
)

// Config says where the events of one store go.
type Config struct {
	Store     *monitor.Store
	Sinks     []Sink
	Operators monitor.Operators
	Link      func(first monitor.Event, count int) string // if set, returns the page that shows an alert's events
	Warn      func(error)                                 // hears of each attempt that fails
	Now       func() time.Time                            // by default time.Now
}

// Courier delivers either in the background, from Start to Finish, or in steps, by Deliver.
type Courier struct {
	Config

	routes    []*route
	wakes     []chan struct{}
	finishing chan struct{}
	stop      context.CancelFunc
	running   sync.WaitGroup
	left      []error // for each sink, why it was left with events
}

// New returns a courier that has sent nothing yet.
func New(config Config) *Courier {
	if config.Now == nil {
		config.Now = time.Now
	}
	c := &Courier{Config: config, finishing: make(chan struct{}), left: make([]error, len(config.Sinks))}
	for _, sink := range c.Sinks {
		// What one filter passes over, another still gets.
		place := strings.Join(append([]string{sink.Name}, slices.Sorted(slices.Values(c.Operators))...), " ")
		r := &route{Courier: c, sink: sink, place: place, topics: newTopics(), pauses: backoff.NewExponentialBackOff()}
		r.pauses.MaxInterval = maxPause
		c.routes, c.wakes = append(c.routes, r), append(c.wakes, make(chan struct{}, 1))
	}
	return c
}

// Deliver gives each sink in turn what is due now.
func (c *Courier) Deliver(ctx context.Context) {
	for _, r := range c.routes {
		r.deliver(ctx, false)
	}
}

// Start serves each sink from a goroutine of its own, so that a dead one holds up nothing else.
func (c *Courier) Start() {
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	for i, r := range c.routes {
		c.running.Go(func() { c.left[i] = c.serve(ctx, r, c.wakes[i]) })
	}
}

func (c *Courier) serve(ctx context.Context, r *route, wake <-chan struct{}) error {
	finishing := c.finishing // nil once it is closed
	for {
		var timer <-chan time.Time
		if next := r.deliver(ctx, finishing == nil); !next.IsZero() {
			timer = time.After(next.Sub(c.Now()))
		} else if finishing == nil {
			return nil
		}
		if finishing == nil && ctx.Err() != nil {
			return fmt.Errorf("the %s has not taken every alert: they are kept, and the next run sends them", r.sink.Name)
		}
		select {
		case <-wake:
		case <-timer:
		case <-finishing:
			finishing = nil
		case <-ctx.Done():
			finishing = nil
		}
	}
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

// Finish delivers what is left, due or not, for as long as the context lasts. It says which sinks still lack events.
func (c *Courier) Finish(ctx context.Context) error {
	defer c.stop()
	defer context.AfterFunc(ctx, c.stop)()
	close(c.finishing)
	c.running.Wait()
	return errors.Join(c.left...)
}

// Backlog counts by name the events that each sink should have taken by now.
func (c *Courier) Backlog(ctx context.Context) (counts map[string]int, err error) {
	counts = map[string]int{}
	for _, r := range c.routes {
		counts[r.sink.Name] = int(r.backlog.Load())
		if r.sink.IsRecord {
			counts[r.sink.Name], err = c.Store.Backlog(ctx, r.place)
		}
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// Couriers is those of several logs.
type Couriers []*Courier

// Finish is Courier.Finish for all at once.
func (all Couriers) Finish(ctx context.Context) error {
	left := make([]error, len(all))
	var running sync.WaitGroup
	for i, c := range all {
		running.Go(func() { left[i] = c.Finish(ctx) })
	}
	running.Wait()
	return errors.Join(left...)
}

// Backlog adds theirs up.
func (all Couriers) Backlog(ctx context.Context) (map[string]int, error) {
	sums := map[string]int{}
	for _, c := range all {
		counts, err := c.Backlog(ctx)
		if err != nil {
			return nil, err
		}
		for sink, count := range counts {
			sums[sink] += count
		}
	}
	return sums, nil
}
