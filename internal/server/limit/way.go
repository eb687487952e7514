package limit

import (
	"context"
	"sync"
	"time"
)

// longestWay is the longest that reads stand aside at a time.
const longestWay = 20 * time.Millisecond

// rightOfWay makes a flood of reads stand aside while writes are under way, for at most half of all
// time. Neither Go nor the kernel has priorities for goroutines, and a write wakes a dozen times:
// on a busy core it would queue each time.
type rightOfWay struct {
	mu     sync.Mutex
	writes int
	// The last time in which reads stood aside. It may end early, and then ended is closed.
	from, until time.Time
	ended       chan struct{}
}

// claim is for a write to call as it starts. It must then call release.
func (w *rightOfWay) claim() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes++
	if now := time.Now(); now.Sub(w.until) >= w.until.Sub(w.from) {
		w.from, w.until, w.ended = now, now.Add(longestWay), make(chan struct{})
	}
}

func (w *rightOfWay) release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes--
	if now := time.Now(); w.writes == 0 && now.Before(w.until) {
		w.until = now
		close(w.ended)
	}
}

// standAside returns when reads may go on.
func (w *rightOfWay) standAside(ctx context.Context) {
	w.mu.Lock()
	rest, ended := time.Until(w.until), w.ended
	w.mu.Unlock()
	if rest <= 0 {
		return
	}
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(rest):
	}
}
