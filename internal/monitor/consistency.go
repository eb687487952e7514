package monitor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// accept makes the view's newest checkpoint the monitor's own, if it is of the same history as all
// that the monitor has seen.
func (m *Monitor) accept(ctx context.Context, v view) error {
	if v.newest.Size < m.latest.Size {
		return m.fallenBehind(ctx, v)
	}
	if v.newest.Size == m.latest.Size && m.latest.Raw != nil && v.newest.Root != m.latest.Root {
		return m.reportFork(m.latest, v.newest, nil)
	}
	reader := m.reader
	if reader == nil || v.newest.Size > m.latest.Size {
		var err error
		reader, err = tiles.NewReader(ctx, m.fetch, v.newest.Size, v.newest.Root)
		if err != nil {
			return err
		}
	}
	earlier := []trust.Checkpoint{m.latest, v.other}
	if m.mirror != nil {
		earlier = append(earlier, m.mirror.checkpoint)
	}
	for _, checkpoint := range earlier {
		if err := m.demandPrefix(checkpoint, v.newest, reader.Tree(), reader.Source(ctx)); err != nil {
			return err
		}
	}
	if m.latest.Raw == nil {
		m.cursor.Began = m.now()
	}
	if v.newest.Size > m.latest.Size || len(v.newest.Cosignatures) >= len(m.latest.Cosignatures) {
		m.latest = v.newest
	}
	if v.cosigned.Size == m.latest.Size && v.cosigned.Raw != nil {
		m.latest = v.cosigned
	}
	m.reader = reader
	if v.cosigned.Size > m.cosigned {
		m.cosigned, m.cursor.Cosigned = v.cosigned.Size, v.cosigned.Raw
	}
	if finding := m.openOf(evidence.Rollback); finding != nil && !v.isCopy {
		m.close(finding, "The log again shows all that it had signed for.")
	}
	return nil
}

// demandPrefix reports a fork unless a checkpoint's tree begins with that of a smaller one. The
// tree and its tiles are the larger checkpoint's.
func (m *Monitor) demandPrefix(smaller, larger trust.Checkpoint, tree tiles.Tree, source tiles.Source) error {
	if smaller.Size == 0 || smaller.Size > larger.Size {
		return nil
	}
	root, err := tree.RootAt(smaller.Size, source)
	if err != nil || root == smaller.Root {
		return err
	}
	if smaller.Size == larger.Size {
		return m.reportFork(smaller, larger, nil)
	}
	leaf, err := tree.Node(0, smaller.Size-1, source)
	if err != nil {
		return err
	}
	path, err := tree.ProveInclusion(smaller.Size-1, larger.Size, source)
	if err != nil {
		return err
	}
	return m.reportFork(smaller, larger, &api.LeafProof{Leaf: leaf, Path: path})
}

// demandOwnPrefix is demandPrefix against the monitor's own tiles, which the log cannot take back.
func (m *Monitor) demandOwnPrefix(ctx context.Context, smaller trust.Checkpoint) error {
	if m.tree.Size() < m.latest.Size {
		return nil
	}
	return m.demandPrefix(smaller, m.latest, m.tree, m.Store.fullTiles(ctx))
}

// reportFork opens one finding for a forked log, however often it signs on, and never follows it.
func (m *Monitor) reportFork(smaller, larger trust.Checkpoint, leaf *api.LeafProof) error {
	fork := trust.NewFork(smaller, larger, leaf)
	if err := m.config.Policy.CheckFork(fork); err != nil {
		return fmt.Errorf("the monitor's tiles are damaged, as they show a fork that its checkpoints do not: %s", err.Error())
	}
	if !m.isForkReported() {
		summary := fmt.Sprintf("The log has signed two histories that cannot both be true, of sizes %d and %d. Trust nothing that it says.",
			smaller.Size, larger.Size)
		if err := m.raise(m.claim(evidence.Fork, m.latest.Size), suspect{}, evidence.Shown{Summary: summary}, fork); err != nil {
			return err
		}
	}
	return trust.ErrFork.Errorf("the log has forked: the monitor stays with the history that it saw first")
}

