package client

import (
	"container/list"
	"time"

	"github.com/seedlog/seedlog/api"
)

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
	since   time.Time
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

func (j *job) isHeld() bool   { return j.err != nil }
func (j *job) isParked() bool { return j.isHeld() && j.hold.retryAt.IsZero() }

func (j *job) notify() {
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
}
