package monitor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// openFindings returns the open findings, the oldest entry first.
func (m *Monitor) openFindings() []*Finding {
	return slices.SortedFunc(maps.Values(m.open), func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Entry, b.Entry), cmp.Compare(a.Line, b.Line), cmp.Compare(a.ID, b.ID))
	})
}

// review holds the new entries against the shelved suspects and the open findings. They may answer
// a finding, dispute it, or make it the operator's word again.
func (m *Monitor) review(ctx context.Context) error {
	if m.cursor.Weighed == m.tree.Size() {
		return nil
	}
	failure := m.unshelve(ctx)
	for _, finding := range m.openFindings() {
		seed := finding.cause.Seed
		switch {
		case finding.Kind == evidence.Unrevealed && !m.ledger.LacksReveal(seed):
			entry := m.ledger.RevealedIn(seed)
			m.close(finding, "%s revealed %s late, in entry %d on %s.", finding.Operator, finding.Hash.Short(), entry, m.dateOf(entry))
		case m.isMoot(finding.cause):
			m.close(finding, "Withdrawn: an entry that the monitor could not take names %s, and may reveal it.", finding.Hash.Short())
		case failure == nil && finding.Operator != "":
			failure = m.reweigh(ctx, finding)
		}
	}
	if failure == nil {
		m.cursor.Weighed = m.tree.Size()
	}
	return failure
}

func (m *Monitor) dateOf(entry uint64) string {
	return time.Unix(m.second(entry), 0).UTC().Format(time.DateOnly)
}

// hasNews reports whether an entry that has not been weighed bears on a suspect.
func (m *Monitor) hasNews(ctx context.Context, s suspect) (bool, error) {
	entries := m.ledger.AppendKeyEntries(nil, m.quotaOf(s).operator, ledger.Everything)
	if s.Seed != 0 {
		entries = m.ledger.AppendProofEntries(entries, s.Seed)
	}
	if s.Kind == unrevealed {
		retired, err := m.retirement(ctx, s.Seed)
		if err != nil {
			return false, err
		}
		if retired != nil {
			entries = append(entries, retired.At)
		}
	}
	return slices.Max(entries) >= m.cursor.Weighed, nil
}

// unshelve has the suspects judged again on which there is news.
func (m *Monitor) unshelve(ctx context.Context) (failure error) {
	m.shelved = slices.DeleteFunc(m.shelved, func(s suspect) bool {
		if failure != nil {
			return false
		}
		var hasNews bool
		hasNews, failure = m.hasNews(ctx, s)
		if hasNews {
			m.suspects = append(m.suspects, s)
		}
		return hasNews
	})
	return failure
}

func (m *Monitor) reweigh(ctx context.Context, finding *Finding) error {
	if hasNews, err := m.hasNews(ctx, finding.cause); !hasNews {
		return err
	}
	return m.weighAgain(ctx, finding)
}

func (m *Monitor) weighAgain(ctx context.Context, finding *Finding) error {
	file, shown, err := m.weigh(ctx, finding.Claim, finding.cause)
	if reason, isUnfounded := errors.AsType[evidence.UnfoundedError](err); isUnfounded {
		m.close(finding, "Withdrawn: %s.", reason)
		m.shelved = append(m.shelved, finding.cause)
		return nil
	}
	if err != nil || shown.Disputed == finding.Disputed {
		return err
	}
	return m.amend(finding, shown, file)
}
