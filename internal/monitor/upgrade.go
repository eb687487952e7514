package monitor

import (
	"context"
	"strings"

	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// A state of version 1 keeps its tree, findings and alerts. A replay makes the rest again, in silence.

// unnamedSeed is in the cause of a finding from such a state, until the replay has met its seed.
const unnamedSeed ledger.SeedID = 1

// withdrawIfTaken closes what the older version held against an entry that this one takes, such as a manifest.
func (m *Monitor) withdrawIfTaken(entry uint64) {
	for _, kind := range []evidence.Kind{evidence.UnreadableEntry, evidence.ForbiddenEntry} {
		if m.quotas[quota{kind: kind}] == 0 {
			continue
		}
		if finding := m.open[m.claim(kind, entry).ID()]; finding != nil {
			m.withdraw(finding, "this version of the monitor takes entry %d.", entry)
		}
	}
}

// adoptFindings ties the open findings to the new ledger, once the replay has caught up.
func (m *Monitor) adoptFindings(ctx context.Context) error {
	if !m.cursor.IsUpgrading {
		return nil
	}
	all, err := m.Store.Findings(ctx, nil, true)
	if err != nil {
		return err
	}
	for i := range all {
		m.date(&all[i])
		if !strings.HasPrefix(all[i].Resolution, withdrawn) {
			m.countFinding(&all[i], 1)
		}
	}
	m.cursor.IsUpgrading, m.pending.cursor = false, true
	for _, finding := range m.openFindings() {
		m.date(finding)
		if finding.Kind == evidence.HiddenEntry {
			m.withdraw(finding, "look-ups now prove themselves complete, so the monitor no longer samples them.")
			continue
		}
		m.forget(finding)
		finding.cause.Operator = m.idOf(finding.Operator)
		if finding.cause.Seed == unnamedSeed {
			finding.cause.Seed = m.ledger.FindOwn(finding.Operator, finding.Hash)
		}
		if m.config.Policy.NeedsWitnesses() && finding.Kind.MayGainCosignatures() {
			finding.Unwitnessed = m.tree.Size()
		}
		m.remember(finding)
		m.keep(*finding)
	}
	return nil
}

// wasWithdrawnInDispute reports whether a claim's finding was closed before it could be marked as
// disputed, as 1.0 did. Its alert has gone out, so that it opens again is only a change.
func (m *Monitor) wasWithdrawnInDispute(ctx context.Context, claim evidence.Claim, shown evidence.Shown) (bool, error) {
	if !shown.Disputed {
		return false, nil
	}
	before, err := m.Store.Finding(ctx, claim.ID())
	return before != nil && before.cause.Operator == 0, err
}
