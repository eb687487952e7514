package monitor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// isMisdated reports whether a suspect rests on a time of the log's that the monitor's own clock, or a
// witness's, contradicts. Rounds are named half a minute ahead, so a small error would frame a table.
func (m *Monitor) isMisdated(ctx context.Context, s suspect) (bool, error) {
	if s.Kind != roundLate && s.Kind != drawDiscarded {
		return false, nil
	}
	seed, err := m.history(ctx, s.Seed)
	if err != nil {
		return false, err
	}
	statement, due := kinds[s.Kind].Dated(seed)
	if statement == nil {
		return false, nil
	}
	// A log that is ahead now may have been so then.
	lead := max(time.UnixMilli(m.cursor.LastTime).Sub(m.now()), 0)
	if statement.Time.Add(-lead).Before(due) || evidence.IsMisdated(statement.Time, due, m.ledger.TimeOf(statement.Entry)) {
		return true, nil
	}
	witnessed, err := m.witnessedAt(ctx, statement.Entry)
	return !witnessed.IsZero() && evidence.IsMisdated(statement.Time, due, witnessed), err
}

// witnessedAt returns the earliest time by which a quorum is shown to have seen an entry, or zero.
func (m *Monitor) witnessedAt(ctx context.Context, entry uint64) (time.Time, error) {
	if !m.config.Policy.NeedsWitnesses() || !m.view.live {
		return time.Time{}, nil
	}
	sightings, err := m.log.Sightings(ctx, m.latest, entry)
	if errors.Is(err, trust.ErrUnreachable) && !api.HasCode(err, api.CodeNotFound) {
		return time.Time{}, err
	}
	if at := slices.IndexFunc(sightings, func(s trust.Sighting) bool { return s.Size > entry }); at >= 0 {
		return sightings[at].Time, nil
	}
	return time.Time{}, nil
}

// gatherOutOfOrder adds the nearest earlier seed of the channel that was not called off in time.
func (m *Monitor) gatherOutOfOrder(ctx context.Context, claim evidence.Claim, s suspect, own []uint64) (*evidence.File, error) {
	seed, err := m.history(ctx, s.Seed)
	if err != nil {
		return nil, err
	}
	later, _ := evidence.DrawOf(seed)
	for id := range m.namedBefore(s.Seed, seed.Commit.Rules) {
		earlier, err := m.history(ctx, id)
		if err != nil {
			return nil, err
		}
		if evidence.WasCalledOffBefore(earlier, later) {
			continue
		}
		file, err := m.newEvidence(ctx, claim, m.ledger.AppendProofEntries(own, id)...)
		if err == nil {
			file.Earlier = earlier.Hash
		}
		return file, err
	}
	return nil, evidence.UnfoundedError("the earlier seeds of its channel were called off in time")
}

// isSignedSince reports whether a signature that was missing has come. The suspect then need not be
// shelved, so a table that logs its signatures last leaves nothing behind.
func (m *Monitor) isSignedSince(ctx context.Context, s suspect) (bool, error) {
	if s.Kind != signatureMissing {
		return false, nil
	}
	seed, err := m.history(ctx, s.Seed)
	return err == nil && seed.Salt() != nil && seed.Salt().CanAccuse(), err
}

// isShown reports whether a seed's own statements bear out a finding about their order, or about its draw.
func isShown(kind evidence.Kind, seed *ledger.History) bool {
	if kind.IsAboutDraw() {
		return kind.IsShownOfDraw(seed, beacons)
	}
	return kind.IsShownBy(seed)
}
