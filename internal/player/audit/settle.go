package audit

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
)

// terms says when a bet on dice or limbo wins, and how likely that is. The zero terms know neither.
type terms struct {
	faces, unit float64 // dice: how many rolls there are, and how many to a whole point
	reach       float64 // limbo: a result is x or more with the chance reach / x
	hurdle      float64 // limbo: a bet wins from its target times this
}

// limboTerms is for the built-in rules, since a rules document does not hold its pay table.
var limboTerms = map[string]terms{
	"stake": {reach: 0.99, hurdle: 1}, "stake-2020": {reach: 0.99, hurdle: 1}, "housebets": {reach: 0.99, hurdle: 1},
	"bcgame": {reach: 0.99, hurdle: 1}, "wolfbet": {reach: 0.99, hurdle: 1}, "bitsler": {reach: 0.98, hurdle: 1},
	"duel": {reach: 1, hurdle: 1 / 0.999},
}

// knownTerms saves reading a document again for every seed.
var knownTerms sync.Map

func termsOf(game *derive.Game) terms {
	if t, known := knownTerms.Load(game); known {
		return t.(terms)
	}
	var t terms
	switch rules := game.Rules(); game.Name() {
	case "limbo":
		if t.hurdle = 1; rules.IsBuiltin() {
			t = cmp.Or(limboTerms[rules.Name()], t)
		}
	case "dice":
		result := gjson.GetBytes(rules.Document(), "games.dice.result")
		faces, unit := result.Get("of").Float(), math.Pow10(game.Display().Places)
		if result.Get("block").Str == "draw" && !result.Get("first").Exists() && math.Abs(faces-100*unit) <= 1 {
			t = terms{faces: faces, unit: unit}
		}
	}
	if game.Rules().IsBuiltin() { // other games do not last, and would pile up
		knownTerms.Store(game, t)
	}
	return t
}

// won is false where it cannot tell, and for a roll of dice on the target, which sites settle differently.
func (t terms) won(roll, target float64, direction records.Direction) bool {
	const noise = 1e-6
	if t.hurdle != 0 {
		return target > 1 && roll >= target*t.hurdle-noise
	}
	return t.faces != 0 && target > 0 && target < 100 && (roll-target)*float64(direction) > noise
}

// chance returns 0 where it cannot tell.
func (t terms) chance(target float64, direction records.Direction) float64 {
	switch {
	case t.reach != 0 && target > 1:
		return t.reach / (target * t.hurdle)
	case t.faces == 0 || !(target > 0 && target < 100):
	case direction == records.Under:
		return math.Ceil(target*t.unit-1e-6) / t.faces
	case direction == records.Over:
		return (t.faces - 1 - math.Floor(target*t.unit+1e-6)) / t.faces
	}
	return 0
}

// rollOf returns the roll that a bet is settled by: the record's, at the game's precision if it is verified.
func (e *examiner) rollOf(b *bet, f ruling) float64 {
	if roll, derived := f.outcome.Number(); derived && f.status == Verified {
		return roll
	}
	roll, err := strconv.ParseFloat(strings.Replace(e.bets.result(b), ",", ".", 1), 64)
	if err != nil {
		return math.NaN()
	}
	return roll
}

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
	_, acc := a.byKind.find(accountKey{b.kind, s.rules, s.unnamed}, a.newAccount)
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
		if r.variance += b.stake * b.stake * (1 - chance) / chance; b.payout > 0 {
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
