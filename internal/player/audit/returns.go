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
	// Expectation is there for the bets whose odds are known. Others on the same game have a Return of their own.
	Expectation *Expectation `json:"expectation,omitempty"`

	prospect
	table           *derive.PayTable // nil if the odds are not known
	advertised      float64          // the sum of the stakes times the returns that the casino states
	isImplied       bool             // the table is only the usual one
	wonPaid, wonDue float64          // by that, of the wins that were not short
}

// Expectation is what some bets return in the long run.
type Expectation struct {
	HouseEdge float64 `json:"house_edge"` // as a fraction
	Paid      float64 `json:"paid"`
	// Implied means that the pay table is not known, and the edge follows from what the wins paid.
	Implied    bool    `json:"implied"`
	Advertised float64 `json:"advertised,omitempty"` // the return that the casino states
	// Deviation is left out where one win would be worth several.
	Deviation float64 `json:"standard_deviation,omitempty"`
	// Chance bounds how likely a return so far from the expected one is. It is left out for games
	// that the player may stop at any time.
	Chance float64 `json:"chance,omitempty"`
}

// accounts sums bets up by game and currency.
type accounts struct {
	*examiner
	returns []*Return
	byName  map[returnKey]*Return
	byKind  table[accountKey, *Return]

	lastReading *reading
	tableCounts bool // its own does
}

func (a *Audit) newAccounts() *accounts {
	e := a.newExaminer()
	e.rollsNothing = true
	return &accounts{examiner: e, returns: []*Return{}, byName: map[returnKey]*Return{}}
}

type returnKey struct {
	game, currency string
	table          *derive.PayTable
}

type accountKey struct {
	kind   uint32
	game   *derive.Game
	teller *derive.Teller // nil if the odds are not known
}

// of returns a bet's Return and its odds, or nil for a bet that has no place in one.
func (a *accounts) of(s *seed, b *bet) (*Return, odds) {
	if b.status == Repeated || b.status == BadRow || !(b.stake > 0 && b.payout >= 0) || !a.isMoney(b) {
		return nil, odds{}
	}
	set := a.setupOf(s, b)
	teller, o := a.price(b, set)
	_, sum := a.byKind.find(accountKey{b.kind, set.game, teller}, func(key accountKey) (accountKey, *Return) {
		return key, a.open(key, teller != nil && teller == set.usual)
	})
	return *sum, o
}

// price returns nil where a bet's odds are not known.
func (a *accounts) price(b *bet, set *setup) (*derive.Teller, odds) {
	teller := set.teller
	if set.reading != a.lastReading {
		a.lastReading, a.tableCounts = set.reading, a.countsTable(set.reading)
	}
	if !a.tableCounts {
		if teller = set.usual; teller == nil || teller.Table().CashesOutEarly() {
			return nil, odds{}
		}
	}
	ok, wager := a.readWager(b, set, teller.Table()), &a.wager
	if teller.Table().Kind() == "line" {
		wager.Direction = a.directionOf(b, set)
	}
	if teller.Table().CashesOutEarly() { // a cash-out by hand falls between the points at which a round can end
		wager.Target = max(1.01, math.Floor(wager.Target*100+1e-6)/100)
	}
	if teller.Table().Kind() == "poker" { // its odds are those of the best holds, which few players find
		ok = false
	}
	if !ok {
		return nil, odds{}
	}
	o, ok := a.oddsOf(teller, wager)
	if !ok {
		return nil, odds{}
	}
	return teller, o
}

func (a *accounts) open(key accountKey, isImplied bool) *Return {
	k := a.kindAt(key.kind)
	name := returnKey{game: strings.ToLower(k.game), currency: strings.ToUpper(k.currency)}
	if key.game != nil {
		name.game = strings.TrimSuffix(key.game.Name(), "-path")
	}
	if key.teller != nil {
		name.table = key.teller.Table()
	}
	if a.byName[name] == nil {
		a.byName[name] = &Return{Game: name.game, Currency: name.currency, table: name.table, isImplied: isImplied}
		a.returns = append(a.returns, a.byName[name])
	}
	return a.byName[name]
}

