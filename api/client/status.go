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
	Pending  int       `json:"pending"`          // calls that are not yet logged, parked ones included
	Oldest   time.Time `json:"oldest,omitzero"`  // when the first of them came in
	Parked   []Parked  `json:"parked"`           // the oldest thousand
}

// Parked is a stored call that was refused. Later calls on its channel wait behind it.
type Parked struct {
	ID      int64     `json:"id"`
	Call    string    `json:"call"`
	Hash    api.Hash  `json:"hash"`             // zero if it turned out to be a live seed
	Channel api.Hash  `json:"channel,omitzero"` // unless the seed is unknown
	Since   time.Time `json:"since"`
	Reason  string    `json:"reason"`
	// Retrying says that it lacks a commit which another process may yet log, so it is tried again
	// by itself. Otherwise it stays until Retry or Drop.
	Retrying bool `json:"retrying"`
	Behind   int  `json:"behind"` // how many calls wait behind it
}

// Status reports on the calls that are not yet logged.
func (d *Durable) Status() OutboxStatus {
	defer locked(&d.mu)()
	status := OutboxStatus{Operator: d.Name(), Log: d.client.Origin(), Pending: d.queue.Len(), Parked: []Parked{}}
	if d.outage != nil {
		status.Outage = d.outage.Error()
	}
	placeOf := map[api.Hash]int{} // of a lane's last parked call
	for element := d.queue.Front(); element != nil; element = element.Next() {
		j := element.Value.(*job)
		if status.Oldest.IsZero() {
			status.Oldest = j.since.UTC()
		}
		if j.isHeld() && j.accepted && len(status.Parked) < maxListed {
			parked := Parked{ID: j.id, Call: j.Call, Hash: j.Hash, Since: j.since.UTC(), Reason: j.err.Error(), Retrying: !j.isParked()}
			if errors.Is(j.err, ErrSwapped) {
				parked.Hash = api.Hash{}
			}
			if j.lane != j.Hash {
				parked.Channel = j.lane
			}
			placeOf[j.lane], status.Parked = len(status.Parked), append(status.Parked, parked)
		} else if at, found := placeOf[j.lane]; found {
			status.Parked[at].Behind++
		}
	}
	return status
}

// Retry sends a parked call again. If it is refused again, it is parked again.
func (d *Durable) Retry(id int64) error {
	defer locked(&d.mu)()
	j, err := d.parked(id)
	if err == nil {
		j.release()
		d.wakeSender()
	}
	return err
}

// Drop gives up a parked call for good, and lets the calls behind it go on.
func (d *Durable) Drop(id int64) error {
	d.mu.Lock()
	j, err := d.parked(id)
	if err == nil && j.round == d.rounds {
		err = &api.Error{Code: api.CodeUnavailable, RetryAfter: time.Second, Message: "the call is being tried right now: drop it again in a moment"}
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

func (d *Durable) parked(id int64) (*job, error) {
	for element := d.queue.Front(); element != nil; element = element.Next() {
		if j := element.Value.(*job); j.id == id && j.isHeld() {
			return j, nil
		}
	}
	return nil, api.Errorf(api.CodeNotFound, "no call with the id %d is parked: see the status", id)
}
