package recovery

import (
	"context"

	"github.com/seedlog/seedlog/internal/log"
)

// maxHeldRounds bounds the memory of rounds that wait for a signed root.
const maxHeldRounds = 64

// gaps makes lost manifests again. A manifest has no receipt, but it follows from the entries before
// it. So each gap of one entry is tried as a manifest, and the next signed root says whether it was one.
type gaps struct {
	remade  uint64
	doubted *uint64     // the first gap that no signed root has settled
	held    []log.Round // since then: a wrong guess in the new database would bar the next attempt
}

// add fills the gaps among some entries, and adds them all to a replay.
func (g *gaps) add(ctx context.Context, replay *log.Replay, entries []log.Entry) (derived log.Derived, _ error) {
	added := 0
	addUpTo := func(end int) error {
		more, err := replay.Add(ctx, entries[added:end])
		derived.Tiles, added = append(derived.Tiles, more.Tiles...), end
		return err
	}
	for i := range entries {
		if entries[i].Bytes != nil {
			continue
		}
		if err := addUpTo(i); err != nil {
			return derived, err
		}
		index := replay.Tree().Size()
		if g.doubted == nil {
			g.doubted = &index
		}
		if replay.IsCovered() {
			return derived, log.AlteredEntry(index)
		}
		manifest, err := replay.Manifest(ctx)
		if err != nil {
			return derived, err
		}
		entries[i] = manifest
		g.remade++
	}
	err := addUpTo(len(entries))
	return derived, err
}

// pass hands rounds on to visit, once no guess in or before them is in doubt.
func (g *gaps) pass(round log.Round, isSigned bool, visit func(log.Round) error) error {
	g.held = append(g.held, round)
	if isSigned {
		g.doubted = nil
	}
	if g.doubted != nil && len(g.held) < maxHeldRounds {
		return nil
	}
	for _, round := range g.held {
		if err := visit(round); err != nil {
			return err
		}
	}
	g.held = nil
	return nil
}
