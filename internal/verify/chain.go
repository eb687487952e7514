package verify

import (
	"cmp"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/ledger"
)

// UnrevealedReach is how far past a chain's last revealed link a game's hash is looked for. It is
// twice the length of most chains, and takes about two seconds.
const UnrevealedReach = 20_000_000

// A chain's terminating hash has position 0. The link at position p hashes to it in p steps, and
// decides game number first + p - 1, where first is the nonce of the start whose salt counts.
type chain struct {
	// anchor is the latest game that is known to be on the chain. Every earlier one follows from it.
	anchor     *ChainGame
	anchorAt   uint64            // its position
	byOwnHash  bool              // it is from the player's record, and not from a reveal
	searchedTo uint64            // how far the last search in vain went
	strays     map[api.Hash]bool // hashes past the anchor that were not at their place

	era       *casino.Era // what the casino has published, if no log shows the chain
	waypoints []ChainGame // rising
	refused   map[uint64]bool
	refusal   string // why the rules do not give those games

	isSurveyed     bool // so every hash of the player's has been followed
	lacksNumber    bool // a later hash is on the chain, but nothing says which game it is
	hasLinkedGames bool // the hash of one of the player's games follows from another's
}

// ChainGame is one game of a hash chain in a player's record.
type ChainGame struct {
	Number uint64
	Link   api.Hash // zero if the record does not show the game's hash
}

// LinkState is where a game stands with its chain.
type LinkState uint8

// The states of a game.
const (
	LinkUnknown LinkState = iota // no known link is as late as the game
	LinkDerived                  // its link follows from a later one
	LinkShown                    // and the record shows that very link
	LinkStray                    // the record shows a hash that is not the game's link
	// LinkMaybeStray is LinkStray on a chain that the record does not name, and that may be the wrong one.
	LinkMaybeStray
	LinkStandIn // the record shows a filler in its place
	LinkRefused // the game is of an era whose results the rules do not give
)

// firstGame returns the number of the game at position 1. Without a log only the anchor tells.
func (c *Case) firstGame() uint64 {
	if c.seed != nil {
		return c.seed.Salt().Nonce
	}
	return c.chain.anchor.Number - min(c.chain.anchor.Number, c.chain.anchorAt-1)
}

func (c *Case) revealedLinks() uint64 {
	if c.seed == nil || c.seed.Reveal == nil {
		return 0
	}
	return uint64(c.seed.Reveal.Bets)
}

func (c *Case) lastRevealedGame() uint64 { return c.firstGame() + c.revealedLinks() - 1 }

func (c *Case) isStarted() bool { return c.seed == nil || c.seed.Salt() != nil }

// search returns a link's position, if that is at most reach.
func (c *Case) search(link api.Hash, reach uint64) (position uint64, found bool) {
	position, found = c.judge.Progress.Distance(c.envelope().Commit, link, c.subject.Hash, reach)
	if !found {
		c.chain.searchedTo = reach
	}
	return position, found && position > 0
}

func (c *Case) blindReach() uint64 {
	return c.revealedLinks() + c.judge.reach()
}

func (j *Judge) reach() uint64 { return cmp.Or(j.MaxLinks, UnrevealedReach) }

// eraOf returns what is published of a chain that is in no log, or nil.
func (c *Case) eraOf() *casino.Era {
	era := c.subject.Era
	if era == nil {
		era = casino.ChainOf(c.subject.Hash)
	}
	if era == nil || era.Hash != c.subject.Hash || era.Rules().Envelope() != c.envelope() {
		return nil
	}
	return era
}

// locate returns the number of the logged chain's game that has this hash, and anchors the chain there.
func (c *Case) locate(link api.Hash) (number uint64, found bool) {
	if anchor := c.chain.anchor; anchor != nil && anchor.Link == link {
		return anchor.Number, true
	}
	position, found := c.search(link, c.blindReach())
	if !found {
		return 0, false
	}
	number = c.firstGame() + position - 1
	c.setAnchor(ChainGame{number, link}, position)
	return number, true
}

