package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/trust"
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

const (
	// recordVersion 2 adds the mark of a fork, a chain's first logged game, what a start follows, rounds, and commits ahead.
	recordVersion = 2
	forkID        = 0
)

// record is the stored form of a job, a fork or a naming.
type record struct {
	Version  int    `json:"version"`
	Operator string `json:"operator"`
	Origin   string `json:"origin"`
	Fork     string `json:"fork,omitempty"`

	request
	Since      time.Time  `json:"since"`
	Tag        []byte     `json:"tag,omitempty"` // bytes, as JSON would alter a string that is not UTF-8
	ClientSeed []byte     `json:"client_seed,omitempty"`
	Document   string     `json:"document,omitempty"`
	Chain      *chainPath `json:"chain,omitempty"`
	LogSize    uint64     `json:"log_size,omitzero"`
	Follows    api.Hash   `json:"follows,omitzero"`
}

func (d *Durable) encode(id int64, r record) (Record, error) {
	r.Version, r.Operator, r.Origin = recordVersion, d.Name(), d.client.Origin()
	data, err := json.Marshal(r)
	return Record{ID: id, Data: data}, err
}

// record reads only fields that never change once the job is queued.
func (j *job) record() record {
	return record{
		request: j.request, Since: j.since, Tag: []byte(j.tag), ClientSeed: []byte(j.clientSeed), Chain: j.chain,
		LogSize: j.repeat.logSize, Follows: j.repeat.follows, Document: j.rules.ownDocument(),
	}
}

var errDamaged = errors.New("is damaged: make the call again from your own records, and drop this one")

func (from Record) decode() (r record, _ error) {
	err := json.Unmarshal(from.Data, &r)
	switch {
	case r.Version > recordVersion:
		return r, fmt.Errorf("stored call %d has format version %d, and this program knows up to %d: upgrade the program",
			from.ID, r.Version, recordVersion)
	case err != nil || r.Version < 1:
		return record{request: request{Call: callDamaged}, Since: time.Now()}, fmt.Errorf("stored call %d %w", from.ID, errDamaged)
	}
	return r, nil
}

// Call returns the call that a record holds, for a store that no operator has open. It is false for other records.
func (from Record) Call() (call PendingCall, isCall bool, _ error) {
	if from.ID <= forkID {
		return call, false, nil
	}
	r, err := from.decode()
	call = r.asPending(from.ID, r.Since)
	if errors.Is(err, errDamaged) {
		call.Reason, err = err.Error(), nil
	}
	return call, true, err
}

func (d *Durable) restore(from Record) error {
	r, err := from.decode()
	policy := d.client.log.Policy()
	switch {
	case from.ID < forkID:
		d.restoreNaming(from.ID, r)
		return nil
	case errors.Is(err, errDamaged) && from.ID > forkID:
		j := &job{request: r.request, id: from.ID, since: r.Since, storage: promised}
		d.push(j)
		d.refused(j, err, setAside)
		return nil
	case err != nil:
		return err
	case r.Fork != "":
		d.restoreFork(r)
		return nil
	case r.Operator != d.Name():
		return fmt.Errorf("it holds calls of %s: run as that operator until they are sent, or use another outbox", r.Operator)
	case policy.Age(r.Origin) < policy.Age(d.client.Origin()):
		return fmt.Errorf("it holds calls for the log %s: go back to that log, or trust a policy that lists it below its successor", r.Origin)
	case r.Origin != d.client.Origin():
		d.past.inherited, r.LogSize = r.Origin, 0
	}
	j := &job{request: r.request, chain: r.Chain, id: from.ID, since: r.Since, storage: promised}
	j.tag, j.clientSeed = string(r.Tag), string(r.ClientSeed)
	j.repeat = repeat{logSize: r.LogSize, follows: r.Follows, unsure: true}
	j.rules, err = d.restoreRules(r)
	if err != nil {
		return fmt.Errorf("the rules of stored call %d: %w", from.ID, err)
	}
	d.push(j)
	return nil
}

// restoreFork halts the operator, unless it has moved to another log. Then the first flush removes the mark.
func (d *Durable) restoreFork(r record) {
	d.forkStored = true
	if r.Origin == d.client.Origin() {
		d.halt(trust.ErrFork.Errorf("%s", r.Fork))
		d.outage = d.fork
	}
}

// restoreNaming lets go of one that it cannot use: the log has the round too.
func (d *Durable) restoreNaming(id int64, r record) {
	rules, _ := d.restoreRules(r)
	if _, isKept := d.namings[r.Hash]; isKept || rules == nil || r.Operator != d.Name() || time.Since(r.Since) > namingLife {
		d.erase = append(d.erase, id)
		return
	}
	d.namings[r.Hash] = naming{id: id, round: r.Round, due: r.Since, rules: rules}
}

func (d *Durable) restoreRules(r record) (*rulesFacts, error) {
	if facts := d.known.builtinOrSeen(r.Rules); facts != nil || r.Rules == (api.Hash{}) {
		return facts, nil
	}
	rules, err := derive.Parse([]byte(r.Document))
	if err != nil {
		return nil, err
	}
	d.known.rules[r.Rules] = factsOf(rules)
	return d.known.rules[r.Rules], nil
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
