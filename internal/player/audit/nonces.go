package audit

import (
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
	numbering := c.Numbering(nil)
	e.followOrder(s, numbering)
	if s.opened.Rules == nil {
		return
	}
	e.weighEachFile(s)
	var last *bet
	var nonceless int
	for _, index := range s.bets {
		b := e.bets.at(index)
		if b.status == Repeated {
			continue
		}
		if e.isNonceless(s, b) {
			nonceless++
			continue
		}
		if !b.is(hasNonce) {
			continue
		}
		numbering.SharesWithAdded = numbering.SharesWithAdded || c.LeavesChoice(e.setupOf(s, b).game, s.Runs[b.run].Checks)
		mark := numbering.Add(*b.nonces())
		if mark.HasGap {
			e.addGap(s, mark.Gap, b, last == nil)
		}
		if mark.Beyond {
			b.flags |= beyondCount
		}
		if b.is(inConflict) && !s.isChain {
			numbering.Reused++
		}
		last = b
	}
	if gap, found := numbering.Close(); found {
		e.addGap(s, gap, last, true)
	}
	if nonceless > 1 && !s.isShared {
		numbering.Reused += nonceless
	}
	numbering.Skipped = s.skipped
	s.Missing, s.Beyond, s.Checks = numbering.Missing, numbering.Beyond, numbering.Checks()
}

// isNonceless reports whether a bet's game has one outcome for the whole seed. A chain numbers its games.
func (e *examiner) isNonceless(s *seed, b *bet) bool {
	game := e.setupOf(s, b).game
	return game != nil && !game.UsesNonce() && !s.isChain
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
