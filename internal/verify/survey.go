package verify

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seedlog/seedlog/api"
)

// ShownLink is a game's hash from a player's files.
type ShownLink struct {
	ChainGame
	HasNumber bool
	// IsPresumed means that the number may be some other id.
	IsPresumed bool
}

// Survey is what a player's files tell of one chain, before its games are traced.
type Survey struct {
	Own   []ShownLink // of their games
	Later []ShownLink // hashes that stand apart from any game, and may be of later ones
	// Latest is the highest number among the games that have a number and no hash.
	Latest    uint64
	HasLatest bool
}

// Placing is where a survey's hashes lie on the chain.
type Placing struct {
	Numbers map[api.Hash]uint64 // of those that are on it
	// IsPublished means that the log or the casino's profile gives those numbers.
	IsPublished bool
	// IsGuess means that the numbers rest on something that may not be of this chain, so no result that differs can accuse.
	IsGuess bool
}

// Survey finds which of the hashes are on the chain, numbers them, and anchors the chain on the latest. Call it before Trace.
func (c *Case) Survey(survey Survey) (placing Placing) {
	c.chain.waypoints = c.waypoints()
	if c.seed != nil { // the log numbers the games, and Trace checks those that have their number
		survey.Own = slices.DeleteFunc(slices.Clone(survey.Own), func(link ShownLink) bool { return link.HasNumber && !link.IsPresumed })
	}
	if !c.isStarted() || (c.judge.Log != nil && c.subject.Hash == api.Hash{}) {
		return placing
	}
	c.chain.isSurveyed = c.seed == nil
	positions := c.positionsOf(survey)
	offset, hasOffset := c.offsetOf(survey, positions, &placing)
	if placing.IsGuess && c.subject.Hash != (api.Hash{}) {
		c.chain.waypoints = nil // they are numbered otherwise
	}
	for _, known := range c.chain.waypoints {
		c.raiseAnchor(known, c.positionOf(known.Number), false)
	}
	if !hasOffset {
		c.chain.lacksNumber = len(positions) > 0
		return placing
	}
	placing.Numbers = make(map[api.Hash]uint64, len(positions))
	for link, position := range positions {
		placing.Numbers[link] = position + offset
		c.raiseAnchor(ChainGame{position + offset, link}, position, true)
	}
	own := map[api.Hash]bool{}
	for _, link := range survey.Own {
		if _, isPlaced := positions[link.Link]; isPlaced && len(own) < 2 {
			own[link.Link] = true
		}
	}
	c.chain.hasLinkedGames = len(own) == 2
	return placing
}

// waypoints returns the games whose hashes the log or the casino's profile shows, rising.
func (c *Case) waypoints() (games []ChainGame) {
	if c.revealedLinks() > 0 && c.isStarted() {
		link, _ := api.ParseHash(c.seed.Reveal.Seed) // the ledger has checked it
		return []ChainGame{{c.lastRevealedGame(), link}}
	}
	if era := c.chain.era; era != nil {
		for _, number := range slices.Sorted(maps.Keys(era.Links)) {
			games = append(games, ChainGame{number, era.Links[number]})
		}
	}
	return games
}

// publishedFirst returns the number of the game at position 1, if the log or the casino's profile gives it.
func (c *Case) publishedFirst() (uint64, bool) {
	if c.seed != nil {
		return c.firstGame(), true
	}
	if era := c.chain.era; era != nil && era.HasHash() && era.First != 0 {
		return era.First, true
	}
	return 0, false
}

// positionOf takes a published number. On a chain with no known end, any earlier game may be on it.
func (c *Case) positionOf(number uint64) uint64 {
	first, _ := c.publishedFirst()
	return number - first + 1
}

func (c *Case) raiseAnchor(game ChainGame, position uint64, byOwnHash bool) {
	if c.subject.Hash == (api.Hash{}) {
		position = game.Number + 1
	}
	if c.chain.anchor == nil || game.Number > c.chain.anchor.Number {
		c.setAnchor(game, position)
		c.chain.byOwnHash = c.chain.byOwnHash && byOwnHash
	}
}

