package monitor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	// findingsPerCommit lets alerts go out while a long list is still being judged.
	findingsPerCommit = 32
	// maxFailures is how many suspects a round fails to fetch evidence for before it leaves the rest to the next.
	maxFailures = 8
)

// isDue reports whether a suspicion has waited out its grace, and has not been answered.
func (m *Monitor) isDue(s suspect) bool {
	return s.Kind != unrevealed || (s.Detail <= m.cursor.AsOf.UnixMilli()-m.config.Grace.Milliseconds() && !m.isMoot(s))
}

// claimOf returns what a suspect would be accused of, as far as the ledger knows it: without the hash.
func (m *Monitor) claimOf(s suspect) evidence.Claim {
	claim := m.claim(kinds[s.Kind], uint64(s.Entry))
	claim.Line = int(s.Line)
	switch {
	case s.Seed != 0:
		seed, _ := m.ledger.Seed(s.Seed, ledger.Everything)
		claim.Operator = seed.Operator
		if s.Kind == unrevealed || s.Kind.isAboutOrder() {
			claim.Entry, claim.Line = seed.Commit.Entry, seed.Commit.Line
		}
	case s.Kind == unsafeRules:
		claim.Operator = m.publisherAt(ledger.Position{Entry: claim.Entry, Line: claim.Line})
	}
	return claim
}

func (m *Monitor) publisherAt(at ledger.Position) string {
	names := m.ledger.Names()
	return names[slices.IndexFunc(names, func(name string) bool {
		operator, _ := m.ledger.Operator(name)
		return slices.ContainsFunc(operator.Rules, func(r ledger.Rules) bool { return r.Published == at })
	})]
}

// disputeTest returns a test of whether the entry behind a suspect is in doubt. It spares fetching
// evidence for each of the many entries that a stolen key may have signed.
func (m *Monitor) disputeTest() func(operator string, s suspect) bool {
	operators := map[string]ledger.Operator{}
	return func(name string, s suspect) bool {
		operator, known := operators[name]
		if !known {
			operator, _ = m.ledger.Operator(name)
			operators[name] = operator
		}
		return operator.Disputes(s.KeyID, uint64(s.Entry))
	}
}

// judge turns the suspects that are due into findings, or lets them go. Signed wrongs come first,
// so that a flood of unrevealed seeds cannot hold up a mismatch.
func (m *Monitor) judge(ctx context.Context) error {
	first := m.reviewDoubts(ctx)
	failures, disputed := 0, m.disputeTest()
	cleared := map[evidence.Claim]bool{}
	for _, wantUnrevealed := range []bool{false, true} {
		for i := 0; i < len(m.suspects) && failures < maxFailures; i++ {
			s := m.suspects[i]
			if (s.Kind == unrevealed) != wantUnrevealed || s.Kind == settled || !m.isDue(s) || m.isHeldBack(s) {
				continue
			}
			switch err := m.judgeOne(ctx, s, disputed, cleared); {
			case err == nil:
				m.suspects[i].Kind = settled
			case errors.Is(err, trust.ErrForged): // its evidence does not hold, which says nothing of the others
				first = cmp.Or(first, err)
			case isPassing(err):
				first, failures = cmp.Or(first, err), failures+1
			default:
				return err
			}
			if len(m.pending.events) >= findingsPerCommit {
				if err := m.commit(ctx); err != nil {
					return err
				}
			}
		}
	}
	m.suspects = slices.DeleteFunc(m.suspects, func(s suspect) bool { return s.Kind == settled })
	if len(m.pending.events) > 0 {
		if err := m.commit(ctx); err != nil {
			return err
		}
	}
	return first
}

// isHeldBack reports whether a suspect has to wait for one of its kind to close.
func (m *Monitor) isHeldBack(s suspect) bool {
	q := quota{kind: kinds[s.Kind]}
	if s.Seed != 0 {
		q.operator = m.ledger.OwnerOf(s.Seed)
	} else if s.Kind == unsafeRules {
		q.operator = m.claimOf(s).Operator
	}
	return m.quotas[q] >= m.config.MaxOpen
}

