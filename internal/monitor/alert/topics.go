package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

const (
	// A burst is sent once it has paused for burstPause, and after burstLength at the latest.
	burstPause  = time.Second
	burstLength = 10 * time.Second
	maxIDs      = 100
)

// rests are how long a topic is silent after its first alert, its second, and each later one.
var rests = []time.Duration{time.Minute, 10 * time.Minute, time.Hour}

// topicOf is stored.
func topicOf(e monitor.Event) string {
	return fmt.Sprint(e.Type, " ", e.Kind, " ", e.Disputed, " ", e.Operator)
}

// undoes pairs the notices that take each other back.
var undoes = map[evidence.Kind]evidence.Kind{
	monitor.Reachable: monitor.Unreachable, monitor.Thawed: monitor.Frozen, monitor.KeyRestored: monitor.KeyRevoked,
}

// areRelated reports whether one event may outdate the other, as a closing does a finding.
func areRelated(a, b monitor.Event) bool {
	return a.Operator == b.Operator && cmp.Or(undoes[a.Kind], a.Kind) == cmp.Or(undoes[b.Kind], b.Kind)
}

// batch is the events of a topic that wait.
type batch struct {
	Alert
	last              int64 // a serial number
	firstAt, latestAt time.Time
}

func (b *batch) isFork() bool { return b.Kind == evidence.Fork && b.Type == monitor.Opened }

// rank is lowest for what goes first.
func (b *batch) rank() int {
	switch {
	case b.isFork():
		return 0
	case b.Type == monitor.Opened && b.Operator == "":
		return 1
	case b.Type == monitor.Opened:
		return 2
	}
	return 3
}

// rest is a topic's silence. Once it has been over for as long again, the incident is.
type rest struct {
	step  int
	until time.Time
}

// topics is what waits for one sink. Its size grows with the topics, and not with their events.
type topics struct {
	waiting map[string]*batch
	resting map[string]rest
}

func newTopics() topics { return topics{map[string]*batch{}, map[string]rest{}} }

func (t topics) add(event monitor.Event, now time.Time) *batch {
	b := t.waiting[topicOf(event)]
	if b == nil {
		b = &batch{Alert: Alert{Event: event}, firstAt: now}
		t.waiting[topicOf(event)] = b
	}
	b.Count, b.last, b.latestAt = b.Count+1, event.Serial, now
	if len(b.IDs) < maxIDs {
		b.IDs = append(b.IDs, event.ID)
	}
	return b
}

func (t topics) dueAt(b *batch) time.Time {
	if until := t.resting[topicOf(b.Event)].until; b.firstAt.Before(until) && !b.isFork() {
		return until
	}
	if b.Count == 1 || b.isFork() {
		return time.Time{}
	}
	return b.firstAt.Add(min(b.latestAt.Sub(b.firstAt)+burstPause, burstLength))
}

// due returns the batches that may go, and when the next of the others may. That is zero if there are none.
func (t topics) due(now time.Time, isLastCall bool) (due []*batch, next time.Time) {
	for _, b := range t.waiting {
		switch at := t.dueAt(b); {
		case isLastCall || !at.After(now) || now.Before(b.firstAt): // the clock may have been set back
			due = append(due, b)
		case next.IsZero() || at.Before(next):
			next = at
		}
	}
	return due, next
}

// first picks the most pressing batch, or a related one that ended earlier: a reader's last alert on a
// matter must be the latest news of it.
func (t topics) first(due []*batch) *batch {
	first := slices.MinFunc(due, func(a, b *batch) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Serial, b.Serial)) })
	for _, b := range t.waiting {
		if areRelated(b.Event, first.Event) && b.last < first.last {
			first = b
		}
	}
	return first
}

// sent lets a batch's topic rest.
func (t topics) sent(b *batch, now time.Time) {
	topic := topicOf(b.Event)
	delete(t.waiting, topic)
	step := 0
	if before, isResting := t.resting[topic]; isResting && !before.isOver(b.firstAt) {
		step = min(before.step+1, len(rests)-1)
	}
	maps.DeleteFunc(t.resting, func(topic string, r rest) bool { return r.isOver(now) && t.waiting[topic] == nil })
	t.resting[topic] = rest{step, now.Add(rests[step])}
}

func (r rest) isOver(now time.Time) bool { return now.After(r.until.Add(rests[r.step])) }

// mark returns the serial number up to which nothing waits, of the events that are read up to another.
func (t topics) mark(read int64) int64 {
	for _, b := range t.waiting {
		read = min(read, b.Serial-1)
	}
	return read
}
