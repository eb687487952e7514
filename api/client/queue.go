package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"slices"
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

// waitUpTo waits for news of the job or of an outage, for at most so long from the ticket's issue.
func (t ticket) waitUpTo(ctx context.Context, limit time.Duration) {
	select {
	case <-t.changed:
		return // most calls of a batch, which then need no timer
	default:
	}
	timer := time.NewTimer(limit - time.Since(t.issued))
	defer timer.Stop()
	select {
	case <-t.changed:
	case <-t.stall:
	case <-timer.C:
	case <-ctx.Done():
	}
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

// recollect is expected for a call that has yet to be queued. It may read the disk, so mu must not be held.
func (o *Operator) recollect(hash api.Hash) seedFacts {
	inMemory := func() seedFacts {
		defer locked(&o.mu)()
		seed, _ := o.expected(hash)
		return seed
	}
	if seed := inMemory(); seed.rules != nil {
		return seed
	}
	o.custody.recall(hash)
	return inMemory()
}

func (o *Operator) enqueue(j *job) (ticket, error) {
	if o.ctx.Err() != nil {
		return ticket{}, api.Errorf(api.CodeUnavailable, "the outbox is closed")
	}
	if original := o.custody.original(j); original != nil {
		j = original
		o.release(j)
	} else if err := o.admit(j); err != nil {
		return ticket{}, err
	}
	j.callers++
	if j.changed == nil {
		j.changed = make(chan struct{})
	}
	t := ticket{job: j, changed: j.changed, stall: o.stall, issued: time.Now()}
	if j.in.head != nil && j.in.head.state == parked {
		j.notify() // its caller need not wait for what cannot come
	}
	o.wakeSender()
	return t, nil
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
		if err := o.custody.checkSalt(j); err != nil {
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
	if earlier := o.committing[j.Commits]; j.commits() && (earlier == nil || earlier.state == setAside) {
		o.committing[j.Commits] = j
	}
	if j.startsClientSeed() {
		o.lastStart[j.Hash] = j
	}
	if j.Salt != "" {
		o.salts[j.Hash] = append(o.salts[j.Hash], j)
	}
	o.lastID = j.id
	j.element = o.queue.PushBack(j)
	o.place(j)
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
	o.nudgeSender()
}

// nudgeSender ends the sleep of a sender that is running.
func (o *Operator) nudgeSender() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// release has a refused job tried again at once.
func (o *Operator) release(j *job) {
	if (j.state != waiting && !j.needsSomeone()) || j.Call == callDamaged {
		return
	}
	j.state = ready
	if j.in == nil {
		o.place(j)
	}
	o.lanes.stir(j.in)
}

// leaveLane lets the jobs that waited for one go on without it.
func (o *Operator) leaveLane(j *job) {
	o.lanes.leave(j)
	if j.Salt != "" {
		o.stirSeed(j.Hash)
	}
}

// giveUp ends a caller's claim on a job, and the job if nobody wants it any more.
func (o *Operator) giveUp(j *job) {
	j.callers--
	if j.isUnwanted() && j.state != sending && j.state != done {
		o.finish(j, nil, errGivenUp)
		o.nudgeSender()
	}
}

func (j *job) isUnwanted() bool { return j.callers == 0 && j.storage != promised }

var errGivenUp = errors.New("the caller has given up")

// finish takes a job out of the queue, and tells its callers.
func (o *Operator) finish(j *job, receipt *api.Receipt, err error) {
	o.queue.Remove(j.element)
	o.leaveLane(j)
	j.state, j.receipt, j.err = done, receipt, withCaution(err, j.caution)
	j.element, j.after = nil, nil
	if o.committing[j.Commits] == j {
		delete(o.committing, j.Commits)
	}
	if o.lastStart[j.Hash] == j {
		delete(o.lastStart, j.Hash)
	}
	if j.Salt != "" {
		if receipt == nil {
			o.known.lostSalts.put(j.Hash, struct{}{})
		}
		o.salts[j.Hash] = slices.DeleteFunc(o.salts[j.Hash], func(other *job) bool { return other == j })
		if len(o.salts[j.Hash]) == 0 {
			delete(o.salts, j.Hash)
		}
	}
	o.custody.finished(j)
	j.notify()
}
