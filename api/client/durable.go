package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// DefaultWait is how long a durable operator's call waits for its receipt.
const DefaultWait = time.Second

const (
	// Pauses before a waiting job is tried again.
	firstRetry = 20 * time.Millisecond
	lastRetry  = 2 * time.Second
	warnAfter  = 10 * time.Second

	// silence is how long a log may go unheard before it could have been restored from a backup.
	silence = 5 * time.Second
)

// DurableOptions tunes a durable operator. The zero value is ready for use.
type DurableOptions struct {
	// Wait is how long a call waits for its receipt before it is stored. By default it is DefaultWait.
	Wait time.Duration
	// Logger hears of outages, forks and parked channels. By default it is slog's.
	Logger *slog.Logger
}

// Durable is an Operator whose calls outlive a crash and an outage of the log. A call that has no
// receipt in time is stored, and returns ErrPending.
//
// A stored call that the log then refuses parks its channel, and no other. A log that has lost
// entries or forked is sent nothing. Status shows both.
type Durable struct {
	*Operator

	store   Store
	wait    time.Duration
	storeMu sync.Mutex // held across a write to the store; taken before mu

	// The operator's mu guards these.
	byRequest  map[request]*job // so that a repeat joins the original
	erase      []int64          // finished jobs that are still in the store
	forkStored bool

	// Only the sender's goroutine uses these.
	recalled trust.Checkpoint // that of the newest stored receipt, until the log has shown that it extends it
	heardAt  time.Time        // when the log last showed its history; zero after a failure

	losesReceipts atomic.Bool
}

// NewDurable returns an operator that first sends what the store holds. Most programs use outbox.Open.
func NewDurable(ctx context.Context, client *Client, signer note.Signer, store Store, options DurableOptions) (*Durable, error) {
	d := &Durable{Operator: NewOperator(client, signer), store: store, wait: cmp.Or(options.Wait, DefaultWait), byRequest: map[request]*job{}}
	d.custody = d
	d.logger = cmp.Or(options.Logger, slog.Default())
	if err := d.recallCheckpoint(ctx); err != nil {
		return nil, err
	}
	if err := store.Load(ctx, d.restore); err != nil {
		return nil, err
	}
	if err := d.flush(); err != nil {
		return nil, err
	}
	defer locked(&d.mu)()
	// An id that someone has read in a status must not come to mean another call after a restart.
	d.lastID = max(d.lastID, time.Now().UnixMicro())
	if d.queue.Len() > 0 {
		d.wakeSender()
	}
	return d, nil
}

// Close stops sending, and leaves the store to the caller. Stored calls go out after the next start.
func (d *Durable) Close() error {
	d.mu.Lock()
	d.cancel()
	d.mu.Unlock()
	d.sender.Wait()
	return errors.Join(d.flush(), d.client.Flush())
}

// original returns the queued job that a call repeats. A start repeats only its seed's last start:
// if another came between, the player has changed back, and that must be logged anew.
func (d *Durable) original(j *job) *job {
	original := d.byRequest[j.request]
	if j.startsClientSeed() && original != d.lastStart[j.Hash] {
		return nil
	}
	return original
}

func (d *Durable) queued(j *job) { d.byRequest[j.request] = j }

func (d *Durable) finished(j *job) {
	if d.byRequest[j.request] == j {
		delete(d.byRequest, j.request)
	}
	if j.storage != unstored {
		d.erase = append(d.erase, j.id)
	}
}

// await waits only so long for a job's end, and then stores the job. One that the log takes in time
// is durable there, and never costs a synced write.
func (d *Durable) await(ctx context.Context, t ticket) (*api.Receipt, error) {
	j := t.job
	timer := time.NewTimer(d.wait - time.Since(t.issued))
	defer timer.Stop()
	select {
	case <-t.changed:
	case <-t.stall:
	case <-timer.C:
	case <-ctx.Done():
	}
	defer locked(&d.mu)()
	var notStored error
	if j.state != done && j.storage != promised {
		d.mu.Unlock()
		notStored = d.flush()
		d.mu.Lock()
	}
	j.callers--
	switch {
	case j.state == done || j.needsSomeone():
		return j.receipt, j.err
	case notStored != nil && j.storage != promised:
		return nil, notStored
	}
	j.storage = promised
	if why := cmp.Or(d.outage, j.err); why != nil {
		return nil, fmt.Errorf("%w: %s", ErrPending, why.Error())
	}
	return nil, fmt.Errorf("%w: the log is slow, or an earlier call holds up the channel", ErrPending)
}

