package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// DefaultWait is how long a durable operator's call waits for its receipt.
const DefaultWait = time.Second

// Store keeps the calls that a durable operator has accepted. One operator has it to itself, and
// makes one call at a time. Package outbox has one on SQLite.
type Store interface {
	// Load visits every record, by rising id.
	Load(ctx context.Context, visit func(Record) error) error
	// Update adds records and removes others, all or nothing, and returns once that is durable. It
	// may be repeated after an error.
	Update(ctx context.Context, add []Record, remove []int64) error
}

// Record is one stored call. Its data may hold a tag and a client seed, and never a live seed.
type Record struct {
	ID   int64
	Data []byte
}

// DurableOptions tunes a durable operator. The zero value is ready for use.
type DurableOptions struct {
	// Wait is how long a call waits for its receipt before it is stored. By default it is DefaultWait.
	Wait time.Duration
	// Logger hears of outages and parked channels. By default it is slog's.
	Logger *slog.Logger
}

// Durable is an Operator whose calls outlive a crash and an outage of the log. A call that has no
// receipt in time is stored, and returns ErrPending.
//
// A stored call that the log then refuses parks its channel, and no other: see Status.
type Durable struct{ *Operator }

// NewDurable returns an operator that first sends what the store holds.
func NewDurable(ctx context.Context, client *Client, signer note.Signer, store Store, options DurableOptions) (*Durable, error) {
	o := NewOperator(client, signer)
	o.store, o.wait, o.logger = store, cmp.Or(options.Wait, DefaultWait), cmp.Or(options.Logger, slog.Default())
	if err := store.Load(ctx, o.restore); err != nil {
		return nil, err
	}
	defer locked(&o.mu)()
	// An id that someone has read in a status must not come to mean another call after a restart.
	o.lastID = max(o.lastID, time.Now().UnixMicro())
	o.wakeSender()
	return &Durable{o}, nil
}

// Close stops sending, and leaves the store to the caller. Stored calls go out after the next start.
func (d *Durable) Close() error {
	d.mu.Lock()
	d.cancel()
	d.mu.Unlock()
	d.sender.Wait()
	return errors.Join(d.flush(), d.client.Flush())
}

const recordVersion = 1

// record is the stored form of a job.
type record struct {
	Version int `json:"version"`
	request
	Since      time.Time  `json:"since"`
	Operator   string     `json:"operator"`
	Origin     string     `json:"origin"`
	Tag        []byte     `json:"tag,omitempty"` // bytes, as JSON would alter a string that is not UTF-8
	ClientSeed []byte     `json:"client_seed,omitempty"`
	Document   string     `json:"document,omitempty"`
	Chain      *chainPath `json:"chain,omitempty"`
}

func (o *Operator) recordOf(j *job) (Record, error) {
	r := record{
		Version: recordVersion, request: j.request, Since: j.since, Operator: o.Name(), Origin: o.client.Origin(),
		Tag: []byte(j.tag), ClientSeed: []byte(j.clientSeed), Chain: j.chain,
	}
	if j.rules != nil && !j.rules.parsed.IsBuiltin() {
		r.Document = string(j.rules.parsed.Document())
	}
	data, err := json.Marshal(r)
	return Record{j.id, data}, err
}

func (o *Operator) restore(stored Record) (err error) {
	var r record
	switch err := json.Unmarshal(stored.Data, &r); {
	case r.Version > recordVersion:
		return fmt.Errorf("stored call %d has format version %d, and this program knows up to %d: upgrade the program", stored.ID, r.Version, recordVersion)
	case err != nil || r.Version < 1:
		return fmt.Errorf("stored call %d is damaged: put back a copy of the outbox", stored.ID)
	case r.Operator != o.Name() || r.Origin != o.client.Origin():
		return fmt.Errorf("it holds calls of %s for the log %s: run as that operator until they are sent, or use another outbox", r.Operator, r.Origin)
	}
	j := &job{request: r.request, chain: r.Chain, id: stored.ID, since: r.Since, stored: true, accepted: true}
	j.tag, j.clientSeed = string(r.Tag), string(r.ClientSeed)
	if j.rules = o.known.rules[j.Rules]; j.rules == nil && j.Rules != (api.Hash{}) {
		rules, builtin := derive.BuiltinByID(j.Rules)
		if !builtin {
			if rules, err = derive.Parse([]byte(r.Document)); err != nil {
				return fmt.Errorf("the rules of stored call %d: %w", stored.ID, err)
			}
		}
		j.rules = factsOf(rules)
		o.known.rules[j.Rules] = j.rules
	}
	o.push(j)
	return nil
}

// flush brings the store up to date with the whole queue, so that callers share one write and no
// call is stored ahead of an earlier one.
func (o *Operator) flush() error {
	defer locked(&o.storeMu)()
	o.mu.Lock()
	var fresh []*job
	for element := o.queue.Back(); element != nil && !element.Value.(*job).stored; element = element.Prev() {
		j := element.Value.(*job)
		fresh, j.stored = append(fresh, j), true
	}
	remove := o.erase
	o.erase = nil
	o.mu.Unlock()
	if len(fresh)+len(remove) == 0 {
		return nil
	}

	var err error
	add := make([]Record, len(fresh))
	for i := 0; i < len(fresh) && err == nil; i++ {
		add[i], err = o.recordOf(fresh[len(fresh)-1-i])
	}
	if err == nil {
		err = o.store.Update(context.WithoutCancel(o.ctx), add, remove)
	}
	if err == nil {
		return nil
	}
	defer locked(&o.mu)()
	o.erase = append(o.erase, remove...)
	for _, j := range fresh {
		j.stored = false
	}
	return fmt.Errorf("the outbox cannot be written, so the call was not taken: %w", err)
}

// tidyStore removes finished jobs. One that a crash leaves behind is sent again, to no effect.
func (o *Operator) tidyStore() {
	o.mu.Lock()
	untidy := len(o.erase) > 0
	o.mu.Unlock()
	if !untidy {
		return
	}
	if err := o.flush(); err != nil {
		o.logger.Error("logged calls stay in the outbox", "error", err)
	}
}