func (a *accounts) add(s *seed, b *bet) {
	r, o := a.of(s, b)
	if r == nil {
		return
	}
	r.Bets, r.Staked, r.Paid = r.Bets+1, r.Staked+b.stake, r.Paid+b.payout
	r.add(b.stake, o)
	r.advertised += b.stake * o.advertised
	if b.payout > 0 && !b.is(paidShort) {
		r.wonPaid, r.wonDue = r.wonPaid+b.payout, r.wonDue+b.stake*o.top
	}
}

// close returns the sums, those of the most bets first.
func (a *accounts) close() []*Return {
	for _, r := range a.returns {
		if r.table != nil && (!r.isImplied || r.wonDue > 0) {
			r.Expectation = r.expect()
		}
	}
	slices.SortStableFunc(a.returns, func(x, y *Return) int { return y.Bets - x.Bets })
	return a.returns
}

func (r *Return) expect() *Expectation {
	scale := 1.0
	if r.isImplied {
		scale = r.wonPaid / r.wonDue
	}
	x := &Expectation{HouseEdge: 1 - scale*r.mean/r.Staked, Paid: scale * r.mean, Implied: r.isImplied}
	if r.advertised > 0 { // a bet for which none is stated would make it too low, and so more lenient
		x.Advertised = tidyAmount(r.advertised / r.Staked)
	}
	if !r.table.StopsAnyTime() { // or the record of a loss would hide what the player was going for
		x.Deviation, x.Chance = scale*r.deviation(), max(r.chanceOf(r.Paid/scale), 1e-300)
	}
	return x
}

// addOdds has the judge hold each game's odds against the casino's own figure, and against what was paid.
func (t *tally) addOdds() {
	for _, r := range t.Returns {
		if x := r.Expectation; x != nil && x.Advertised > 0 {
			t.verdict.AddOdds(r.Game, r.Bets, derive.Odds{Return: 1 - x.HouseEdge, Error: r.error / r.Staked}, x.Advertised)
		}
		if x := r.Expectation; x != nil && x.Chance > 0 && r.Paid < x.Paid && !t.isExcerpt {
			t.verdict.AddLowReturn(r.Game, r.Bets, x.Chance)
		}
	}
}

// rareLuck is the chance below which a return is worth a remark. A history has many games and currencies.
const rareLuck = 1e-4

// IsRemarkable reports whether the expected return is only inferred, is below the advertised one, or is too far off for luck.
func (r *Return) IsRemarkable() bool {
	x := r.Expectation
	if x == nil {
		return false
	}
	odds := derive.Odds{Return: 1 - x.HouseEdge, Error: r.error / r.Staked}
	return x.Implied || odds.Against(x.Advertised) == derive.BelowAdvertised || (x.Chance > 0 && x.Chance < rareLuck)
}

// String says the return in a few sentences.
func (r *Return) String() string {
	text := fmt.Sprintf("%s: %s staked %s and returned %.2f%%.", cmp.Or(r.Game, "unnamed game"), words.Plural(r.Bets, "bet"),
		MoneyText(math.Round(r.Staked*1e8)/1e8, r.Currency), 100*r.Paid/r.Staked)
	x := r.Expectation
	switch {
	case x == nil:
		return text
	case x.Implied:
		text += fmt.Sprintf(" The wins imply a house edge of %.2f%%, so expect %.2f%% in the long run", 100*x.HouseEdge, 100*(1-x.HouseEdge))
	default:
		text += fmt.Sprintf(" The pay table gives %.2f%% in the long run", 100*(1-x.HouseEdge))
	}
	if x.Advertised > 0 {
		text += fmt.Sprintf(" (%.4g%% is advertised)", 100*x.Advertised)
	}
	switch {
	case x.Chance == 0:
		return text + "."
	case x.Chance >= rareLuck:
		return text + ", and luck can explain the difference."
	}
	return text + fmt.Sprintf(". Luck gives such a difference less than once in %s histories.", words.Grouped(int(min(1e9, math.Pow10(int(-math.Log10(x.Chance)))))))
}
