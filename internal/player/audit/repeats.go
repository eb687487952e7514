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
	count int
	all   [maxCompared]uint32
}

func (c *copies) list() []uint32 { return c.all[:c.count] }

// dropRepeats joins the records of each bet, and marks those that disagree about a nonce. A repeat
// agrees with every copy, or a vague record would join two that contradict each other.
func (e *examiner) dropRepeats(s *seed) {
	var bets []copies // of the current nonce
	covering := e.stretchesOf(s)
	for n, index := range s.bets {
		b := e.bets.at(index)
		if b.status != BadRow {
			bets = e.place(s, bets, index)
		}
		if n+1 < len(s.bets) && e.bets.at(s.bets[n+1]).nonce == b.nonce {
			continue
		}
		for i := range bets {
			s.disputed += count(e.isDisputed(s, covering, bets[i].list()))
			if bets[i].count > 1 {
				s.unlikeCurrencies += count(e.mayDifferInCurrency(bets[i].list()))
				e.join(s, bets[i].list(), len(bets) == 1)
			}
		}
		bets = bets[:0]
	}
}

// place puts a record with the copies of its bet, among those of its nonce.
func (e *examiner) place(s *seed, bets []copies, index uint32) []copies {
	b := e.bets.at(index)
	differs := func(other uint32) bool { return e.disagreement(s, other, index) != "" }
	for i := range bets {
		if !slices.ContainsFunc(bets[i].list(), differs) {
			e.addCopy(s, &bets[i], index)
			return bets
		}
	}
	if len(bets) > 0 {
		if first := e.bets.at(bets[0].all[0]); b.is(hasNonce) && first.is(hasNonce) && !e.isSharedRound(s, b) {
			b.flags |= inConflict
			first.flags |= inConflict
		}
	}
	if len(bets) < maxCompared {
		bets = append(bets, copies{count: 1, all: [maxCompared]uint32{index}})
	}
	return bets
}

// isSharedRound reports whether a player may well place several bets on a bet's nonce.
func (e *examiner) isSharedRound(s *seed, b *bet) bool {
	return s.isShared || (s.opened.Rules == nil && records.IsChainGame(e.kindOf(b).game))
}

// addCopy takes one more record of a bet. Where there is no room, the last one is joined into the others first.
func (e *examiner) addCopy(s *seed, c *copies, index uint32) {
	mayBeTwo := func(other uint32) bool { return e.mayBeServedAgain(other, index) }
	if slices.ContainsFunc(c.list(), mayBeTwo) && !e.isSharedRound(s, e.bets.at(index)) {
		s.identical++
	}
	if c.count == maxCompared {
		e.join(s, c.list(), !e.isSharedRound(s, e.bets.at(index)))
		c.count--
	}
	c.all[c.count] = index
	c.count++
}

// mayBeServedAgain is for two records that agree. Overlapping exports repeat bets. But within a file, under two ids,
// undated or at two local times, they may be two bets that got one roll.
func (e *examiner) mayBeServedAgain(i, j uint32) bool {
	x, y := e.bets.at(i), e.bets.at(j)
	haveIDs := x.idLength > 0 && y.idLength > 0
	lackOneTime := x.time == 0 || y.time == 0 || x.moment().NeedsTwoZones(y.moment())
	return !e.haveOneID(x, y) && (e.sourceOf(i) == e.sourceOf(j) || haveIDs || lackOneTime)
}

