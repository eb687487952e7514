package ledger

import "github.com/seedlog/seedlog/internal/derive"

// Nothing logs a chain's length, or how far it was played. Only the number of the next chain's first game bears on that.

func (r *registry) isChain(s *seed) bool { return r.rulesOf(s).Envelope.Kind == derive.Chain }

// Beside returns the seed that is so many places later on the same channel, or earlier if that is negative, or else 0.
func (v *View) Beside(id SeedID, places int) SeedID {
	s, committed := v.byID(id)
	seq := int64(s.seq) + int64(places)
	if !committed || seq < 0 {
		return 0
	}
	other, _ := v.seedAt(s.channel, uint64(seq))
	return other.id()
}

// IsUsedChain reports whether a seed is a chain that has a start, unless History.IsUnusedChain holds.
func (v *View) IsUsedChain(id SeedID) bool {
	s, committed := v.byID(id)
	return committed && s.is(hasStart) && v.isChain(&s) && (s.lastLink.exists() || s.abandon.number != 1)
}

// IsChainWhole reports whether a chain is revealed up to where the next one took over: that one has a
// link, and numbers its games on from these. Later entries never make it false again.
func (v *View) IsChainWhole(id SeedID) bool {
	s, _ := v.byID(id)
	if !s.lastLink.exists() {
		return false
	}
	next, _ := v.seedAt(s.channel, uint64(s.seq)+1)
	if !next.lastLink.exists() {
		return false
	}
	first, nextFirst := v.firstNonce(&s), v.firstNonce(&next)
	return first < nextFirst && nextFirst <= first+s.lastLink.number
}

func (v *View) firstNonce(s *seed) uint64 {
	at := s.start.position()
	for _, start := range v.effectsOf(at.Entry, func(e storedEffect) bool { return e.kind() == startSeed && e.line() == at.Line }) {
		return start.number
	}
	return 0
}
