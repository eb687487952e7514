package client

import (
	"container/heap"
	"math/rand/v2"
	"time"

	"github.com/seedlog/seedlog/api"
)

const (
	// Pauses before a waiting job is tried again.
	firstRetry = 20 * time.Millisecond
	lastRetry  = 2 * time.Second
	// When many have waited that long, each adds its share to the pause of all. That bounds the work of trying them.
	retryShare   = 2 * time.Millisecond
	longestRetry = 5 * time.Minute
	// retryTick is what long pauses end on, so that their jobs share look-ups and notes.
	retryTick = 500 * time.Millisecond

	warnAfter = 10 * time.Second
)

// retry says when a waiting job is tried again.
type retry struct {
	refusedAt, dueAt time.Time
	pause            time.Duration
	warned           bool

	// These are as they were at the refusal. A change in either is a reason to try at once.
	lane    api.Hash
	nextSeq uint64
}

func (d *Durable) scheduleRetry(j *job) {
	last, _ := d.known.tips.get(j.channel())
	pause := min(max(2*j.retry.pause, firstRetry), lastRetry)
	if last.next > j.retry.nextSeq {
		pause = firstRetry // the channel moves, so two outboxes may be taking turns on it
	}
	now := time.Now()
	due := now.Add(pause)
	if crowded := min(time.Duration(len(d.alarms))*retryShare, longestRetry); pause == lastRetry && crowded > pause {
		due = now.Add(crowded/2 + rand.N(crowded)).Truncate(retryTick)
	}
	j.retry = retry{refusedAt: now, dueAt: due, pause: pause, lane: j.lane, nextSeq: last.next, warned: j.retry.warned}
	heap.Push(&d.alarms, alarm{due, j})
	if !j.retry.warned && pause == lastRetry && now.Sub(j.since) > warnAfter {
		j.retry.warned = true
		d.warnOfRefusal("a refused call has parked its channel", j)
	}
}

// alarm is when a waiting job's lane is to be stirred. It is void if the job has been tried since.
type alarm struct {
	at  time.Time
	job *job
}

// alarms is a heap, with the earliest on top.
type alarms []alarm

func (a alarms) Len() int           { return len(a) }
func (a alarms) Less(i, k int) bool { return a[i].at.Before(a[k].at) }
func (a alarms) Swap(i, k int)      { a[i], a[k] = a[k], a[i] }
func (a *alarms) Push(item any)     { *a = append(*a, item.(alarm)) }

func (a *alarms) Pop() any {
	last := len(*a) - 1
	popped := (*a)[last]
	(*a)[last], *a = alarm{}, (*a)[:last]
	return popped
}

// ringAlarms stirs the lanes of the jobs that are due.
func (o *Operator) ringAlarms(now time.Time) {
	for len(o.alarms) > 0 && !o.alarms[0].at.After(now) {
		rung := heap.Pop(&o.alarms).(alarm)
		if j := rung.job; j.state == waiting && j.retry.dueAt.Equal(rung.at) {
			o.lanes.stir(j.in)
		}
	}
}

// nextAlarm returns when a waiting job is due, or zero.
func (o *Operator) nextAlarm() time.Time {
	if len(o.alarms) == 0 {
		return time.Time{}
	}
	return o.alarms[0].at
}
