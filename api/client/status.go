package client

import (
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
	Disk     string    `json:"disk,omitempty"`   // why a write to the store or the StateDir has failed within the last minute
	Pending  int       `json:"pending"`          // calls that are not yet logged, parked ones included
	Oldest   time.Time `json:"oldest,omitzero"`  // when the first of them came in
	Parked   []Parked  `json:"parked"`           // the oldest thousand

	// Of the pending calls, these are tried again by themselves, and these need Retry or Drop. Pending lists them all.
	RetryingCount int `json:"retrying_count"`
	ParkedCount   int `json:"parked_count"`
	// OldestQueued is when the first call came in that is not refused, nor behind one that is. It waits for the log alone.
	OldestQueued time.Time `json:"oldest_queued,omitzero"`

	// LargestSize is the most entries that the log has been seen to sign for. A restored log needs as many.
	LargestSize uint64 `json:"largest_size"`
}

// Parked is a stored call that was refused. Later calls on its channel wait behind it, unless
// it is damaged, a start for which its seed has no room, a round that it is too late for, or a commit with a bad tag.
type Parked struct {
	ID      int64     `json:"id"`
	Call    string    `json:"call"`
	Hash    api.Hash  `json:"hash"`             // zero if it turned out to be a live seed
	Channel api.Hash  `json:"channel,omitzero"` // unless the seed is unknown
	Since   time.Time `json:"since"`
	Reason  string    `json:"reason"`
	// Retrying says that it lacks a commit or a salt which another process may yet log, or that the log fails
	// on it, so it is tried again by itself. Otherwise it stays until Retry or Drop.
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
	status.Disk = d.disk.lately()
	placeOf := map[*lane]int{} // in Parked, of the last refused call that holds up a lane
	for j := range d.jobs(everyJob) {
		if status.Oldest.IsZero() {
			status.Oldest = j.since.UTC()
		}
		at, isBehind := placeOf[j.in]
		switch {
		case j.err != nil && j.storage == promised:
			status.countRefused(j)
			if j.in != nil {
				placeOf[j.in] = status.RetryingCount + status.ParkedCount - 1
			}
		case isBehind && at < maxListed:
			status.Parked[at].Behind++
		case !isBehind && status.OldestQueued.IsZero():
			status.OldestQueued = j.since.UTC()
		}
	}
	return status
}

func (s *OutboxStatus) countRefused(j *job) {
	if j.needsSomeone() {
		s.ParkedCount++
	} else {
		s.RetryingCount++
	}
	if len(s.Parked) < maxListed {
		s.Parked = append(s.Parked, j.asParked())
	}
}

// FrozenLog returns the log's origin, and whether it has refused the last call for being frozen. The calls stay in the
// store, and go out once that is opened under a policy that lists a successor above this log.
func (d *Durable) FrozenLog() (origin string, isFrozen bool) {
	defer locked(&d.mu)()
	return d.client.Origin(), api.HasCode(d.outage, api.CodeFrozen)
}

func (j *job) asParked() Parked {
	call := j.asPending()
	return Parked{
		ID: call.ID, Call: call.Call, Hash: call.Hash, Channel: call.Channel, Since: call.Since, Reason: call.Reason, Retrying: call.Standing == Retrying,
	}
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
	if err := d.flush(); err != nil {
		return diskError("the halt is lifted, but a restart would bring it back until the outbox can be written", err)
	}
	return nil
}
