package client

import (
	"cmp"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	notesInFlight = 32
	// While the log is down it is tried at rising intervals, and sooner when a call comes in.
	firstProbe = 100 * time.Millisecond
	lastProbe  = 5 * time.Second
	// patience is how long a plain Operator obeys Retry-After, with nothing logged, before its calls fail.
	// No pause is longer, so a proxy that asks for an hour does not hold up an outbox for that long.
	patience = 30 * time.Second

	everyJob = math.MaxInt64 // a scope's lastID that leaves no job out
)

// scope limits a round.
type scope struct {
	maxParcels  int
	lastID      int64
	revealsOnly bool
}

// send runs rounds for as long as there are jobs. What arrives during one goes in the next.
func (o *Operator) send() {
	probes := &backoff.ExponentialBackOff{InitialInterval: firstProbe, MaxInterval: lastProbe, Multiplier: 2, RandomizationFactor: 0.2}
	next := scope{maxParcels: notesInFlight, lastID: everyJob}
	for o.ctx.Err() == nil {
		due, failure := o.tryRound(next)
		if o.ctx.Err() != nil {
			return
		}
		pause := o.noteOutage(failure)
		o.custody.afterRound(failure.err)
		if failure.err == nil {
			probes.Reset()
			next.maxParcels = notesInFlight
		} else {
			due = time.Now().Add(probes.NextBackOff())
			next.maxParcels = 1
		}
		if pause > 0 {
			o.sleep(time.After(min(pause, patience)), nil)
		}
		if o.stopIfIdle() {
			return
		}
		if due.IsZero() {
			o.sleep(nil, o.wake)
		} else if time.Until(due) > 0 {
			o.sleep(time.After(time.Until(due)), o.wake)
		}
	}
}

func (o *Operator) stopIfIdle() bool {
	defer locked(&o.mu)()
	o.running = o.queue.Len() > 0
	return !o.running
}

func (o *Operator) sleep(timer <-chan time.Time, wake <-chan struct{}) {
	select {
	case <-timer:
	case <-wake:
	case <-o.ctx.Done():
	}
}

// tryRound runs a round unless the log has forked. It returns when the next is due, or zero if only
// a new call can bring work.
func (o *Operator) tryRound(s scope) (due time.Time, failure outage) {
	if fork := o.halted(); fork != nil {
		return time.Time{}, outage{err: fork, lastID: everyJob}
	}
	failure = outage{err: o.custody.beforeRound(), lastID: everyJob}
	if failure.err == nil {
		failure.err = o.recallPast()
	}
	if failure.err == nil {
		due, _, failure.err = o.round(s)
	}
	o.past.isInDoubt = errors.Is(failure.err, ErrUnreachable)
	if api.HasCode(failure.err, api.CodeRevokedKey) {
		failure = o.sendReveals(failure.err)
	}
	if errors.Is(failure.err, ErrFork) {
		o.halt(failure.err)
	}
	if refusal, ok := errors.AsType[*api.Error](failure.err); ok {
		failure.retryAfter = refusal.RetryAfter
	}
	return due, failure
}

// sendReveals sends what a revoked key still can: notes of nothing but reveals.
func (o *Operator) sendReveals(revoked error) outage {
	o.mu.Lock()
	s := scope{maxParcels: notesInFlight, lastID: o.lastID, revealsOnly: true}
	o.lanes.stirAll()
	o.mu.Unlock()
	defer func() {
		defer locked(&o.mu)()
		o.lanes.stirAll() // for the jobs that were passed over
	}()
	for {
		_, sent, err := o.round(s)
		if err != nil {
			return outage{err: err, lastID: s.lastID}
		}
		if !sent {
			return outage{err: revoked, lastID: s.lastID}
		}
	}
}

// noteOutage records how a round has ended, and returns the least pause before the next.
func (o *Operator) noteOutage(failure outage) time.Duration {
	size := o.client.log.Latest().Size
	defer locked(&o.mu)()
	o.logSize = max(o.logSize, size)
	before := o.outage
	o.outage = failure.err
	switch {
	case failure.err == nil && before != nil:
		o.logger.Info("the log takes statements again", "pending", o.queue.Len())
	case errors.Is(failure.err, ErrFork): // halt has logged the fork already
	case failure.err != nil && (before == nil || causeOf(before) != causeOf(failure.err)):
		o.logger.Warn("the log takes no statements now, so calls are being stored", "error", failure.err)
	}
	if failure.err == nil {
		return 0
	}
	close(o.stall)
	o.stall = make(chan struct{})
	return o.custody.stalled(failure)
}

// halt stops all sending: a receipt from a log with two histories proves nothing.
func (o *Operator) halt(fork error) {
	defer locked(&o.mu)()
	if o.fork == nil {
		o.fork = fork
		o.logger.Error("THE LOG HAS FORKED: nothing more is sent to it, and calls are being stored", "error", fork, "largest_size", o.logSize)
	}
}

func (o *Operator) halted() (fork error) {
	defer locked(&o.mu)()
	return o.fork
}

// cause tells outages apart without their words, which may change at every try.
type cause struct {
	problem trust.Problem
	code    api.Code
}

func causeOf(err error) (c cause) {
	if problem, ok := errors.AsType[*trust.Error](err); ok {
		c.problem = problem.Problem
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		c.code = refusal.Code
	}
	return c
}

// round sends what can be sent, and reports whether that was anything.
func (o *Operator) round(s scope) (due time.Time, sent bool, err error) {
	defer locked(&o.mu)()
	p, err := o.packAsking(s)
	if err != nil {
		return time.Time{}, false, err
	}
	if len(p.parcels) == 0 {
		if o.lanes.oldest() != nil {
			return time.Now(), false, nil
		}
		return o.nextAlarm(), false, nil
	}
	for _, j := range p.packed {
		j.state, j.attempt.askedAfresh = sending, false
	}

	o.mu.Unlock()
	var travelling sync.WaitGroup
	for _, parcel := range p.parcels {
		travelling.Go(func() { parcel.err = o.deliver(parcel) })
	}
	travelling.Wait()
	o.mu.Lock()

	for _, parcel := range p.parcels {
		if gravity(parcel.err) > gravity(err) {
			err = parcel.err
		}
	}
	for _, j := range p.packed {
		if j.state == sending {
			j.state = ready
			j.repeat.unsure = j.repeat.unsure || err != nil
			o.lanes.stir(j.in)
			if j.isUnwanted() {
				o.finish(j, nil, errGivenUp)
			}
		}
	}
	return time.Now(), true, err
}

// packAsking packs until no question is left. It lets go of mu while it asks the log.
func (o *Operator) packAsking(s scope) (*packing, error) {
	start := time.Now()
	s.lastID = min(s.lastID, o.lastID)
	o.ringAlarms(start)
	o.takeBackCarried()
	for o.askFailure == nil && o.ctx.Err() == nil {
		p := o.pack(start, s)
		if len(p.askers) == 0 {
			return p, nil
		}
		o.inquire(p.askers)
	}
	failure := cmp.Or(o.askFailure, o.ctx.Err())
	o.askFailure = nil
	return nil, failure
}

// gravity ranks the errors of a round's parcels, of which one decides what the sender does next.
func gravity(err error) int {
	refusal, refused := errors.AsType[*api.Error](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrFork):
		return 3
	case refused && refusal.RetryAfter > 0:
		return 2
	}
	return 1
}
