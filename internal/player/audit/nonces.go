package audit

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// dropRepeats marks the records that repeat a bet, and those that disagree about a nonce.
func (e *examiner) dropRepeats(s *seed) {
	const maxCompared = 16 // keeps a file that gives every bet one nonce from taking quadratic time
	var kept []uint32      // the distinct records of the current nonce
	for _, index := range s.bets {
		b := e.bets.at(index)
		if len(kept) > 0 && e.bets.at(kept[0]).nonce != b.nonce {
			kept = kept[:0]
		}
		if b.status == BadRow {
			continue
		}
		if at := slices.IndexFunc(kept, func(other uint32) bool { return e.isRepeat(s, other, index) }); at >= 0 {
			if other := e.bets.at(kept[at]); e.completeness(b) > e.completeness(other) {
				b.flags |= other.flags & inConflict
				b, kept[at] = other, index
			}
			b.status, b.flags = Repeated, 0
			continue
		}
		// On a chain, a player may well place several bets on one round.
		if len(kept) > 0 && b.hasNonce && s.links == nil && e.playOf(b).chain == "" && e.bets.at(kept[0]).hasNonce {
			b.flags |= inConflict
			e.bets.at(kept[0]).flags |= inConflict
		}
		if len(kept) < maxCompared {
			kept = append(kept, index)
		}
	}
}

// completeness ranks the records of one bet, so that the one that says the most is kept.
func (e *examiner) completeness(b *bet) (score int) {
	for _, has := range []bool{b.status == Verified, !math.IsNaN(b.payout), !math.IsNaN(b.target), e.kindOf(b).currency != ""} {
		if score *= 2; has {
			score++
		}
	}
	return score
}

// isRepeat reports whether two records of a nonce tell of the same bet. They may come from
// different programs, which write ids, games and numbers in their own ways, or leave them out.
func (e *examiner) isRepeat(s *seed, i, j uint32) bool {
	x, y := e.bets.at(i), e.bets.at(j)
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	switch {
	case (x.status == Mismatch) != (y.status == Mismatch), x.hasNonce != y.hasNonce,
		!agree(e.playOf(x).client, e.playOf(y).client),
		!agree(gameKey(e.kindOf(x).game), gameKey(e.kindOf(y).game)),
		differ(x.stake, y.stake), differ(x.payout, y.payout), e.differInTerms(x, y),
		(e.sourceOf(i) == e.sourceOf(j) || s.links != nil) && !agree(e.bets.id(x), e.bets.id(y)):
		return false
	}
	return (x.status == Verified && y.status == Verified) || isSameResult(e.bets.result(x), e.bets.result(y))
}

// differInTerms reports whether two records disagree about what was bet on.
func (a *Audit) differInTerms(x, y *bet) bool {
	const slack = 0.015 // a target that follows from a chance can be one face off
	first, second := a.kindOf(x), a.kindOf(y)
	if math.Abs(x.target-y.target) > slack+1e-6*math.Abs(x.target) || first.direction*second.direction < 0 {
		return true
	}
	if first.params == second.params {
		return false
	}
	others := second.settings()
	for name, values := range first.settings() {
		// The count of cards grows while a round is open.
		if name != "count" && others.Has(name) && others.Get(name) != values[0] {
			return true
		}
	}
	return false
}

// gameKey folds the spellings of a game's name together.
func gameKey(name string) string {
	return strings.TrimSuffix(strings.NewReplacer(" ", "", "-", "", "_", "").Replace(strings.ToLower(name)), "path")
}

// differ allows for rounding, and is false where a number is missing.
func differ(a, b float64) bool { return math.Abs(a-b) > 1e-8+1e-6*math.Abs(a) }

// isSameResult allows for further digits, and for further cards in a round that was still open.
func isSameResult(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX == nil && errY == nil {
		return !differ(x, y) || !differ(x, math.Floor(y*100)/100)
	}
	return a == "" || strings.HasPrefix(b+" ", a+" ")
}

// maxGapRolls is how many of a seed's missing nonces get their outcome listed.
const maxGapRolls = 100

// findGaps lists the nonces that the history lacks: within the operator's count of bets if there is
// one, and otherwise between the history's own.
func (e *examiner) findGaps(s *seed) {
	var first, end uint64
	counted := s.Served != nil && s.rules != nil
	if counted {
		first = s.rules.FirstNonce()
		end = first + uint64(*s.Served)
	}
	next, started := first, counted
	var neighbour *bet
	for _, index := range s.bets {
		b := e.bets.at(index)
		if !b.hasNonce || e.playOf(b).chain != "" {
			continue
		}
		until := b.nonce
		if counted && (b.nonce < first || b.nonce >= end) {
			if until = min(until, end); b.status != Repeated {
				b.flags |= beyondCount
				s.Beyond++
			}
		}
		if neighbour == nil {
			neighbour = b
		}
		if started && next < until {
			e.addGap(s, next, until-1, neighbour)
		}
		next, started, neighbour = max(next, b.nonce, b.nonce+1), true, b
	}
	if counted && neighbour != nil && next < end {
		e.addGap(s, next, end-1, neighbour)
	}
}

// addGap rolls the missing nonces as the game, and with the client seed, of a bet next to them.
func (e *examiner) addGap(s *seed, first, last uint64, neighbour *bet) {
	gap := Gap{First: first, Last: last}
	if s.rules != nil {
		set := e.setupOf(s, neighbour)
		for n := uint64(0); set.roller != nil && n <= last-first && s.Missing+n < maxGapRolls; n++ {
			outcome, err := set.roller.Roll(first + n)
			if err != nil {
				break
			}
			gap.Game, gap.Rolls = set.game.Name(), append(gap.Rolls, outcome.String())
		}
	}
	s.Gaps, s.Missing = append(s.Gaps, gap), s.Missing+last-first+1
}
