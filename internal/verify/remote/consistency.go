package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Memory keeps what a reader has seen beyond its own life. The key is a name for one of the log's
// keys that is safe in a path.
type Memory interface {
	// LoadCheckpoint returns what this or another reader has saved, or nil.
	LoadCheckpoint(key string) ([]byte, error)
	SaveCheckpoint(key string, checkpoint []byte) error
	// SaveEvidence keeps a JSON file, and says where.
	SaveEvidence(key string, evidence []byte) (place string, err error)
}

func memoryKey(listed trust.Log) string {
	return fmt.Sprintf("%08x-%x", listed.Key.ID(), listed.Key.Public[:4])
}

// listings returns the policy's lines for this log, one for each of its keys.
func (l *Log) listings() []trust.Log {
	return slices.DeleteFunc(slices.Clone(l.Policy().Logs), func(listed trust.Log) bool { return listed.Key.Name != l.Origin() })
}

// filedUnder returns the memory key of a log key that signed a verified checkpoint. So the
// checkpoint is recalled for as long as that key is trusted, whatever others come and go.
func (l *Log) filedUnder(checkpoint []byte) string {
	listings := l.listings()
	for _, listed := range listings[1:] {
		if _, err := (&trust.Policy{Logs: []trust.Log{listed}}).OpenCheckpoint(checkpoint); err == nil {
			return memoryKey(listed)
		}
	}
	return memoryKey(listings[0])
}

func (l *Log) recall() error {
	if l.config.Memory == nil {
		return nil
	}
	for _, listed := range l.listings() {
		raw, err := l.config.Memory.LoadCheckpoint(memoryKey(listed))
		if err != nil {
			return err
		} else if raw == nil {
			continue
		}
		saved, err := l.openSaved(memoryKey(listed), raw)
		if err != nil {
			return err
		}
		l.noteCosigned(saved)
		if saved.Size >= l.latest.Size {
			l.latest, l.saved = saved, raw
		}
	}
	return nil
}

func (l *Log) openSaved(key string, raw []byte) (trust.Checkpoint, error) {
	saved, err := l.Policy().WithoutQuorum().OpenCheckpoint(raw)
	if err != nil {
		return saved, fmt.Errorf("the saved checkpoint %s is damaged; remove it to start afresh: %s", key, err.Error())
	}
	return saved, nil
}

// Latest returns the largest checkpoint seen so far.
func (l *Log) Latest() trust.Checkpoint {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest
}

// floor returns the checkpoint that no later answer may be older than. Witnesses may lag behind one that they have not cosigned.
func (l *Log) floor() trust.Checkpoint {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Policy().QuorumMet(l.latest.Cosignatures) {
		return l.latest
	}
	return l.cosigned
}

// Accept demands that a verified checkpoint from elsewhere, such as a saved receipt, is of the same
// history as all that the reader has seen.
func (l *Log) Accept(ctx context.Context, checkpoint trust.Checkpoint) error {
	return l.accept(ctx, checkpoint, nil)
}

func (l *Log) accept(ctx context.Context, checkpoint trust.Checkpoint, offered *api.Consistency) error {
	if checkpoint.Origin != l.config.Origin {
		return trust.ErrBadAnswer.Errorf("the answer comes from the log %s, not from %s", checkpoint.Origin, l.config.Origin)
	}
	if err := l.accepting.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.accepting.Release(1)
	isNewer, err := l.advance(ctx, checkpoint, offered)
	if err != nil || !isNewer || l.config.Memory == nil {
		return err
	}
	key := l.filedUnder(checkpoint.Raw)
	if err := l.heedOtherReaders(ctx, key); err != nil {
		return err
	}
	l.saved = l.latest.Raw
	err = l.config.Memory.SaveCheckpoint(key, l.saved)
	if err != nil && l.onUnsaved != nil {
		l.onUnsaved(err)
		return nil
	}
	return err
}

