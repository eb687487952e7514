package client

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/seedlog/seedlog/api"
)

// troubleLasts is how long a failed write counts. Nothing else may be written that would show the disk to be well.
const troubleLasts = time.Minute

// diskTrouble is the last failure to write a call, a receipt or a checkpoint. None keeps a call from the log.
type diskTrouble struct {
	mu  sync.Mutex
	err error
	at  time.Time
}

func (d *diskTrouble) fail(logger *slog.Logger, err error) {
	defer locked(&d.mu)()
	if time.Since(d.at) > troubleLasts {
		logger.Error("the disk cannot be written: calls go on while the log takes them, and none can be stored", "error", err)
	}
	d.err, d.at = err, time.Now()
}

// lately returns the failure, or "" if it is over.
func (d *diskTrouble) lately() string {
	defer locked(&d.mu)()
	if time.Since(d.at) > troubleLasts {
		return ""
	}
	return d.err.Error()
}

func diskError(message string, cause error) error {
	return fmt.Errorf("%w: %w", &api.Error{Code: api.CodeUnavailable, Message: message, RetryAfter: time.Second}, cause)
}
