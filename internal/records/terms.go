package records

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

// readTerms reads what was staked on what, and what was paid.
func (b *builder) readTerms(r *row) {
	out := &b.record
	amount := func(field Field) float64 {
		text := r.text(field)
		if text == "" {
			return math.NaN()
		}
		value := b.read(text)
		out.BadAmount = out.BadAmount || math.IsNaN(value)
		return value
	}
	out.Target, out.Stake, out.Payout = amount(Target), amount(Stake), amount(Payout)
	out.Places = max(writtenPlaces(r.text(Stake)), writtenPlaces(r.text(Payout)))
	out.Profit, out.Multiplier = amount(Profit), math.NaN()
	out.Payout = PayoutOf(out.Stake, out.Payout, out.Profit)
	if text := r.text(Multiplier); text != "" {
		out.Multiplier = b.read(text)
	}
	if math.IsNaN(out.Target) && out.Direction != 0 {
		out.Target = amount(Chance)
		if out.Direction == derive.Over {
			out.Target = 100 - out.Target
		}
		if r.cells[Chance] != "" && (out.Target < 1 || out.Target > 99) { // it may be a fraction, and no percentage
			out.Target = math.NaN()
		}
	}
}

// readChoices reads what the player did within the round. It needs the terms.
func (b *builder) readChoices(r *row, hasSeedData bool) {
	out := &b.record
	if out.Picks = r.text(Picks); out.Picks == "" {
		out.Picks = r.text(Steps)
		out.PicksAreSteps = out.Picks != ""
	}
	if !hasSeedData {
		return
	}
	if out.ClientSeed == "" && b.readCashOut(r) {
		return
	}
	if r.cells[Multiplier] == "" {
		return
	}
	isResult := out.Result == "" && out.Certainty == Certain
	if isResult {
		out.Result, out.Certainty = r.text(Multiplier), Paid
		if r.text(Stake) == "" { // with no bet, it may as well be the round's own
			out.Certainty = Presumed
		}
	}
	if r.text(Payout) != "" || r.text(Profit) != "" {
		return
	}
	switch {
	case r.multiplierIsPaid && r.text(Stake) != "":
		out.Payment, out.Payout = ByMultiplier, out.Stake*out.Multiplier
	case !isResult && out.ClientSeed != "":
		out.Payment, out.Payout = OnOffer, out.Multiplier
	default:
		return
	}
	out.BadAmount = out.BadAmount || (r.text(Multiplier) != "" && math.IsNaN(out.Multiplier))
}

// readCashOut reads where a bet on crash ended. Where the record lacks the round's own multiplier,
// its result is the bound that follows: the round did or did not get so far.
func (b *builder) readCashOut(r *row) (isCrash bool) {
	out := &b.record
	if text := r.text(CashedAt); text != "" {
		if at := b.read(text); at >= 1 {
			out.Target, out.CashedOut = at, true
		}
	}
	if !IsChainGame(out.Game) || (out.Result != "" && !unicode.IsLetter(rune(out.Result[0]))) {
		return false
	}
	status := words.Fold(out.Result)
	paid := out.Payout / out.Stake
	if r.text(Multiplier) != "" {
		paid = out.Multiplier
	}
	switch isLost := slices.Contains([]string{"busted", "bust", "crashed", "lost", "loss", "lose"}, status); {
	case status == "" && r.text(Stake) == "":
		return false
	case out.CashedOut:
	case isLost, status == "" && paid == 0:
		if out.Target >= 1 {
			out.Result = "<" + strconv.FormatFloat(out.Target, 'f', -1, 64)
			return true
		}
	case strings.HasPrefix(status, "auto"):
		out.CashedOut = out.Target >= 1
	case paid >= 1 && !math.IsInf(paid, 0):
		out.Target, out.CashedOut = paid, true
		if r.text(Multiplier) == "" { // a payout that was rounded up must not put the bound too high
			out.Target = max(1, paid-0.005/out.Stake)
		}
	}
	if out.CashedOut {
		out.Result = ">=" + strconv.FormatFloat(out.Target, 'f', -1, 64)
	} else {
		out.Certainty = Opaque
	}
	return true
}

// IsChainGame reports whether a game of that name is played on a public hash chain.
func IsChainGame(name string) bool {
	return strings.EqualFold(name, "crash") || strings.EqualFold(name, "slide")
}

// PayoutOf goes by the profit only where it can be this bet's. It may be a running total, and
// the payout beside it may be the multiplier on offer.
func PayoutOf(stake, payout, profit float64) float64 {
	paid, slack := stake+profit, 1e-9*stake
	switch {
	case math.Abs(paid) <= slack && (math.IsNaN(payout) || payout > 1):
		return 0
	case math.IsNaN(payout) && paid > 0, math.Abs(paid-stake*payout) <= 1e-3*paid:
		return paid
	}
	return payout
}

func readDirection(text string) derive.Direction {
	switch text {
	case "above", "over", "high", "hi", "rollover", ">", "1", "true":
		return derive.Over
	case "below", "under", "low", "lo", "rollunder", "<", "0", "false":
		return derive.Under
	}
	if folded := words.Fold(text); folded != text {
		return readDirection(folded)
	}
	return 0
}

// params joins the columns that hold one parameter with the one that holds any, as a JSON object
// or as NAME=VALUE pairs.
func (r *row) params() string {
	if r.cells[Params] == "" && r.cells[Mines] == "" && r.cells[Rows] == "" && r.cells[Segments] == "" &&
		r.cells[Risk] == "" && r.cells[Difficulty] == "" {
		return ""
	}
	values := url.Values{}
	if text := r.text(Params); strings.HasPrefix(text, "{") {
		for name, value := range gjson.Parse(text).ForEach {
			values.Set(name.String(), value.String())
		}
	} else {
		for pair := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(" ,;&", c) }) {
			name, value, _ := strings.Cut(pair, "=")
			if own := r.others.Get(name); own != "" && r.paramsAreDefault && r.layout == nil {
				value = own
			}
			values.Set(name, value)
		}
	}
	for _, field := range []Field{Mines, Rows, Segments} {
		if value, ok := new(numbers).readWhole(r.text(field)); ok {
			values.Set(field.String(), strconv.FormatUint(value, 10))
		}
	}
	for _, field := range []Field{Risk, Difficulty} {
		if value := r.text(field); value != "" {
			values.Set(field.String(), strings.ToLower(value))
		}
	}
	return values.Encode()
}
