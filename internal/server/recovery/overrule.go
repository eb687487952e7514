package recovery

import (
	"context"
	"errors"
	"time"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/clock"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// Overruled is the outcome of OverruleWitnesses.
type Overruled struct {
	Summary
	Refusal log.Refusal `json:"refusal,omitzero"` // that was cleared
}

// OverruleWitnesses takes the owner's word that the database is current. It clears a stored refusal,
// and lets the log sign without hearing its witnesses. It cannot overrule the high-water mark, which
// is the log's own record. The log may be running.
func OverruleWitnesses(ctx context.Context, job Job) (Overruled, error) {
	s, err := job.open(ctx)
	if err != nil {
		return Overruled{}, err
	}
	defer s.store.Close()
	head, checkpoint, err := s.head(ctx)
	if err != nil {
		return Overruled{}, err
	}
	if err := s.notBehind(checkpoint.Size); err != nil {
		return Overruled{}, err
	}
	if len(s.policy.Witnesses) == 0 && head.Standing.Err() == nil {
		return Overruled{}, errors.New("the log has no witnesses to overrule")
	}
	found, err := log.ChangeStatus(ctx, s.store, func(status *log.Status) error {
		status.Standing.Overrule(clock.This().Wall())
		return nil
	})
	return Overruled{summarise(checkpoint, found.Status), found.Standing.Refusal}, err
}

// OverruleClock takes the owner's word that this machine's clock is right, and returns what it reads.
// The log may be running.
func OverruleClock(folder datadir.Options) (time.Time, error) {
	if _, _, err := folder.Policy(); err != nil {
		return time.Time{}, err
	}
	return clock.Overrule(folder.Path(datadir.ClockFile), clock.This())
}
