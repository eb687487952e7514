package audit

import (
	"cmp"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

const (
	// maxGapRolls is the most of a seed's missing nonces that get their outcome listed.
	maxGapRolls = 100
	// maxWeighed is how many nonces of one gap are tried for wins. Those nearest to the bet are.
	maxWeighed = 64
)

// followNonces takes a seed's bets through the judge's Numbering, and notes what is missing or odd.
func (e *examiner) followNonces(s *seed, c *verify.Case) {
	if s.opened.Rules == nil {
		return
	}
	numbering := c.Numbering(nil)
	var last *bet
	var order listing
	var nonceless int // bets of a game that has one outcome for the whole seed
	for _, index := range s.bets {
		b := e.bets.at(index)
		if b.status == Repeated {
			continue
		}
		if game := e.setupOf(s, b).game; game != nil && !game.UsesNonce() && !s.isChain { // a chain numbers its games
			nonceless++
			continue
		}
		if !b.is(hasNonce) {
			continue
		}
		numbering.SharesWithAdded = numbering.SharesWithAdded || c.LeavesChoice(e.setupOf(s, b).game, s.Runs[b.run].Checks)
		mark := numbering.Add(*b.nonces(), b.moment())
		if mark.HasGap {
			e.addGap(s, mark.Gap, b, last == nil)
		}
		if mark.Beyond {
			b.flags |= beyondCount
		}
		if mark.OutOfStep {
			b.flags |= outOfStep
		}
		if b.is(inConflict) && !s.isChain {
			numbering.Reused++
		}
		last = b
		order.add(index, e.sourceOf(index), e.momentOf(b))
	}
	if gap, found := numbering.Close(); found {
		e.addGap(s, gap, last, true)
	}
	if nonceless > 1 && !s.isShared {
		numbering.Reused += nonceless
	}
	s.isOutOfStep = numbering.OutOfStep > 0
	numbering.Skipped, numbering.IsShuffled = s.skipped, order.isShuffled
	s.Missing, s.Beyond, s.Checks = numbering.Missing, numbering.Beyond, numbering.Checks()
}

// listing follows where bets stand in their files, as their nonces rise. That counts only where their times leave the order open.
type listing struct {
	index      uint32
	source     int
	at         verify.Moment
	begun      bool
	direction  int // in which the current file has gone so far
	isShuffled bool
}

func (l *listing) add(index uint32, source int, at verify.Moment) {
	direction := l.direction
	switch {
	case !l.begun || source != l.source:
		direction = 0
	case l.at.LeavesOrderOpen(at):
		direction = cmp.Compare(index, l.index)
	}
	*l = listing{index, source, at, true, direction, l.isShuffled || direction*l.direction < 0}
}

// addGap rolls missing nonces as the bet next to them. An outer gap lies before the first bet or after the last.
func (e *examiner) addGap(s *seed, nonces derive.Range, neighbour *bet, isOuter bool) {
	gap, set := Gap{First: nonces.First, Last: nonces.Last}, e.setupOf(s, neighbour)
	if set.replay != nil {
		gap.Game = set.game.Name()
		for nonce := range nonces.All() {
			outcome, err := set.replay.Roll(nonce)
			if err != nil || s.listedRolls == min(maxGapRolls, 25*len(s.bets)) {
				break
			}
			gap.Rolls = append(gap.Rolls, outcome.String())
			s.listedRolls++
		}
		luck := &s.skipped.Between
		if isOuter {
			luck = &s.skipped.Outside
		}
		e.weighGap(luck, nonces, neighbour, set)
	}
	s.Gaps = append(s.Gaps, gap)
}

func (e *examiner) weighGap(luck *verify.Luck, nonces derive.Range, neighbour *bet, set *setup) {
	teller := set.winTeller()
	if teller == nil {
		return
	}
	wager := derive.Wager{Target: neighbour.target, Direction: e.directionOf(neighbour, set)}
	odds, ok := e.oddsOf(teller, &wager)
	if !ok || odds.chance <= 0 || odds.chance >= 1 {
		return
	}
	switch {
	case nonces.Last-nonces.First < maxWeighed:
	case nonces.Last < neighbour.nonce:
		nonces.First = nonces.Last - maxWeighed + 1
	default:
		nonces.Last = nonces.First + maxWeighed - 1
	}
	for nonce := range nonces.All() {
		outcome, err := set.replay.Roll(nonce)
		if err != nil {
			continue
		}
		if due, err := teller.Due(outcome, wager); err == nil {
			luck.Add(due.Least > 0, odds.chance)
		}
	}
}
