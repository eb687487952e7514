package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Date finds out when witnesses first saw a seed from Channel or SeedAt. Find and FindEach do so by themselves.
func (a *Logs) Date(ctx context.Context, seed *trust.Seed) error {
	if len(a.each) > 1 { // such a seed was found by its hash
		return nil
	}
	return a.each[0].date(ctx, seed.Checkpoint, []*trust.Seed{seed})
}

// date gives seeds under one checkpoint the early checkpoints of their entries. A log that lacks or withholds
// those leaves them with the time of that checkpoint, so only a fork is an error.
func (l *Log) date(ctx context.Context, held trust.Checkpoint, seeds []*trust.Seed) error {
	if !l.isThorough || !l.Policy().NeedsWitnesses() {
		return nil
	}
	var entries []uint64
	for _, seed := range seeds {
		entries = append(entries, seed.EntriesToDate()...)
	}
	slices.Sort(entries)
	entries = slices.Compact(entries)

	var sightings []trust.Sighting
	for len(entries) > 0 {
		asked := entries[:min(len(entries), api.MaxEarlyEntries)]
		found, more, err := l.early(ctx, held, asked)
		if errors.Is(err, trust.ErrFork) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		sightings = append(sightings, found...)
		answered := len(asked)
		if more != 0 {
			answered, _ = slices.BinarySearch(asked, more)
		}
		if err != nil || answered == 0 {
			break
		}
		entries = entries[answered:]
	}
	slices.SortFunc(sightings, func(a, b trust.Sighting) int { return cmp.Compare(a.Size, b.Size) })
	for _, seed := range seeds {
		seed.Date(sightings)
	}
	return nil
}

// Sightings asks when witnesses first saw an entry. The answer is tied to a checkpoint that the caller holds.
func (l *Log) Sightings(ctx context.Context, held trust.Checkpoint, entry uint64) ([]trust.Sighting, error) {
	sightings, _, err := l.early(ctx, held, []uint64{entry})
	return sightings, err
}

// early makes one request. With an error it still returns the sightings that came before it.
func (l *Log) early(ctx context.Context, held trust.Checkpoint, entries []uint64) (sightings []trust.Sighting, more uint64, _ error) {
	var body []byte
	for _, entry := range entries {
		body = fmt.Appendln(body, entry)
	}
	text, err := l.read(ctx, fmt.Sprintf("v1/early?since=%d", held.Size), body)
	if err != nil {
		return nil, 0, err
	}
	var answer api.EarlyBundles
	if err := json.Unmarshal(text, &answer); err != nil {
		return nil, 0, badAnswer(err)
	}
	for _, text := range answer.Bundles[:min(len(answer.Bundles), len(entries))] {
		bundle, err := api.ParseBundle([]byte(text))
		if err != nil {
			return sightings, 0, badAnswer(err)
		}
		sighting, err := l.Policy().OpenEarly(bundle, held)
		if err != nil {
			return sightings, 0, cmp.Or(l.forkIn(ctx, bundle), badAnswer(err))
		}
		sightings = append(sightings, sighting)
	}
	return sightings, answer.More, nil
}

// forkIn holds the checkpoint of a bundle that did not verify against the reader's, if the log has signed it.
func (l *Log) forkIn(ctx context.Context, bundle *api.Bundle) error {
	checkpoint, err := l.Policy().OpenCheckpoint(bundle.Checkpoint)
	if err != nil {
		return badAnswer(err)
	}
	return l.Accept(ctx, checkpoint)
}
