package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// MaxPending is the most calls that an operator holds. It refuses more as unavailable.
const MaxPending = 1 << 20

// ticket is one caller's claim on a job.
type ticket struct {
	job     *job
	changed <-chan struct{} // closed when there is news of the job
	stall   <-chan struct{} // closed when a round fails
	issued  time.Time
}

// do queues a job and waits for its end. The error that it takes is the one from making the job.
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
	return o.custody.await(ctx, t)
}

// expected returns what is known of a seed that is logged, or that a queued job will commit.
func (o *Operator) expected(hash api.Hash) (seed seedFacts, by *job) {
	seed, found := o.known.seeds.get(hash)
	by = o.committing[hash]
	if found || by == nil {
		return seed, nil
	}
	return seedFacts{channel: by.Channel, rules: by.rules}, by
}

func (o *Operator) enqueue(j *job) (ticket, error) {
	if o.ctx.Err() != nil {
		return ticket{}, api.Errorf(api.CodeUnavailable, "the outbox is closed")
	}
	if original := o.custody.original(j); original != nil {
		j = original
		j.release()
	} else if err := o.admit(j); err != nil {
		return ticket{}, err
	}
	j.callers++
	if j.changed == nil {
		j.changed = make(chan struct{})
	}
	o.wakeSender()
	return ticket{job: j, changed: j.changed, stall: o.stall, issued: time.Now()}, nil
}

// admit queues a new job, unless what is known already speaks against it.
func (o *Operator) admit(j *job) error {
	if o.queue.Len() >= MaxPending {
		message := fmt.Sprintf("%d calls are waiting for the log, so this one was not taken: send it again later", MaxPending)
		return &api.Error{Code: api.CodeUnavailable, RetryAfter: lastProbe, Message: message}
	}
	if j.commits() && o.isLiveSeed(j.Commits) {
		return ErrSwapped
	}
	if j.Call != callCommit {
		seed, by := o.expected(j.Hash)
		if seed.rules == nil && by == nil && o.isLiveSeed(j.Hash) {
			return ErrSwapped
		}
		if err := j.fits(seed); err != nil {
			return err
		}
	}
	j.id, j.since = o.lastID+1, time.Now()
	if j.startsClientSeed() {
		j.repeat.logSize = o.logSize
		if last := o.lastStart[j.Hash]; last != nil {
			j.repeat.follows = last.Client
		}
	}
	o.push(j)
	return nil
}

// openedBy returns the commitments that a supposed hash would open, were it a seed in hexadecimal.
func openedBy(hash api.Hash) [2]api.Hash {
	var text [2 * len(hash)]byte
	hex.Encode(text[:], hash[:])
	return [2]api.Hash{sha256.Sum256(text[:]), sha256.Sum256(hash[:])}
}

// isLiveSeed reports whether a supposed hash opens a known commitment, and so must not be sent.
func (o *Operator) isLiveSeed(hash api.Hash) bool {
	for _, opened := range openedBy(hash) {
		if seed, by := o.expected(opened); by != nil || (seed.rules != nil && seed.rules.envelope.Kind == derive.Pair) {
			return true
		}
	}
	return false
}

func (o *Operator) push(j *job) {
	if j.Call != callCommit {
		_, j.after = o.expected(j.Hash)
	}
	if j.commits() && o.committing[j.Commits] == nil {
		o.committing[j.Commits] = j
	}
	if j.startsClientSeed() {
		o.lastStart[j.Hash] = j
	}
	o.lastID = j.id
	j.element = o.queue.PushBack(j)
	o.custody.queued(j)
}

// jobs lists the queue from its oldest job up to an id. The loop may finish the job that it is given.
func (o *Operator) jobs(lastID int64) iter.Seq[*job] {
	return func(yield func(*job) bool) {
		for element := o.queue.Front(); element != nil; {
			j := element.Value.(*job)
			element = element.Next()
			if j.id > lastID || !yield(j) {
				return
			}
		}
	}
}

func (o *Operator) wakeSender() {
	if !o.running {
		o.running = true
		o.sender.Go(o.send)
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// finish takes a job out of the queue, and tells its callers.
func (o *Operator) finish(j *job, receipt *api.Receipt, err error) {
	o.queue.Remove(j.element)
	j.state, j.receipt, j.err = done, receipt, err
	j.element, j.after = nil, nil
	if o.committing[j.Commits] == j {
		delete(o.committing, j.Commits)
	}
	if o.lastStart[j.Hash] == j {
		delete(o.lastStart, j.Hash)
	}
	o.custody.finished(j)
	j.notify()
}
