package audit

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// join makes one bet of records that agree. Each takes the amounts and terms that it lacks from the others and is
// settled again, so every payout meets every file's terms and picks. The one that then says the most comes first,
// and the rest are repeats. Where their round has several bets, only an id shows which records belong together.
func (e *examiner) join(s *seed, copies []uint32, isOnlyBet bool) {
	for _, index := range copies {
		b := e.bets.at(index)
		hasGained := false
		for _, other := range copies {
			if from := e.bets.at(other); other != index && (isOnlyBet || e.haveOneID(b, from)) {
				hasGained = e.borrow(s, b, from) || hasGained
			}
		}
		if hasGained && b.status != Repeated {
			b.flags &^= settlementFlags
			e.decide(s, index)
		}
	}
	slices.SortStableFunc(copies, func(i, j uint32) int { return e.completeness(e.bets.at(j)) - e.completeness(e.bets.at(i)) })
	for _, index := range copies[1:] {
		dropped := e.bets.at(index)
		e.bets.at(copies[0]).flags |= dropped.flags & inConflict
		dropped.flags &^= findingFlags
		dropped.status = Repeated
	}
}

// borrow fills a record's empty cells from a copy, and reports whether there were any.
func (e *examiner) borrow(s *seed, b, from *bet) (hasGained bool) {
	k, other := *e.kindOf(b), e.kindOf(from)
	fill := func(cell *float64, value float64) bool {
		if !math.IsNaN(*cell) || math.IsNaN(value) {
			return false
		}
		*cell, hasGained = value, true
		return true
	}
	if k.payment != records.OnOffer {
		if fill(&b.stake, from.statedStake) {
			b.flags |= borrowsAmount
			b.statedStake, b.payout = b.stake, records.PayoutOf(b.stake, b.payout, b.profit)
		}
		if math.IsNaN(e.paidFor(b)) && e.isMoney(from) && !b.is(stillOpen) && fill(&b.payout, e.paidFor(from)) {
			b.flags |= borrowsAmount
			k.payment = other.payment
		}
		if k.currency == "" && b.is(borrowsAmount) { // other amounts keep the unit that was learnt for them
			k.currency = other.currency
		}
	}
	fill(&b.target, from.target)
	k.cashedOut = k.cashedOut || (other.cashedOut && b.target == from.target)
	if k.direction == 0 {
		k.direction = other.direction
	}
	if game := cmp.Or(k.game, other.game); game != "" && (k.params != other.params || k.others != other.others) {
		lacking := e.statedSettings(s, from)
		for name := range e.statedSettings(s, b) {
			delete(lacking, name)
		}
		if len(lacking) > 0 {
			k = *k.withParams(lacking)
			k.game = game // without a name, its settings would decide which game it is
		}
	}
	if k != *e.kindOf(b) {
		b.kind, hasGained = e.joinedKindOf(k), true
	}
	return hasGained
}

// completeness ranks the records of one bet. One that shows a short payout must not vanish behind any other.
func (e *examiner) completeness(b *bet) (score int) {
	hasPayout := !math.IsNaN(b.payout)
	for _, has := range []bool{ // the weightiest first
		b.status != Repeated, b.agreement == verify.Differs && e.playOf(b).guessed == 0,
		b.is(unpaid | paidShort), b.is(belowTable), b.agreement == verify.Same, hasPayout && !b.is(stillOpen), hasPayout,
		b.is(settled), b.is(settled) && !b.is(borrowsAmount), b.is(roundedFar),
		e.kindOf(b).hasPicks, !math.IsNaN(b.target), b.time != 0, b.timeDays == 0, e.kindOf(b).currency != "",
	} {
		score = 2*score + count(has)
	}
	return score
}

// joinedKinds are those that no single record has. They are numbered after the others, while examiners read those.
type joinedKinds struct {
	adding  sync.Mutex
	indexes table[kind, struct{}]
	byIndex sync.Map
}

func (a *Audit) joinedKindOf(k kind) uint32 {
	a.joined.adding.Lock()
	defer a.joined.adding.Unlock()
	first := uint32(len(a.kinds.values))
	index, _ := a.joined.indexes.find(k, func(k kind) (kind, struct{}) {
		a.joined.byIndex.Store(first+uint32(len(a.joined.indexes.keys)), &k)
		return k, struct{}{}
	})
	return first + index
}

func (a *Audit) kindAt(index uint32) *kind {
	if int(index) < len(a.kinds.values) {
		return &a.kinds.values[index]
	}
	k, _ := a.joined.byIndex.Load(index)
	return k.(*kind)
}
