package monitor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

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
	if s.Kind == unrevealed && s.Line == byMove { // the successor takes reveals, so the freeze does not stop this clock
		return m.now().Sub(time.UnixMilli(s.Detail)) >= m.config.Grace && !m.isMoot(s)
	}
	return (s.Kind != unrevealed && s.Kind != reused) || (m.isGraceOver(s.Detail) && !m.isMoot(s))
}

// claimOf returns what a suspect would be accused of, as far as the ledger knows it: without the hash.
func (m *Monitor) claimOf(s suspect) evidence.Claim {
	claim := m.claim(kinds[s.Kind], uint64(s.Entry))
	claim.Line = int(s.Line)
	switch {
	case s.Seed != 0:
		seed, _ := m.ledger.Seed(s.Seed)
		claim.Operator = seed.Operator
		if s.Kind == unrevealed || s.Kind == reused || s.Kind.isAboutOrder() {
			claim.Entry, claim.Line = seed.Commit.Entry, seed.Commit.Line
		}
	case s.Kind == unsafeRules || s.Kind == unvouched:
		claim.Operator = m.operatorAt(ledger.Position{Entry: claim.Entry, Line: claim.Line})
	}
	return claim
}

// operatorAt returns the name that published rules, or got a key, at that place.
func (m *Monitor) operatorAt(at ledger.Position) string {
	if m.operators[at] == "" {
		for _, name := range m.ledger.Names() {
			operator, _ := m.ledger.Operator(name)
			for _, rules := range operator.Rules {
				m.operators[rules.Published] = name
			}
			for _, key := range operator.Keys {
				m.operators[key.Admitted] = name
			}
		}
	}
	return m.operators[at]
}

// disputeTest returns a test of whether the entry behind a suspect is disputed.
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
	var first error
	failures, disputed := 0, m.disputeTest()
	cleared := map[evidence.Claim]bool{}
	for _, wantUnrevealed := range []bool{false, true} {
		for i := 0; i < len(m.suspects) && failures < maxFailures; i++ {
			s := m.suspects[i]
			if (s.Kind == unrevealed) != wantUnrevealed || s.Kind == settled || !m.isDue(s) || m.isHeldBack(s) || m.waitsAsDisputed(s, disputed) {
				continue
			}
			switch err := m.judgeOne(ctx, s, cleared); {
			case err == nil:
				m.suspects[i].Kind = settled
			case errors.Is(err, errNoPlace):
				m.known[s] = true
			case errors.Is(err, trust.ErrForged), errors.As(err, new(otherLogError)): // neither says anything of the other suspects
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
	if len(m.pending.events) > 0 || len(m.pending.suspects) > 0 {
		if err := m.commit(ctx); err != nil {
			return err
		}
	}
	return first
}

func (m *Monitor) quotaOf(s suspect) quota {
	q := quota{kind: kinds[s.Kind]}
	if s.Seed != 0 {
		q.operator = m.ledger.OwnerOf(s.Seed)
	} else {
		q.operator = m.claimOf(s).Operator
	}
	return q
}

// isHeldBack reports whether a suspect has to wait for one of its kind to close.
func (m *Monitor) isHeldBack(s suspect) bool { return m.quotas[m.quotaOf(s)] >= m.config.MaxOpen }

// waitsAsDisputed is isHeldBack for the disputed findings. It spares fetching evidence for each of
// the many entries that a stolen key may have signed.
func (m *Monitor) waitsAsDisputed(s suspect, disputed func(string, suspect) bool) bool {
	q := m.quotaOf(s)
	q.disputed = true
	return m.quotas[q] >= m.config.MaxOpen && (m.known[s] || disputed(q.operator, s))
}

// errNoPlace means that a suspect has turned out to be disputed, and has to wait for a place among those.
var errNoPlace = errors.New("too many disputed findings are open")

// judgeOne opens a finding, or lets the suspect go. Cleared holds the claims that have already come to nothing.
func (m *Monitor) judgeOne(ctx context.Context, s suspect, cleared map[evidence.Claim]bool) error {
	claim := m.claimOf(s)
	if m.open[claim.ID()] != nil || cleared[claim] {
		return nil
	}
	if isOver, err := m.isDisputeOver(ctx, s); isOver || err != nil {
		return err
	}
	if isEarly, err := m.isRaisedByStranger(ctx, claim, s); isEarly || err != nil {
		return err
	}
	file, shown, err := m.weigh(ctx, claim, s)
	if errors.As(err, new(evidence.UnfoundedError)) {
		cleared[claim] = true
		m.shelved = append(m.shelved, s)
		return nil
	}
	if err != nil {
		return err
	}
	if m.quotas[quota{claim.Kind, claim.Operator, shown.Disputed}] >= m.config.MaxOpen {
		return errNoPlace
	}
	if claim.Kind.MayBeAnsweredElsewhere(shown.Disputed) {
		if isAnswered, err := m.isAnsweredElsewhere(ctx, file.Claim, s); isAnswered || err != nil {
			return err
		}
	}
	return m.raise(file.Claim, s, shown, file)
}

// weigh gathers the evidence against a suspect, and says what it shows. The error may be an evidence.UnfoundedError.
func (m *Monitor) weigh(ctx context.Context, claim evidence.Claim, s suspect) (*evidence.File, evidence.Shown, error) {
	if err := m.demandCause(ctx, claim, s); err != nil {
		return nil, evidence.Shown{}, err
	}
	file, err := m.gather(ctx, claim, s)
	if err == nil && s.Line == byMove {
		err = m.addLater(ctx, file, s)
	}
	if err != nil {
		return nil, evidence.Shown{}, err
	}
	shown, err := m.examine(file)
	return file, shown, err
}

// demandCause settles what it can from a seed's history, which is cheaper than evidence.
func (m *Monitor) demandCause(ctx context.Context, claim evidence.Claim, s suspect) error {
	if s.Line == byMove || (s.Kind != reused && !s.Kind.isAboutOrder()) {
		return nil
	}
	seed, err := m.history(ctx, s.Seed)
	switch {
	case err != nil:
		return err
	case s.Kind == reused:
		return m.demandCopycat(ctx, seed)
	case !claim.Kind.IsShownBy(seed):
		return evidence.UnfoundedError("the operator's statements do not show it")
	}
	return nil
}
