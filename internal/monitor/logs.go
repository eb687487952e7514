package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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

// Statuses is where the monitors of several logs stand.
type Statuses []*Status

// Open returns the counts of open findings in all logs.
func (all Statuses) Open() OpenCounts {
	open := OpenCounts{}
	for _, status := range all {
		open = append(open, status.Open...)
	}
	return open
}

// Operators returns the names that any of the logs has admitted, in order.
func (all Statuses) Operators() []string {
	names := map[string]bool{}
	for _, status := range all {
		for _, figures := range status.Operators {
			names[figures.Operator] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Demand returns an error if no log has admitted one of the operators: a misspelt name would
// otherwise look like a clean record.
func (all Statuses) Demand(operators Operators) error {
	known := all.Operators()
	for _, name := range operators {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the log has no operator named %s: check its spelling", name)
		}
	}
	return nil
}

// Stores is the states of several logs, read as one.
type Stores []*Store

// Close releases the files.
func (all Stores) Close() (err error) {
	for _, s := range all {
		err = errors.Join(err, s.Close())
	}
	return err
}

// Finding returns the finding with that id, or nil.
func (all Stores) Finding(ctx context.Context, id string) (*Finding, error) {
	for _, s := range all {
		if finding, err := s.Finding(ctx, id); finding != nil || err != nil {
			return finding, err
		}
	}
	return nil, nil
}

// Findings returns those that pass a filter, log by log, the oldest first.
func (all Stores) Findings(ctx context.Context, filter Filter) ([]Finding, error) {
	return gather(all, func(s *Store) ([]Finding, error) {
		return s.findings(ctx, filtered+" ORDER BY rowid", filter.args()...)
	})
}

// Page returns some of the findings that pass a filter: the most pressing first, and among those the newest.
func (all Stores) Page(ctx context.Context, filter Filter, offset, limit int) ([]Finding, error) {
	var skipped int
	if len(all) == 1 { // among several, any may have the findings that come first
		skipped, offset = offset, 0
	}
	found, err := gather(all, func(s *Store) ([]Finding, error) {
		return s.findings(ctx, filtered+" ORDER BY "+urgency+", unixepoch(json ->> 'opened', 'subsec') DESC, rowid DESC LIMIT ?6 OFFSET ?7",
			append(filter.args(), offset+limit, skipped)...)
	})
	if len(all) > 1 {
		slices.SortStableFunc(found, func(a, b Finding) int {
			return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), b.Opened.Compare(a.Opened))
		})
	}
	return found[min(offset, len(found)):min(offset+limit, len(found))], err
}

// Recent returns the last events about some operators and the logs, the newest first.
func (all Stores) Recent(ctx context.Context, operators Operators, limit int) ([]Event, error) {
	events, err := gather(all, func(s *Store) ([]Event, error) {
		return s.events(ctx, "WHERE "+admitted+" ORDER BY serial DESC LIMIT ?2", operators.asJSON(), limit)
	})
	slices.SortStableFunc(events, func(a, b Event) int { return b.Time.Compare(a.Time) })
	return events[:min(limit, len(events))], err
}

// Acknowledge is Store.Acknowledge for findings of any of the logs.
func (all Stores) Acknowledge(ctx context.Context, ack Acknowledgement, findings ...Finding) ([]Finding, error) {
	return gather(all, func(s *Store) ([]Finding, error) { return s.Acknowledge(ctx, ack, findings...) })
}

func gather[T any](all Stores, read func(*Store) ([]T, error)) (found []T, _ error) {
	for _, s := range all {
		some, err := read(s)
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}
