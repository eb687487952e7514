package client

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// Look-ups run beside the sender, which waits for them only so long. One that is slow or fails then holds up
// the jobs that asked, and no others.

const (
	inquiriesInFlight = 16

	// shortWait is for jobs that hold their lanes while they ask. Waiting for them only keeps notes full.
	shortWait = 100 * time.Millisecond
	// longWait is for jobs whose channel is unknown, as a later job might be of the same one and pass them.
	longWait = 2 * time.Second
)

// errUnanswered marks a failure of the log that concerns one job alone, such as a damaged entry.
var errUnanswered = errors.New("the log fails on this call, though it is up")

// asker is a job with the questions that its plan needs answered.
type asker struct {
	job *job
	questions
}

// waitFor returns how long the sender waits for a job's answers.
func (o *Operator) waitFor(a asker) time.Duration {
	switch j := a.job; {
	case o.outage != nil: // there may be nothing else to show whether that is over
		return longWait
	case j.err != nil: // it was passed when it was refused
		return 0
	case a.needCarrying(): // it goes in a later round
		return 0
	case j.in.isChannel, j.chain != nil: // a long chain takes seconds to check
		return shortWait
	}
	return longWait
}

// inquiry is the look-ups of some jobs. The operator's mu guards it.
type inquiry struct {
	askers  []asker
	wait    time.Duration
	ended   chan struct{}
	isCarry bool
	isLapse bool // the sender has gone on without it
}

// inquire starts the look-ups for a packing's askers, and lets go of mu while it waits for them.
func (o *Operator) inquire(askers []asker) {
	var inquiries, carries []*inquiry
	for _, a := range askers {
		wait := o.waitFor(a)
		if a.needCarrying() {
			carries = append(carries, o.carriers.enlist(a, wait))
			continue
		}
		at := slices.IndexFunc(inquiries, func(q *inquiry) bool { return q.wait == wait })
		if at < 0 {
			at, inquiries = len(inquiries), append(inquiries, &inquiry{wait: wait, ended: make(chan struct{})})
		}
		inquiries[at].askers = append(inquiries[at].askers, a)
	}
	hired := o.carriers.hire()
	o.mu.Unlock()
	start := time.Now()
	for range hired {
		o.inquiries.Go(func() error {
			o.runCarries()
			return nil
		})
	}
	for _, q := range inquiries {
		o.inquiries.Go(func() error {
			o.run(q)
			return nil
		})
	}
	for _, q := range append(slices.Compact(carries), inquiries...) {
		o.sleep(time.After(q.wait-time.Since(start)), q.ended)
	}
	o.mu.Lock()
	for _, q := range inquiries {
		q.isLapse = true
	}
}

func (o *Operator) run(q *inquiry) {
	defer close(q.ended)
	rest, outage := o.answer(q, q.askers)
	if outage == nil {
		return
	}
	defer locked(&o.mu)()
	o.callOffCarries() // they would meet it too
	o.endAsking(q, rest, func(j *job) {
		o.askFailure = outage
		j.forgetAsking()
	})
}

// forgetAsking is for a job whose questions got no answer, which would pass for a "not found".
func (j *job) forgetAsking() { j.attempt = attempt{guesses: j.attempt.guesses} }

// answer asks for all the askers at once. If that fails while the logs are up, it halves them until it has found
// those at fault. After an outage it returns the askers that are left.
func (o *Operator) answer(q *inquiry, askers []asker) (rest []asker, outage error) {
	all := newQuestions()
	for _, a := range askers {
		all.add(a.questions)
	}
	err := o.ask(o.ctx, all)
	if err != nil && o.isOutage(err) {
		return askers, err
	}
	if err != nil && len(askers) > 1 {
		half := len(askers) / 2
		if rest, outage = o.answer(q, askers[:half]); outage != nil {
			return askers[half-len(rest):], outage
		}
		return o.answer(q, askers[half:])
	}
	defer locked(&o.mu)()
	if err == nil && q.isCarry {
		o.carriers.carried = append(o.carriers.carried, askers...)
		o.nudgeSender()
		return nil, nil
	}
	o.endAsking(q, askers, func(j *job) {
		switch {
		case api.HasCode(err, api.CodeRefused):
			o.custody.refused(j, fmt.Errorf("the seeds in play cannot be carried from the frozen log: %w", err), parked)
		case err != nil:
			o.custody.refused(j, fmt.Errorf("%w: %w", errUnanswered, err), waiting)
		}
	})
	return nil, nil
}

// endAsking hands jobs back to the sender, each with a last word.
func (o *Operator) endAsking(q *inquiry, askers []asker, then func(*job)) {
	for _, a := range askers {
		if j := a.job; j.state == asking {
			j.state = ready
			o.lanes.stir(j.in)
			then(j)
		}
	}
	if q.isLapse || q.isCarry {
		o.nudgeSender()
	}
}

// isOutage reports whether the failure of a look-up, or of a carry, would befall any other too.
func (o *Operator) isOutage(err error) bool {
	forAll := []api.Code{api.CodeUnknownKey, api.CodeRevokedKey, api.CodeBadSignature, api.CodeFrozen, api.CodeBehind, api.CodeRateLimited}
	switch {
	case api.HasCode(err, api.CodeRefused):
		return false
	case errors.Is(err, ErrFork), errors.Is(err, ErrStale), slices.ContainsFunc(forAll, func(code api.Code) bool { return api.HasCode(err, code) }):
		return true
	}
	for _, log := range o.past.logs {
		if _, err := log.Operator(remote.ProvenBy(o.ctx, log), o.Name()); err != nil {
			return true
		}
	}
	_, err = o.client.log.Unwitnessed().Checkpoint(o.ctx)
	return err != nil
}
