package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// Payouts is what the bets were paid, against what their pay tables give.
type Payouts struct {
	Checked    int         `json:"checked"`
	Unchecked  int         `json:"unchecked"`             // they have a payout, but no known table, outcome, stake or choices, or their round is open
	RoundedFar int         `json:"rounded_far,omitempty"` // of those checked: well below what was due, which rounding may explain
	Short      []Shortfall `json:"short"`
}

// String sums the payouts up in a sentence or two.
func (p Payouts) String() string {
	short := 0
	for _, sum := range p.Short {
		short += sum.Bets
	}
	text := words.Plural(p.Checked, "payout") + " checked, and "
	switch {
	case short > 0:
		text += fmt.Sprintf("%s short by %s.", words.Grouped(short), p.Sum())
	case p.RoundedFar > 0:
		text += words.Grouped(p.RoundedFar) + " either rounded far down or short."
	default:
		text += "none is short."
	}
	if p.Unchecked > 0 {
		text += " Another " + words.Grouped(p.Unchecked) + " could not be checked."
	}
	return text
}

// Sum words what is owed, in the currencies of the most bets.
func (p Payouts) Sum() string {
	var sums []string
	for _, sum := range p.Short[:min(len(p.Short), 3)] {
		sums = append(sums, MoneyText(sum.Amount, sum.Currency))
	}
	if more := len(p.Short) - len(sums); more > 0 {
		sums = append(sums, words.Plural(more, "other sum"))
	}
	return strings.Join(sums, " and ")
}

// Shortfall is what the bets in one currency were paid too little, in all.
type Shortfall struct {
	Currency string  `json:"currency,omitempty"`
	Bets     int     `json:"bets"`
	Amount   float64 `json:"amount"`
}

// Due is the least that a bet should have paid, and what it did.
type Due struct {
	Due      float64 `json:"due"`
	Paid     float64 `json:"paid"`
	Short    float64 `json:"short"`
	Currency string  `json:"currency,omitempty"`
}

// MoneyText keeps the digits that matter, and none of a float's noise.
func MoneyText(amount float64, currency string) string {
	if currency != "" && strings.Trim(currency, "0123456789") == "" {
		currency = "in currency " + currency
	}
	return strings.TrimSpace(fmt.Sprintf("%s %.24s", amountText(tidyAmount(amount)), currency))
}

func tidyAmount(amount float64) float64 {
	tidy, _ := strconv.ParseFloat(strconv.FormatFloat(amount, 'g', 10, 64), 64) // it reads what it has written
	return tidy
}

// weighPayouts settles, over all seeds, what no single bet can show: which tables count, and which columns were misread.
func (t *tally) weighPayouts() {
	t.weighTables()
	short := make([]int, len(t.sources))
	t.eachFlagged(belowTable|paidShort|unpaid, func(s *seed, index uint32, b *bet) {
		if b.is(belowTable) && t.borneOut[t.setupOf(s, b).table] {
			b.setIf(paidShort, b.payout > 0)
			b.setIf(unpaid, !(b.payout > 0))
		}
		short[t.sourceOf(index)] += count(b.is(paidShort))
	})
	const several = 3
	if slices.Max(short) >= several {
		t.excuseMisread(func(source int) bool { return short[source] >= several })
	}
}

// columnTrial counts a file's wins, and those that would be right if its column of payouts held something else.
type columnTrial struct {
	wins, asMultiplier, asProfit int
	hasLoss                      bool // below 0, as only a profit can be
}

// excuseMisread clears the short wins of each suspect file in which every win is the multiplier, or every win the profit.
func (t *tally) excuseMisread(isSuspect func(source int) bool) {
	trials := make([]columnTrial, len(t.sources))
	t.eachFlagged(settled, func(s *seed, index uint32, b *bet) {
		trial := &trials[t.sourceOf(index)]
		trial.hasLoss = trial.hasLoss || b.payout < 0
		if !(b.payout > 0) || !isSuspect(t.sourceOf(index)) {
			return
		}
		if due, _ := t.dueOf(s, b); due.least > 0 {
			fits := func(amount float64) int { return count(amount >= due.least*0.997 && amount <= due.most*1.003) }
			trial.wins++
			trial.asMultiplier += fits(b.payout * b.stake)
			trial.asProfit += fits(b.payout + b.stake)
		}
	})
	t.eachFlagged(paidShort, func(_ *seed, index uint32, b *bet) {
		switch trial := trials[t.sourceOf(index)]; {
		case trial.wins == 0, max(trial.asMultiplier, trial.asProfit) < trial.wins:
			return
		case trial.asMultiplier == trial.wins || trial.hasLoss:
			t.flaws[verify.PayoutMisread]++
		default:
			t.flaws[verify.PayoutMayBeProfit]++
		}
		b.flags &^= paidShort | settled
	})
}

