package verify

import (
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// A chain's terminating hash has position 0. The link at position p hashes to it in p steps, and
// decides game number first + p - 1, where first is the nonce of the chain's first start.
type chain struct {
	*hearing
	encoding derive.Encoding
	first    uint64
	revealed uint64 // the position of the last revealed link
}

func (h *hearing) judgeChain() error {
	c := chain{hearing: h, encoding: h.seed.Envelope.Commit}
	if h.seed.Reveal != nil {
		c.revealed = uint64(h.seed.Reveal.Bets)
	}
	madeGood := true
	for _, bad := range h.seed.Mismatches {
		madeGood = madeGood && uint64(bad.Bets) <= c.revealed
	}
	h.checkMismatches(madeGood)
	if len(h.seed.Starts) == 0 {
		h.Checks.Uncheckedf("salt", "The chain has not been started: the log shows no salt and no first game.")
		return nil
	}
	c.first = h.seed.Starts[0].Nonce
	if h.Nonces != nil && h.Nonces.First < c.first {
		return fmt.Errorf("this chain starts at game %d", c.first)
	}
	if h.game != nil && h.Nonces == nil && h.ServerSeed == "" {
		return errors.New("a result needs its game: give the number with --nonce, or its hash with --server-seed")
	}

	last, found, err := c.findLink()
	if err != nil {
		return err
	}
	h.checkClientSeed()
	h.checkSalt()
	h.checkOrder()
	if !found || h.game == nil {
		return nil
	}
	links := make([]api.Hash, h.Nonces.Last-h.Nonces.First+1)
	for i := len(links) - 1; i >= 0; i-- {
		links[i], last = last, c.encoding.Walk(last, 1)
	}
	return h.roll(func(number uint64) derive.Inputs {
		return derive.Inputs{ServerSeed: links[number-h.Nonces.First].String(), Params: h.Params}
	})
}

// findLink returns the link of the claim's last game, and sets the claim's nonces if it has none.
func (c chain) findLink() (link api.Hash, found bool, err error) {
	if c.ServerSeed != "" {
		return c.placeLink()
	}
	if c.revealed == 0 || (c.Nonces != nil && c.position(c.Nonces.Last) > c.revealed) {
		c.checkUnrevealed("this part of the chain")
		return link, false, nil
	}
	reveal := c.seed.Reveal
	c.Checks.Provenf("reveal", "The chain is revealed up to game %d (entry %d), and that link hashes to the commitment.", c.first+c.revealed-1, reveal.Entry)
	if c.Nonces == nil {
		return link, false, nil
	}
	link, _ = api.ParseHash(reveal.Seed) // the ledger has checked it
	link, _ = c.progress.Seek(c.encoding, link, c.seed.Hash, c.revealed-c.position(c.Nonces.Last))
	return link, true, nil
}

// position is past every chain's end for a game number that is, and never wraps around.
func (c chain) position(game uint64) uint64 { return min(game-c.first, ledger.MaxChainLength) + 1 }

// placeLink finds the game hash that the player was shown on the chain. That needs no reveal.
func (c chain) placeLink() (link api.Hash, found bool, err error) {
	if link, err = parseLink(c.ServerSeed); err != nil {
		return link, false, err
	}
	if link == c.seed.Hash {
		return link, false, errors.New("that is the chain's terminating hash, which decides no game: give a game's own hash")
	}
	reach := c.revealed + UnrevealedReach
	if c.Nonces != nil {
		if !c.Nonces.Single() || c.position(c.Nonces.Last) > ledger.MaxChainLength {
			return link, false, fmt.Errorf("a game's hash goes with one game number, at most %d after the chain's first", ledger.MaxChainLength)
		}
		reach = c.position(c.Nonces.Last) + ledger.MaxChainStep
	}
	position, found := c.progress.Distance(c.encoding, link, c.seed.Hash, reach)
	number := c.first + position - 1
	switch {
	case !found && c.Nonces == nil: // the chain may be longer
		c.Checks.Uncheckedf("server-seed", "The game's hash is not among the first %d links of the committed chain.", reach).
			Next = "Give the game's number with --nonce, so that it is looked for at its place."
		return link, false, nil
	case !found:
		c.Checks.Failedf("server-seed", YourRecord, "The game's hash is not among the first %d links of the committed chain.", reach).
			Next = "Check that you copied it whole, that the game belongs to this chain, and its number."
		return link, false, nil
	case c.Nonces != nil && c.Nonces.Last != number:
		c.Checks.Failedf("server-seed", YourRecord, "The hash is on the committed chain, but as game %d and not as game %d.", number, c.Nonces.Last)
		return link, false, nil
	}
	c.Checks.Provenf("server-seed", "The game's hash is on the committed chain, as game %d.", number)
	c.Nonces = &derive.Range{First: number, Last: number}
	return link, true, nil
}
