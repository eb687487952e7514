package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/time/rate"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/cachefile"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// DefaultWait is how long a durable operator's call waits for its receipt.
const DefaultWait = time.Second

// silence is how long a log may go unheard before it could have been restored from a backup.
const silence = 5 * time.Second

// storelessWait is how long a call that cannot be stored waits for a slow log.
const storelessWait = 10 * time.Second

const warningsPerSecond, warningsAtOnce = 1, 100

// DurableOptions tunes a durable operator. The zero value is ready for use.
type DurableOptions struct {
	// Wait is how long a call waits for its receipt before it is stored. By default it is DefaultWait.
	Wait time.Duration
	// Logger hears of outages, forks and parked channels. By default it is slog's.
	Logger *slog.Logger
	// CacheFile keeps the last two hashes of each player's channel, so that a rotation needs no look-up, also after a
	// restart. It holds nothing secret, and may be deleted. By default there is none, and outbox.Open adds .cache to its path.
	CacheFile string
}

// Durable is an Operator whose calls outlive a crash and an outage of the log. A call that has no
// receipt in time is stored, and returns ErrPending.
//
// A stored call that the log then refuses parks its channel, and no other. A log that has lost
// entries or forked is sent nothing. Status shows both.
type Durable struct {
	*Operator

	store    Store
	wait     time.Duration
	warnings *rate.Limiter
	pairs    *cachefile.File // may be nil
	storeMu  sync.Mutex      // held across a write to the store; taken before mu

	// storeMu guards these.
	flushFailure  error
	flushFailedAt time.Time

	// The operator's mu guards these.
	byRequest  map[uint64]*job // by fingerprint, so that a repeat joins the original
	erase      []int64         // finished jobs that are still in the store
	forkStored bool

	unsavedPairs []pair

	namings         map[api.Hash]naming // by seed
	unstoredNamings []api.Hash
	namingsSwept    time.Time

	// Only the sender's goroutine uses these.
	recalled trust.Checkpoint // that of the newest stored receipt, until the log has shown that it extends it
	heardAt  time.Time        // when the log last showed its history; zero after a failure
}

// NewDurable returns an operator that first sends what the store holds. Most programs use outbox.Open.
func NewDurable(ctx context.Context, client *Client, signer note.Signer, store Store, options DurableOptions) (*Durable, error) {
	d := &Durable{Operator: NewOperator(client, signer), store: store, wait: cmp.Or(options.Wait, DefaultWait), byRequest: map[uint64]*job{}}
	d.custody, d.warnings = d, rate.NewLimiter(warningsPerSecond, warningsAtOnce)
	d.namings = map[api.Hash]naming{}
	d.logger = cmp.Or(options.Logger, slog.Default())
	if err := d.recallCheckpoint(ctx); err != nil {
		return nil, err
	}
	if err := store.Load(ctx, d.restore); err != nil {
		return nil, err
	}
	d.openPairs(options.CacheFile)
	_ = d.flush() // it only tidies up, and the status tells of a disk that fails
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
	_ = d.inquiries.Wait() // they never fail
	if d.pairs != nil {
		d.savePairs()
		_ = d.pairs.Close() // it is only a cache
	}
	return errors.Join(d.flush(), d.client.Flush())
}

// original returns the queued job that a call repeats. A start repeats only its seed's last start:
// if another came between, the player has changed back, and that must be logged anew.
func (d *Durable) original(j *job) *job {
	original := d.byRequest[j.fingerprint()]
	if original == nil || original.request != j.request || (j.startsClientSeed() && original != d.lastStart[j.Hash]) {
		return nil
	}
	return original
}

func (d *Durable) queued(j *job) { d.byRequest[j.fingerprint()] = j }

func (d *Durable) finished(j *job) {
	if d.byRequest[j.fingerprint()] == j {
		delete(d.byRequest, j.fingerprint())
	}
	if j.storage != unstored {
		d.erase = append(d.erase, j.id)
	}
	if j.receipt != nil {
		d.noteRound(j)
	}
	if j.receipt != nil && j.commits() {
		d.notePair(j.Commits)
	}
}

// await waits only so long for a job's end, and then stores the job. One that the log takes in time
// is durable there, and never costs a synced write.
func (d *Durable) await(ctx context.Context, t ticket) (*api.Receipt, error) {
	j := t.job
	t.waitUpTo(ctx, d.wait)
	defer locked(&d.mu)()
	defer d.giveUp(j)
	var notStored error
	if j.state != done && j.storage != promised {
		isRefused := j.err != nil
		d.mu.Unlock()
		notStored = d.flush()
		if notStored != nil && !isRefused { // only the log can take it now
			t.waitUpTo(ctx, storelessWait)
		}
		d.mu.Lock()
	}
	switch {
	case j.state == done || j.needsSomeone():
		return j.receipt, j.err
	case notStored == nil || j.storage == promised:
		j.storage = promised
		return nil, d.pendingError(j)
	case j.state == sending || j.repeat.unsure:
		return nil, diskError("no receipt came and the outbox cannot be written, so the call may or may not be logged: repeat it", notStored)
	}
	return nil, diskError("the outbox cannot be written, so the call was not taken: repeat it", notStored)
}

func (d *Durable) pendingError(j *job) error {
	why := "the log is slow, or an earlier call holds up the channel"
	if cause := cmp.Or(d.outage, j.err); cause != nil {
		why = cause.Error()
	}
	if d.isUnchecked(j) {
		return fmt.Errorf("%w, and %w: %s", ErrPending, ErrUnchecked, why)
	}
	return fmt.Errorf("%w: %s", ErrPending, why)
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
	if errors.Is(err, errSaltFirst) { // the start that is repeated may pass it
		outlook = waiting
	}
	j.state, j.err, j.attempt = outlook, withCaution(err, j.caution), attempt{}
	d.lanes.stir(j.in)
	switch outlook {
	case waiting:
		d.past.isStuck = true
		d.scheduleRetry(j)
		return
	case setAside:
		d.leaveLane(j)
		d.warnOfRefusal("a refused call is set aside, and its channel goes on", j)
	default:
		d.warnOfRefusal("a refused call has parked its channel", j)
	}
	j.notify()
}

// warnOfRefusal keeps thousands of stuck calls from flooding the program's log. The status has them all.
func (d *Durable) warnOfRefusal(message string, j *job) {
	if d.warnings.Allow() {
		d.logger.Warn(message, "id", j.id, "call", j.Call, "retrying", j.state == waiting, "error", j.err)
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
	d.savePairs()
	d.mu.Lock()
	untidy := len(d.erase)+len(d.unstoredNamings) > 0 || d.forkStored != (d.fork != nil)
	d.mu.Unlock()
	if untidy {
		_ = d.flush() // the status tells of a disk that fails, and the next round tries again
	}
}

// logged keeps receipts before any caller has them. If it cannot, they are good all the same.
func (d *Durable) logged(receipts []*api.Receipt) {
	store, keeps := d.store.(ReceiptStore)
	if !keeps {
		return
	}
	if err := store.KeepReceipts(context.WithoutCancel(d.ctx), receipts); err != nil {
		d.disk.fail(d.logger, fmt.Errorf("keeping receipts: %w", err))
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
