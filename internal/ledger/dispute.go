package ledger

import "slices"

// retirementReach is how many seeds are looked at, after a seed and at the end of its channel. It
// keeps a thief's long run of commits from costing quadratic time.
const retirementReach = 8

// isInDoubt reports whether a disputed key of the operator's could have signed a statement. The
// state does not keep which key did.
func (op *operator) isInDoubt(e event) bool {
	entry := uint64(e.entry)
	return slices.ContainsFunc(op.keys, func(k Key) bool { return k.Disputes(entry) && !k.IsRevokedAt(entry) })
}

// beyondDoubt removes the statements that are in doubt.
func (op *operator) beyondDoubt(events []event) []event {
	return slices.DeleteFunc(events, op.isInDoubt)
}

// UndisputedRetirement finds the later seeds that retire one whatever a stolen key did: one that is
// played, or two that are committed. It also returns the entry that does so. The state does not know
// which key signed an entry, so it passes over all from a time in which any of the operator's is disputed.
func (s *State) UndisputedRetirement(id SeedID) (by []SeedID, entry uint64, found bool) {
	record := s.seed(id)
	keys, next := s.owner(record).keys, s.channels.at(record.channel).next
	isSure := func(e event) bool {
		return !slices.ContainsFunc(keys, func(k Key) bool { return k.Disputes(uint64(e.entry)) && uint64(e.entry) < k.Revoked.Entry })
	}
	last := s.channels.at(record.channel).last
	for steps := 0; last != id && !isSure(s.seed(last).commit); last = s.seed(last).previous {
		if steps++; steps == retirementReach { // the channel is still as the thief left it
			return nil, 0, false
		}
	}
	for seq := record.seq + 1; seq < next; seq++ {
		if seq-record.seq > retirementReach && next-seq > retirementReach {
			seq = next - retirementReach
		}
		other := s.seedAt(record.channel, seq)
		later := s.seed(other)
		if !isSure(later.commit) {
			continue
		}
		switch by = append(by, other); {
		case later.flags&hasStart != 0 && isSure(later.start):
			return by, uint64(later.start.entry), true
		case later.flags&hasReveal != 0 && isSure(later.reveal):
			return by, uint64(later.reveal.entry), true
		case len(by) == 2:
			return by, uint64(later.commit.entry), true
		}
	}
	return nil, 0, false
}
