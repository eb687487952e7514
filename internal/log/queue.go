package log

import (
	"sync"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Bounds on the notes that wait for the next round. They bound a round's memory and time too.
const (
	MaxQueuedBytes         = 16 << 20
	MaxQueuedBytesOfSigner = MaxQueuedBytes / 4
	requestOverhead        = 1 << 10 // what a waiting request weighs beyond its note
)

// request is one submission. The sequencer fills in the rest before it closes the pool's done.
type request struct {
	batch *ledger.Batch // nil for the indexer's, which only asks for a round
	since uint64        // the size that its sender says it has seen

	result ledger.Result
	entry  []byte // nil unless the batch became an entry
	index  uint64
	err    error
}

// pool is the requests of one round.
type pool struct {
	requests []*request
	bytes    int
	bySigner map[string]int
	opened   time.Time // when the first request joined
	done     chan struct{}
}

type queue struct {
	mu      sync.Mutex
	waiting *pool
	wake    chan struct{}
}

func (q *queue) init() {
	q.wake = make(chan struct{}, 1)
	q.take()
}

// join adds a request to the next round, and returns a channel that is closed when that has ended.
func (q *queue) join(r *request) (<-chan struct{}, error) {
	signer, weight := "", 0
	if r.batch != nil {
		signer, weight = r.batch.Note.Signer, requestOverhead+len(r.batch.Note.Raw)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	p := q.waiting
	switch {
	case p.bySigner[signer]+weight > MaxQueuedBytesOfSigner:
		const message = "too many of your requests are waiting: send this one again shortly"
		return nil, &api.Error{Code: api.CodeRateLimited, RetryAfter: time.Second, Message: message}
	case p.bytes+weight > MaxQueuedBytes:
		return nil, unavailable("the log's queue is full: send this again shortly")
	}
	if len(p.requests) == 0 {
		p.opened = time.Now()
	}
	p.requests = append(p.requests, r)
	p.bytes += weight
	p.bySigner[signer] += weight
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return p.done, nil
}

// take returns the waiting pool, and starts the next.
func (q *queue) take() *pool {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := q.waiting
	q.waiting = &pool{bySigner: map[string]int{}, done: make(chan struct{})}
	return taken
}

// Queued returns how many requests wait for the next round, and how long the first has waited.
func (l *Log) Queued() (requests int, waited time.Duration) {
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	requests = len(l.queue.waiting.requests)
	if requests > 0 {
		waited = time.Since(l.queue.waiting.opened)
	}
	return requests, waited
}