func (t *tally) weighTables() {
	var sums table[*derive.PayTable, tableUse]
	for _, s := range t.seeds {
		for _, use := range s.tables {
			_, sum := sums.find(use.table, func(key *derive.PayTable) (*derive.PayTable, tableUse) {
				return key, tableUse{table: key, standing: assumed}
			})
			sum.standing, sum.byTable, sum.below = min(sum.standing, use.standing), sum.byTable+use.byTable, sum.below+use.below
		}
	}
	t.audit.borneOut = map[*derive.PayTable]bool{}
	for _, use := range sums.values {
		isOther := verify.NearlyAll(use.below, use.byTable+use.below)
		t.audit.borneOut[use.table] = verify.BearsOut(use.byTable, use.below) || (use.standing == assumed && !isOther)
		switch {
		case use.standing == assumed && isOther:
			t.verdict.AddOtherPayTable(use.table.Game(), use.below)
		case !t.borneOut[use.table] && !isOther && use.byTable > 0 && use.below > 0:
			t.verdict.AddSplitPayTable(use.table.Game(), use.byTable, use.below)
		}
	}
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (t *tally) eachFlagged(flag flags, visit func(*seed, uint32, *bet)) {
	for _, s := range t.seeds {
		for _, index := range s.bets {
			if b := t.bets.at(index); b.is(flag) && b.status != Repeated {
				visit(s, index, b)
			}
		}
	}
}

// countsTable reports whether a reading's own table is held against the casino. The tally must have weighed the payouts.
func (a *Audit) countsTable(r *reading) bool {
	if r.teller == nil || r.standing == sure {
		return r.teller != nil
	}
	isBorneOut, hasWins := a.borneOut[r.table]
	return isBorneOut || (!hasWins && r.standing == assumed)
}

// dueOf returns what a bet was due by the table that counts, and for which outcome. The amount is NaN if none does.
func (e *examiner) dueOf(s *seed, b *bet) (settlement, derive.Outcome) {
	c := e.compare(s, b)
	if b.is(settled) && e.playOut(s, b, &c) {
		if due, ok := e.due(b, &c, c.setup.teller); ok && e.countsTable(c.setup.reading) {
			return due, c.outcome
		}
		if due, ok := e.due(b, &c, c.setup.usual); ok {
			return due, c.outcome
		}
	}
	return settlement{least: math.NaN()}, c.outcome
}

// tellerThatCounts returns nil if no table is held against a kind of bet.
func (t *tally) tellerThatCounts(set *setup) *derive.Teller {
	if t.countsTable(set.reading) {
		return set.teller
	}
	return set.usual
}

// countPayout notes how far a bet's payout was checked.
func (t *tally) countPayout(s *seed, b *bet) {
	k, set := t.kindOf(b), t.accounts.setupOf(s, b)
	teller := t.tellerThatCounts(set)
	isSettled := b.is(settled) && teller != nil
	t.addDetail(s, b, set)
	t.addWin(s, b, set)
	switch {
	case b.is(stillOpen) && b.stake != 0 && set.game != nil:
		t.payouts.StillOpen++
	case isSettled && t.hidesInRounding(s, b):
		t.Payouts.Checked++
		t.payouts.RoundedFar++
	case isSettled && (b.payout > 0 || !lacksSide(k, teller)): // with no side, any loss may be an unpaid win
		t.Payouts.Checked++
	case b.stake != 0 && !math.IsNaN(b.payout) && t.isMoney(b):
		t.payouts.Unchecked++
		t.payouts.OffTable += count(set.teller == nil && set.game != nil && set.game.PayTable() != nil)
		t.payouts.BelowTarget += count(t.isBelowTarget(b, set))
	}
}

// isBelowTarget reports whether a win paid less than its target, as it would if the player had cashed out early.
func (t *tally) isBelowTarget(b *bet, set *setup) bool {
	teller := cmp.Or(set.teller, set.usual)
	return teller != nil && b.agreement.Agrees() && t.isMoney(b) && b.payout < b.stake*b.target && t.mayHaveLeft(b, teller.Table())
}

// hidesInRounding reports whether a bet's payout is rounded far below what the table that counts gives.
func (t *tally) hidesInRounding(s *seed, b *bet) bool {
	if !b.is(roundedFar) || b.is(unpaid|paidShort) {
		return false
	}
	due, _ := t.dueOf(s, b)
	return due.least > 0 && !(b.payout >= due.least*(1-largePart))
}

// addPayout counts a bet's payout, and reports it if it is short.
func (t *tally) addPayout(s *seed, index uint32) {
	b := t.bets.at(index)
	t.countPayout(s, b)
	if !b.is(unpaid | paidShort) {
		return
	}
	due, played := t.dueOf(s, b)
	outcome := played.String() // before the next roll
	currency, paid := strings.ToUpper(t.kindOf(b).currency), 0.0
	if t.kindOf(b).payment == records.OnOffer {
		currency = "times the stake"
	}
	kind, says := Unpaid, "no payout"
	if b.is(paidShort) {
		paid = b.payout
		kind, says = PaidShort, "a payout of only "+MoneyText(paid, "")
		t.payouts.Short++
	} else {
		t.payouts.Unpaid++
	}
	at := slices.IndexFunc(t.Payouts.Short, func(sum Shortfall) bool { return sum.Currency == currency })
	if at < 0 && len(t.Payouts.Short) < maxListed {
		at, t.Payouts.Short = len(t.Payouts.Short), append(t.Payouts.Short, Shortfall{Currency: currency})
	}
	if at >= 0 {
		t.Payouts.Short[at].Bets++
		t.Payouts.Short[at].Amount += due.least - paid
	}
	found := t.addLesser(s, index, kind, func(Bet) string {
		return fmt.Sprintf("The result %s%s pays %s on the stake of %s, and your record shows %s: %s short.%s", outcome, t.choiceWords(b),
			MoneyText(due.least, ""), MoneyText(b.stake, ""), says, MoneyText(due.least-paid, currency), t.tableWords(t.setupOf(s, b)))
	})
	if found != nil {
		found.Payout = &Due{tidyAmount(due.least), paid, tidyAmount(due.least - paid), currency}
	}
}

func (t *tally) choiceWords(b *bet) string {
	switch k, picks := t.kindOf(b), t.picksOf(b); {
	case picks != "" && k.picksAreSteps:
		return ", after " + picks + " steps," // it has been read as a number
	case picks != "":
		return fmt.Sprintf(", with your picks %.80s,", tidy(picks))
	case b.target > 0:
		return ", against your target of " + amountText(b.target) + ","
	}
	return ""
}

// tableWords says what a table that is not beyond doubt rests on.
func (t *tally) tableWords(set *setup) string {
	switch {
	case !t.countsTable(set.reading):
		return " That is the least that any casino pays for it."
	case set.standing == assumed:
		return " That is by the pay table of the casino that the rules are named for."
	case set.standing == guessed:
		return " That is by the pay table which your other wins fit."
	case !set.table.Confirmed():
		return " No published payout confirms this pay table."
	}
	return ""
}

// sumPayouts has the judge weigh the payouts.
func (t *tally) sumPayouts() {
	slices.SortStableFunc(t.Payouts.Short, func(x, y Shortfall) int { return cmp.Compare(y.Bets, x.Bets) })
	for i := range t.Payouts.Short {
		t.Payouts.Short[i].Amount = tidyAmount(t.Payouts.Short[i].Amount)
	}
	t.Payouts.Unchecked, t.Payouts.RoundedFar = t.payouts.Unchecked+t.payouts.StillOpen, t.payouts.RoundedFar
	t.payouts.Sum = t.Payouts.Sum()
	t.payouts.Poorer, t.payouts.Uneven = t.details.poorer(), t.evenness.uneven()
	t.verdict.AddPayouts(t.payouts)
}
