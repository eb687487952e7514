// Package log is the transparency log: a group-commit sequencer and its read side, over a Store.
//
// One goroutine sequences. It takes all waiting submissions, runs them through the ledger, and
// commits their entries with a new checkpoint in one transaction. Then it raises the high-water
// mark, and only then does anyone see the checkpoint. There is no timer: a round starts as soon as
// the last one ends, so rounds grow with the load.
//
// Several processes may share a store. Each round starts under the store's write lock by replaying
// what others have added. The same replay loads a log, and settles a commit of unknown outcome.
// A second goroutine, the follower, runs it between rounds, so no reader waits for the write lock.
// A third, the indexer, merges the index and asks for its manifests (indexer.go).
//
// Three things keep it from signing a fork or a wrong time:
//
//   - The mark (mark.go) is the size and root that it last showed, kept apart from the database.
//   - A refusal (standing.go) is a witness's word that the database is not current. It stops the log for good.
//   - A hold (hold.go) is a passing doubt, of the witnesses, the clock or the signer. Reads go on.
package log

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/sync/singleflight"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Sizes of the caches. A tile takes 16 KiB, and a full batch about 11 KiB.
const (
	cachedTiles   = 2048
	cachedEntries = 512
	freshTiles    = 32 // of one round, whose receipts need them at once
)

// Config says what a log is made of.
type Config struct {
	Store     Store
	Key       api.Key // its name is the log's origin
	Signer    note.Signer
	Registrar api.Key // the key that may sign the first entry
	Mark      Mark
	Index     string // the folder of this process's index; by default a temporary one

	Manifests Pace // by default DefaultPace

	// Poll, if above zero, says that other processes add to the store, and how often to look.
	Poll time.Duration

	// Guard, if it is not nil, may keep a round from signing. It is given the time, and that of the last entry.
	Guard func(now, lastEntry time.Time) *Hold
	// ReadIfRefused opens a database that has a Refusal too. Nothing is signed in it all the same.
	ReadIfRefused bool

	// BeforeRead, if it is not nil, hears how many entries a request is about to read, and may refuse it.
	BeforeRead func(ctx context.Context, entries int) error

	Now     func() time.Time // by default time.Now
	Logger  *slog.Logger     // by default none
	OnRound func(RoundStats) // may be nil; runs in the sequencer
}

// Log is an open log. It is safe for concurrent use.
type Log struct {
	config   Config
	identity Identity

	// turn is held by whoever extends the ledger and the tree, until that is published or rolled
	// back: the sequencer while it has the store's write lock, or else the follower.
	turn sync.Mutex
	machine
	settled snapshot // as far as the ledger has come; ahead of published only while a replay is unfinished

	published atomic.Pointer[snapshot]
	cosigned  atomic.Pointer[trust.Checkpoint]
	status    atomic.Pointer[Status]
	signer    signerHealth
	damage    atomic.Pointer[DamageError]
	lastStamp atomic.Pointer[madeStamp]
	stamping  singleflight.Group

	queue    queue
	follower *follower
	indexer  indexer
	tiles    *lru.Cache[tiles.ID, *tiles.Tile]
	entries  *lru.Cache[uint64, []byte]

	stop    context.CancelCauseFunc
	stopped chan struct{}
	err     error // why it stopped; set before stopped is closed
}

// snapshot is the log at one checkpoint. Once published it never changes.
type snapshot struct {
	tree       tiles.Tree
	checkpoint trust.Checkpoint
	lastTime   time.Time    // of the last entry
	filled     []tiles.Full // the last tiles that it has completed, until publish caches them
	superseded chan struct{}

	manifest       uint64    // the index of the last, or 0
	manifestSeen   time.Time // when this process took that
	uncoveredSince time.Time // when it took the first entry after that; zero for those from before its start
}

// Create starts an empty log in the store.
func Create(ctx context.Context, config Config) error {
	checkpoint, err := sign(config, tiles.Tree{})
	if err != nil {
		return err
	}
	return config.Store.Create(ctx, Head{Identity: NewIdentity(config.Key), Checkpoint: checkpoint.Raw})
}

// Open loads a log and starts its sequencer. It refuses a store that is damaged, that belongs to
// another key, that is behind the high-water mark, or that a witness has refused.
func Open(ctx context.Context, config Config) (*Log, error) {
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Guard == nil {
		config.Guard = func(_, _ time.Time) *Hold { return nil }
	}
	if config.BeforeRead == nil {
		config.BeforeRead = func(context.Context, int) error { return nil }
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	config.Manifests = cmp.Or(config.Manifests, DefaultPace)
	l := &Log{config: config, follower: newFollower(), stopped: make(chan struct{})}
	l.queue.init()
	l.tiles, _ = lru.New[tiles.ID, *tiles.Tile](cachedTiles) // fails only for a size below 1
	l.entries, _ = lru.New[uint64, []byte](cachedEntries)
	l.indexer.editions, _ = lru.New[uint64, index.Edition](keptEditions)
	l.indexer.wake = make(chan struct{}, 1)
	if err := l.load(ctx); err != nil {
		if l.archive != nil {
			l.archive.Close()
		}
		return nil, err
	}
	ctx, l.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	go l.probeSigner(ctx) // not waited for, as a key service may hang
	go func() {
		var running sync.WaitGroup
		running.Go(func() { l.follow(ctx) })
		running.Go(func() { l.index(ctx) })
		running.Go(func() { l.keepSaved(ctx) })
		l.sequence(ctx)
		running.Wait()
		l.closeIndex()
		l.err = context.Cause(ctx)
		close(l.stopped)
	}()
	return l, nil
}

var errClosed = errors.New("the log is shutting down")

// Close lets the current round end, and stops the sequencer. It closes neither store nor mark.
func (l *Log) Close() {
	l.stop(errClosed)
	<-l.stopped
}

// Halt stops the log for a reason that makes it unsafe to sign again.
func (l *Log) Halt(reason error) { l.stop(reason) }

// Stopped is closed when the sequencer has ended.
func (l *Log) Stopped() <-chan struct{} { return l.stopped }

// Err returns what stopped the sequencer, or nil if it runs or was closed.
func (l *Log) Err() error {
	select {
	case <-l.stopped:
		if !errors.Is(l.err, errClosed) {
			return l.err
		}
	default:
	}
	return nil
}

// Key returns the log's key, whose name is its origin.
func (l *Log) Key() api.Key { return l.config.Key }

// Frozen reports whether the log has been made read-only.
func (l *Log) Frozen() bool { return l.status.Load().Frozen }

// Latest returns the newest checkpoint, and a channel that is closed when there is a newer one.
func (l *Log) Latest() (trust.Checkpoint, <-chan struct{}) {
	now := l.published.Load()
	return now.checkpoint, now.superseded
}

// Cosigned returns the newest checkpoint that witnesses have cosigned, if there is one.
func (l *Log) Cosigned() (trust.Checkpoint, bool) {
	if c := l.cosigned.Load(); c != nil {
		return *c, true
	}
	return trust.Checkpoint{}, false
}

// Current returns the checkpoint to serve: the cosigned one where it is the newest or where the
// reader needs witnesses, and otherwise the newest.
func (l *Log) Current(witnessed bool) trust.Checkpoint {
	cosigned, exists := l.Cosigned()
	latest, _ := l.Latest()
	if exists && (witnessed || cosigned.Size == latest.Size) {
		return cosigned
	}
	return latest
}
