package client

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/seedlog/seedlog/api"
)

const (
	notesInFlight = 32
	// While the log is down it is tried at rising intervals, and sooner when a call comes in.
	firstProbe = 100 * time.Millisecond
	lastProbe  = 5 * time.Second
	// patience is how long an operator with no store obeys Retry-After, with nothing logged, before its calls fail.
	// No pause is longer, so a proxy that asks for an hour does not hold up an outbox for that long.
	patience = 30 * time.Second
)

// send runs rounds for as long as there are jobs. What arrives during one goes in the next.
func (o *Operator) send() {
	probes := &backoff.ExponentialBackOff{InitialInterval: firstProbe, MaxInterval: lastProbe, Multiplier: 2, RandomizationFactor: 0.2}
	for maxParcels := notesInFlight; o.ctx.Err() == nil; {
		due, err := o.round(maxParcels)
		if o.ctx.Err() != nil {
			return
		}
		var retryAfter time.Duration
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			retryAfter = refusal.RetryAfter
		}
		o.noteOutage(err, retryAfter)
		o.tidyStore()
		if maxParcels = notesInFlight; err == nil {
			probes.Reset()
		} else {
			maxParcels, due = 1, time.Now().Add(probes.NextBackOff())
			if o.store != nil || retryAfter > 0 {
				o.sleep(time.After(min(max(retryAfter, firstProbe), patience)), nil)
			}
		}
		o.mu.Lock()
		o.sending = o.queue.Len() > 0
		more := o.sending
		o.mu.Unlock()
		switch {
		case !more:
			return
		case due.IsZero():
			o.sleep(nil, o.wake)
		case time.Until(due) > 0:
			o.sleep(time.After(time.Until(due)), o.wake)
		}
	}
}

func (o *Operator) sleep(timer <-chan time.Time, wake <-chan struct{}) {
	select {
	case <-timer:
	case <-wake:
	case <-o.ctx.Done():
	}
}

// noteOutage deals with an error that is no job's fault: the log is down, or refuses the key.
func (o *Operator) noteOutage(err error, retryAfter time.Duration) {
	defer locked(&o.mu)()
	switch {
	case err == nil && o.outage != nil:
		o.logger.Info("the log takes statements again", "pending", o.queue.Len())
	case err != nil && o.outage == nil:
		o.logger.Warn("the log takes no statements now, so calls are being stored", "error", err)
	}
	if o.outage = err; err == nil {
		return
	}
	close(o.stalled)
	o.stalled = make(chan struct{})
	for element := o.queue.Front(); element != nil && o.store == nil; {
		j := element.Value.(*job)
		if element = element.Next(); retryAfter == 0 || min(time.Since(j.since), time.Since(o.progress))+retryAfter > patience {
			o.finish(j, nil, err)
		}
	}
}

// round sends what can be sent. It returns when the next round is due, or zero if only a new call
// can bring work.
func (o *Operator) round(maxParcels int) (due time.Time, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	start, lastID := time.Now(), o.lastID
	p := o.pack(start, lastID, maxParcels)
	for p.questions.count() > 0 {
		o.mu.Unlock()
		err = o.ask(o.ctx, p.questions)
		o.mu.Lock()
		if err != nil {
			for _, j := range p.askers {
				j.asked = asked{} // or the failure would pass for a "not found"
			}
			return due, err
		}
		p = o.pack(start, lastID, maxParcels)
	}
	if len(p.parcels) == 0 {
		return p.due, nil
	}

	var travelling sync.WaitGroup
	for _, parcel := range p.parcels {
		for _, planned := range parcel.plans {
			planned.job.round = o.rounds
		}
		travelling.Go(func() { parcel.err = o.deliver(parcel) })
	}
	o.mu.Unlock()
	travelling.Wait()
	o.mu.Lock()
	o.rounds++
	for _, parcel := range p.parcels {
		if refusal, ok := errors.AsType[*api.Error](parcel.err); ok && refusal.RetryAfter > 0 {
			err = parcel.err
		}
		err = cmp.Or(err, parcel.err)
	}
	return time.Now(), err
}
