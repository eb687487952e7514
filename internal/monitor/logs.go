package monitor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Logs is a Monitor for each log of a policy, the newest log's first. Each has a state and a goroutine
// of its own, so one log's trouble holds up no other.
type Logs []*Monitor

// OpenLogs opens all monitors, or none.
func OpenLogs(ctx context.Context, configs []Config) (logs Logs, _ error) {
	for _, config := range configs {
		m, err := Open(ctx, config)
		if err != nil {
			return nil, errors.Join(err, logs.Close())
		}
		logs = append(logs, m)
	}
	return logs, nil
}

// Close releases their states.
func (l Logs) Close() (err error) {
	for _, m := range l {
		err = errors.Join(err, m.Close())
	}
	return err
}

// CatchUp is Monitor.CatchUp for all.
func (l Logs) CatchUp(ctx context.Context) error {
	problems := make([]error, len(l))
	var running sync.WaitGroup
	for i, m := range l {
		running.Go(func() { problems[i] = l.named(m, m.CatchUp(ctx)) })
	}
	running.Wait()
	return errors.Join(problems...)
}

// Follow is Monitor.Follow for all. It ends when one of them has trouble of its own, such as a full disk.
func (l Logs) Follow(ctx context.Context, interval time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range l {
		group.Go(func() error { return l.named(m, m.Follow(ctx, interval)) })
	}
	return group.Wait()
}

func (l Logs) named(m *Monitor, err error) error {
	if err == nil || len(l) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", m.log.Origin(), err)
}

// Stores returns their states.
func (l Logs) Stores() (stores Stores) {
	for _, m := range l {
		stores = append(stores, m.Store)
	}
	return stores
}

// Status returns where each stands, without the other operators.
func (l Logs) Status(operators Operators) (all Statuses) {
	for _, m := range l {
		all = append(all, m.Status().Narrow(operators))
	}
	return all
}

// StatusOver is Status with the figures of a period.
func (l Logs) StatusOver(ctx context.Context, operators Operators, days Days) (all Statuses, err error) {
	all = l.Status(operators)
	for i := 0; i < len(l) && err == nil; i++ {
		all[i], err = l[i].Store.over(ctx, all[i], days)
	}
	return all, err
}
