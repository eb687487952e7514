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
	return !s.Kind.hasGrace() || (m.isGraceOver(s.Detail) && !m.isMoot(s))
}

// claimOf returns what a suspect would be accused of, as far as the suspect knows it: without the hash.
func (m *Monitor) claimOf(s suspect) evidence.Claim {
	claim := m.claim(kinds[s.Kind], uint64(s.Entry))
	claim.Operator, claim.Line = m.nameOf(s.Operator), int(s.Line)
	if s.Kind.hasGrace() || s.Kind.isAboutOrder() || s.Kind.isAboutDraw() {
		commit := s.Seed.Commit()
		claim.Entry, claim.Line = commit.Entry, commit.Line
	}
	return claim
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

// hearing is one round's judging.
type hearing struct {
	*Monitor
	disputed func(string, suspect) bool
	cleared  map[evidence.Claim]bool // the claims that have just come to nothing
	failures int
	first    error // of those that the round outlasts
}

// judge turns the suspects that are due into findings, or lets them go. Signed wrongs come first,
// so that a flood of unrevealed seeds cannot hold up a mismatch.
func (m *Monitor) judge(ctx context.Context) error {
	h := hearing{Monitor: m, disputed: m.disputeTest(), cleared: map[evidence.Claim]bool{}}
	err := h.hearDocket(ctx)
	if err == nil {
		err = h.hearUnrevealed(ctx)
	}
	if err == nil && len(m.pending.events)+len(m.pending.suspects) > 0 {
		err = m.commit(ctx)
	}
	return cmp.Or(err, h.first)
}

func (h *hearing) isAdjourned() bool { return h.failures >= maxFailures || h.wantsManifest }

func (h *hearing) hearDocket(ctx context.Context) error {
	for hasMoved := true; ; {
		if len(h.pending.docket)+len(h.pending.recalled) > 0 {
			if err := h.commit(ctx); err != nil {
				return err
			}
		}
		if !hasMoved || h.isAdjourned() {
			return nil
		}
		front, err := h.readDocket(ctx)
		if err != nil {
			return err
		}
		hasMoved = false
		clear(h.cleared)
		for _, d := range front {
			standing, err := h.hear(ctx, d.suspect, d.standing)
			if err != nil {
				return err
			}
			if standing != d.standing {
				d.standing, hasMoved = standing, true
				h.pending.docket = append(h.pending.docket, d)
			}
			if err := h.commitIfMany(ctx); err != nil {
				return err
			}
		}
	}
}

func (h *hearing) hearUnrevealed(ctx context.Context) error {
	for i := 0; i < len(h.suspects) && !h.isAdjourned(); i++ {
		s, before := h.suspects[i], waiting
		if h.owed[s.Seed].isDisputed {
			before = waitingAsDisputed
		}
		switch standing, err := h.hear(ctx, s, before); {
		case err != nil:
			return err
		case standing == before:
			continue
		case standing == waitingAsDisputed:
			owed := h.owed[s.Seed]
			owed.isDisputed = true
			h.owed[s.Seed] = owed
		case standing == onShelf:
			h.shelve(s)
			fallthrough
		default:
			h.suspects[i].Kind = settled
		}
		if err := h.commitIfMany(ctx); err != nil {
			return err
		}
	}
	h.suspects = slices.DeleteFunc(h.suspects, func(s suspect) bool { return s.Kind == settled })
	h.sweptAt = min(h.sweptAt, len(h.suspects))
	return nil
}

func (m *Monitor) commitIfMany(ctx context.Context) error {
	if len(m.pending.events) < findingsPerCommit {
		return nil
	}
	return m.commit(ctx)
}

// hear returns what comes of a suspect. It reads nothing for one that has to wait.
func (h *hearing) hear(ctx context.Context, s suspect, before standing) (standing, error) {
	switch {
	case h.isAdjourned() || s.Kind == settled || !h.isDue(s) || h.isFull(s, false):
		return before, nil
	// A stolen key may have signed many entries, and this spares fetching the evidence for each.
	case h.isFull(s, true) && (before == waitingAsDisputed || h.disputed(h.nameOf(s.Operator), s)):
		return waitingAsDisputed, nil
	}
	switch standing, err := h.judgeOne(ctx, s); {
	case err == nil && standing != waiting:
		return standing, nil
	case err == nil:
	case errors.Is(err, trust.ErrForged), errors.As(err, new(otherLogError)): // neither says anything of the other suspects
		h.first = cmp.Or(h.first, err)
	case isPassing(err):
		h.first, h.failures = cmp.Or(h.first, err), h.failures+1
	default:
		return before, err
	}
	return before, nil
}

// isFull reports whether a suspect has to wait for a finding of its kind to close.
func (m *Monitor) isFull(s suspect, disputed bool) bool {
	return m.hasNoPlace(quota{kinds[s.Kind], m.nameOf(s.Operator), disputed})
}

// judgeOne opens a finding, or says what else comes of the suspect.
func (h *hearing) judgeOne(ctx context.Context, s suspect) (standing, error) {
	claim := h.claimOf(s)
	if h.open[claim.ID()] != nil || h.isExcused(s) {
		return dismissed, nil
	} else if h.cleared[claim] {
		return onShelf, nil
	}
	clearances := []func(context.Context, suspect) (bool, error){
		h.isDisputeOver, h.isRaisedByStranger, h.isSignedSince, h.isChainClear, h.isOpenedInTime,
	}
	for _, clears := range clearances {
		if isClear, err := clears(ctx, s); isClear || err != nil {
			return dismissed, err
		}
	}
	file, shown, err := h.weigh(ctx, claim, s)
	switch {
	case errors.As(err, new(evidence.UnfoundedError)):
		h.cleared[claim] = true
		return onShelf, nil
	case err != nil:
		return waiting, err
	case h.isFull(s, shown.Disputed):
		return waitingAsDisputed, nil
	}
	if s.Kind == unvouched && h.isVouchedElsewhere(ctx, claim) {
		return onShelf, nil
	}
	if isMisdated, err := h.isMisdated(ctx, s); isMisdated || err != nil {
		return dismissed, err
	}
	if err := h.demandUnplanted(ctx, file.Claim, s); err != nil {
		return waiting, err
	}
	if claim.Kind.MayBeAnsweredElsewhere(shown.Disputed) {
		if isAnswered, err := h.isAnsweredElsewhere(ctx, file.Claim, s); isAnswered || err != nil {
			return dismissed, err
		}
	}
	if s.mayBeComplete() && !shown.IsComplete(h.config.Grace) && h.asksForManifest() {
		return waiting, nil
	}

	isChange, err := h.wasWithdrawnInDispute(ctx, claim, shown)
	if err == nil {
		err = h.raise(file.Claim, s, shown, file)
	}
	if err == nil && isChange {
		h.pending.events[len(h.pending.events)-1].Type = Changed
	}
	return dismissed, err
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
	if err != nil {
		return nil, shown, err
	}
	return m.complete(ctx, s, file, shown)
}

// demandCause settles what it can from a seed's history, which is cheaper than evidence.
func (m *Monitor) demandCause(ctx context.Context, claim evidence.Claim, s suspect) error {
	if s.Line == byMove || s.Kind == roundOutOfOrder || (s.Kind != reused && !s.Kind.isAboutOrder() && !s.Kind.isAboutDraw()) {
		return nil
	}
	seed, err := m.history(ctx, s.Seed)
	switch {
	case err != nil:
		return err
	case s.Kind == reused:
		return m.demandCopycat(ctx, seed)
	case !isShown(claim.Kind, seed):
		return evidence.UnfoundedError("the operator's statements do not show it")
	}
	return nil
}
