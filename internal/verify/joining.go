package verify

import (
	"context"
	"slices"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

// heedPin sets aside what an older log has added to a seed since the player pinned it in a newer one.
func (c *Case) heedPin(pin *Pin) {
	if c.seed == nil || !pin.isOf(c.seed) {
		return
	}
	for _, part := range c.seed.Parts() {
		if origin := part.Checkpoint.Origin; pin.sizeIn(origin) > 0 {
			c.seed = c.seed.FirstSeenIn(origin)
		}
	}
}

// place finds the seed's place on a channel that may run through several logs. That takes more
// look-ups, so it is left out where nothing rests on it: for a spent seed on a channel that the player cannot name,
// unless it is a table's, which is held against the seeds around it.
func (c *Case) place(ctx context.Context) (err error) {
	seed := c.seed
	if seed == nil || c.judge.Log == nil || len(c.judge.Logs().Each()) == 1 {
		return nil
	}
	tags := []string{c.subject.Tag, c.subject.OfferedTag, c.subject.PublicTag, c.judge.secretTag(seed.Operator)}
	isOfTable := len(seed.Rounds) > 0 || seed.Commit.Ahead
	if !seed.IsClosed() || isOfTable || slices.ContainsFunc(tags, func(tag string) bool { return isOnChannel(seed, tag) }) {
		c.seed, err = c.judge.Logs().Place(ctx, seed)
	}
	return err
}

// checkJoining asks whether the logs tell one story of the seed, and the same as the player's pin.
func (c *Case) checkJoining(pin *Pin) {
	c.checks.joining(c.seed)
	if pin == nil || c.judge.Log == nil || pin.Operator != c.seed.Operator {
		return
	}
	for _, log := range c.judge.Logs().Each() {
		if pin.sizeIn(log.Origin()) > 0 && c.seed.In(log.Origin()) == nil {
			c.checks.Doubtf(CheckLogged, "The log %s does not show this seed, though you hold its receipt for it.", log.Origin()).
				Next = "It may be hiding an entry: tell a monitor."
		}
	}
}

// joining adds the checks that arise where a seed is in several logs.
func (c *Checks) joining(seed *trust.Seed) {
	switch {
	case seed.Conflict != "":
		c.Doubtf(CheckLogged, "The logs disagree about this seed, so the casino may have had a choice: %s.", seed.Conflict).
			Next = "Check that your policy lists its newest log first. If it does, ask the casino why."
	case seed.Stranger != "":
		c.Openf(CheckLogged, "In the log %s, a key that the seed's first log does not know speaks for %s, so only a right reveal counts there.",
			seed.Stranger, seed.Operator).Next = "Ask the casino whether that key is its own."
	}
}