func (c *Case) setAnchor(game ChainGame, position uint64) {
	c.chain.anchor, c.chain.anchorAt, c.chain.byOwnHash = &game, position, position > c.revealedLinks()
}

// Trace finds the links of a chain's games, which must be in rising order. It looks for the latest
// that is known to be on the chain, and walks back from that once.
func (c *Case) Trace(games []ChainGame) {
	c.links = make(map[uint64]api.Hash, len(games))
	if !c.isStarted() || len(games) == 0 || (c.subject.Hash == api.Hash{} && c.chain.anchor == nil) {
		return
	}
	if revealed := c.revealedLinks(); revealed > 0 && (c.chain.anchor == nil || c.chain.anchor.Number < games[len(games)-1].Number) {
		link, _ := api.ParseHash(c.seed.Reveal.Seed) // the ledger has checked it
		c.setAnchor(ChainGame{c.lastRevealedGame(), link}, revealed)
	}
	if !c.chain.isSurveyed {
		c.anchorOnOwnHash(games)
	}
	if c.chain.anchor == nil {
		return
	}
	at, first, encoding := *c.chain.anchor, c.firstGame(), c.envelope().Commit
	for _, game := range slices.Backward(games) {
		if game.Number < first || game.Number > at.Number || c.refuses(game.Number) {
			continue
		}
		if nearer, found := c.waypointAbove(game.Number); found && nearer.Number < at.Number {
			at = nearer
		}
		if c.subject.Hash == (api.Hash{}) && at.Number-game.Number > c.judge.reach() { // nothing else bounds the walk
			return
		}
		link, _ := c.judge.Progress.Seek(encoding, at.Link, c.subject.Hash, at.Number-game.Number)
		at = ChainGame{game.Number, link}
		c.links[at.Number] = at.Link
	}
}

// refuses reports whether a game on the chain is of an era that the casino's own rules do not cover, and notes that.
func (c *Case) refuses(number uint64) bool {
	era := c.chain.era
	if era == nil || len(era.Refused) == 0 || era.Rules().ID() != c.Rules.ID() {
		return false
	}
	refusal := era.Refusal(era.First - 1 + c.chain.anchorAt - (c.chain.anchor.Number - number))
	if refusal == "" {
		return false
	}
	if c.chain.refused == nil {
		c.chain.refused = map[uint64]bool{}
	}
	c.chain.refused[number], c.chain.refusal = true, refusal
	return true
}

// anchorOnOwnHash moves the anchor on to a later game whose hash the player was shown.
func (c *Case) anchorOnOwnHash(games []ChainGame) {
	attempts := 3 // each is a long walk
	for _, game := range slices.Backward(games) {
		if attempts == 0 || (c.chain.anchor != nil && game.Number <= c.chain.anchor.Number) {
			return
		}
		if game.Link == (api.Hash{}) {
			continue
		}
		attempts--
		if c.seed == nil {
			if position, found := c.search(game.Link, c.blindReach()); found {
				c.setAnchor(game, position)
			}
			continue
		}
		if game.Number < c.firstGame() || game.Number-c.firstGame() >= ledger.MaxChainLength {
			continue
		}
		place := game.Number - c.firstGame() + 1
		if position, found := c.search(game.Link, place); found && position == place {
			c.setAnchor(game, position)
			continue
		}
		if c.chain.strays == nil {
			c.chain.strays = map[api.Hash]bool{}
		}
		c.chain.strays[game.Link] = true
	}
}

// LinkState says where a game that was traced stands.
func (c *Case) LinkState(game ChainGame) LinkState {
	link, known := c.links[game.Number]
	switch {
	case c.chain.refused[game.Number]:
		return LinkRefused
	case !known && !c.chain.strays[game.Link]:
		return LinkUnknown
	case game.Link == api.Hash{}:
		return LinkDerived
	case game.Link == link:
		return LinkShown
	case c.isStandIn(game.Link.String()):
		return LinkStandIn
	}
	return LinkStray
}