// advance demands that a checkpoint is of the same history as the latest, and makes it the latest if it says more.
func (l *Log) advance(ctx context.Context, checkpoint trust.Checkpoint, offered *api.Consistency) (isNewer bool, err error) {
	smaller, larger := l.latest, checkpoint
	if smaller.Size > larger.Size {
		smaller, larger = larger, smaller
	}
	if smaller.Size > 0 && (offered == nil || !larger.Extends(smaller, offered.Path)) {
		if err := l.demandConsistency(ctx, smaller, larger); err != nil {
			return false, err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noteCosigned(checkpoint)
	hasMoreCosignatures := checkpoint.Size == l.latest.Size && len(checkpoint.Cosignatures) > len(l.latest.Cosignatures)
	if checkpoint.Size <= l.latest.Size && !hasMoreCosignatures {
		return false, nil
	}
	l.latest = checkpoint
	return true, nil
}

func (l *Log) noteCosigned(checkpoint trust.Checkpoint) {
	if checkpoint.Size > l.cosigned.Size && l.witnessed.QuorumMet(checkpoint.Cosignatures) {
		l.cosigned = checkpoint
	}
}

// heedOtherReaders takes in what another process or tab has saved meanwhile. To save over it
// unread would lose the one checkpoint that shows a fork or a rollback.
func (l *Log) heedOtherReaders(ctx context.Context, key string) error {
	raw, _ := l.config.Memory.LoadCheckpoint(key) // the save that follows reports a failing disk
	if raw == nil || bytes.Equal(raw, l.saved) {
		return nil
	}
	theirs, err := l.openSaved(key, raw)
	if err != nil {
		return err
	}
	_, err = l.advance(ctx, theirs, nil)
	return err
}

func (l *Log) demandConsistency(ctx context.Context, smaller, larger trust.Checkpoint) error {
	var consistency api.Consistency
	var leaf *api.LeafProof
	if smaller.Size < larger.Size {
		err := l.readJSON(ctx, fmt.Sprintf("v1/proofs/consistency?from=%d&to=%d", smaller.Size, larger.Size), &consistency)
		if api.HasCode(err, api.CodeNotFound) {
			return l.withEvidence(stale(smaller, larger), trust.NewFork(smaller, larger, nil))
		} else if err != nil {
			return err
		}
	}
	if larger.Extends(smaller, consistency.Path) {
		return nil
	}
	if smaller.Size < larger.Size {
		err := l.readJSON(ctx, fmt.Sprintf("v1/proofs/inclusion?index=%d&size=%d", smaller.Size-1, larger.Size), &leaf)
		if err != nil {
			leaf = nil // the two checkpoints are worth keeping without it
		}
	}
	fork := trust.NewFork(smaller, larger, leaf)
	if l.config.Policy.CheckFork(fork) == nil {
		const forked = "the log has signed two different histories, of sizes %d and %d: trust nothing that it says"
		return l.withEvidence(trust.ErrFork.Errorf(forked, smaller.Size, larger.Size), fork)
	}
	fork.Proof = nil
	const unshown = "the log cannot show that its checkpoints of sizes %d and %d are of one history, and may have forked"
	return l.withEvidence(trust.ErrBadAnswer.Errorf(unshown, smaller.Size, larger.Size), fork)
}

func stale(now, before trust.Checkpoint) error {
	return trust.ErrStale.Errorf("the log shows %d entries, but has signed for %d before: it is served from a stale copy, or was rolled back",
		now.Size, before.Size)
}

func (l *Log) withEvidence(problem error, fork trust.Fork) error {
	evidence, err := json.MarshalIndent(fork, "", "  ")
	if err != nil || l.config.Memory == nil {
		return errors.Join(problem, err, fmt.Errorf("the checkpoints are:\n%s\n%s", fork.Smaller, fork.Larger))
	}
	place, err := l.config.Memory.SaveEvidence(l.filedUnder([]byte(fork.Larger)), append(evidence, '\n'))
	if err != nil {
		return errors.Join(problem, fmt.Errorf("saving the evidence: %w", err))
	}
	return fmt.Errorf("%w\nboth checkpoints are saved in %s", problem, place)
}
