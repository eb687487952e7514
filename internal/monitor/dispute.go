package monitor

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
)

// sweepPage is how many of an operator's entries are listed at a time.
const sweepPage = 256

// sweepDisputes makes a suspect of each unrevealed seed that a newly disputed key has touched. Any
// key can reveal a seed, so a claim of theft is no way to keep one hidden.
func (m *Monitor) sweepDisputes(ctx context.Context) error {
	var touched []suspect
	swept := m.cursor.Swept
	for _, cause := range m.disputes {
		seeds, err := m.touchedSeeds(ctx, cause)
		if err != nil {
			return err
		}
		touched, swept = append(touched, seeds...), uint64(cause.Entry)+1
	}
	m.disputes = nil
	if swept == m.cursor.Swept {
		return nil
	}
	for _, s := range touched {
		m.add(s)
	}
	m.cursor.Swept = swept
	return m.commit(ctx)
}

// touchedSeeds reads the operator's entries from the time of a dispute. Their grace starts with the dispute.
func (m *Monitor) touchedSeeds(ctx context.Context, cause suspect) ([]suspect, error) {
	entry, err := m.entry(ctx, uint64(cause.Entry))
	if err != nil {
		return nil, err
	}
	statement := &entry.Statements[cause.Line]
	name, keyID := statement.Key.Name, statement.Key.ID()
	operator, _ := m.ledger.Operator(name)
	key, _ := operator.Key(keyID)
	touched := map[ledger.SeedID]suspect{}
	for index := range m.entriesOf(name, max(statement.DisputedFrom, key.Admitted.Entry), uint64(cause.Entry)) {
		entry, err := m.entry(ctx, index)
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(entry.Statements) && entry.KeyID == keyID; i++ {
			s := suspect{Kind: unrevealed, Line: byDispute, Entry: cause.Entry, Operator: m.idOf(name), Detail: cause.Detail}
			s.Seed = m.seedOf(name, &entry.Statements[i])
			if entry.Statements[i].Kind == api.KindCommit { // then the finding itself is disputed
				s.Entry, s.KeyID = uint32(index), keyID
			}
			if m.ledger.LacksReveal(s.Seed) {
				touched[s.Seed] = s
			}
		}
	}
	return slices.SortedFunc(maps.Values(touched), func(a, b suspect) int { return cmp.Compare(a.Seed, b.Seed) }), nil
}

// entriesOf lists the entries that an operator has signed from one index up to below another, the newest first.
func (m *Monitor) entriesOf(name string, from, below uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for page := m.ledger.EntriesOf(name, below, sweepPage); len(page) > 0; page = m.ledger.EntriesOf(name, page[len(page)-1], sweepPage) {
			for _, index := range page {
				if index < from || !yield(index) {
					return
				}
			}
		}
	}
}

// seedOf returns the seed that an operator's statement is about, or 0.
func (m *Monitor) seedOf(name string, statement *api.Statement) ledger.SeedID {
	if statement.IsAboutSeed() {
		return m.ledger.FindOwn(name, statement.Hash)
	}
	return 0
}

// isRaisedByStranger takes over the suspicion of an unrevealed seed if a key raised it that is not of
// the committer's line. The ledger retires a seed only once, so the replay will not say when the
// operator itself moves on, and the grace period starts only then.
func (m *Monitor) isRaisedByStranger(ctx context.Context, s suspect) (bool, error) {
	if s.Kind != unrevealed {
		return false, nil
	}
	operator, _ := m.ledger.Operator(m.nameOf(s.Operator))
	signer, isKnown := operator.Key(s.KeyID)
	if !isKnown || len(operator.Keys) == 1 {
		return false, nil
	}
	commit, err := m.entry(ctx, s.Seed.Commit().Entry)
	if err != nil {
		return false, err
	}
	if committer, _ := operator.Key(commit.KeyID); signer.IsRelatedTo(committer) {
		return false, nil
	}
	retired, err := m.retirement(ctx, s.Seed)
	switch {
	case err != nil:
		return false, err
	case retired == nil:
		m.shelve(s)
	case retired.At <= uint64(s.Entry):
		return false, nil
	default:
		m.suspects = append(m.suspects, suspect{
			Kind: unrevealed, Entry: uint32(retired.At), Operator: s.Operator, Seed: s.Seed, Detail: m.second(retired.At) * 1000,
		})
	}
	return true, nil
}

// isDisputeOver reports whether a seed that fell due by a dispute has since been affirmed, or its key
// restored. If it is due for another reason, that has a suspect and a grace period of its own.
func (m *Monitor) isDisputeOver(ctx context.Context, s suspect) (bool, error) {
	if s.Kind != unrevealed || s.Line != byDispute {
		return false, nil
	}
	seed, err := m.history(ctx, s.Seed)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(seed.Disputed(), func(l ledger.Logged) bool { return !verify.IsStrangers(&l) }), nil
}
