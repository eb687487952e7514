package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/seedlog/seedlog/api"
)

// A casino can offer a player seeds in any order, under a second tag or under a second name of its own, and end those
// that do not suit it. This file holds such pins, which are stray from the line that was played, against that line.

// pinnedPlay is a player's pins, and which of them were played.
type pinnedPlay struct {
	judge    *Judge
	channels map[api.Hash][]*Pin
	lanes    []*Turn // one of each channel that was played
	hasBets  func(*Pin) bool
}

// addStrays takes the sorted turns of a history.
func (t *Tally) addStrays(ctx context.Context, turns []*Turn) error {
	pins, err := t.judge.allPins()
	if err != nil {
		return err
	}
	lanes := slices.CompactFunc(slices.Clone(turns), func(a, b *Turn) bool { return a.lane == b.lane })
	play := pinnedPlay{t.judge, t.judge.byChannel(pins), lanes, func(pin *Pin) bool { return t.judge.HasBets(pin.Hash) }}
	var checks Checks
	for _, turn := range lanes {
		if err := play.checkStrays(ctx, &checks, turn); err != nil {
			return err
		}
	}
	t.Add(checks, 0)
	return nil
}

// strays returns the unplayed pins that the turn's casino may have offered, the newest first, and the played ones
// on any of its channels, in the order of their commits.
func (p pinnedPlay) strays(turn *Turn) (strays, played []*placedPin) {
	for _, channel := range slices.SortedFunc(maps.Keys(p.channels), compareHashes) {
		pins := p.channels[channel]
		if p.judge.isElsewhere(turn.venue, pins[0], channel) {
			continue
		}
		isPlayed := slices.ContainsFunc(p.lanes, func(other *Turn) bool { return other.channel() == channel })
		for _, pin := range pins {
			switch hasBets := p.hasBets(pin); {
			case !hasBets && p.judge.asksLogOf(pin):
				strays = append(strays, p.judge.placePin(pin))
			case hasBets && isPlayed:
				played = append(played, p.judge.placePin(pin))
			}
		}
	}
	slices.SortStableFunc(strays, func(a, b *placedPin) int { return compareSaves(b, a) })
	slices.SortStableFunc(played, compareCommits)
	return strays, played
}

// placedPin is a pin with what its receipt shows.
type placedPin struct {
	*Pin
	statement *api.Statement
	log       int    // its rank, from the oldest
	logSize   uint64 // when the pin was saved
}

func (j *Judge) placePin(pin *Pin) *placedPin {
	placed := &placedPin{Pin: pin, log: j.logRankOf(pin)}
	placed.statement = pin.commit()
	if placed.log >= 0 {
		placed.logSize = pin.sizeIn(j.Logs().Each()[placed.log].Origin())
	}
	return placed
}

// compareSaves goes by the player's clock, and within a second by the log's growth.
func compareSaves(a, b *placedPin) int {
	return cmp.Or(a.byOwnClock().Compare(b.byOwnClock()), cmp.Compare(a.log, b.log), cmp.Compare(a.logSize, b.logSize))
}

// compareCommits takes two commits in one entry for equal, unless they are on one channel.
func compareCommits(a, b *placedPin) int {
	order := cmp.Or(cmp.Compare(a.log, b.log), cmp.Compare(a.Receipt.Index, b.Receipt.Index))
	if a.statement.Channel == b.statement.Channel {
		return cmp.Or(order, cmp.Compare(a.statement.Seq, b.statement.Seq))
	}
	return order
}

// overtakenBy returns the test of whether the player was given a pin, and after it a played seed from ahead of it in line.
// Whatever the log says of that pin, the casino could see its results before it went back.
func overtakenBy(played []*placedPin) func(*placedPin) bool {
	lastSaved := slices.Clone(played) // of each one and those before it
	for i := 1; i < len(played); i++ {
		lastSaved[i] = slices.MaxFunc(lastSaved[i-1:i+1], compareSaves)
	}
	return func(pin *placedPin) bool {
		ahead := sort.Search(len(played), func(i int) bool { return compareCommits(played[i], pin) > 0 })
		return ahead > 0 && compareSaves(pin, lastSaved[ahead-1]) < 0
	}
}

// window returns when the pin before the played ones of a turn's channel was saved, and when the last played one was.
func (p pinnedPlay) window(turn *Turn) (since, until time.Time) {
	inOrder := p.channels[turn.channel()]
	if first := slices.IndexFunc(inOrder, p.hasBets); first > 0 {
		since = inOrder[first-1].byOwnClock()
	}
	for _, pin := range inOrder {
		if p.hasBets(pin) {
			until = Latest(until, pin.byOwnClock())
		}
	}
	return since, until
}

// checkStrays counts every unplayed pin of the casino's that nothing accounts for. One finding is enough.
// It goes by the player's clock, as the casino chooses the order of its commits. But play must follow that order,
// so a pin that was saved after the played ones has its commit's place.
func (p pinnedPlay) checkStrays(ctx context.Context, checks *Checks, turn *Turn) error {
	strays, played := p.strays(turn)
	if len(strays) == 0 || len(played) == 0 {
		return nil
	}
	own, firstSaved, isOvertaken := turn.channel(), slices.MinFunc(played, compareSaves), overtakenBy(played)
	since, until := p.window(turn)
	sharedRules := map[api.Hash]bool{} // a table may have a pin for each game
	for _, pin := range strays {
		isSavedLate, isAmongPlayed := pin.byOwnClock().After(until), pin.byOwnClock().After(firstSaved.byOwnClock())
		if isSavedLate {
			isAmongPlayed = compareCommits(pin, played[0]) >= 0
		}
		switch {
		case sharedRules[pin.statement.Rules] && len(pin.Added) == 0: // it serves none of these games
			continue
		case isOvertaken(pin):
		case pin.statement.Channel == own, // it came in its turn, and omitted.go asks whether it was played
			isSavedLate && compareCommits(pin, played[len(played)-1]) > 0, // it waits behind the played ones
			!isAmongPlayed && pin.byOwnClock().Before(since):              // a seed has been played since, and it counts against that
			continue
		}
		seed, err := p.judge.pinnedSeed(ctx, checks, pin.Pin)
		switch {
		case seed == nil:
			return err
		case !p.judge.TakesClientSeed(seed):
			sharedRules[seed.Commit.Rules] = true
		case pin.statement.Channel == own:
			checks.Openf(CheckPassedOver, "You pinned the later seed %s before one that you played, and nothing here shows a bet under it, "+mayHaveDropped,
				seed.Hash.Short()).
				Next = "If you played it, audit with those bets too. Next time, pin seeds in the order of play."
			return nil
		case isOvertaken(pin) || isAmongPlayed || wasDiscarded(seed):
			check := checks.Openf(CheckPassedOver, "You pinned the seed %s of %s on another channel, and nothing here shows a bet under it, "+mayHaveDropped,
				seed.Hash.Short(), seed.Operator)
			check.Next = "If you played it, audit with those bets too. A change of tag, or one tag at two casinos, also explains it."
			turn.adviseOnName(check, pin.Pin)
			return nil
		case !seed.Complete.IsProven():
			checks.mayHidePlay(seed)
			return nil
		case !isSavedLate:
			since = pin.byOwnClock()
		}
	}
	return nil
}

const mayHaveDropped = "so the casino may have dropped seeds that would have won."
