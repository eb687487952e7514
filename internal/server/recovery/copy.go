package recovery

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// target is a database that is being filled.
type target struct {
	store   log.Store
	head    log.Head // as it was found or made
	resumed bool     // an earlier attempt began it, so it may hold entries
}

// errOccupied says that a database cannot be a target.
var errOccupied = errors.New("the database to be filled already holds a log, and is never written over")

// newTarget begins a copy in an empty store, or takes up one that was broken off.
func newTarget(ctx context.Context, store log.Store, key api.Key) (*target, error) {
	status := log.Status{Role: log.Incomplete, Move: rand.Text()}
	head := log.Head{Identity: log.NewIdentity(key), Checkpoint: []byte("none yet"), Status: status}
	if err := store.Create(ctx, head); !errors.Is(err, log.ErrExists) {
		return &target{store, head, false}, err
	}
	head, err := store.Head(ctx)
	if isDamage(err) || err == nil && (head.Role != log.Incomplete || head.Key != key.String()) {
		return nil, errOccupied
	}
	return &target{store, head, true}, err
}

// copyTo fills a store with the log's entries and early checkpoints, up to a checkpoint. The caller
// finishes the target, and closes the walk.
func (s *subject) copyTo(ctx context.Context, store log.Store, checkpoint trust.Checkpoint) (*target, *walk, error) {
	copied, err := newTarget(ctx, store, s.key)
	if err != nil {
		return nil, nil, err
	}
	entries, err := s.newWalk(ctx, readStore(s.store))
	if err != nil {
		return nil, nil, err
	}
	err = copied.fill(ctx, entries, checkpoint)
	if err == nil {
		err = copied.fillEarly(ctx, entries, s.store, 0, stopAtDamage)
	}
	if err != nil {
		_ = entries.Close() // the next replay removes what is left of it
		return nil, nil, err
	}
	return copied, entries, nil
}

// fill copies the entries of a walk up to a checkpoint.
func (t *target) fill(ctx context.Context, from *walk, checkpoint trust.Checkpoint) error {
	return from.to(ctx, checkpoint, func(round log.Round) error {
		if t.resumed {
			if err := t.skipPresent(ctx, &round); err != nil {
				return err
			}
		}
		round.Checkpoint, round.Status = t.head.Checkpoint, t.head.Status
		return t.append(ctx, &round)
	})
}

func (t *target) append(ctx context.Context, round *log.Round) error {
	return t.store.Append(ctx, func(head log.Head) (*log.Round, error) {
		if head.Status != t.head.Status { // another run has finished it
			return nil, errOccupied
		}
		return round, nil
	})
}

func (t *target) skipPresent(ctx context.Context, round *log.Round) error {
	present, err := t.store.Entries(ctx, log.Range(round.First, uint64(len(round.Entries))))
	for _, entry := range present {
		if entry.Bytes == nil {
			break
		}
		if want := round.Entries[0]; entry.Hash != want.Hash || !bytes.Equal(entry.Bytes, want.Bytes) {
			return errOtherCopy
		}
		round.First, round.Entries = round.First+1, round.Entries[1:]
	}
	return err
}

var errOtherCopy = errors.New("the database to be filled holds an unfinished copy with other entries: give an empty one")

// finish gives the copy its checkpoints and its role. The cosigned checkpoint may be nil.
func (t *target) finish(ctx context.Context, checkpoint trust.Checkpoint, cosigned []byte, status log.Status) error {
	if beyond, err := t.store.Entries(ctx, []uint64{checkpoint.Size}); err != nil {
		return err
	} else if beyond[0].Bytes != nil {
		return errOtherCopy
	}
	if cosigned != nil {
		parsed, err := trust.ParseCheckpoint(cosigned)
		if err != nil {
			return err
		}
		if err := t.keepIfEarly(ctx, log.Early{Size: parsed.Size, Checkpoint: cosigned}); err != nil {
			return err
		}
		if err := t.store.SetCosigned(ctx, parsed.Size, cosigned); err != nil {
			return err
		}
	}
	return t.append(ctx, &log.Round{Checkpoint: checkpoint.Raw, Status: status})
}
