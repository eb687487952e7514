package monitor

import (
	"context"
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// screenChain takes a new statement about a chain. It suspects the chain, or the one before it, wherever
// the statement may show that games are owed: see evidence.GapOf.
func (r *replayer) screenChain(operator string, s *api.Statement, line int, outcome *ledger.Outcome, taken int64) {
	_, isOwed := r.owed[outcome.Seed]
	isLink := s.Kind == api.KindReveal && !outcome.Mismatch
	if outcome.Opened || (isLink && isOwed) || s.LoggedFrom != 0 {
		r.suspect(withheld, line, outcome.Seed, taken)
	}
	if !outcome.Opened && s.Kind != api.KindStart && s.Kind != api.KindAbandon {
		return
	}
	if before := r.nearestChain(outcome.Seed, -1); before != nil {
		previous := before[len(before)-1]
		r.suspect(withheld, line, previous, taken)
		if r.accused[previous] > 0 {
			r.suspectOf("", news, line, previous, 0)
		}
	} else if outcome.Opened && r.ledger.Beside(outcome.Seed, -evidence.ChainReach-1) != 0 {
		r.notifyDaily(GamesVoided, operator, line, s.Hash, "",
			"%s plays the chain %s after %d seeds of its channel that are no played chains, so games that it skips are not looked for. "+
				"Whoever had bet on an earlier chain should check that bet. Others that day get no notice.",
			operator, s.Hash.Short(), evidence.ChainReach)
	}
}

// nearestChain returns a seed's neighbours on its channel in one direction, up to the first used chain. It is nil if none is near.
func (m *Monitor) nearestChain(id ledger.SeedID, direction int) (path []ledger.SeedID) {
	for range evidence.ChainReach {
		id = m.ledger.Beside(id, direction)
		if id == 0 {
			break
		}
		path = append(path, id)
		if m.ledger.IsUsedChain(id) {
			return path
		}
	}
	return nil
}

// isChainClear reports whether a suspected chain owes no games yet. Whatever changes that gives a
// suspect of its own, so honest chains leave nothing on the docket.
func (m *Monitor) isChainClear(ctx context.Context, s suspect) (bool, error) {
	if s.Kind != withheld {
		return false, nil
	}
	chain, err := m.history(ctx, s.Seed)
	var next *ledger.History
	if path := m.nearestChain(s.Seed, 1); path != nil && err == nil {
		next, err = m.history(ctx, path[len(path)-1])
	}
	if err != nil {
		return false, err
	}
	gap, clearance := evidence.GapOf(chain, next, func(time.Time) bool { return true })
	switch {
	case errors.Is(clearance, evidence.GamesUnused):
		claim := m.claimOf(s)
		claim.Hash = chain.Hash
		m.notify(GamesVoided, claim, claim.ID(),
			"%s ended the chain %s as unused, and its next chain skips %s. Whoever had bet on those should check that bet.",
			claim.Operator, chain.Hash.Short(), gap.Games())
		m.shelve(s) // the key that said so may yet be disputed
	case clearance != nil:
	case m.isGraceOver(gap.Since.UnixMilli()):
		return false, nil
	default:
		s.Detail = gap.Since.UnixMilli()
		m.add(s)
	}
	return true, nil //nolint:nilerr // a clearance says why nothing is owed
}

// withheldEntries returns those of a chain, and of its followers up to the next chain's first link.
func (m *Monitor) withheldEntries(operator string, id ledger.SeedID) []uint64 {
	chain, _ := m.ledger.Seed(id)
	indexes := m.ledger.AppendKeyEntries(chain.AppendEntries(nil), operator, ledger.Everything)
	for _, id := range m.nearestChain(id, 1) {
		later, _ := m.ledger.Seed(id)
		later.Reveal = nil
		indexes = later.AppendEntries(indexes)
	}
	return indexes
}

// closeIfSettled closes a finding of withheld games that the operator has answered. That is no withdrawal.
func (m *Monitor) closeIfSettled(finding *Finding, reason evidence.UnfoundedError) bool {
	switch reason {
	case evidence.GamesRevealed:
		m.countLate(finding.Operator, finding.cause.Seed)
		entry := m.ledger.RevealedIn(finding.cause.Seed)
		m.close(finding, "%s has revealed the chain %s as far as the log shows it to be played, in entry %d on %s.",
			finding.Operator, finding.Hash.Short(), entry, m.dateOf(entry))
	case evidence.GamesUnused:
		m.close(finding, "%s has signed that the rest of the chain %s was never played. Whoever had bet on it should check that bet.",
			finding.Operator, finding.Hash.Short())
	default:
		return false
	}
	return true
}
