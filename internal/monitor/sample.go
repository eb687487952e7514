package monitor

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	sampleEvery = time.Minute
	// sampleSize is how many hashes are drawn from each of: a bundle at random, the newest bundle,
	// and the open findings, which are what a log would most want to hide.
	sampleSize = 8
	// sampleTime bounds the look-ups of one round, so that a slow log cannot hold up the next.
	sampleTime = 10 * time.Second
)

// sample looks up some seeds as a player would, and compares the answers with the replay.
func (m *Monitor) sample(ctx context.Context) error {
	isTime := m.sampledAt.IsZero() || m.view.asked.Sub(m.sampledAt).Abs() >= sampleEvery
	if isTime || m.health.problem != nil {
		m.recheckTile(ctx)
	}
	if !isTime || !m.view.live || m.ledger.SeedCount() == 0 {
		return nil
	}
	m.sampledAt = m.view.asked
	hashes, err := m.drawHashes(ctx)
	if err != nil {
		return err
	}
	lookups, cancel := context.WithTimeout(ctx, sampleTime)
	defer cancel()
	var failures []error // look-ups may be rationed, and the replay needs none
	for _, hash := range hashes {
		if answer, under, err := m.lookUp(lookups, hash); err != nil {
			failures = append(failures, fmt.Errorf("of %s: %w", hash, err))
		} else if err := m.checkAnswer(ctx, hash, answer, under); err != nil {
			return err
		}
	}
	if len(failures) > 0 && ctx.Err() == nil {
		m.warn(fmt.Errorf("%d of %d sampled look-ups failed, such as that %w", len(failures), len(hashes), failures[0]))
	}
	return nil
}

func (m *Monitor) drawHashes(ctx context.Context) (drawn []api.Hash, err error) {
	draw := func(from []api.Hash) {
		rand.Shuffle(len(from), func(i, j int) { from[i], from[j] = from[j], from[i] })
		limit := len(drawn) + sampleSize
		for _, hash := range from {
			if len(drawn) < limit && !slices.Contains(drawn, hash) {
				drawn = append(drawn, hash)
			}
		}
	}
	var hidden, accused []api.Hash
	for _, finding := range m.open {
		if finding.Kind == evidence.HiddenEntry {
			hidden = append(hidden, finding.Hash)
		} else if finding.cause.Seed != 0 {
			accused = append(accused, finding.Hash)
		}
	}
	draw(hidden)
	draw(accused)
	last := (m.latest.Size - 1) / tiles.Width
	for _, index := range []uint64{rand.N(last + 1), last} {
		leaves, err := m.reader.Entries(ctx, index)
		if err != nil {
			return nil, err
		}
		draw(hashesIn(leaves))
	}
	return drawn, nil
}

func hashesIn(leaves [][]byte) (hashes []api.Hash) {
	for _, leaf := range leaves {
		if entry, err := api.ParseEntry(leaf); err == nil {
			for i := range entry.Statements {
				if s := &entry.Statements[i]; s.IsAboutSeed() {
					hashes = append(hashes, s.Hash)
				}
			}
		}
	}
	return hashes
}

func (m *Monitor) lookUp(ctx context.Context, hash api.Hash) (*api.Bundle, trust.Checkpoint, error) {
	path := fmt.Sprintf("v1/seeds/%s?since=%d", hash, m.latest.Size)
	if m.config.Policy.NeedsWitnesses() {
		path += "&witnessed=true"
	}
	text, err := m.fetch(ctx, path)
	if err != nil {
		return nil, trust.Checkpoint{}, err
	}
	answer, err := api.ParseBundle(text)
	if err != nil {
		return nil, trust.Checkpoint{}, err
	}
	under, err := m.openCheckpoint(answer.Checkpoint)
	return answer, under, err
}

// checkAnswer demands of an answer each statement about the hash that lies under its own checkpoint.
func (m *Monitor) checkAnswer(ctx context.Context, hash api.Hash, answer *api.Bundle, under trust.Checkpoint) error {
	if err := m.demandOwnPrefix(ctx, under); err != nil {
		return err
	}
	for _, at := range m.statementsOf(hash, under.Size) {
		claim := m.claim(evidence.HiddenEntry, at.Entry)
		claim.Hash, claim.Line = hash, at.Line
		finding := m.open[claim.ID()]
		switch shown := evidence.Shows(answer, under, at.Entry); {
		case shown && finding != nil:
			m.close(finding, "A look-up of %s shows entry %d again.", hash.Short(), at.Entry)
		case !shown && finding == nil && m.quotas[quota{kind: claim.Kind}] < m.config.MaxOpen:
			file, err := m.newEvidence(ctx, claim)
			if err != nil {
				return err
			}
			file.Answer = answer.Marshal()
			return m.accuse(file)
		case !shown:
			return nil // one finding for a hash at a time
		}
	}
	return nil
}

// statementsOf returns what a look-up under a checkpoint of that size must show.
func (m *Monitor) statementsOf(hash api.Hash, size uint64) (positions []ledger.Position) {
	view := m.archive.Ledger.View(size)
	for _, id := range view.Find(hash) {
		seed, committed := view.Seed(id)
		if !committed {
			continue
		}
		positions = slices.Concat(positions, []ledger.Position{seed.Commit}, seed.Rounds, seed.Starts, seed.Recounts, seed.Mismatches)
		if seed.Abandon != nil {
			positions = append(positions, *seed.Abandon)
		}
		// Of a chain's links only the last is owed, and the replay may not have met that yet.
		if seed.Reveal != nil && (seed.Rules.Envelope.Kind == derive.Pair || size <= m.tree.Size()) {
			positions = append(positions, *seed.Reveal)
		}
	}
	return positions
}
