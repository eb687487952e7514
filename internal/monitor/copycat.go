package monitor

import (
	"context"
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// hashShared is for a commitment to a hash that another operator has. That accuses nobody, as the
// copycat may have come first. A pair of operators gets one notice a day.
func (r *replayer) hashShared(operator string, line int, hash api.Hash, earlier ledger.SeedID, taken int64) {
	for _, seed := range r.ledger.Find(hash) {
		if !r.shared[seed] && r.ledger.RevealedIn(seed) == 0 {
			r.suspect(shared, line, seed, 0)
		}
	}
	r.suspectCopycats(line, hash, taken)
	other := r.ledger.OwnerOf(earlier)
	r.notifyDaily(HashShared, operator, line, hash, "shares with "+other,
		"%s committed to %s in entry %d, as %s had before. Either may have copied it, and the reveal will show who knows the seed. "+
			"Other hashes that they share that day get no notice.", operator, hash.Short(), r.at.Entry, other)
}

// suspectCopycats looks at every commitment to a hash that is open: now, and after the grace period.
func (r *replayer) suspectCopycats(line int, hash api.Hash, taken int64) {
	seeds := r.ledger.Find(hash)
	if !slices.ContainsFunc(seeds, func(seed ledger.SeedID) bool { return r.ledger.RevealedIn(seed) != 0 }) {
		return
	}
	for _, seed := range seeds {
		if r.ledger.RevealedIn(seed) == 0 {
			r.suspectOf(r.ledger.OwnerOf(seed), reused, line, seed, 0)
			r.suspectOf(r.ledger.OwnerOf(seed), reused, line, seed, taken)
		}
	}
}

// isOpenedInTime reports whether an operator's own reveal has cleared it of copying a hash. The suspect is
// then not shelved: at a later hearing, the outage that delayed the reveal may be forgotten.
func (m *Monitor) isOpenedInTime(ctx context.Context, s suspect) (bool, error) {
	if s.Kind != reused || m.ledger.RevealedIn(s.Seed) == 0 {
		return false, nil
	}
	own, err := m.history(ctx, s.Seed)
	if err != nil || len(own.Mismatches) > 0 { // news of their keys may yet make those count
		return false, err
	}
	err = m.demandCopycat(ctx, own)
	if errors.As(err, new(evidence.UnfoundedError)) {
		return true, nil
	}
	return false, err
}

// demandCopycat demands that an operator could not reveal a seed which another did.
//
// A reveal within the grace period of the first clears it. A copycat can repeat a reveal, but it
// can also be a player, see the seed before the log does, and come first: the log looks the same.
// A chain's links are public long before they are logged, so there only a wrong reveal counts.
func (m *Monitor) demandCopycat(ctx context.Context, own *ledger.History) error {
	var seeds []*ledger.History
	for _, id := range m.ledger.Find(own.Hash) {
		seed, err := m.history(ctx, id)
		if err != nil {
			return err
		}
		seeds = append(seeds, seed)
	}
	owner, reveal := evidence.FirstToOpen(seeds...)
	if owner == nil || owner.Operator == own.Operator {
		return evidence.UnfoundedError("no other operator revealed the seed first, and the order of the commitments shows nothing")
	}
	public := m.second(reveal.Entry) * 1000
	isLate := m.isGraceOver(public)
	if own.Reveal != nil {
		isLate = m.openTime(public, m.second(own.Reveal.Entry)*1000) > m.config.Grace.Milliseconds()
	}
	if evidence.TriedInVain(own) || (isLate && own.Envelope.Kind != derive.Chain) {
		return nil
	}
	return evidence.UnfoundedError("nothing shows that the operator did not know the seed")
}
