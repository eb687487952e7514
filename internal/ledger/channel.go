package ledger

// channel is what it takes to judge a channel's next commit, and to tell which seeds that retires.
//
// A seed is retired once a later seed of its channel is played, or two later ones are committed.
// So only the last two can be unretired.
type channel struct {
	// The last seed and the one before, each until it is revealed or retired, and then 0.
	last, beforeLast SeedID
	next             uint32 // the sequence number of the next commit
	rules            uint16 // of the last seed
}

// isClosed reports whether the channel has no seed that it could retire.
func (c *channel) isClosed() bool { return c.last == 0 && c.beforeLast == 0 }

// commit takes in a new seed, and returns the unrevealed one that this retires, or 0.
func (c *channel) commit(s *seed) (retired SeedID) {
	retired = c.beforeLast
	*c = channel{last: s.id(), beforeLast: c.last, next: s.seq + 1, rules: s.rules}
	return retired
}

// follow takes in a change to one of its seeds, and returns the unrevealed one that this retires, or 0.
func (c *channel) follow(s *seed) (retired SeedID) {
	if s.is(wasPlayed) && s.seq+1 == c.next {
		retired, c.beforeLast = c.beforeLast, 0
	}
	if s.isRevealed() && c.last == s.id() {
		c.last = 0
	}
	if s.isRevealed() && c.beforeLast == s.id() {
		c.beforeLast = 0
	}
	return retired
}
