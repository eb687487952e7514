package monitor

import (
	"context"

	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// doubt keeps an eye on a seed that a disputed key made due. The ledger retires a seed only once, so
// the replay will not say when its operator really moves on.
func (m *Monitor) doubt(ctx context.Context, s suspect) error {
	if s.Kind != unrevealed {
		return nil
	}
	resolved, err := m.resolveDoubt(ctx, s)
	if err == nil && !resolved {
		m.doubted = append(m.doubted, s)
	}
	return err
}

// doubtUnlessStolen is doubt for a claim whose evidence is disputed. A seed that the disputed key
// itself committed can never become due.
func (m *Monitor) doubtUnlessStolen(ctx context.Context, claim evidence.Claim, s suspect) error {
	commit, err := m.entry(ctx, claim.Entry)
	if err != nil {
		return err
	}
	if operator, _ := m.ledger.Operator(claim.Operator); operator.Disputes(commit.KeyID, claim.Entry) {
		return nil
	}
	return m.doubt(ctx, s)
}

// reviewDoubts goes through the doubted seeds, if there are new entries.
func (m *Monitor) reviewDoubts(ctx context.Context) error {
	if m.doubtsReviewed == m.tree.Size() {
		return nil
	}
	waiting := m.doubted
	m.doubted = nil
	for i, s := range waiting {
		if err := m.doubt(ctx, s); err != nil {
			m.doubted = append(m.doubted, waiting[i:]...)
			return err
		}
	}
	m.doubtsReviewed = m.tree.Size()
	return nil
}

// resolveDoubt reports whether the seed is revealed by now, or else retired beyond dispute. Then it
// is a suspect again, with a grace period of its own.
func (m *Monitor) resolveDoubt(ctx context.Context, s suspect) (bool, error) {
	if m.isMoot(s) {
		return true, nil
	}
	retired, err := m.retirement(ctx, s.Seed)
	if err != nil || retired == nil {
		return false, err
	}
	if retired.At != uint64(s.Entry) { // at the same entry, it would be the very suspect that has just been judged
		m.suspects = append(m.suspects, suspect{
			Kind: unrevealed, Entry: uint32(retired.At), Seed: s.Seed, Detail: m.times.second(retired.At) * 1000,
		})
	}
	return true, nil
}

// retirement asks the ledger what retires a seed beyond dispute, and fetches the entries whose keys it has to know.
func (m *Monitor) retirement(ctx context.Context, seed ledger.SeedID) (*ledger.Retirement, error) {
	var failure error
	retired := m.ledger.Retirement(seed, func(index uint64) uint32 {
		if _, known := m.signers[index]; !known && failure == nil {
			entry, err := m.entry(ctx, index)
			if err == nil {
				m.signers[index] = entry.KeyID
			}
			failure = err
		}
		return m.signers[index]
	})
	return retired, failure
}
