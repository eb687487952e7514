package monitor

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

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
