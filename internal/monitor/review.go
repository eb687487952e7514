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

// shelvedPerRound is how many shelved seeds a round reads, to see whether their channels have moved on.
const shelvedPerRound = 32

// review holds the new entries against the shelved suspects and the open findings. They may answer
// a finding, dispute it, or make it the operator's word again.
func (m *Monitor) review(ctx context.Context) error {
	failure := m.unshelve(ctx)
	if m.cursor.Weighed == m.tree.Size() {
		return failure
	}
	m.pending.recalled = slices.AppendSeq(m.pending.recalled, maps.Keys(m.news))
	for _, finding := range m.openFindings() {
		switch isMoot, seed := m.isMoot(finding.cause), finding.cause.Seed; {
		case finding.Kind == evidence.Unrevealed && (isMoot || m.hasNews(finding.cause)) && !m.ledger.LacksReveal(seed):
			m.closeRevealed(finding, m.ledger.RevealedIn(seed))
		case m.isExcused(finding.cause):
			m.withdraw(finding, "an entry that the monitor could not take names %s, and may hold what is missing.", finding.Hash.Short())
		case failure == nil && finding.Operator != "":
			failure = m.reweigh(ctx, finding)
		}
	}
	if failure == nil {
		m.cursor.Weighed = m.tree.Size()
		clear(m.news)
	}
	return failure
}

func (m *Monitor) closeRevealed(finding *Finding, entry uint64) {
	if finding.isWellAfter(time.Unix(m.second(entry), 0)) {
		m.withdraw(finding, "entry %d reveals %s, and is dated before this finding. The log has kept it back, or misdated it.", entry, finding.Hash.Short())
		return
	}
	m.close(finding, "%s revealed %s late, in entry %d on %s.", finding.Operator, finding.Hash.Short(), entry, m.dateOf(entry))
}

func (m *Monitor) dateOf(entry uint64) string {
	return time.Unix(m.second(entry), 0).UTC().Format(time.DateOnly)
}

// hasNews reports whether an entry that has not been weighed is about a suspect's seed or keys.
func (m *Monitor) hasNews(s suspect) bool {
	_, onAll := m.news[topic{}]
	_, onKeys := m.news[topic{operator: s.Operator}]
	_, onSeed := m.news[topic{seed: s.Seed}]
	return onAll || onKeys || onSeed
}

// hasMovedOn reports whether, from an entry on, there is more about a seed or about what retires it.
func (m *Monitor) hasMovedOn(ctx context.Context, seed ledger.SeedID, since uint64) (bool, error) {
	entries := m.ledger.AppendProofEntries([]uint64{0}, seed)
	retired, err := m.retirement(ctx, seed)
	if retired != nil {
		entries = append(entries, retired.At)
	}
	return err == nil && slices.Max(entries) >= since, err
}

// unshelve has the unrevealed seeds judged again on which there is news. The replay cannot tell that
// of their channels, so they take turns to be read.
func (m *Monitor) unshelve(ctx context.Context) (failure error) {
	var read []shelved
	reads := 0
	m.shelved = slices.DeleteFunc(m.shelved, func(s shelved) bool {
		if m.isMoot(s.suspect) {
			return true
		}
		hasNews := m.hasNews(s.suspect)
		if !hasNews {
			if s.weighed == m.tree.Size() || reads == shelvedPerRound || failure != nil {
				return false
			}
			reads++
			if hasNews, failure = m.hasMovedOn(ctx, s.Seed, s.weighed); failure != nil {
				return false
			}
		}
		if hasNews {
			m.suspects = append(m.suspects, s.suspect)
		} else {
			read = append(read, shelved{s.suspect, m.tree.Size()})
		}
		return true
	})
	m.shelved = append(m.shelved, read...)
	return failure
}

func (m *Monitor) reweigh(ctx context.Context, finding *Finding) (err error) {
	hasNews := m.hasNews(finding.cause)
	if !hasNews && finding.Kind == evidence.Unrevealed && finding.Disputed { // the operator may have retired it itself by now
		hasNews, err = m.hasMovedOn(ctx, finding.cause.Seed, m.cursor.Weighed)
	}
	if !hasNews {
		return err
	}
	return m.weighAgain(ctx, finding)
}

func (m *Monitor) weighAgain(ctx context.Context, finding *Finding) error {
	file, shown, err := m.weigh(ctx, finding.Claim, finding.cause)
	if reason, isUnfounded := errors.AsType[evidence.UnfoundedError](err); isUnfounded {
		if !m.closeIfSettled(finding, reason) {
			m.withdraw(finding, "%s.", reason)
			m.shelve(finding.cause)
		}
		return nil
	}
	// A late or misplaced round becomes wrongdoing when it is played, and a chain may be revealed in part.
	isReworded := (finding.Kind.IsAboutDraw() || finding.Kind == evidence.Withheld) && shown.Summary != finding.Summary
	if err != nil || (shown.Disputed == finding.Disputed && !isReworded) {
		return err
	}
	return m.renew(finding, shown, file)
}
