package log

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// maxEarlyBytes is where a look-up of early checkpoints stops and leaves the rest to a next page.
const maxEarlyBytes = 4 << 20

// SetCosigned keeps and serves one of the log's checkpoints that witnesses have cosigned.
func (l *Log) SetCosigned(ctx context.Context, checkpoint trust.Checkpoint) error {
	if err := l.keepIfEarly(ctx, checkpoint); err != nil { // first, so that whatever is served as cosigned has one
		return err
	}
	if err := l.config.Store.SetCosigned(ctx, checkpoint.Size, checkpoint.Raw); err != nil {
		return err
	}
	l.offerCosigned(checkpoint)
	return nil
}

// keepIfEarly keeps a checkpoint for good if it is the first to cover an entry other than a manifest.
// A kept one gains the cosignatures of slower witnesses, and never trades one for a later one.
func (l *Log) keepIfEarly(ctx context.Context, checkpoint trust.Checkpoint) error {
	if checkpoint.Size == 0 {
		return nil
	}
	last := checkpoint.Size - 1
	if last > 0 && l.state.View(checkpoint.Size).LastManifest() == last {
		last--
	}
	kept, err := l.config.Store.Early(ctx, last, api.MaxNumber, 1)
	if err != nil {
		return err
	}
	early := Early{checkpoint.Size, checkpoint.Raw}
	if len(kept) > 0 {
		if kept[0].Size != checkpoint.Size || kept[0].Checkpoint == nil {
			return nil
		}
		early.Checkpoint = withSignersOf(kept[0].Checkpoint, checkpoint.Raw)
		if len(early.Checkpoint) == len(kept[0].Checkpoint) {
			return nil
		}
	}
	return l.config.Store.KeepEarly(ctx, []Early{early})
}

// withSignersOf adds to a checkpoint the signatures that another copy has under further names.
func withSignersOf(kept, other []byte) []byte {
	_, signatures, _ := bytes.Cut(other, []byte("\n\n"))
	for line := range bytes.Lines(signatures) {
		name := line[:bytes.LastIndexByte(line, ' ')+1]
		if !bytes.Contains(kept, slices.Concat([]byte("\n"), name)) {
			kept = slices.Concat(kept, line)
		}
	}
	return kept
}

// Open returns the checkpoint, if the log has signed it and it is of the tree whose roots rootAt gives.
func (e Early) Open(key api.Key, rootAt func(size uint64) (api.Hash, error)) (trust.Checkpoint, error) {
	checkpoint, err := OpenCheckpoint(key, e.Checkpoint)
	if err == nil && checkpoint.Size == e.Size {
		if root, err := rootAt(e.Size); err != nil || root == checkpoint.Root {
			return checkpoint, err
		}
	}
	return trust.Checkpoint{}, damaged("the early checkpoint of size %d has been altered", e.Size)
}

// LookUpEarly bundles entries under the earliest kept checkpoints that cover them, each with a proof
// of consistency with the size that the reader has seen.
func (l *Log) LookUpEarly(ctx context.Context, indexes []uint64, since uint64) (*api.EarlyBundles, error) {
	l.freshen(ctx)
	cosigned, _ := l.Cosigned()
	now := l.published.Load()
	indexes = slices.Compact(slices.Sorted(slices.Values(indexes)))
	witnessed, _ := slices.BinarySearch(indexes, cosigned.Size)
	answer := &api.EarlyBundles{Bundles: []string{}, Pending: witnessed < len(indexes) && indexes[witnessed] < now.tree.Size()}
	const entriesAtOnce = 64
	weight := 0
	for rest := indexes[:witnessed]; len(rest) > 0; {
		if weight >= maxEarlyBytes {
			answer.More = rest[0]
			break
		}
		under, err := l.earliestOver(ctx, now, rest[0], cosigned)
		if err != nil {
			return nil, err
		}
		covered, _ := slices.BinarySearch(rest, under.Size)
		covered = min(covered, entriesAtOnce)
		entries, err := l.storedEntries(ctx, now, rest[:covered])
		if err != nil {
			return nil, err
		}
		bundle, err := l.prove(ctx, now, under, rest[:covered], entries, since)
		if err != nil {
			return nil, err
		}
		text := string(bundle.Marshal())
		answer.Bundles = append(answer.Bundles, text)
		weight += len(text)
		rest = rest[covered:]
	}
	return answer, nil
}

// earliestOver returns the first kept checkpoint that covers an entry. A last manifest has only the newest.
func (l *Log) earliestOver(ctx context.Context, in *snapshot, index uint64, newest trust.Checkpoint) (trust.Checkpoint, error) {
	kept, err := l.config.Store.Early(ctx, index, newest.Size, 1)
	if err == nil && len(kept) > 0 {
		newest, err = kept[0].Open(l.config.Key, func(size uint64) (api.Hash, error) { return in.tree.RootAt(size, l.fullTiles(ctx, in)) })
	}
	if damage, isDamage := errors.AsType[*DamageError](err); isDamage {
		return newest, l.report(damage)
	}
	return newest, err
}
