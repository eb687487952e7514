package witness

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Pacer shares named slots of time among a log's replicas.
type Pacer interface {
	// Reserve takes a free slot for a while. If the slot is taken, it returns how long that will last.
	Reserve(ctx context.Context, slot string, span time.Duration) (wait time.Duration, err error)
	// Extend makes a slot end that long from now, whether or not it is taken.
	Extend(ctx context.Context, slot string, span time.Duration) error
}

// pace is a process's view of the slots. Where the shared Pacer fails, it keeps the pace alone.
type pace struct {
	shared Pacer // may be nil
	logger *slog.Logger

	mu      sync.Mutex
	ends    map[string]time.Time
	failing bool
}

// left returns how long a slot is known to be taken.
func (p *pace) left(slot string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(time.Until(p.ends[slot]), 0)
}

func (p *pace) reserve(ctx context.Context, slot string, span time.Duration) (wait time.Duration) {
	if wait := p.left(slot); wait > 0 {
		return wait
	}
	if p.shared != nil {
		wait, err := p.shared.Reserve(ctx, slot, span)
		p.report(ctx, err)
		if err == nil && wait > 0 {
			p.remember(slot, wait)
			return wait
		}
	}
	p.remember(slot, span)
	return 0
}

func (p *pace) extend(ctx context.Context, slot string, span time.Duration) {
	p.remember(slot, span)
	if p.shared != nil {
		p.report(ctx, p.shared.Extend(ctx, slot, span))
	}
}

func (p *pace) remember(slot string, span time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ends[slot] = time.Now().Add(span)
}

func (p *pace) report(ctx context.Context, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil && !p.failing && ctx.Err() == nil {
		p.logger.Warn("cannot share the witnesses' rate with other replicas", "error", err)
	}
	p.failing = err != nil
}
