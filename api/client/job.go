package client

// How an Operator gets calls into the log
//
// A call that passes the checks which need no log (request.go, reveal.go) becomes a job, and joins one
// queue (queue.go). A single goroutine, the sender, works through that queue in rounds (send.go):
//
//  1. pack.go takes the jobs of the lanes that can move (lane.go), oldest first, and has plan.go turn each into statements.
//  2. If a plan needs a fact that is not known, inquire.go has ask.go look it up, and the packing is done again.
//     After a move, a job whose seeds have to be carried waits for that apart (carrier.go), and goes in a later round.
//  3. deliver.go signs and submits the parcels side by side, and shares out receipts and refusals.
//
// Calls that arrive during a round go in the next. That is all the batching there is: it has no timer.
//
// The terms:
//
//	request  what the caller asked for, with the numbers that it left open still open
//	job      a request in the queue
//	lane     the jobs of one channel. They go in order, and lanes do not wait for each other
//	plan     a job's statements for one attempt. If the log refuses its guess, it is made again
//	parcel   the plans that share one note, and so one signature and one entry
//	ticket   one caller's claim on a job. A durable operator's repeated call joins the first
//	guess    a number in a plan, such as a channel's next, that another process may have taken since
//	custody  what becomes of a job that the log does not take at once. A plain Operator hands its
//	         caller the error (custody.go), and a Durable stores it (durable.go)
//
// A job's states, of which the last row is a Durable's alone:
//
//	        asking
//	          ▲
//	          ▼
//	  ┌───▶ ready ◀──────────▶ sending ──────▶ done
//	  │                           │ refused
//	  │        ┌──────────────────┼─────────────────┐
//	  │        ▼                  ▼                 ▼
//	  └──── waiting            parked           setAside
//
// A job goes back from sending to ready after a wrong guess or an outage. The planner can refuse
// a ready job as the log would. Retry, or a repeat of the call, makes any refused job ready.
// The constants of type state say what each state means.

import (
	"container/list"
	"errors"
	"hash/maphash"
	"time"

	"github.com/seedlog/seedlog/api"
)

// state is where a job stands on its way to the log.
type state int

const (
	ready    state = iota // it goes as soon as its lane lets it
	asking                // a look-up for it is under way
	sending               // it is in a parcel of the round that is under way
	waiting               // it lacks what another process may yet log, or the log fails on it, and is tried again by itself
	parked                // it was refused, and holds up its lane until someone acts
	setAside              // it was refused, and its lane goes on without it
	done                  // it has left the queue, with a receipt or an error
)

// storage is how far a Durable has gone in keeping a job.
type storage int

const (
	unstored storage = iota
	stored
	promised // a caller has been told that it is stored, so only the log or Drop can end it
)

// job is a request on its way to the log. Once it is queued, the operator's mu guards it.
type job struct {
	request
	rules *rulesFacts // those that the caller named
	chain *chainPath

	requestSum uint64 // see fingerprint

	id      int64
	since   time.Time
	element *list.Element
	after   *job // an earlier job that commits its seed

	lane     api.Hash // its channel; while that is unknown, its seed's hash
	in       *lane    // nil once it is set aside or done
	isPlaced bool     // the log has shown that its seed is on that channel

	state    state
	isPacked bool // in the packing that is under way
	storage  storage
	callers  int
	changed  chan struct{} // closed when there is news for its callers

	draw    Draw // the round that it names, or that its salt is known to be the signature of
	attempt attempt
	repeat  repeat
	retry   retry

	// Of a rotation:
	revealed     bool // its reveal has gone ahead of the rest
	withoutStart bool // the log has no room for its start

	isImport  bool // nobody is shown its receipt
	wasLogged bool // its receipt is of an earlier entry, which witnesses may have seen

	caution string // about what it has signed in a note that got no receipt
	receipt *api.Receipt
	err     error // why it is done without a receipt, or why it was last refused
}

// attempt is what a job has been through since it was last refused.
type attempt struct {
	askedOpened, askedSeed, askedSuccessor, askedPredecessor, askedPast, askedAfresh, askedBefore bool // look-ups that have been made for it

	askedSalt bool // of a chain that awaits one: see seedFacts
	askedBack int  // how many of the seeds before its own have been looked up

	outdated bool // the log has refused a guess, so it is asked afresh
	guesses  int
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint stands for the request, which is too large a key for a map.
func (j *job) fingerprint() uint64 {
	if j.requestSum == 0 {
		j.requestSum = maphash.Comparable(fingerprintSeed, j.request)
	}
	return j.requestSum
}

// channel is the job's lane, or while that is unknown, the channel that its tag names.
func (j *job) channel() api.Hash {
	if j.lane == j.Hash {
		return j.Channel
	}
	return j.lane
}

// needsSomeone reports whether the job stays where it is until Retry or Drop.
func (j *job) needsSomeone() bool { return j.state == parked || j.state == setAside }

// awaitsCommit reports whether an earlier job has yet to commit its seed.
func (j *job) awaitsCommit() bool { return j.after != nil && j.after.in != nil }

// isUnanswered reports whether it was last held up by the log's own failure.
func (j *job) isUnanswered() bool { return j.err != nil && errors.Is(j.err, errUnanswered) }

func (j *job) notify() {
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
}
