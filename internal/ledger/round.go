package ledger

import (
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
)

// A round statement names the round of a beacon whose signature will be a seed's salt, and a salted
// start logs that signature. The ledger knows no beacon: whoever has read the rules says when a round
// is due, and whether a signature is its own.

// nameRound takes a second round only if that is meant, so that a retry which reads the clock anew changes nothing.
func (s *State) nameRound(st *step) *refusal {
	rounds := appendEvents(nil, st.target.rounds)
	switch {
	case len(rounds) > 0 && !st.Instead:
		return refuse(api.CodeClosed, "entry %d named round %d for this seed, and the first counts", rounds[0].entry, st.target.firstRound())
	case len(rounds) >= MaxRoundsInAll || len(st.signer.beyondDoubt(rounds)) >= MaxRounds:
		return refuse(api.CodeLimit, "at most %d rounds can be named for a seed", MaxRounds)
	}
	st.outcome.Renamed = len(rounds) > 0
	s.acceptOnSeed(st, effect{kind: nameRound, number: st.Round})
	return nil
}

func (s *seed) firstRound() uint64 {
	if len(s.rounds) == 0 {
		return 0
	}
	return s.rounds[0].number
}

// Draw is what a seed's own record says of its round.
type Draw struct {
	Rules     Rules
	Round     uint64    // the first that any key has named, or 0
	IsRenamed bool      // it has more than one round statement
	Start     *Position // its first, if it has any

	HasLink, IsAbandoned bool
}

// Draw is far cheaper than Seed for a seed in a queue, as it does not read the channel.
func (v *View) Draw(id SeedID) Draw {
	s, committed := v.byID(id)
	if !committed {
		return Draw{}
	}
	draw := Draw{Rules: v.rulesOf(&s), Round: s.firstRound(), IsRenamed: len(s.rounds) > 1}
	draw.HasLink, draw.IsAbandoned = s.lastLink.exists(), s.abandon.exists()
	if s.is(hasStart) {
		draw.Start = new(s.start.position())
	}
	return draw
}

// NamedBefore returns the nearest earlier seed of the channel that has a round, or 0 if none of the
// MaxAhead before this one has.
func (v *View) NamedBefore(id SeedID) SeedID {
	s, _ := v.byID(id)
	for seq := s.seq; seq > s.seq-min(s.seq, MaxAhead); seq-- {
		if earlier, _ := v.seedAt(s.channel, uint64(seq-1)); earlier.firstRound() != 0 {
			return earlier.id()
		}
	}
	return 0
}

// Schedule says when a round of a beacon is due.
type Schedule func(round uint64) time.Time

// Round returns the round statement that counts, or nil. It is chosen as Salt is.
func (h *History) Round() *Logged {
	return firstThatCounts(h.Rounds, func(*Logged) bool { return true })
}

// undisputedRound is the round that counts, unless it is disputed: a thief's round must make no honest statement wrong.
func (h *History) undisputedRound() *Logged {
	if named := h.Round(); named != nil && !named.Disputed {
		return named
	}
	return nil
}

// HasOneRound reports whether a round is named, and no key at all has named another. Nothing is proven without
// that: a dispute or a vouch changes which statement counts, and may come when both draws are known.
func (h *History) HasOneRound() bool {
	return len(h.Rounds) > 0 && !slices.ContainsFunc(h.Rounds, func(l Logged) bool { return l.Round != h.Rounds[0].Round })
}

// ChangedRounds returns the undisputed statements that name another round than the one that counts. A later
// one that does not say "instead" is none: it is in a successor, and may retry a naming that the old log took and said it had refused.
func (h *History) ChangedRounds() []Logged {
	counting := h.Round()
	return slices.DeleteFunc(slices.Clone(h.Rounds), func(l Logged) bool {
		mayBeRetry := !l.Instead && counting.Before(l.Position)
		return l.Disputed || l.Round == counting.Round || mayBeRetry
	})
}

// FirstNaming returns the earliest statement of the round that counts, whoever signed it, or nil. It
// dates the round: one that restates it after a dispute, or in a successor log, makes it no later.
func (h *History) FirstNaming() *Logged {
	counting := h.Round()
	if counting == nil {
		return nil
	}
	return &h.Rounds[slices.IndexFunc(h.Rounds, func(l Logged) bool { return l.Round == counting.Round })]
}

// IsRoundLate reports whether, by the log's clock, the round was due when it was first named. To
// show that it was not takes a witness's clock or the player's.
func (h *History) IsRoundLate(due Schedule) bool {
	named := h.FirstNaming()
	return h.undisputedRound() != nil && !named.Time.Before(due(named.Round))
}

// FalseSignatures returns the undisputed starts whose salt is not the signature of the round that counts.
func (h *History) FalseSignatures(isSignature func(round uint64, salt string) bool) []Logged {
	named := h.undisputedRound()
	if named == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h.Starts), func(l Logged) bool { return l.Disputed || l.Salt == "" || isSignature(named.Round, l.Salt) })
}

// IsDrawDiscarded reports whether, by the log's clock, the seed was abandoned when its round was due
// or later, and no reveal has followed. A chain that is called off has nothing to reveal.
func (h *History) IsDrawDiscarded(due Schedule) bool {
	named, abandon := h.undisputedRound(), h.Abandon
	if named == nil || abandon == nil || abandon.Disputed || h.IsCalledOff() || (h.Reveal != nil && abandon.Before(h.Reveal.Position)) {
		return false
	}
	return !abandon.Time.Before(due(named.Round))
}

// IsRoundOutOfOrder reports whether the seed's round is no later than that of an earlier seed of its
// channel, under the same rules. The operator then has two seeds for one draw, or plays them in another order.
func (h *History) IsRoundOutOfOrder(earlier *History) bool {
	own, other := h.undisputedRound(), earlier.undisputedRound()
	if own == nil || other == nil || h.Commit.Rules != earlier.Commit.Rules {
		return false
	}
	return own.Round <= other.Round
}
