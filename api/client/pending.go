package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
)

// Standing says why a call is still pending.
type Standing string

// The standings of a pending call.
const (
	Queued   Standing = "queued"   // it waits for the log, or for an earlier call on its channel
	Retrying Standing = "retrying" // it was refused or failed on, and is tried again by itself
	Held     Standing = "parked"   // it was refused, and stays until it is retried or dropped
)

// PendingCall is a stored call that is not yet logged. It holds no tag, no client seed and no seed but the one that it was to reveal.
type PendingCall struct {
	ID       int64     `json:"id"`
	Call     string    `json:"call"`
	Hash     api.Hash  `json:"hash"`             // zero if it turned out to be a live seed
	Channel  api.Hash  `json:"channel,omitzero"` // unless that is unknown
	Since    time.Time `json:"since"`
	Standing Standing  `json:"state,omitzero"` // "" if it was read from a store
	Reason   string    `json:"reason,omitzero"`

	// These are as the caller gave them.
	Next       api.Hash `json:"next,omitzero"`
	Seq        *uint64  `json:"seq,omitzero"`
	Rules      api.Hash `json:"rules,omitzero"`
	RevealBy   string   `json:"reveal_by,omitzero"` // as ParseDeadline reads it
	Ahead      bool     `json:"ahead,omitzero"`
	Round      uint64   `json:"round,omitzero"`
	Nonce      *uint64  `json:"nonce,omitzero"`
	Salt       string   `json:"salt,omitzero"`
	Client     api.Hash `json:"client_digest,omitzero"` // of a start
	LoggedFrom uint64   `json:"logged_from,omitzero"`
	Seed       string   `json:"seed,omitzero"` // the one to reveal, unless it turned out to be live
	Bets       *int64   `json:"bets,omitzero"`
	Abandoned  string   `json:"abandoned,omitzero"` // the reason
}

func (r *request) asPending(id int64, since time.Time) PendingCall {
	call := PendingCall{
		ID: id, Call: r.Call, Hash: r.Hash, Channel: r.Channel, Since: since.UTC(), Seq: r.Seq.pointer(), Rules: r.Rules, Ahead: r.Ahead,
		Round: r.Round, Nonce: r.Nonce.pointer(), Salt: r.Salt, Client: r.Client, LoggedFrom: r.LoggedFrom, Seed: r.Seed, Abandoned: string(r.Reason),
	}
	if r.Call == callRotate {
		call.Next = r.Commits
	}
	if r.RevealWithin != 0 {
		call.RevealBy = r.RevealWithin.String()
	} else if r.RevealBy != 0 {
		call.RevealBy = time.Unix(r.RevealBy, 0).UTC().Format(time.RFC3339)
	}
	if r.reveals() && r.Bets != api.Uncounted {
		call.Bets = new(r.Bets)
	}
	return call
}

func (j *job) asPending() PendingCall {
	call := j.request.asPending(j.id, j.since)
	call.Standing, call.Channel = j.standing(), j.knownChannel()
	if j.err != nil {
		call.Reason = j.err.Error()
	}
	if errors.Is(j.err, ErrSwapped) {
		call.Hash = api.Hash{}
	}
	if errors.Is(j.err, ErrOutOfTurn) {
		call.Seed = ""
	}
	return call
}

func (j *job) standing() Standing {
	switch {
	case j.needsSomeone():
		return Held
	case j.err != nil:
		return Retrying
	}
	return Queued
}

// knownChannel returns the job's channel, or zero.
func (j *job) knownChannel() api.Hash {
	if j.isPlaced || (j.in != nil && j.in.isChannel) {
		return j.lane
	}
	return j.Channel
}

// Selection picks the pending calls that meet all of its fields which are set.
type Selection struct {
	All      bool // must be set to act on every call, so that a forgotten field cannot
	IDs      []int64
	Standing Standing
	Call     string   // such as "reveal"
	Hash     api.Hash // of the seed that the call is about, or that a rotation commits
	Channel  api.Hash
	Before   time.Time // calls that came in before this

	isRefused bool
}

