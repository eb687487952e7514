package ledger

import "slices"

// A channel tracks which seeds it retires, whoever signed. An accusation needs a Retirement, which
// leaves disputed statements out: a thief must not be able to make an honest seed overdue.

// Retirement shows by undisputed statements that a channel has moved on from a seed.
type Retirement struct {
	At      uint64   // the entry that completes it
	Entries []uint64 // all that it rests on, besides those of the seed itself and of the keys
	Seeds   []SeedID // the later ones whose statements those are
}

// Retirement returns what retires a seed beyond dispute, or nil. Affirmed statements count. Those of a
// contested key count only if it may accuse on the seed. KeyOf gives the id of the key that signed an entry.
// It is asked only if one of the operator's keys is contested, or was in dispute at the time.
func (v *View) Retirement(id SeedID, keyOf func(entry uint64) uint32) *Retirement {
	own, committed := v.byID(id)
	if !committed {
		return nil
	}
	op := v.operators[own.operator]
	anyContested := slices.ContainsFunc(op.keys, func(k Key) bool { return k.Contested })
	signer := func(e event) Key {
		key, _ := Operator{Keys: op.keys}.Key(keyOf(uint64(e.entry)))
		return key
	}
	// proof returns the entries that make a later seed's statement count.
	proof := func(later *seed, e event) []uint64 {
		entry := uint64(e.entry)
		if !anyContested && !op.isInDoubt(e) {
			return []uint64{entry}
		}
		if key := signer(e); !key.Disputes(entry) {
			if key.Contested && !key.MayAccuse(signer(own.commit)) {
				return nil
			}
			return []uint64{entry}
		}
		for _, affirm := range later.affirms {
			if affirm.number == e.position().pack() && signer(affirm.event).standsBehind(uint64(affirm.entry)) {
				return []uint64{entry, uint64(affirm.entry)}
			}
		}
		return nil
	}
	var entries []uint64
	var seeds []SeedID
	for _, seq := range v.successors(&own) {
		later, committed := v.seedAt(own.channel, seq)
		if !committed {
			continue
		}
		commit := proof(&later, later.commit)
		if commit == nil {
			continue
		}
		seeds = append(seeds, later.id())
		entries = append(append(entries, op.rules[later.rules].Published.Entry), commit...)
		for _, play := range append(later.allStarts(), later.liveReveals()...) {
			if played := proof(&later, play); played != nil {
				return &Retirement{At: max(slices.Max(commit), slices.Max(played)), Entries: append(entries, played...), Seeds: seeds}
			}
		}
		if len(seeds) >= 2 && (!later.is(isAhead) || later.seq-own.seq >= MaxAhead) {
			return &Retirement{At: slices.Max(entries), Entries: entries, Seeds: seeds}
		}
	}
	return nil
}

// successorReach is how many seeds successors takes from each end. Taking all would cost quadratic time
// where a stolen key has made a long run of commits.
const successorReach = 8

// successors returns, rising, the sequence numbers of the few seeds that follow one on its channel,
// of the two at the front of its queue, and of its last few.
func (v *View) successors(s *seed) (seqs []uint64) {
	c := v.channel(s.channel)
	from, next := uint64(s.seq)+1, uint64(c.next)
	take := func(first, count uint64) {
		for seq := max(from, first); seq < min(first+count, next); seq++ {
			seqs = append(seqs, seq)
		}
	}
	take(from, successorReach)
	take(uint64(c.front()), 2)
	take(next-min(next, successorReach), successorReach)
	slices.Sort(seqs)
	return slices.Compact(seqs)
}
