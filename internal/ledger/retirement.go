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

// Retirement returns what retires a seed beyond dispute, or nil. Affirmed statements count. Those of a
// contested key count only if it may accuse on the seed. KeyOf gives the id of the key that signed an entry.
// It is asked only if one of the operator's keys is contested, or was in dispute at the time.
func (s *State) Retirement(id SeedID, keyOf func(entry uint64) uint32) *Retirement {
	op := s.owner(s.seed(id))
	anyContested := slices.ContainsFunc(op.keys, func(k Key) bool { return k.Contested })
	signer := func(e event) Key {
		key, _ := Operator{Keys: op.keys}.Key(keyOf(uint64(e.entry)))
		return key
	}
	// proof returns the entries that make a later seed's statement count.
	proof := func(later SeedID, e event) []uint64 {
		entry := uint64(e.entry)
		if !anyContested && !op.isInDoubt(e) {
			return []uint64{entry}
		}
		if key := signer(e); !key.Disputes(entry) {
			if key.Contested && !key.MayAccuse(signer(s.seed(id).commit)) {
				return nil
			}
			return []uint64{entry}
		}
		for _, affirm := range s.extraOf(later).affirms {
			if affirm.number == pack(e.position()) && signer(affirm.event).standsBehind(uint64(affirm.entry)) {
				return []uint64{entry, uint64(affirm.entry)}
			}
		}
		return nil
	}
	var entries []uint64
	committed := 0
	for _, laterID := range s.successors(id) {
		later := s.seed(laterID)
		commit := proof(laterID, later.commit)
		if commit == nil {
			continue
		}
		committed++
		entries = append(append(entries, op.rules[later.rules].Published.Entry), commit...)
		for _, play := range append(s.starts(laterID), s.liveReveals(laterID)...) {
			if played := proof(laterID, play); played != nil {
				return &Retirement{At: max(slices.Max(commit), slices.Max(played)), Entries: append(entries, played...)}
			}
		}
		if committed == 2 {
			return &Retirement{At: slices.Max(entries), Entries: entries}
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
