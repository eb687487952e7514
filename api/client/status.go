package client

import (
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
)

// maxListed is the most parked calls that an OutboxStatus lists.
const maxListed = 1000

// OutboxStatus says what a durable operator still holds.
type OutboxStatus struct {
	Operator string    `json:"operator"`
	Log      string    `json:"log"`
	Outage   string    `json:"outage,omitempty"` // why the last attempt to send failed
	Fork     string    `json:"fork,omitempty"`   // why nothing is sent until Resume
	Pending  int       `json:"pending"`          // calls that are not yet logged, parked ones included
	Oldest   time.Time `json:"oldest,omitzero"`  // when the first of them came in
	Parked   []Parked  `json:"parked"`           // the oldest thousand

	// LargestSize is the most entries that the log has been seen to sign for. A restored log needs as many.
	LargestSize uint64 `json:"largest_size"`
}

// Parked is a stored call that was refused. Later calls on its channel wait behind it, unless
// it is a start for which its seed has no room, or a round that it is too late for.
type Parked struct {
	ID      int64     `json:"id"`
	Call    string    `json:"call"`
	Hash    api.Hash  `json:"hash"`             // zero if it turned out to be a live seed
	Channel api.Hash  `json:"channel,omitzero"` // unless the seed is unknown
	Since   time.Time `json:"since"`
	Reason  string    `json:"reason"`
	// Retrying says that it lacks a commit or a salt which another process may yet log, so it is tried again
	// by itself. Otherwise it stays until Retry or Drop.
	Retrying bool `json:"retrying"`
	Behind   int  `json:"behind"` // how many calls wait behind it
}

// Status reports on the calls that are not yet logged.
func (d *Durable) Status() OutboxStatus {
	defer locked(&d.mu)()
	status := OutboxStatus{Operator: d.Name(), Log: d.client.Origin(), Pending: d.queue.Len(), Parked: []Parked{}, LargestSize: d.logSize}
	if d.outage != nil {
		status.Outage = d.outage.Error()
	}
	if d.fork != nil {
		status.Fork = d.fork.Error()
	}
	placeOf := map[api.Hash]int{} // of the last parked call that holds up a lane
	for j := range d.jobs(everyJob) {
		if status.Oldest.IsZero() {
			status.Oldest = j.since.UTC()
		}
		if j.err != nil && j.storage == promised && len(status.Parked) < maxListed {
			if j.state != setAside {
				placeOf[j.lane] = len(status.Parked)
			}
			status.Parked = append(status.Parked, j.asParked())
		} else if at, found := placeOf[j.lane]; found {
			status.Parked[at].Behind++
		}
	}
	return status
}

// FrozenLog returns the log's origin, and whether it has refused the last call for being frozen. The calls stay in the
// store, and go out once that is opened under a policy that lists a successor above this log.
func (d *Durable) FrozenLog() (origin string, isFrozen bool) {
	defer locked(&d.mu)()
	return d.client.Origin(), api.HasCode(d.outage, api.CodeFrozen)
}

func (j *job) asParked() Parked {
	call := Parked{ID: j.id, Call: j.Call, Hash: j.Hash, Since: j.since.UTC(), Reason: j.err.Error(), Retrying: !j.needsSomeone()}
	if errors.Is(j.err, ErrSwapped) {
		call.Hash = api.Hash{}
	}
	if j.lane != j.Hash {
		call.Channel = j.lane
	}
	return call
}

// Resume ends the halt after a fork, for when the log's owner has put back the history that this
// operator has receipts for. That is checked before anything is sent, and if it is not so, the halt returns.
func (d *Durable) Resume() error {
	d.mu.Lock()
	if d.fork != nil {
		d.fork, d.outage = nil, nil
		d.logger.Warn("the halt after the log's fork was lifted")
		d.wakeSender()
	}
	d.mu.Unlock()
	return d.flush()
}

// Retry sends a parked call again. If it is refused again, it is parked again.
func (d *Durable) Retry(id int64) error {
	defer locked(&d.mu)()
	j, err := d.refusedJob(id)
	if err == nil {
		j.release()
		d.wakeSender()
	}
	return err
}

// Drop gives up a parked call for good, and lets the calls behind it go on.
func (d *Durable) Drop(id int64) error {
	d.mu.Lock()
	j, err := d.refusedJob(id)
	if err == nil && j.state == sending {
		const message = "the call is being tried right now: drop it again in a moment"
		err = &api.Error{Code: api.CodeUnavailable, RetryAfter: time.Second, Message: message}
	}
	if err == nil {
		d.logger.Warn("a parked call was dropped", "id", id, "call", j.Call)
		d.finish(j, nil, errors.Join(badRequest("the call was dropped from the outbox"), j.err))
		d.wakeSender()
	}
	d.mu.Unlock()
	if err != nil {
		return err
	}
	return d.flush()
}

func (d *Durable) refusedJob(id int64) (*job, error) {
	for j := range d.jobs(id) {
		if j.id == id && j.err != nil {
			return j, nil
		}
	}
	return nil, api.Errorf(api.CodeNotFound, "no call with the id %d is parked: see the status", id)
}
