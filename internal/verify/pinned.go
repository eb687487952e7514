package verify

import (
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A pinned client seed is made from the additions that the seed had at its pin, so a seed with additions could have several.
// Only one of them counts. If two did, the casino could pick between them for each bet.

// findPinned settles which one that is: the pin's, or else the first that the casino has signed for. Failing both, the first
// bets that have one settle it, and until then it is the one that a pin would give now.
func (c *Case) findPinned() {
	if c.pin != nil {
		c.setPinned(c.pin.Added)
		return
	}
	var all []api.Hash
	for _, added := range c.additions {
		all = append(all, added.ID)
	}
	c.setPinned(all)
	if c.judge.Secret == nil || len(all) == 0 {
		return
	}
	c.mayBePinned = map[string][]api.Hash{}
	for count := range len(all) + 1 {
		c.mayBePinned[c.clientSeedWith(all[:count])] = all[:count]
	}
	for _, start := range c.seed.Starts {
		for clientSeed := range c.mayBePinned {
			if start.Speaks() && start.Client == api.ClientDigest(c.tag, c.seed.Hash, clientSeed) {
				c.settlePinned(&clientSeed)
				return
			}
		}
	}
}

// settlePinned takes a client seed, which may be nil, for the pinned one if it can be.
func (c *Case) settlePinned(clientSeed *string) {
	if clientSeed == nil {
		return
	}
	if added, may := c.mayBePinned[*clientSeed]; may {
		c.setPinned(added)
		c.mayBePinned = nil
	}
}

func (c *Case) setPinned(added []api.Hash) {
	c.pinnedAdded = added
	if c.judge.Secret != nil {
		c.pinnedClient = c.clientSeedWith(added)
	}
}

func (c *Case) clientSeedWith(added []api.Hash) string {
	return c.judge.Secret.ClientSeed(c.seed.Operator, c.seed.Hash, c.seed.Commit.Rules, added...)
}

// pinCovers reports whether the pinned client seed was made from the addition at that place, and from just those before it.
func (c *Case) pinCovers(place int) bool {
	isSame := func(id api.Hash, added trust.Addition) bool { return id == added.ID }
	return place < len(c.pinnedAdded) && slices.EqualFunc(c.pinnedAdded[:place+1], c.additions[:place+1], isSame)
}
