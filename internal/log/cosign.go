package log

import (
	"context"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

// SetCosigned keeps and serves one of the log's checkpoints that witnesses have cosigned.
func (l *Log) SetCosigned(ctx context.Context, checkpoint trust.Checkpoint) error {
	if err := l.config.Store.SetCosigned(ctx, checkpoint.Size, checkpoint.Raw); err != nil {
		return err
	}
	l.offerCosigned(checkpoint)
	return nil
}
