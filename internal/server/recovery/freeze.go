package recovery

import (
	"context"

	"github.com/seedlog/seedlog/internal/log"
)

// Freeze makes a log's database read-only, or writable again. It may be running. Unlike a logged
// freeze it signs nothing, so it is safe on a database that may have lost entries.
func Freeze(ctx context.Context, job Job, frozen bool) (Summary, error) {
	s, err := job.open(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer s.store.Close()
	_, checkpoint, err := s.head(ctx)
	if err == nil && !frozen {
		err = s.notBehind(checkpoint.Size)
	}
	if err != nil {
		return Summary{}, err
	}
	final, err := log.ChangeStatus(ctx, s.store, func(status *log.Status) error {
		status.Frozen = frozen
		if frozen {
			return nil
		}
		return status.Standing.Err()
	})
	if err != nil {
		return Summary{}, err
	}
	checkpoint, err = final.Open(s.key)
	return summarise(checkpoint, log.Status{Frozen: frozen}), err
}

// IsFrozen reports whether a log's database is read-only.
func IsFrozen(ctx context.Context, job Job) (bool, error) {
	s, err := job.open(ctx)
	if err != nil {
		return false, err
	}
	defer s.store.Close()
	head, _, err := s.head(ctx)
	return head.Frozen, err
}