// judgeOne opens a finding, or lets the suspect go. Cleared holds the claims that have already come to nothing.
func (m *Monitor) judgeOne(ctx context.Context, s suspect, disputed func(string, suspect) bool, cleared map[evidence.Claim]bool) error {
	claim := m.claimOf(s)
	if m.open[claim.ID()] != nil || cleared[claim] {
		return nil
	}
	if disputed(claim.Operator, s) {
		return m.doubt(ctx, s)
	}
	if s.Kind.isAboutOrder() {
		seed, err := m.history(ctx, s.Seed)
		if err != nil {
			return err
		}
		if !claim.Kind.IsShownBy(seed) {
			cleared[claim] = true
			return nil
		}
	}
	file, err := m.gather(ctx, claim, s)
	if err == nil {
		err = m.accuse(file, s)
	}
	if errors.Is(err, evidence.ErrDisputed) {
		return m.doubtUnlessStolen(ctx, claim, s)
	}
	return err
}

// openFindings returns the open findings, the oldest entry first.
func (m *Monitor) openFindings() []*Finding {
	return slices.SortedFunc(maps.Values(m.open), func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Entry, b.Entry), cmp.Compare(a.Line, b.Line), cmp.Compare(a.ID, b.ID))
	})
}

// closeAnswered closes the findings that new entries have answered: by a late reveal, or by a
// revocation that disputes what they rest on.
func (m *Monitor) closeAnswered(ctx context.Context) error {
	if m.cursor.Reviewed == m.tree.Size() {
		return nil
	}
	revoked := m.revokedSince(m.cursor.Reviewed)
	var failure error
	for _, finding := range m.openFindings() {
		seed := finding.cause.Seed
		switch {
		case finding.Kind == evidence.Unrevealed && !m.ledger.LacksReveal(seed):
			entry := m.ledger.Standing(seed).Reveal
			m.close(finding, "%s revealed %s late, in entry %d on %s.", finding.Operator, finding.Hash.Short(), entry, m.dateOf(entry))
		case m.isMoot(finding.cause):
			m.close(finding, "Withdrawn: an entry that the monitor could not take names %s, and may reveal it.", finding.Hash.Short())
		case failure == nil && (revoked[finding.Operator] || (finding.Kind == evidence.Reused && len(revoked) > 0)):
			failure = m.review(ctx, finding)
		}
	}
	if failure == nil {
		m.cursor.Reviewed = m.tree.Size()
	}
	return failure
}

func (m *Monitor) dateOf(entry uint64) string {
	return time.Unix(m.times.second(entry), 0).UTC().Format(time.DateOnly)
}

// revokedSince returns the operators that have had a key revoked from that entry on.
func (m *Monitor) revokedSince(entry uint64) map[string]bool {
	revoked := map[string]bool{}
	if len(m.open) == 0 {
		return revoked
	}
	isNewlyRevoked := func(k ledger.Key) bool { return k.Revoked != nil && k.Revoked.Entry >= entry }
	for _, name := range m.ledger.Names() {
		operator, _ := m.ledger.Operator(name)
		if name != api.Registrar && slices.ContainsFunc(operator.Keys, isNewlyRevoked) {
			revoked[name] = true
		}
	}
	return revoked
}

// review withdraws a finding that the registrar has since put in doubt.
func (m *Monitor) review(ctx context.Context, finding *Finding) error {
	disputed, err := m.isDisputed(ctx, finding)
	if err != nil || !disputed {
		return err
	}
	if err := m.doubtUnlessStolen(ctx, finding.Claim, finding.cause); err != nil {
		return err
	}
	m.close(finding, "Withdrawn: it rests on a key that the registrar has revoked and disputed.")
	return nil
}

func (m *Monitor) isDisputed(ctx context.Context, finding *Finding) (bool, error) {
	if finding.cause.Kind.isAboutOrder() {
		seed, err := m.history(ctx, finding.cause.Seed)
		return err == nil && !finding.Kind.IsShownBy(seed), err
	}
	file, err := m.gather(ctx, finding.Claim, finding.cause)
	if err != nil {
		return false, err
	}
	_, _, objection := file.Examine(m.config.Policy)
	return errors.Is(objection, evidence.ErrDisputed), nil
}