// Matcher returns the test of whether a call is selected. It refuses a Selection that is empty or could match nothing.
func (s Selection) Matcher() (func(PendingCall) bool, error) {
	var none api.Hash
	switch {
	case !s.All && s.IDs == nil && s.Standing == "" && s.Call == "" && s.Hash == none && s.Channel == none && s.Before.IsZero():
		return nil, badRequest("say which calls are meant, or that all are")
	case !slices.Contains([]Standing{"", Queued, Retrying, Held}, s.Standing):
		return nil, badRequest(fmt.Sprintf("a pending call's state is %s, %s or %s", Queued, Retrying, Held))
	case s.Call != "" && !slices.Contains(everyCall, s.Call):
		return nil, badRequest(fmt.Sprintf("a call is one of %v", everyCall))
	}
	ids := slices.Sorted(slices.Values(s.IDs))
	return func(call PendingCall) bool {
		_, isListed := slices.BinarySearch(ids, call.ID)
		return (s.IDs == nil || isListed) && cmp.Or(s.Standing, call.Standing) == call.Standing && cmp.Or(s.Call, call.Call) == call.Call &&
			(s.Hash == none || s.Hash == call.Hash || s.Hash == call.Next) && cmp.Or(s.Channel, call.Channel) == call.Channel &&
			(s.Before.IsZero() || call.Since.Before(s.Before)) && (!s.isRefused || call.Standing != Queued)
	}, nil
}

// jobsAtATime is how many jobs a listing goes through before other calls get their turn.
const jobsAtATime = 1024

// Pending visits the stored calls of a selection, oldest first, until visit fails. It needs no log.
func (d *Durable) Pending(s Selection, visit func(PendingCall) error) error {
	matches, err := s.Matcher()
	if err != nil {
		return err
	}
	d.mu.Lock()
	all := slices.AppendSeq(make([]*job, 0, d.queue.Len()), d.jobs(everyJob))
	d.mu.Unlock()
	for part := range slices.Chunk(all, jobsAtATime) {
		for _, call := range d.stillPending(part) {
			if !matches(call) {
				continue
			}
			if err := visit(call); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Durable) stillPending(jobs []*job) (calls []PendingCall) {
	defer locked(&d.mu)()
	for _, j := range jobs {
		if j.state != done && j.storage == promised {
			calls = append(calls, j.asPending())
		}
	}
	return calls
}

// selected returns the stored jobs of a selection. Act on them before letting go of mu, or one may go out because another has gone.
func (d *Durable) selected(s Selection) (jobs []*job, _ error) {
	matches, err := s.Matcher()
	if err != nil {
		return nil, err
	}
	lastID := int64(everyJob)
	if len(s.IDs) > 0 {
		lastID = slices.Max(s.IDs)
	}
	for j := range d.jobs(lastID) {
		if j.storage == promised && matches(j.asPending()) {
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

// RetryAll sends the refused calls of a selection again, and returns how many those are.
func (d *Durable) RetryAll(s Selection) (retried int, _ error) {
	defer locked(&d.mu)()
	selected, err := d.selected(s)
	for _, j := range selected {
		if j.err != nil && j.Call != callDamaged {
			d.release(j)
			retried++
		}
	}
	if retried > 0 {
		d.wakeSender()
	}
	return retried, err
}

// DropAll gives up the calls of a selection for good, and lets those behind them go on. It needs no log. Busy counts
// the calls that stay because they are on their way right now. A call whose answer was lost may be logged all the same.
func (d *Durable) DropAll(s Selection) (dropped, busy int, _ error) {
	d.mu.Lock()
	selected, err := d.selected(s)
	for _, j := range selected {
		if j.state == sending {
			busy++
			continue
		}
		d.finish(j, nil, errors.Join(errDropped, j.err))
		dropped++
	}
	d.nudgeSender()
	d.mu.Unlock()
	if dropped == 0 {
		return 0, busy, err
	}
	d.logger.Warn("pending calls were dropped", "count", dropped)
	if err := d.flush(); err != nil {
		return dropped, busy, diskError("the calls are dropped, but a restart would bring them back until the outbox can be written", err)
	}
	return dropped, busy, nil
}

var errDropped = badRequest("the call was dropped from the outbox")

// Retry sends a parked call again. If it is refused again, it is parked again.
func (d *Durable) Retry(id int64) error {
	retried, err := d.RetryAll(Selection{IDs: []int64{id}})
	if err == nil && retried == 0 {
		return notParked(id)
	}
	return err
}

// Drop gives up a parked call for good, and lets the calls behind it go on.
func (d *Durable) Drop(id int64) error {
	dropped, busy, err := d.DropAll(Selection{IDs: []int64{id}, isRefused: true})
	switch {
	case err != nil || dropped > 0:
		return err
	case busy > 0:
		return &api.Error{Code: api.CodeUnavailable, RetryAfter: time.Second, Message: "the call is being tried right now: drop it again in a moment"}
	}
	return notParked(id)
}

func notParked(id int64) error {
	return api.Errorf(api.CodeNotFound, "no call with the id %d is parked: see the status", id)
}
