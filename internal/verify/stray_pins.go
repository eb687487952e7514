package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
)

// A casino can offer a player seeds under a second tag, or a second name of its own, and end those that do not suit it.
// This file holds such pins, which are stray from the channel that was played, against that channel.

// mayHaveOffered reports whether a channel has the lane's name, or a tag that the lane's casino was given.
func (j *Judge) mayHaveOffered(l lane, operator string, channel api.Hash) bool {
	return operator == l.operator || channel == api.Channel(operator, l.tag) || channel == api.Channel(operator, j.secretTag(l.operator))
}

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
	play := pinnedPlay{t.judge, byChannel(pins), lanes, func(pin *Pin) bool { return t.judge.HasBets(pin.Hash) }}
	var checks Checks
	for _, turn := range lanes {
		if err := play.checkStrays(ctx, &checks, turn); err != nil {
			return err
		}
	}
	t.Add(checks, 0)
	return nil
}

// strays returns the unplayed pins that the turn's casino may have offered on other channels, the newest first,
// and the played ones on any of its channels.
func (p pinnedPlay) strays(turn *Turn) (strays, played []*Pin) {
	own := turn.channel()
	for _, channel := range slices.SortedFunc(maps.Keys(p.channels), compareHashes) {
		pins := p.channels[channel]
		at := slices.IndexFunc(p.lanes, func(other *Turn) bool { return other.channel() == channel })
		if !p.judge.mayHaveOffered(turn.lane, pins[0].Operator, channel) || (at >= 0 && turn.isApartFrom(p.lanes[at])) {
			continue
		}
		for _, pin := range pins {
			switch hasBets := p.hasBets(pin); {
			case !hasBets && channel != own && p.judge.asksLogOf(pin):
				strays = append(strays, pin)
			case hasBets && at >= 0:
				played = append(played, pin)
			}
		}
	}
	slices.SortStableFunc(strays, func(a, b *Pin) int { return compareSaves(b, a) })
	return strays, played
}

func compareSaves(a, b *Pin) int { return a.SavedAt.Compare(b.SavedAt) }

// compareCommits goes by the receipts. Two commits in one entry are equal.
func (j *Judge) compareCommits(a, b *Pin) int {
	return cmp.Or(cmp.Compare(j.logRankOf(a), j.logRankOf(b)), cmp.Compare(a.Receipt.Index, b.Receipt.Index))
}

// window returns when the pin before the played ones of a turn's channel was saved, and when the last played one was.
func (p pinnedPlay) window(turn *Turn) (since, until time.Time) {
	inOrder := p.channels[turn.channel()]
	if first := slices.IndexFunc(inOrder, p.hasBets); first > 0 {
		since = inOrder[first-1].SavedAt
	}
	for _, pin := range inOrder {
		if p.hasBets(pin) {
			until = Latest(until, pin.SavedAt)
		}
	}
	return since, until
}

// checkStrays looks, as on one channel, at the pins among the played ones and at the last one before them.
// It goes by the player's clock, as the casino chooses the order of its commits. But play must follow that order,
// so a pin that was saved after the played ones has its commit's place. One finding is enough.
func (p pinnedPlay) checkStrays(ctx context.Context, checks *Checks, turn *Turn) error {
	strays, played := p.strays(turn)
	if len(strays) == 0 || len(played) == 0 {
		return nil
	}
	byCommit := p.judge.compareCommits
	firstSaved, firstCommitted, lastCommitted := slices.MinFunc(played, compareSaves), slices.MinFunc(played, byCommit), slices.MaxFunc(played, byCommit)
	since, until := p.window(turn)
	sharedRules := map[api.Hash]bool{} // a table may have a pin for each game
	for _, pin := range strays {
		isAmongPlayed := pin.SavedAt.After(firstSaved.SavedAt)
		isSavedLate := pin.SavedAt.After(until)
		if isSavedLate {
			if byCommit(pin, lastCommitted) > 0 {
				continue
			}
			isAmongPlayed = byCommit(pin, firstCommitted) >= 0
		}
		if !isAmongPlayed && pin.SavedAt.Before(since) {
			return nil
		}
		if commit, _ := pin.commit(); sharedRules[commit.Rules] && len(pin.Added) == 0 {
			continue
		}
		seed, err := p.judge.pinnedSeed(ctx, checks, pin)
		switch {
		case seed == nil:
			return err
		case !p.judge.TakesClientSeed(seed):
			sharedRules[seed.Commit.Rules] = true
		case isAmongPlayed || wasDiscarded(seed):
			checks.Openf(CheckPassedOver, "You pinned the seed %s of %s on another channel, and nothing here shows a bet under it, "+
				"so the casino may have dropped seeds that would have won.", seed.Hash.Short(), seed.Operator).
				Next = "If you played it, audit with those bets too. A change of tag, or one tag at two casinos, also explains it."
			return nil
		case !seed.Complete.IsProven():
			checks.mayHidePlay(seed)
			return nil
		case !isSavedLate:
			since = pin.SavedAt
		}
	}
	return nil
}