// refused ends a job whose caller is there to hear of it, unless waiting may help.
func (d *Durable) refused(j *job, err error, outlook state) {
	if d.past.isCutOff() && mayRestOnPast(err) {
		err, outlook = d.past.explain(err), waiting
	}
	if outlook != waiting && j.storage != promised {
		d.finish(j, nil, err)
		return
	}
	j.state, j.err, j.attempt = outlook, err, attempt{}
	switch outlook {
	case waiting:
		d.past.isStuck = true
		d.scheduleRetry(j)
		return
	case setAside:
		d.logger.Warn("a refused call is set aside, and its channel goes on", "id", j.id, "call", j.Call, "error", err)
	default:
		d.logger.Warn("a refused call has parked its channel", "id", j.id, "call", j.Call, "retrying", false, "error", err)
	}
	j.notify()
}

func (d *Durable) scheduleRetry(j *job) {
	last, _ := d.known.tips.get(j.channel())
	pause := min(max(2*j.retry.pause, firstRetry), lastRetry)
	if last.next > j.retry.nextSeq {
		pause = firstRetry // the channel moves, so two outboxes may be taking turns on it
	}
	now := time.Now()
	j.retry = retry{refusedAt: now, dueAt: now.Add(pause), pause: pause, lane: j.lane, nextSeq: last.next, warned: j.retry.warned}
	if !j.retry.warned && pause == lastRetry && now.Sub(j.since) > warnAfter {
		j.retry.warned = true
		d.logger.Warn("a refused call has parked its channel", "id", j.id, "call", j.Call, "retrying", true, "error", j.err)
	}
}

func (d *Durable) stalled(failure outage) time.Duration { return max(failure.retryAfter, firstProbe) }

// beforeRound makes sure that a log which may have been restored still has all that it has signed
// for. If it has not, the first note that it took would fork it.
func (d *Durable) beforeRound() error {
	d.mu.Lock()
	nothingAtStake := d.logSize == 0 || d.queue.Len() == 0
	heardLately := !d.heardAt.IsZero() && min(time.Since(d.heardAt), time.Since(d.progress)) < silence
	d.mu.Unlock()
	if nothingAtStake || heardLately {
		return nil
	}
	log := d.client.log.Unwitnessed()
	if d.recalled.Size > 0 {
		if err := log.Accept(d.ctx, d.recalled); err != nil {
			return err
		}
		d.recalled = trust.Checkpoint{}
	}
	if _, err := log.Checkpoint(d.ctx); err != nil {
		return err
	}
	d.heardAt = time.Now()
	return nil
}

// afterRound stores a fork, and removes finished jobs. One that a crash leaves behind is sent again,
// to no effect.
func (d *Durable) afterRound(failure error) {
	if failure != nil {
		d.heardAt = time.Time{}
	}
	d.mu.Lock()
	untidy := len(d.erase) > 0 || d.forkStored != (d.fork != nil)
	d.mu.Unlock()
	if !untidy {
		return
	}
	if err := d.flush(); err != nil {
		d.logger.Error("the outbox is out of date", "error", err)
	}
}

// logged keeps receipts before any caller has them. If it cannot, they are good all the same.
func (d *Durable) logged(receipts []*api.Receipt) {
	store, keeps := d.store.(ReceiptStore)
	if !keeps {
		return
	}
	err := store.KeepReceipts(context.WithoutCancel(d.ctx), receipts)
	if lostBefore := d.losesReceipts.Swap(err != nil); err != nil && !lostBefore {
		d.logger.Error("the outbox cannot keep its receipts", "error", err)
	}
}

// recallCheckpoint takes up the newest stored receipt, unless that is from another log.
func (d *Durable) recallCheckpoint(ctx context.Context) error {
	store, keeps := d.store.(ReceiptStore)
	if !keeps {
		return nil
	}
	receipt, err := store.LastReceipt(ctx)
	if err != nil || receipt == nil {
		return err
	}
	checkpoint, untrusted := d.client.log.Policy().WithoutQuorum().OpenCheckpoint(receipt.Checkpoint)
	if untrusted == nil && checkpoint.Origin == d.client.Origin() {
		d.recalled = checkpoint
		d.logSize = max(d.logSize, checkpoint.Size)
	}
	return nil
}
