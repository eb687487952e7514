package ledger

import "slices"

// A seed is retired once a later seed of its channel is played, or two later ones are committed.
// A channel tracks that for all its seeds at once, whoever signed. An accusation needs a Retirement,
// which leaves disputed statements out: a thief must not be able to make an honest seed overdue.

// unretired returns the lowest sequence number of the channel that is not retired.
func (c *channel) unretired() uint32 { return max(c.played, max(c.next, 2)-2) }

// Retirement shows by undisputed statements that a channel has moved on from a seed.
type Retirement struct {
	At      uint64   // the entry that completes it
	Entries []uint64 // all that it rests on, besides those of the seed itself and of the keys
}

// Retirement returns what retires a seed beyond dispute, or nil. KeyOf gives the id of the key that
// signed an entry. It is asked only about entries from a time when one of the operator's was in dispute.
func (s *State) Retirement(id SeedID, keyOf func(entry uint64) uint32) *Retirement {
	op := s.owner(s.seed(id))
	isUndisputed := func(e event) bool {
		return !op.isInDoubt(e) || !disputes(op.keys, keyOf(uint64(e.entry)), uint64(e.entry))
	}
	var entries []uint64
	committed := 0
	for _, laterID := range s.successors(id) {
		later := s.seed(laterID)
		if !isUndisputed(later.commit) {
			continue
		}
		committed++
		entries = append(entries, op.rules[later.rules].Published.Entry, uint64(later.commit.entry))
		plays := append(s.starts(laterID), s.liveReveals(laterID)...)
		if i := slices.IndexFunc(plays, isUndisputed); i >= 0 {
			at := uint64(plays[i].entry)
			return &Retirement{At: at, Entries: append(entries, at)}
		}
		if committed == 2 {
			return &Retirement{At: uint64(later.commit.entry), Entries: entries}
		}
	}
	return nil
}

// successorReach is how many seeds successors takes from each end. Taking all would cost quadratic time
// where a stolen key has made a long run of commits.
const successorReach = 8

// successors returns, in order, the few seeds that follow one on its channel, and the channel's last few.
func (s *State) successors(id SeedID) (ids []SeedID) {
	record := s.seed(id)
	lastNear := s.seedAt(record.channel, min(record.seq, maxCount-successorReach)+successorReach)
	for _, at := range []SeedID{lastNear, s.channels.at(record.channel).last} {
		for steps := 0; at > id && steps < successorReach; steps++ {
			ids = append(ids, at)
			at = s.seed(at).previous
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
