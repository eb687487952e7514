package log

import (
	"context"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// stampLife is how long one stamp serves, so that readers cost the key one signature a second.
const stampLife = time.Second

type madeStamp struct {
	api.Stamp
	size uint64
	at   time.Time // by the monotonic clock
}

// stamp returns the log's word that a checkpoint is its newest, or nil if it cannot give that now.
// A frozen database may be a stale copy, and so may one that is held.
func (l *Log) stamp(ctx context.Context, checkpoint trust.Checkpoint) *api.Stamp {
	if made := l.lastStamp.Load(); made != nil && made.size == checkpoint.Size && time.Since(made.at) < stampLife {
		return &made.Stamp
	}
	if l.Frozen() || l.Held() != nil || l.follower.lagging.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpPatience)
	defer cancel()
	select {
	case <-ctx.Done():
		return nil
	case result := <-l.stamping.DoChan(checkpoint.Text(), func() (any, error) { return l.makeStamp(checkpoint), nil }):
		return result.Val.(*api.Stamp)
	}
}

// makeStamp reads the clock before the store, so that every receipt from before that time is under the checkpoint.
func (l *Log) makeStamp(checkpoint trust.Checkpoint) *api.Stamp {
	ctx, cancel := context.WithTimeout(context.Background(), lookUpPatience)
	defer cancel()
	made := &madeStamp{Stamp: api.Stamp{Time: l.config.Now().Truncate(time.Millisecond)}, size: checkpoint.Size, at: time.Now()}
	if l.config.Poll > 0 && l.Refresh(ctx) != nil {
		return nil
	}
	if l.published.Load().tree.Size() != checkpoint.Size {
		return nil
	}
	signature, err := l.config.Signer.Sign(api.StampText(made.Time, checkpoint.Text()))
	if err != nil {
		return nil
	}
	made.Signature = signature
	l.lastStamp.Store(made)
	return &made.Stamp
}
