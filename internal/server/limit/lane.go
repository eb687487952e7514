package limit

import (
	"container/list"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/seedlog/seedlog/internal/platform/pause"
)

const (
	// patience is how long a request waits while its lane is not overloaded: the longest burst.
	patience = 5 * time.Second
	// A client that hangs up after congestedWait, like a request that runs out of patience, shows that
	// the lane is overloaded. It counts as such until none has been lost for overloadTime.
	congestedWait = 200 * time.Millisecond
	overloadTime  = time.Second
	// A refusal comes after a time between these. Even a cheap one costs a tenth of an answer or more, and
	// a client that waits for it sends nothing else on its connection. The spread keeps them apart.
	soonestRefusal = 500 * time.Millisecond
	latestRefusal  = 800 * time.Millisecond
	// crowd is how many waiting requests make a flood.
	crowd = 64
	// maxWaitingBytes bounds the bodies of the requests that wait in one lane.
	maxWaitingBytes = 16 << 20
)

// lane bounds how much of one kind of work is under way, and queues the rest.
//
// Addresses take turns, so a flood mostly waits behind itself. Each one's requests are served in
// order until the lane is overloaded. Then the newest goes first, as its client is the likeliest
// to be there still, and the others are soon refused. This is fair queueing with adaptive LIFO.
type lane struct {
	capacity int         // the last turn may overdraw it
	isOpen   func() bool // whoever makes it true calls wake

	mu           sync.Mutex
	used         int
	waiting      int
	waitingBytes int
	lines        map[*Sender]*line
	rota         list.List // of *line, the next to be served first
	lastLoss     time.Time
}

// line is the waiting requests of one address.
type line struct {
	sender  *Sender
	waiters list.List // of *waiter, the oldest first
	place   *list.Element
}

type waiter struct {
	weight, bytes int
	granted       chan struct{}
	line          *line // nil once it waits no more
	place         *list.Element
}

func newLane(capacity int) *lane {
	return &lane{capacity: capacity, isOpen: func() bool { return true }, lines: map[*Sender]*line{}}
}

func refusalDelay() time.Duration { return soonestRefusal + rand.N(latestRefusal-soonestRefusal) }

// refuseSlowly returns a refusal as late as a lane would.
func refuseSlowly(ctx context.Context, refusal error) error {
	pause.For(ctx, refusalDelay())
	return refusal
}

// isFullFor reports whether a sender's next body would find no room to wait. As much again is
// kept for the first request of each address.
func (l *lane) isFullFor(sender *Sender) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waitingBytes >= 2*maxWaitingBytes || (l.waitingBytes >= maxWaitingBytes && l.lines[sender] != nil)
}

// enter waits for a turn of that weight, for a request that holds so many bytes meanwhile. Unless
// it fails, the caller must leave.
func (l *lane) enter(ctx context.Context, sender *Sender, weight, bytes int) error {
	w := l.join(sender, weight, bytes)
	if w == nil {
		return nil
	}
	for start := time.Now(); ; {
		select {
		case <-w.granted:
			if ctx.Err() == nil {
				return nil
			}
		case <-ctx.Done():
		case <-time.After(refusalDelay()):
			if time.Since(start) < patience && !l.isOverloaded() {
				continue
			}
		}
		l.giveUp(w, time.Since(start))
		return busy()
	}
}

// join returns nil if it could take a turn at once.
func (l *lane) join(sender *Sender, weight, bytes int) *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rota.Len() == 0 && l.hasRoom() {
		l.used += weight
		return nil
	}
	own := l.lines[sender]
	if own == nil {
		own = &line{sender: sender}
		own.place = l.rota.PushBack(own)
		l.lines[sender] = own
		if l.hasLostLately() {
			l.rota.MoveToFront(own.place)
		}
	}
	w := &waiter{weight: weight, bytes: bytes, granted: make(chan struct{}), line: own}
	w.place = own.waiters.PushBack(w)
	l.waiting++
	l.waitingBytes += bytes
	return w
}

func (l *lane) giveUp(w *waiter, waited time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if waited >= congestedWait {
		l.lastLoss = time.Now()
	}
	if w.line != nil {
		l.remove(w)
		return
	}
	l.used -= w.weight // its turn came in the same moment
	l.grant()
}

func (l *lane) leave(weight int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.used -= weight
	l.grant()
}

func (l *lane) wake() { l.leave(0) }

func (l *lane) isOverloaded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hasLostLately()
}

func (l *lane) isCrowded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting >= crowd
}

// The rest need the lock.

func (l *lane) hasRoom() bool { return l.used < l.capacity && l.isOpen() }

func (l *lane) hasLostLately() bool { return time.Since(l.lastLoss) < overloadTime }

func (l *lane) grant() {
	for l.rota.Len() > 0 && l.hasRoom() {
		next := l.rota.Front().Value.(*line)
		l.rota.MoveToBack(next.place)
		place := next.waiters.Front()
		if l.hasLostLately() {
			place = next.waiters.Back()
		}
		w := place.Value.(*waiter)
		l.remove(w)
		l.used += w.weight
		close(w.granted)
	}
}

func (l *lane) remove(w *waiter) {
	w.line.waiters.Remove(w.place)
	if w.line.waiters.Len() == 0 {
		l.rota.Remove(w.line.place)
		delete(l.lines, w.line.sender)
	}
	l.waiting--
	l.waitingBytes -= w.bytes
	w.line = nil
}
