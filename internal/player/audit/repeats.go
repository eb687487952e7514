package audit

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// maxCompared keeps a file that gives every bet one nonce from taking quadratic time.
const maxCompared = 16

// copies are the records of one bet.
type copies struct {
	kept  uint32 // the one that says the most
	count int
	all   [maxCompared]uint32 // the first ones, and the latest
}

// dropRepeats marks the records that repeat a bet, and those that disagree about a nonce. A repeat
// agrees with every copy, or a vague record would join two that contradict each other.
func (e *examiner) dropRepeats(s *seed) {
	var bets []copies // of the current nonce
	for _, index := range s.bets {
		b := e.bets.at(index)
		if len(bets) > 0 && e.bets.at(bets[0].kept).nonce != b.nonce {
			bets = bets[:0]
		}
		if b.status == BadRow {
			continue
		}
		differs := func(other uint32) bool { return !e.isRepeat(s, other, index) }
		if at := slices.IndexFunc(bets, func(c copies) bool { return !slices.ContainsFunc(c.all[:c.count], differs) }); at >= 0 {
			e.addCopy(s, &bets[at], index)
			continue
		}
		if len(bets) > 0 && b.is(hasNonce) && e.bets.at(bets[0].kept).is(hasNonce) && !e.isSharedRound(s, b) {
			b.flags |= inConflict
			e.bets.at(bets[0].kept).flags |= inConflict
		}
		if len(bets) < maxCompared {
			bets = append(bets, copies{kept: index, count: 1, all: [maxCompared]uint32{index}})
		}
	}
}

// isSharedRound reports whether a player may well place several bets on a bet's nonce.
func (e *examiner) isSharedRound(s *seed, b *bet) bool {
	return s.isShared || (s.opened.Rules == nil && records.IsChainGame(e.kindOf(b).game))
}

// addCopy takes one more record of a bet. All but the one that says the most are repeats.
func (e *examiner) addCopy(s *seed, c *copies, index uint32) {
	mayBeTwo := func(other uint32) bool { return e.mayBeServedAgain(other, index) }
	if slices.ContainsFunc(c.all[:c.count], mayBeTwo) && !e.isSharedRound(s, e.bets.at(index)) {
		s.identical++
	}
	c.count = min(c.count+1, maxCompared)
	c.all[c.count-1] = index

	kept, dropped := e.bets.at(c.kept), e.bets.at(index)
	if e.completeness(dropped) > e.completeness(kept) {
		c.kept, kept, dropped = index, dropped, kept
	}
	kept.flags |= dropped.flags & inConflict
	dropped.flags &^= findingFlags
	dropped.status = Repeated
}

// mayBeServedAgain is for two records that agree. Overlapping exports repeat bets. But within a file, under two ids,
// undated or at two local times, they may be two bets that got one roll.
func (e *examiner) mayBeServedAgain(i, j uint32) bool {
	x, y := e.bets.at(i), e.bets.at(j)
	haveIDs := x.idLength > 0 && y.idLength > 0
	lackOneTime := x.time == 0 || y.time == 0 || x.moment().NeedsTwoZones(y.moment())
	return !e.haveOneID(x, y) && (e.sourceOf(i) == e.sourceOf(j) || haveIDs || lackOneTime)
}

// completeness ranks the records of one bet. One that shows a short payout must not vanish behind any other.
func (e *examiner) completeness(b *bet) (score int) {
	for _, has := range []bool{ // the weightiest first
		b.is(unpaid | paidShort), b.is(belowTable), b.agreement == verify.Same, !b.is(stillOpen), !math.IsNaN(b.payout), b.is(settled),
		!math.IsNaN(b.target), b.time != 0, b.timeDays == 0, e.kindOf(b).currency != "",
	} {
		score = 2*score + count(has)
	}
	return score
}

// isRepeat reports whether two records of a nonce tell of the same bet. They may come from
// different programs, which write ids, games, times and numbers in their own ways, or leave them out.
func (e *examiner) isRepeat(s *seed, i, j uint32) bool {
	x, y := e.bets.at(i), e.bets.at(j)
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	sameFile := e.sourceOf(i) == e.sourceOf(j)
	switch {
	case (x.agreement == verify.Differs) != (y.agreement == verify.Differs), x.is(hasNonce) != y.is(hasNonce),
		!agree(e.playOf(x).client, e.playOf(y).client),
		!agree(gameKey(e.kindOf(x).game), gameKey(e.kindOf(y).game)),
		s.isChain && !x.is(hasNonce) && !agree(e.playOf(x).shown, e.playOf(y).shown),
		e.differInAmounts(x, y), e.differInTerms(x, y),
		(sameFile || s.isShared) && !agree(e.bets.id(x), e.bets.id(y)),
		sameFile && x.time != 0 && y.time != 0 && x.time != y.time, x.moment().IsApartFrom(y.moment()),
		!e.haveOneID(x, y) && !x.moment().MayBe(y.moment()):
		return false
	}
	return (x.agreement == verify.Same && y.agreement == verify.Same) || isSameResult(e.bets.result(x), e.bets.result(y))
}

func (a *Audit) haveOneID(x, y *bet) bool { return x.idLength > 0 && a.bets.id(x) == a.bets.id(y) }

func (a *Audit) differInAmounts(x, y *bet) bool {
	areAlike := (a.kindOf(x).payment == records.OnOffer) == (a.kindOf(y).payment == records.OnOffer)
	hasEndedSince := x.is(stillOpen) != y.is(stillOpen)
	return areAlike && (differ(x.stake, y.stake) || (differ(x.payout, y.payout) && !hasEndedSince))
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
	for name, value := range first.settings() {
		// The count of cards grows while a round is open.
		if other, has := others[name]; name != "count" && has && other != value {
			return true
		}
	}
	return false
}

var nameSeparators = strings.NewReplacer(" ", "", "-", "", "_", "")

// gameKey folds the spellings of a game's name together.
func gameKey(name string) string {
	return strings.TrimSuffix(nameSeparators.Replace(strings.ToLower(name)), "path")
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

// dropSeedlessRepeats goes by the id, which is all that such records have.
func (a *Audit) dropSeedlessRepeats() {
	compare := func(i, j uint32) int {
		x, y := a.bets.at(i), a.bets.at(j)
		if order := strings.Compare(a.bets.id(x), a.bets.id(y)); order != 0 {
			return order
		}
		return strings.Compare(a.kindOf(x).game, a.kindOf(y).game)
	}
	rank := func(i uint32) int { // a record with some seed data is the one to keep
		if a.hasSomeSeedData(a.bets.at(i)) {
			return 0
		}
		return 1
	}
	slices.SortFunc(a.seedless, func(i, j uint32) int { return cmp.Or(compare(i, j), rank(i)-rank(j), cmp.Compare(i, j)) })
	for n := 1; n < len(a.seedless); n++ {
		if b := a.bets.at(a.seedless[n]); b.idLength > 0 && compare(a.seedless[n-1], a.seedless[n]) == 0 {
			b.status = Repeated
		}
	}
}

func (a *Audit) hasSomeSeedData(b *bet) bool { return b.is(hasNonce) || a.playOf(b).client != "" }
