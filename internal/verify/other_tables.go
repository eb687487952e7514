package verify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// A pin shows that a bet was meant for its seed only if the player had no other pin for that bet. A casino can
// offer one game on two channels, and give each bet the worse result. This file holds a draw against such pins.

// offer is a pinned seed, as far as it could take bets on a beacon's draw.
type offer struct {
	hash     api.Hash
	games    []string
	until    time.Time
	isHidden bool // the logs do not show it, so it may have any game
}

func (o offer) has(game *derive.Game) bool {
	return o.isHidden || slices.Contains(o.games, game.Name())
}

// lastBet returns until when a draw takes bets. Nothing says when a chain ends.
func (d *draw) lastBet() time.Time {
	if d.seed.Envelope.Kind == derive.Chain {
		return never
	}
	return d.due
}

func (j *Judge) offerOf(ctx context.Context, pin *Pin) (offer, error) {
	return j.offers.get(pin.Hash, func() (offer, error) {
		seed, err := j.pinnedSeed(ctx, new(Checks), pin)
		o := offer{hash: pin.Hash, until: never, isHidden: seed == nil}
		if seed == nil {
			return o, err
		}
		f := j.formulaOf(seed, Subject{})
		if d := drawOf(seed, f); d != nil {
			o.until = d.lastBet()
		} else if f.rules == nil || !f.rules.NamesBeacon() {
			return o, nil
		}
		for _, game := range f.games {
			o.games = append(o.games, game.Name())
		}
		return o, nil
	})
}

// indexPinnedTables groups the pins by channel and rules, each group in the order of its commits.
func (j *Judge) indexPinnedTables() (tables []pinnedTable, _ error) {
	pins, err := j.allPins()
	channels := byChannel(pins)
	for _, channel := range slices.SortedFunc(maps.Keys(channels), compareHashes) {
		byRules := map[api.Hash][]*Pin{}
		for _, pin := range channels[channel] {
			if commit, _ := pin.commit(); j.asksLogOf(pin) {
				byRules[commit.Rules] = append(byRules[commit.Rules], pin)
			}
		}
		for _, rules := range slices.SortedFunc(maps.Keys(byRules), compareHashes) {
			tables = append(tables, pinnedTable{channel, byRules[rules]})
		}
	}
	return tables, err
}

// readOtherTables finds, at each of the casino's other tables, the last seed that was pinned while this one could take bets.
// Rounds rise, so no earlier one was on offer for longer.
func (c *Case) readOtherTables(ctx context.Context) error {
	j, operator := c.judge, c.seed.Operator
	tables, err := j.pinnedTables.get(struct{}{}, j.indexPinnedTables)
	if err != nil {
		return err
	}
	for _, other := range tables {
		if other.channel == c.seed.Commit.Channel || !j.mayHaveOffered(lane{operator, j.secretTag(operator)}, other.pins[0].Operator, other.channel) {
			continue
		}
		last := other.lastPinBefore(c.draw.lastBet())
		if last == nil {
			continue
		}
		found, err := j.offerOf(ctx, other.pins[len(other.pins)-1]) // one look-up rules out all the pins of another game
		if err == nil && c.formula.any(found.has) {
			found, err = j.offerOf(ctx, last)
			c.table.elsewhere = append(c.table.elsewhere, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pinnedTable is a player's pins on one channel, under the same rules.
type pinnedTable struct {
	channel api.Hash
	pins    []*Pin
}

func (t pinnedTable) lastPinBefore(end time.Time) *Pin {
	for _, pin := range slices.Backward(t.pins) {
		if pin.SavedAt.Before(end) {
			return pin
		}
	}
	return nil
}

// checkOtherTables asks whether another pinned seed could have served the same bet.
func (c *Case) checkOtherTables(checks *Checks, run Run) {
	since := time.Unix(c.table.opens, 0)
	if c.isPinnedBeforeDraw() {
		since = c.pin.SavedAt
	}
	for _, other := range c.table.elsewhere {
		if other.until.After(since) && (run.Game == nil || other.has(run.Game)) {
			checks.Openf(CheckPassedOver, "You also pinned the seed %s, which could take the same bets on another channel, "+
				"so the casino may have given each bet the worse of two results.", other.hash.Short()).
				Next = "Playing one game at two tables at once also explains it."
			return
		}
	}
}
