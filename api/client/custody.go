package client

import (
	"context"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
)

// custody decides what becomes of jobs that the log does not take at once.
type custody interface {
	// These are called with the operator's mu held.

	// original returns the queued job that a new one repeats, or nil.
	original(*job) *job
	// checkSalt holds a new job against what only a store can still know.
	checkSalt(*job) error
	queued(*job)
	finished(*job)
	// refused ends a job that cannot be logged as things stand, or holds it.
	refused(j *job, err error, outlook state)
	// stalled hears that a round has failed, and returns the least pause before the next.
	stalled(outage) time.Duration

	// These are called without it.

	// recall brings back what was known of a seed, if that is kept anywhere.
	recall(api.Hash)
	await(context.Context, ticket) (*api.Receipt, error)
	beforeRound() error
	logged([]*api.Receipt)
	afterRound(error)
}

// outage is a failure that is no job's fault: the log is down, has forked, or refuses the key.
type outage struct {
	err        error
	retryAfter time.Duration
	lastID     int64 // later jobs have yet to be tried
}

// callersCustody keeps nothing: a job that cannot be logged goes back to its caller as an error.
type callersCustody struct{ *Operator }

func (callersCustody) original(*job) *job    { return nil }
func (callersCustody) checkSalt(*job) error  { return nil }
func (callersCustody) queued(*job)           {}
func (callersCustody) finished(*job)         {}
func (callersCustody) recall(api.Hash)       {}
func (callersCustody) beforeRound() error    { return nil }
func (callersCustody) logged([]*api.Receipt) {}
func (callersCustody) afterRound(error)      {}

func (c callersCustody) refused(j *job, err error, _ state) { c.finish(j, nil, err) }

// stalled fails the jobs, unless the log has asked for a pause that they can sit out.
func (c callersCustody) stalled(failure outage) time.Duration {
	for j := range c.jobs(failure.lastID) {
		idle := min(time.Since(j.since), time.Since(c.progress))
		if failure.retryAfter == 0 || idle+failure.retryAfter > patience {
			c.finish(j, nil, failure.err)
		}
	}
	return failure.retryAfter
}

func (c callersCustody) await(ctx context.Context, t ticket) (*api.Receipt, error) {
	select {
	case <-t.changed:
	case <-ctx.Done():
	}
	defer locked(&c.mu)()
	defer c.giveUp(t.job)
	if t.job.state == done {
		return t.job.receipt, t.job.err
	}
	return nil, fmt.Errorf("no receipt came, so this may or may not be logged; repeating it is safe: %w", context.Cause(ctx))
}
