package log

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Hold says why a log signs nothing for now. It serves reads meanwhile, and goes on by itself once
// the cause has passed. Clients are told the reason, so that holds no secret.
type Hold struct {
	Cause  Cause
	Reason string
}

func (h *Hold) Error() string { return "the log signs nothing for now: " + h.Reason }

// Cause is the kind of a Hold.
type Cause string

// The causes.
const (
	ByWitnesses Cause = "witnesses"
	ByClock     Cause = "clock"
	BySigner    Cause = "signer"
	ByIndex     Cause = "index"
)

// Held returns why the log could not sign a new entry now, or nil. A frozen log has nothing to sign.
func (l *Log) Held() *Hold {
	if l.Frozen() {
		return nil
	}
	if hold := l.guard(l.config.Now(), l.published.Load().lastTime); hold != nil {
		return hold
	}
	if l.signer.failing.Load() {
		return &Hold{BySigner, "its key service fails, or does not answer"}
	}
	return nil
}

func (l *Log) guard(now, lastEntry time.Time) *Hold {
	if l.archive.IsOverfull() {
		return &Hold{ByIndex, "it cannot write its index as fast as entries come"}
	}
	return l.config.Guard(now, lastEntry)
}

const (
	// signerPatience is how long a signature may take before the signer counts as failing.
	signerPatience = 5 * time.Second
	// An idle signer is tried every signerProbe, and a failing one every signerRetry.
	signerProbe = 15 * time.Second
	signerRetry = time.Second
)

// signerHealth is what the last use of the signer has shown.
type signerHealth struct {
	failing atomic.Bool
	used    atomic.Bool // since the last probe
}

// sign signs a tree, and notes how the signer has done.
func (l *Log) sign(tree tiles.Tree) (trust.Checkpoint, error) {
	overdue := time.AfterFunc(signerPatience, func() { l.signer.failing.Store(true) })
	checkpoint, err := sign(l.config, tree)
	overdue.Stop()
	l.signer.failing.Store(err != nil)
	l.signer.used.Store(true)
	return checkpoint, err
}

// probeSigner keeps the signer's health known while no writes come, as none do to a log that a load
// balancer has dropped. It signs the published checkpoint once more, which says nothing new.
func (l *Log) probeSigner(ctx context.Context) {
	probes, retries := time.Tick(signerProbe), time.Tick(signerRetry)
	for {
		var due bool
		select {
		case <-ctx.Done():
			return
		case <-probes:
			due = !l.signer.used.Swap(false)
		case <-retries:
			due = l.signer.failing.Load()
		}
		if !due || l.Frozen() {
			continue
		}
		wasFailing := l.signer.failing.Load()
		if _, err := l.sign(l.published.Load().tree); err != nil && !wasFailing {
			l.config.Logger.Error("the log's key cannot sign", "error", err)
		}
		l.signer.used.Store(false)
	}
}
