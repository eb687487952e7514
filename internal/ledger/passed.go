package ledger

// A seed that was never played is no sign of anything if its channel ends there, as when a player closes
// the account or brings another tag. It was passed over only if play went on with a later seed.

// passReach is how many seeds of a channel are searched for the one that play went on with.
const passReach = 16

// IsPassedOver reports whether a seed's own statements say that it was never played, and one of the next has a start.
func (v *View) IsPassedOver(id SeedID) bool {
	s, committed := v.byID(id)
	if !committed || !s.isSkipped() {
		return false
	}
	for step := range uint64(passReach) {
		later, committed := v.seedAt(s.channel, uint64(s.seq)+1+step)
		if !committed || later.is(hasStart) {
			return committed
		}
	}
	return false
}

// AppendSkippedBefore adds the seeds that a seed's start may have passed over.
func (v *View) AppendSkippedBefore(ids []SeedID, id SeedID) []SeedID {
	s, _ := v.byID(id)
	for step := range min(s.seq, passReach) {
		earlier, committed := v.seedAt(s.channel, uint64(s.seq-1-step))
		if !committed || earlier.is(hasStart) {
			break
		}
		if earlier.isSkipped() {
			ids = append(ids, earlier.id())
		}
	}
	return ids
}

// followsStarted recognises a usual rotation with no look-up: the change before the last was to the seed before this one, which has a start.
func (s *State) followsStarted(started *seed) bool {
	if len(s.changes) < 2 {
		return false
	}
	before := &s.changes[len(s.changes)-2].seedBefore
	return before.is(hasStart) && before.channel == started.channel && before.seq+1 == started.seq
}
