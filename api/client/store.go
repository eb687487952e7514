package client

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
)

// Store keeps the calls that a durable operator has accepted. One operator has it to itself, and
// makes one call at a time. Package outbox has one on SQLite.
type Store interface {
	// Load visits every record, by rising id.
	Load(ctx context.Context, visit func(Record) error) error
	// Update adds records and removes others, all or nothing, and returns once that is durable. It
	// may be repeated after an error.
	Update(ctx context.Context, add []Record, remove []int64) error
}

// Record is one stored call, under the id 0 the mark of a fork, and below that a round which awaits its salt.
// Its data may hold a tag and a client seed, and never a live seed.
type Record struct {
	ID   int64
	Data []byte
}

// ReceiptStore is a Store that also keeps the newest receipts. Each holds its entry, so a log that
// has lost its disk can be made whole from them.
type ReceiptStore interface {
	Store
	// KeepReceipts is given the receipts of every note, before any caller has them. Its calls may
	// overlap with each other and with Update, and may repeat a receipt.
	KeepReceipts(ctx context.Context, receipts []*api.Receipt) error
	// LastReceipt returns the receipt of the newest entry, or nil.
	LastReceipt(ctx context.Context) (*api.Receipt, error)
}

// change is what the store lacks.
type change struct {
	jobs       []*job
	namings    map[api.Hash]naming
	remove     []int64
	markFork   error
	unmarkFork bool
}

// flushPause keeps each of many callers from trying to write all their calls to a disk that has just failed.
const flushPause = 50 * time.Millisecond

// flush brings the store up to date with the whole queue, so that callers share one write and no
// call is stored ahead of an earlier one.
func (d *Durable) flush() error {
	defer locked(&d.storeMu)()
	if time.Since(d.flushFailedAt) < flushPause {
		return d.flushFailure
	}
	c := d.takeChange()
	err := d.write(c)
	defer locked(&d.mu)()
	if err == nil {
		d.forkStored = (d.forkStored || c.markFork != nil) && !c.unmarkFork
		return nil
	}
	d.erase = append(d.erase, c.remove...)
	d.unstoredNamings = slices.AppendSeq(d.unstoredNamings, maps.Keys(c.namings))
	for _, j := range c.jobs {
		j.storage = unstored
	}
	d.disk.fail(d.logger, err)
	d.flushFailure, d.flushFailedAt = err, time.Now()
	return err
}

func (d *Durable) takeChange() change {
	defer locked(&d.mu)()
	c := change{namings: map[api.Hash]naming{}, remove: d.erase, unmarkFork: d.forkStored && d.fork == nil}
	for _, hash := range d.unstoredNamings {
		if n, isKept := d.namings[hash]; isKept {
			c.namings[hash] = n
		}
	}
	d.erase, d.unstoredNamings = nil, nil
	if !d.forkStored {
		c.markFork = d.fork
	}
	for element := d.queue.Back(); element != nil && element.Value.(*job).storage == unstored; element = element.Prev() {
		j := element.Value.(*job)
		j.storage = stored
		c.jobs = append(c.jobs, j)
	}
	slices.Reverse(c.jobs)
	return c
}

func (d *Durable) write(c change) error {
	records := make(map[int64]record, len(c.jobs))
	if c.markFork != nil {
		records[forkID] = record{Fork: c.markFork.Error(), Since: time.Now()}
	}
	for hash, n := range c.namings {
		records[n.id] = n.record(hash)
	}
	for _, j := range c.jobs {
		records[j.id] = j.record()
	}
	add := make([]Record, len(records))
	for i, id := range slices.Sorted(maps.Keys(records)) {
		var err error
		if add[i], err = d.encode(id, records[id]); err != nil {
			return err
		}
	}
	remove := c.remove
	if c.unmarkFork {
		remove = append(remove, forkID)
	}
	if len(add)+len(remove) == 0 {
		return nil
	}
	return d.store.Update(context.WithoutCancel(d.ctx), add, remove)
}
