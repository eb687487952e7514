package ledger

import "github.com/seedlog/seedlog/internal/tree/index"

// channel is what it takes to judge a channel's next commit, and to tell which seeds that retires.
//
// The seeds that are not retired are always the channel's last few: see retiresBelow. Unless seeds
// are committed ahead they are at most two, and so the channel holds the ids of two.
type channel struct {
	// The last seed and the one before, each until it is revealed or retired, and then 0.
	last, beforeLast SeedID
	next             uint32 // the sequence number of the next commit
	rules            uint16 // of the last seed
	unretired        uint16 // how many of the last seeds are not retired
}

// retiresBelow returns the sequence number below which a seed retires all of its channel: those
// before it once it is played, and until then all but the one before it, or all but a full queue.
func retiresBelow(seq uint64, wasPlayed, isAhead bool) uint64 {
	spared := uint64(1)
	switch {
	case wasPlayed:
		spared = 0
	case isAhead:
		spared = MaxAhead - 1
	}
	return seq - min(seq, spared)
}

func (s *seed) retiresBelow() uint32 {
	return uint32(retiresBelow(uint64(s.seq), s.is(wasPlayed), s.is(isAhead)))
}

// RetiresBelow returns the number below which the seed retires all of its channel, given its own number.
func (h *History) RetiresBelow(seq uint64) uint64 {
	return retiresBelow(seq, len(h.Plays()) > 0, h.Commit.Ahead)
}

// front returns the sequence number of the first seed that is not retired.
func (c *channel) front() uint32 { return c.next - uint32(c.unretired) }

// isClosed reports whether the channel has no seed that it could retire.
func (c *channel) isClosed() bool { return c.last == 0 && c.beforeLast == 0 && c.unretired <= 2 }

// follow takes in a new seed, or a change to one.
func (c *channel) follow(s *seed) {
	front := max(c.front(), s.retiresBelow())
	if s.seq >= c.next {
		*c = channel{last: s.id(), beforeLast: c.last, next: s.seq + 1, rules: s.rules}
	}
	c.unretired = uint16(c.next - front)
	if c.unretired < 2 || (s.isRevealed() && c.beforeLast == s.id()) {
		c.beforeLast = 0
	}
	if s.isRevealed() && c.last == s.id() {
		c.last = 0
	}
}

// appendRetired adds the unrevealed seeds that a channel retired as its front moved on to there.
func (s *State) appendRetired(retired []SeedID, digest index.Digest, before channel, front uint32) []SeedID {
	for seq := before.front(); seq < min(front, before.next); seq++ {
		var id SeedID
		switch before.next - seq {
		case 1:
			id = before.last
		case 2:
			id = before.beforeLast
		default:
			if queued, committed := s.seedAtAnyTime(digest, uint64(seq)); committed && !queued.isRevealed() {
				id = queued.id()
			}
		}
		if id != 0 {
			retired = append(retired, id)
		}
	}
	return retired
}

// seedAtAnyTime is seedAt for a seed whose commit may not be settled.
func (s *State) seedAtAnyTime(channel index.Digest, seq uint64) (seed, bool) {
	if found, committed := s.seedAt(channel, seq); committed {
		return found, true
	}
	for i := range s.changes {
		if c := &s.changes[i]; c.kind == commitSeed && c.number == seq && c.channel == channel {
			return s.seed(c.seed)
		}
	}
	return seed{extra: &noExtra}, false
}
