package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// MaxPending is the most calls that an operator holds. It refuses more as unavailable.
const MaxPending = 1 << 20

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
	} else if err := o.admit(j); err != nil {
		return ticket{}, err
	}
	if j.callers++; j.changed == nil {
		j.changed = make(chan struct{})
	}
	o.wakeSender()
	return ticket{j, j.changed, o.stalled, time.Now().Add(o.wait)}, nil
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
	j.err, j.asked, j.guesses, j.hold = err, asked{}, 0, hold{since: time.Now(), pause: pause, lane: j.lane, next: last.next, warned: warn || j.hold.warned}
	if mayPass {
		j.hold.retryAt = time.Now().Add(pause)
	} else {
		j.notify()
	}
}