// isForkReported is false if the log has come back to the monitor's history since each fork, and all of those are acknowledged.
func (m *Monitor) isForkReported() bool {
	for _, finding := range m.open {
		if finding.Kind == evidence.Fork && (finding.Acknowledged == nil || finding.Entry == m.latest.Size) {
			return true
		}
	}
	return false
}

func (m *Monitor) fallenBehind(ctx context.Context, v view) error {
	if err := m.demandOwnPrefix(ctx, v.newest); err != nil {
		return err
	}
	if !v.isCopy && m.openOf(evidence.Rollback) == nil {
		file := evidence.New(m.claim(evidence.Rollback, m.latest.Size), &api.Bundle{Checkpoint: m.latest.Raw})
		file.Answer = v.newest.Raw
		if err := m.accuse(file); err != nil {
			return err
		}
	}
	return trust.ErrStale.Errorf("the source shows %d entries, and the monitor has seen a checkpoint of %d", v.newest.Size, m.latest.Size)
}

// reportTile reads a bad tile again, and opens a finding with what was served if it is still bad.
func (m *Monitor) reportTile(ctx context.Context, under trust.Checkpoint, mismatch *tiles.MismatchError) error {
	problem := trust.ErrBadAnswer.Errorf("what was served does not match the checkpoint: %s", mismatch.Error())
	if m.openOf(evidence.BadTile) != nil {
		return problem
	}
	served := map[string]evidence.Text{}
	record := func(ctx context.Context, path string) ([]byte, error) {
		content, err := m.fetch(ctx, path)
		if err == nil {
			served[path] = content
		}
		return content, err
	}
	again, stillBad := errors.AsType[*tiles.MismatchError](evidence.ReadTile(ctx, record, under, evidence.PathOf(mismatch)))
	if !stillBad {
		return problem
	}
	claim := m.claim(evidence.BadTile, 0)
	claim.Path = evidence.PathOf(again)
	file := evidence.New(claim, &api.Bundle{Checkpoint: under.Raw})
	file.Tiles = served
	if err := m.accuse(file); err != nil {
		return err
	}
	return problem
}

// recheckTile closes the finding about a tile that is served well again.
func (m *Monitor) recheckTile(ctx context.Context) error {
	if finding := m.openOf(evidence.BadTile); finding != nil && evidence.ReadTile(ctx, m.fetch, m.latest, finding.Path) == nil {
		m.close(finding, "What is served matches the checkpoint again.")
	}
	return nil
}

// checkWitnesses holds it against the log when an entry has waited too long for a quorum.
func (m *Monitor) checkWitnesses(ctx context.Context) error {
	first, finding := m.cosigned, m.openOf(evidence.Unwitnessed)
	if first < m.latest.Size && m.config.Policy.NeedsWitnesses() && slices.Contains(m.ledger.EntriesOf("", first+1, 1), first) {
		first++ // a manifest has the time of the entry before it, which may be long past
	}
	isWaiting := m.config.Policy.NeedsWitnesses() && first < m.latest.Size && !m.hasQuorum(m.latest)
	overdue := isWaiting && m.view.asked.Sub(time.Unix(m.second(first), 0)) >= m.config.WitnessGrace
	switch {
	case m.view.isCopy && isWaiting && first == 0:
		return trust.ErrUnwitnessed.Errorf("this copy has no checkpoint with your policy's quorum, so others may be shown another history")
	case m.view.isCopy:
	case finding != nil && !overdue:
		m.close(finding, "The log's checkpoints have the cosignatures that the policy demands.")
	case finding == nil && overdue:
		file, err := m.newEvidence(ctx, m.claim(evidence.Unwitnessed, first))
		if err != nil {
			return err
		}
		return m.accuse(file)
	}
	return nil
}