// positionsOf returns the position of each hash that leads to the terminating hash. Without one, the
// chain is that which most of the player's games are on, and its earliest known link has position 1.
func (c *Case) positionsOf(survey Survey) map[api.Hash]uint64 {
	ends := map[api.Hash]uint64{}
	if c.subject.Hash != (api.Hash{}) {
		ends[c.subject.Hash] = 0
		for _, known := range c.chain.waypoints {
			ends[known.Link] = c.positionOf(known.Number)
		}
	}
	var links []api.Hash
	for _, link := range slices.Concat(survey.Own, c.usefulLater(survey)) {
		links = append(links, link.Link)
	}
	if len(links) == 0 {
		return nil
	}
	knots := c.judge.Thread(c.envelope().Commit, links, slices.Collect(maps.Keys(ends)))
	if len(ends) == 0 {
		ends[commonest(links[:max(1, len(survey.Own))], func(link api.Hash) (api.Hash, bool) { return knots[link].End, true })] = 1
	}
	positions := make(map[api.Hash]uint64, len(links))
	for i, link := range links {
		if start, found := ends[knots[link].End]; found && start+knots[link].Steps > 0 {
			positions[link] = start + knots[link].Steps
		} else if i < len(survey.Own) {
			c.chain.searchedTo = c.judge.reach()
		}
	}
	return positions
}

// usefulLater leaves out the later hashes that could show nothing more, since each may cost a long walk.
func (c *Case) usefulLater(survey Survey) []ShownLink {
	known := c.chain.waypoints
	switch {
	case !survey.HasLatest, len(known) > 0 && survey.Latest <= known[len(known)-1].Number:
		return nil
	case c.subject.Hash == api.Hash{} && len(survey.Own) == 0: // nothing but its number could place one
		isNoUse := func(link ShownLink) bool { return !link.HasNumber || link.Number < survey.Latest }
		later := slices.DeleteFunc(slices.Clone(survey.Later), isNoUse)
		return later[:min(len(later), 1)]
	}
	return survey.Later
}

// offsetOf returns what turns a position into a game's number. The player's records have the first word
// where no log numbers the games: 1.0 took them so, and a table may count in its own way.
func (c *Case) offsetOf(survey Survey, positions map[api.Hash]uint64, placing *Placing) (offset uint64, found bool) {
	first, isPublished := c.publishedFirst()
	vote := func(links []ShownLink) (offset uint64, votes, voters int) {
		offsetOf := func(link ShownLink) (uint64, bool) {
			position, isPlaced := positions[link.Link]
			return link.Number - position, isPlaced && link.HasNumber
		}
		offset = commonest(links, offsetOf)
		for _, link := range links {
			if own, ok := offsetOf(link); ok {
				voters++
				if own == offset {
					votes++
				}
			}
		}
		return offset, votes, voters
	}
	offset, votes, voters := vote(survey.Own)
	isCertain := slices.ContainsFunc(survey.Own, func(link ShownLink) bool { return link.HasNumber && !link.IsPresumed })
	switch {
	case isPublished && (c.seed != nil || !isCertain || 2*votes <= voters):
		placing.IsPublished = true
		return first - 1, true
	case votes > 0 && (isCertain || 2*votes > voters):
		placing.IsGuess = isPublished && offset != first-1
		return offset, true
	case !survey.HasLatest:
		return 0, true // the numbers only count the links
	}
	offset, votes, _ = vote(survey.Later)
	placing.IsGuess = votes > 0
	return offset, votes > 0
}

// commonest returns the value that most items have. Of several, it is the one that gets there last.
func commonest[T any, V comparable](items []T, valueOf func(T) (V, bool)) (best V) {
	counts := map[V]int{}
	for _, item := range items {
		if value, has := valueOf(item); has {
			if counts[value]++; counts[value] >= counts[best] {
				best = value
			}
		}
	}
	return best
}

// waypointAbove returns the nearest game from that number on whose hash is known.
func (c *Case) waypointAbove(number uint64) (ChainGame, bool) {
	at, _ := slices.BinarySearchFunc(c.chain.waypoints, number, func(known ChainGame, number uint64) int { return cmp.Compare(known.Number, number) })
	if at == len(c.chain.waypoints) {
		return ChainGame{}, false
	}
	return c.chain.waypoints[at], true
}
