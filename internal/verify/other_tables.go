package verify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A pin shows that a bet was meant for its seed only if the player had no other pin for that bet. A casino can
// offer one game on two channels, and give each bet the worse result. This file holds a draw against such pins.

// offer is a pinned seed, as far as it could take bets on a shared game.
type offer struct {
	pin       *Pin
	games     []*derive.Game // the added ones too
	until     time.Time      // by the beacon
	revealed  *trust.Seed    // the seed, if its reveal ends the offer
	isUnknown bool           // the logs may not show all of it, or some of its rules cannot be read, so it may have any game
}

// serves reports whether an offer has a game that could stand in for that one.
func (j *Judge) serves(o offer, game *derive.Game) bool {
	return o.isUnknown || slices.ContainsFunc(o.games, func(own *derive.Game) bool { return j.areAlike(own, game) })
}

// lastDue returns the latest of the rounds that any key has named. Which of them counts may change after the draw.
func (d *draw) lastDue() (due time.Time) {
	for _, named := range d.seed.Rounds {
		due = Latest(due, d.chain.Due(named.Round))
	}
	return due
}

// endOfOffer returns when the beacon ends a pinned seed's bets, or else the seed if a reveal does. Nothing says when a chain ends.
func endOfOffer(pin *Pin, seed *trust.Seed, f *formula) (until time.Time, revealed *trust.Seed) {
	if seed == nil || seed.Envelope.Kind == derive.Chain || !seed.Complete.IsProven() || !pin.isOf(seed) {
		return never, nil
	}
	if d := drawOf(seed, f); d != nil {
		return d.lastDue(), nil
	}
	if seed.Reveal != nil {
		return never, seed
	}
	return never, nil
}

// wasRevealedBy reports whether another seed's reveal came before the first bet on this one. A log can backdate it,
// so this seed's pin must hold it, or witnesses must have seen it.
func (c *Case) wasRevealedBy(ctx context.Context, other *trust.Seed, firstBet time.Time) (bool, error) {
	switch {
	case other == nil:
		return false, nil
	case c.isPinnedBeforeDraw() && c.pin.holds(other, other.Reveal):
		return true, nil
	case other.Reveal.Time.After(firstBet): // the log's word does to keep a pin counted
		return false, nil
	}
	j := c.judge
	seen, err := j.revealsSeen.get(entryOf(other, other.Reveal), func() (time.Time, error) { return j.Logs().SeenBy(ctx, other, other.Reveal) })
	return !seen.IsZero() && seen.Before(firstBet), err
}

// offerOf takes nil for a seed that the logs do not show.
func (j *Judge) offerOf(pin *Pin, seed *trust.Seed) offer {
	f := j.formulaOf(seed, Subject{})
	commit := pin.commit()
	o := offer{pin: pin, isUnknown: true}
	o.until, o.revealed = endOfOffer(pin, seed, f)
	if f.rules == nil || seed.Commit.Rules != commit.Rules || !seed.Complete.IsProven() {
		return o
	}
	all := j.catalogueOf(f.rules, seed, seed.Additions())
	o.isUnknown = slices.ContainsFunc(all.layers, func(l layer) bool { return l.unreadable != nil })
	o.games = slices.DeleteFunc(gamesOf(all.rules), func(game *derive.Game) bool {
		return game.UsesClientSeed() && !f.rules.NamesBeacon() // it is the player's own game
	})
	return o
}

// offersOf looks up all the pins of a table together. None speaks for the rest: a casino can break the order
// of its rounds, and seeds under the same rules can differ in their added games.
func (j *Judge) offersOf(ctx context.Context, pins []*Pin) ([]offer, error) {
	return j.offers.get(pins[0].Hash, func() (offers []offer, _ error) {
		var hashes []api.Hash
		for _, pin := range pins {
			hashes = append(hashes, pin.Hash)
		}
		shown := map[api.Hash]*trust.Seed{}
		err := j.Logs().EachSeed(ctx, pins[0].Operator, hashes, func(hash api.Hash, seeds []*trust.Seed) error {
			if len(seeds) > 0 {
				shown[hash] = seeds[0]
			}
			return nil
		})
		for _, pin := range pins {
			if o := j.offerOf(pin, shown[pin.Hash]); o.isUnknown || len(o.games) > 0 {
				offers = append(offers, o)
			}
		}
		return offers, err
	})
}

// indexPinnedTables groups the pins by channel and rules, each group in the order of its commits.
func (j *Judge) indexPinnedTables() (tables []pinnedTable, _ error) {
	pins, err := j.allPins()
	channels := j.byChannel(pins)
	for _, channel := range slices.SortedFunc(maps.Keys(channels), compareHashes) {
		byRules := map[api.Hash][]*Pin{}
		for _, pin := range channels[channel] {
			if commit := pin.commit(); j.asksLogOf(pin) {
				byRules[commit.Rules] = append(byRules[commit.Rules], pin)
			}
		}
		for _, rules := range slices.SortedFunc(maps.Keys(byRules), compareHashes) {
			tables = append(tables, pinnedTable{channel, byRules[rules]})
		}
	}
	return tables, err
}

// pinnedTable is a player's pins on one channel, under the same rules.
type pinnedTable struct {
	channel api.Hash
	pins    []*Pin
}

func (c *Case) tableVenue() venue { return venue{lane{operator: c.seed.Operator}, c.isNamedByPlayer()} }

// readOtherTables counts every pin that nothing accounts for.
func (c *Case) readOtherTables(ctx context.Context) error {
	j := c.judge
	tables, err := j.pinnedTables.get(struct{}{}, j.indexPinnedTables)
	if err != nil {
		return err
	}
	c.table.elsewhere = nil
	for _, other := range tables {
		if other.channel == c.seed.Commit.Channel || j.isElsewhere(c.tableVenue(), other.pins[0], other.channel) { // table.go has this channel's turns
			continue
		}
		if err := c.readOtherTable(ctx, other); err != nil {
			return err
		}
	}
	return nil
}

func (c *Case) readOtherTable(ctx context.Context, other pinnedTable) error {
	firstBet, lastBet := time.Unix(c.table.opens, 0), c.draw.due
	if c.isPinnedBeforeDraw() {
		firstBet = c.pin.byOwnClock()
	}
	if c.IsChain() {
		lastBet = never
	}
	offers, err := c.judge.offersOf(ctx, other.pins)
	if err != nil {
		return err
	}
	for _, o := range offers {
		if !o.until.After(firstBet) || !o.pin.byOwnClock().Before(lastBet) {
			continue
		}
		isOver, err := c.wasRevealedBy(ctx, o.revealed, firstBet)
		if err != nil {
			return err
		}
		if !isOver {
			c.table.elsewhere = append(c.table.elsewhere, o)
		}
	}
	return nil
}

// checkOtherTables asks whether another pinned seed could have served the same bet.
func (c *Case) checkOtherTables(checks *Checks, run Run) {
	games := []*derive.Game{run.Game}
	if run.Game == nil {
		games = gamesOf(c.Rules)
	}
	for _, other := range c.table.elsewhere {
		if slices.ContainsFunc(games, func(game *derive.Game) bool { return c.judge.serves(other, game) }) {
			check := checks.Openf(CheckPassedOver, "You also pinned the seed %s of %s, which could take the same bets on another channel, "+
				"so the casino may have given each bet the worse of two results.", other.pin.Hash.Short(), other.pin.Operator)
			check.Next = "Playing similar games at two tables at once also explains it."
			c.tableVenue().adviseOnName(check, other.pin)
			return
		}
	}
}
