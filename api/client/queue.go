package client

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
)

// MaxPending is the most calls that an operator holds. It refuses more as unavailable.
const MaxPending = 1 << 20

// Pauses before a job that lacks another process's commit is tried again.
const (
	firstRetry = 20 * time.Millisecond
	lastRetry  = 2 * time.Second
	warnAfter  = 10 * time.Second
)

// job is a request on its way to the log. Once it is queued, the operator's mu guards it.
type job struct {
	request
	rules *rulesFacts // those that the caller named
	chain *chainPath

	id      int64
	since   time.Time
	element *list.Element // nil once the job is finished
	after   *job          // an earlier job that commits its seed
	lane    api.Hash      // its channel; while that is unknown, its seed's hash

	callers  int
	changed  chan struct{} // closed when there is news for them
	stored   bool
	accepted bool // a caller has been told that it is stored, so only the log or Drop can end it

	asked    asked
	outdated bool // the log has refused a guess
	guesses  int
	round    int64 // the last in which it was sent

	receipt *api.Receipt
	err     error // its end, or while it is queued, why it holds up its lane
	hold    hold
}

// hold is the state of a job that was refused, and is kept.
type hold struct {
	retryAt time.Time // zero if the job is parked until someone acts
	pause   time.Duration
	lane    api.Hash
	next    uint64 // the channel's next sequence number at the time
	warned  bool
}

// channel is the job's lane, or while that is unknown, the channel that its tag names.
func (j *job) channel() api.Hash {
	if j.lane == j.Hash {
		return j.Channel
	}
	return j.lane
}

func (j *job) isParked() bool { return j.err != nil && j.hold.retryAt.IsZero() }

func (j *job) notify() {
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
}

// ticket is one caller's claim on a job.
type ticket struct {
	job              *job
	changed, stalled <-chan struct{}
	deadline         time.Time
}

// do logs a job, unless making it has failed.
func (o *Operator) do(ctx context.Context, j *job, err error) (*api.Receipt, error) {
	if err != nil {
		return nil, err
	}
	o.mu.Lock()
	t, err := o.enqueue(j)
	o.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return o.await(ctx, t)
}

// expected returns what is known of a seed that is logged, or that a queued job will commit.
func (o *Operator) expected(hash api.Hash) (seed seedFacts, by *job) {
	seed, found := o.known.seeds.get(hash)
	if by = o.committing[hash]; found || by == nil {
		return seed, nil
	}
	return seedFacts{channel: by.Channel, rules: by.rules}, by
}

func (o *Operator) enqueue(j *job) (ticket, error) {
	if o.ctx.Err() != nil {
		return ticket{}, api.Errorf(api.CodeUnavailable, "the outbox is closed")
	}
	if original := o.byRequest[j.request]; original != nil {
		j = original
		j.release()
	} else if o.queue.Len() >= MaxPending {
		return ticket{}, &api.Error{Code: api.CodeUnavailable, RetryAfter: lastProbe, Message: fmt.Sprintf("%d calls are waiting for the log, so this one was not taken: send it again later", MaxPending)}
	} else {
		if seed, _ := o.expected(j.Hash); j.Call != callCommit {
			if err := j.fits(seed); err != nil {
				return ticket{}, err
			}
		}
		j.id, j.since = o.lastID+1, time.Now()
		o.push(j)
	}
	if j.callers++; j.changed == nil {
		j.changed = make(chan struct{})
	}
	o.wakeSender()
	return ticket{j, j.changed, o.stalled, time.Now().Add(o.wait)}, nil
}

func (o *Operator) push(j *job) {
	if j.Call != callCommit {
		_, j.after = o.expected(j.Hash)
	}
	if j.commits() && o.committing[j.Commits] == nil {
		o.committing[j.Commits] = j
	}
	if o.store != nil {
		o.byRequest[j.request] = j
	}
	o.lastID, j.element = j.id, o.queue.PushBack(j)
}

// release makes a held job due at once.
func (j *job) release() {
	if j.err != nil {
		j.hold.retryAt = time.Now()
	}
}

func (o *Operator) wakeSender() {
	if !o.sending {
		o.sending = true
		o.sender.Go(o.send)
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// await waits for a job's end. A durable operator waits only so long, and then stores the job: one
// that the log takes in time is durable there, and never costs a write.
func (o *Operator) await(ctx context.Context, t ticket) (*api.Receipt, error) {
	j := t.job
	var timeout <-chan time.Time
	var stalled <-chan struct{}
	if o.store != nil {
		timer := time.NewTimer(time.Until(t.deadline))
		defer timer.Stop()
		timeout, stalled = timer.C, t.stalled
	}
	select {
	case <-t.changed:
	case <-stalled:
	case <-timeout:
	case <-ctx.Done():
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	var notStored error
	if j.element != nil && o.store != nil && !j.accepted {
		o.mu.Unlock()
		notStored = o.flush()
		o.mu.Lock()
	}
	switch j.callers--; {
	case j.element == nil || j.isParked():
		return j.receipt, j.err
	case o.store == nil:
		return nil, fmt.Errorf("no receipt came, so this may or may not be logged; repeating it is safe: %w", context.Cause(ctx))
	case notStored != nil && !j.accepted:
		return nil, notStored
	}
	j.accepted = true
	return nil, fmt.Errorf("%w: %s", ErrPending, o.whyPending(j))
}

func (o *Operator) whyPending(j *job) string {
	switch {
	case o.outage != nil:
		return o.outage.Error()
	case j.err != nil:
		return j.err.Error()
	}
	return "the log is slow, or an earlier call holds up the channel"
}

func (o *Operator) finish(j *job, receipt *api.Receipt, err error) {
	o.queue.Remove(j.element)
	j.element, j.after, j.receipt, j.err = nil, nil, receipt, err
	if o.committing[j.Commits] == j {
		delete(o.committing, j.Commits)
	}
	if o.store != nil {
		delete(o.byRequest, j.request)
	}
	if j.stored {
		o.erase = append(o.erase, j.id)
	}
	j.notify()
}

// refuse deals with a job that cannot be logged as things stand. If its caller is there to hear
// that, the job ends. Otherwise it stays, and holds up its lane.
func (o *Operator) refuse(j *job, err error, mayPass bool) {
	// The commit that it lacks may be in another process's outbox.
	mayPass = mayPass || errors.Is(err, ErrNotLogged) || api.HasCode(err, api.CodeSequenceGap) || api.HasCode(err, api.CodeUnknownSeed)
	if o.store == nil || (!mayPass && !j.accepted) {
		o.finish(j, nil, err)
		return
	}
	last, _ := o.known.tips.get(j.channel())
	pause := min(max(2*j.hold.pause, firstRetry), lastRetry)
	if last.next > j.hold.next {
		pause = firstRetry // the channel moves, so two outboxes may be taking turns on it
	}
	warn := !mayPass || (!j.hold.warned && pause == lastRetry && time.Since(j.since) > warnAfter)
	if warn {
		o.logger.Warn("a refused call has parked its channel", "id", j.id, "call", j.Call, "retrying", mayPass, "error", err)
	}
	j.err, j.asked, j.guesses, j.hold = err, asked{}, 0, hold{pause: pause, lane: j.lane, next: last.next, warned: warn || j.hold.warned}
	if mayPass {
		j.hold.retryAt = time.Now().Add(pause)
	} else {
		j.notify()
	}
}
