package monitor

import (
	"context"

	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// doubt keeps an eye on a seed that a disputed key made due. The ledger retires a seed only once, so
// the replay will not say when its operator really moves on.
func (m *Monitor) doubt(s suspect) {
	if s.Kind == unrevealed && !m.resolveDoubt(s) {
		m.doubted = append(m.doubted, s)
	}
}

// doubtUnlessStolen is doubt for a claim whose evidence is disputed. A seed that the disputed key
// itself committed can never become due.
func (m *Monitor) doubtUnlessStolen(ctx context.Context, claim evidence.Claim, s suspect) error {
	commit, err := m.entry(ctx, claim.Entry)
	if operator, _ := m.ledger.Operator(claim.Operator); err == nil && !evidence.Disputes(operator, commit.KeyID, claim.Entry) {
		m.doubt(s)
	}
	return err
}

// resolveDoubt reports whether the seed is revealed by now, or else retired beyond dispute. Then it
// is a suspect again, with a grace period of its own.
func (m *Monitor) resolveDoubt(s suspect) bool {
	if m.isMoot(s) {
		return true
	}
	_, entry, retired := m.ledger.UndisputedRetirement(s.Seed)
	if retired && entry != uint64(s.Entry) {
		m.suspects = append(m.suspects, suspect{Kind: unrevealed, Entry: uint32(entry), Seed: s.Seed, Detail: m.times.second(entry) * 1000})
	}
	return retired
}
