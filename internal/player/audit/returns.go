package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Return is the money side of the bets on one game in one currency. It rests on the records alone.
type Return struct {
	Game     string  `json:"game"`
	Currency string  `json:"currency,omitempty"`
	Bets     int     `json:"bets"`
	Staked   float64 `json:"staked"`
	Paid     float64 `json:"paid"`
	// Expectation is there for dice and limbo bets with a target, of which at least one was paid.
	Expectation *Expectation `json:"expectation,omitempty"`

	priced              bool
	wonStakes, wonWorth float64 // of the paid bets: their stakes, and their payouts times their chances
	variance            float64 // of the total paid, if there were no edge
}

// Expectation is what the multipliers on the paid bets imply for all of them.
type Expectation struct {
	HouseEdge float64 `json:"house_edge"` // as a fraction
	Paid      float64 `json:"paid"`
	Deviation float64 `json:"standard_deviation"`
}

// accounts sums bets up by game and currency.
type accounts struct {
	*Audit
	returns []*Return
	byName  map[Return]*Return
	byKind  table[accountKey, account]
}

type accountKey struct {
	kind    uint32
	rules   *derive.Rules
	unnamed string
}

// account is where one kind of bet goes, with and without a known chance.
type account struct {
	terms
	game, currency string
	returns        [2]*Return
}

// of returns a bet's Return and its chance, or nil for a bet that has no place in one.
func (a *accounts) of(s *seed, b *bet) (*Return, float64) {
	if b.status == Repeated || b.status == BadRow || !(b.stake > 0 && b.payout >= 0) {
		return nil, 0
	}
	k := a.kindOf(b)
	_, acc := a.byKind.find(accountKey{b.kind, s.opened.Rules, s.unnamed}, a.newAccount)
	chance, slot := acc.chance(b.target, k.direction), 0
	if chance > 0 {
		slot = 1
	}
	if acc.returns[slot] == nil {
		acc.returns[slot] = a.open(Return{Game: acc.game, Currency: acc.currency, priced: chance > 0})
	}
	return acc.returns[slot], chance
}

func (a *accounts) newAccount(key accountKey) (accountKey, account) {
	k := a.kinds.values[key.kind]
	acc := account{game: strings.ToLower(cmp.Or(k.game, key.unnamed)), currency: strings.ToUpper(k.currency)}
	if key.rules != nil {
		if game, err := key.rules.Game(acc.game); err == nil {
			acc.game, acc.terms = game.Name(), termsOf(game)
		}
	}
	return key, acc
}

func (a *accounts) open(empty Return) *Return {
	if a.byName[empty] == nil {
		a.byName[empty] = new(empty)
		a.returns = append(a.returns, a.byName[empty])
	}
	return a.byName[empty]
}

func (a *accounts) add(s *seed, b *bet) {
	r, chance := a.of(s, b)
	if r == nil {
		return
	}
	r.Bets, r.Staked, r.Paid = r.Bets+1, r.Staked+b.stake, r.Paid+b.payout
	if chance > 0 {
		r.variance += b.stake * b.stake * (1 - chance) / chance
		if b.payout > 0 {
			r.wonStakes, r.wonWorth = r.wonStakes+b.stake, r.wonWorth+b.payout*chance
		}
	}
}

// close returns the sums, those of the most bets first.
func (a *accounts) close() []*Return {
	for _, r := range a.returns {
		if r.wonStakes > 0 {
			share := r.wonWorth / r.wonStakes
			r.Expectation = &Expectation{HouseEdge: 1 - share, Paid: share * r.Staked, Deviation: share * math.Sqrt(r.variance)}
		}
	}
	slices.SortStableFunc(a.returns, func(x, y *Return) int { return y.Bets - x.Bets })
	return a.returns
}

// String says the return in a sentence.
func (r *Return) String() string {
	text := fmt.Sprintf("%s: %s staked %s and returned %.2f%%", cmp.Or(r.Game, "unnamed game"), words.Plural(r.Bets, "bet"),
		strings.TrimSpace(amountText(math.Round(r.Staked*1e8)/1e8)+" "+r.Currency), 100*r.Paid/r.Staked)
	if x := r.Expectation; x != nil {
		text += fmt.Sprintf(". The multipliers imply a house edge of %.2f%%, so expect %.2f%% ± %.2f%%",
			100*x.HouseEdge, 100*x.Paid/r.Staked, 100*x.Deviation/r.Staked)
	}
	return text + "."
}
