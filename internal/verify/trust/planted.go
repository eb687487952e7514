package trust

import (
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/internal/ledger"
)

// The owner of an older log can copy a hash from a successor, and commit it under a key of their own
// making. Its date does not give that away: a log that has been idle can date an entry far back.

// isOutOfLine reports whether a commit lacks the usual pedigree: a key that descends from the name's
// first, a name from before any freeze, and a log that had named no successor.
func isOutOfLine(view *ledger.View, seed *ledger.History, operator ledger.Operator) bool {
	first, freezes := operator.Keys[0], view.Freezes().Spans
	committer, _ := operator.Key(seed.Commit.KeyID)
	isLatecomer := len(freezes) > 0 && freezes[0].From < first.Admitted.Entry
	return !committer.MayAccuse(first) || isLatecomer || len(view.SuccessorsBefore(seed.Commit.Entry)) > 0
}

// NeedsNewerLogs reports whether the seed may have been planted, for all that its first log shows.
func (s *Seed) NeedsNewerLogs() bool { return s.isOutOfLine }

// SeemsPlanted reports whether the commit may have come after a newer log's, under a key which that log does not have.
func (s *Seed) SeemsPlanted(newer *Seed) bool {
	return s.isStrangerTo(newer) && (s.isOutOfLine || newer.Commit.Time.Before(s.Commit.Time))
}

func (s *Seed) isStrangerTo(newer *Seed) bool { return !s.IsAcknowledgedBy(newer.keys) }

// FirstSeenIn returns the seed for a reader who knows that no older log had it when that one did.
func (s *Seed) FirstSeenIn(origin string) *Seed {
	parts := s.Parts()
	at := slices.IndexFunc(parts, func(part *Seed) bool { return part.Checkpoint.Origin == origin })
	if at < 1 || !parts[0].isStrangerTo(parts[at]) {
		return s
	}
	seed := withoutFirst(parts)
	seed.Complete, seed.Elsewhere = s.Complete, s.Elsewhere
	return seed.FirstSeenIn(origin)
}

// withoutFirst is Join for parts of which the first seems planted.
func withoutFirst(parts []*Seed) *Seed {
	joined := *Join(parts[1:])
	joined.Complete = joined.Complete.And(parts[0].Complete)
	joined.Conflict = fmt.Sprintf("another key committed it in the log %s, perhaps later", parts[0].Checkpoint.Origin)
	return &joined
}