// disagreement names a cell in which two records of a nonce differ, or is "" if they tell of the same bet. They
// may come from different programs, which write ids, games, times and numbers in their own ways, or leave them out.
func (e *examiner) disagreement(s *seed, i, j uint32) string {
	x, y := e.bets.at(i), e.bets.at(j)
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	sameFile := e.sourceOf(i) == e.sourceOf(j)
	areBothRight := x.agreement == verify.Same && y.agreement == verify.Same
	switch {
	case !agree(e.playOf(x).client, e.playOf(y).client):
		return "the client seed"
	case !agree(gameKey(e.kindOf(x).game), gameKey(e.kindOf(y).game)):
		return "the game"
	case x.is(hasNonce) != y.is(hasNonce), s.isChain && !x.is(hasNonce) && !agree(e.playOf(x).shown, e.playOf(y).shown):
		return "the round"
	case (x.agreement == verify.Differs) != (y.agreement == verify.Differs), !areBothRight && !isSameResult(e.bets.result(x), e.bets.result(y)):
		return "the result"
	case e.differInAmounts(x, y):
		return "the stake or the payout"
	case differInCurrency(e.kindOf(x).currency, e.kindOf(y).currency):
		return "the currency"
	case e.differInTerms(s, x, y):
		return "the target or the game's settings"
	case e.differInPicks(s, x, y):
		return "the picks"
	case sameFile && x.time != 0 && y.time != 0 && x.time != y.time, x.moment().IsApartFrom(y.moment()),
		!e.haveOneID(x, y) && !x.moment().MayBe(y.moment()):
		return "the time"
	case (sameFile || s.isShared) && !agree(e.bets.id(x), e.bets.id(y)):
		return "their ids"
	}
	return ""
}

func (a *Audit) haveOneID(x, y *bet) bool { return x.idLength > 0 && a.bets.id(x) == a.bets.id(y) }

func (a *Audit) differInAmounts(x, y *bet) bool {
	areAlike := (a.kindOf(x).payment == records.OnOffer) == (a.kindOf(y).payment == records.OnOffer)
	hasEndedSince := x.is(stillOpen) != y.is(stillOpen)
	return differ(x.statedStake, y.statedStake) || (areAlike && differ(x.payout, y.payout) && !hasEndedSince)
}

// differInTerms reports whether two records disagree about what was bet on.
func (e *examiner) differInTerms(s *seed, x, y *bet) bool {
	const slack = 0.015 // a target that follows from a chance can be one face off
	first, second := e.kindOf(x), e.kindOf(y)
	if math.Abs(x.target-y.target) > slack+1e-6*math.Abs(x.target) || first.direction*second.direction < 0 {
		return true
	}
	if first.params == second.params && first.others == second.others {
		return false
	}
	others := e.statedSettings(s, y)
	for name, value := range e.statedSettings(s, x) {
		if other, has := others[name]; has && other != value {
			return true
		}
	}
	return false
}

// statedSettings leaves out the count of cards, which grows while a round is open.
func (e *examiner) statedSettings(s *seed, b *bet) map[string]string {
	k := e.kindOf(b)
	settings := k.settings()
	if game := e.setupOf(s, b).game; game != nil {
		for _, param := range game.Params() {
			if value := k.others.Get(param.Name); value != "" && settings[param.Name] == "" {
				settings[param.Name] = value
			}
		}
	}
	delete(settings, "count")
	return settings
}

// differInPicks goes by what was picked, in any order. Steps cannot be held against tiles.
func (e *examiner) differInPicks(s *seed, x, y *bet) bool {
	first, second := e.kindOf(x), e.kindOf(y)
	switch {
	case !first.hasPicks || !second.hasPicks || first.picksAreSteps != second.picksAreSteps, e.picksOf(x) == e.picksOf(y):
		return false
	case first.picksAreSteps:
		return x.is(stillOpen) == y.is(stillOpen) && !isSameResult(e.picksOf(x), e.picksOf(y))
	}
	lacksSome := func(b, of *bet) bool {
		table := e.setupOf(s, b).table
		mayBePart := b.is(stillOpen) || (table != nil && table.Kind() == "poker") // the held cards, of a final hand
		picked := e.picked(s, b)
		return !mayBePart && slices.ContainsFunc(e.picked(s, of), func(pick string) bool { return !slices.Contains(picked, pick) })
	}
	return lacksSome(x, y) || lacksSome(y, x)
}

// picked returns a bet's picks in one spelling.
func (e *examiner) picked(s *seed, b *bet) (picks []string) {
	if set := e.setupOf(s, b); set.reporter() != nil {
		if values, ok := set.reporter().Values(nil, e.picksOf(b)); ok {
			for _, value := range values {
				picks = append(picks, strconv.FormatInt(value+int64(set.shift), 10))
			}
			return picks
		}
	}
	for word := range records.Words(strings.ToLower(e.picksOf(b))) {
		field, _, _ := strings.Cut(word, "=") // a chip's amount may be in any unit
		picks = append(picks, field)
	}
	return picks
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
