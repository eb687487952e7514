package derive

import (
	"errors"
	"fmt"
	"slices"
)

// resultPayer pays the outcome itself, as a case or a wheel of prizes does.
type resultPayer struct{ unit float64 }

func compileResult(t *PayTable, _ *variant) (payer, error) {
	if t.game.result.depth != 0 {
		return nil, errNeedsNumber
	}
	return resultPayer{float64(powersOfTen[t.game.display.Places])}, nil
}

func (p resultPayer) pay(_ *variant, o Outcome, _ Wager) (payment, error) {
	if o.values[0] < 0 {
		return payment{}, ErrNoPrize
	}
	return exactly(float64(o.values[0]) / p.unit), nil
}

func (p resultPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	return payEach(p, v, m.numbers(), w)
}

func (p resultPayer) shown(_ *variant, o Outcome) []float64 {
	return []float64{float64(o.values[0]) / p.unit}
}

func (resultPayer) couldShow(*variant, shownMultiplier) bool { return true }

func (resultPayer) describe(*PayTable, *variant) string {
	return "A bet pays the outcome as its multiplier."
}

// slotsPayer looks the outcome up in a list, as plinko and wheel do. A path counts as its sum.
type slotsPayer struct{ first int64 }

func compileSlots(t *PayTable, v *variant) (payer, error) {
	if t.game.result.depth == 2 {
		return nil, errors.New("it needs a game whose outcome is a number, or a list to add up")
	}
	return slotsPayer{t.doc.First}, needsPays(v)
}

func sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}

func prizeAt(pays []decimal, index int64) (payment, error) {
	if index < 0 || index >= int64(len(pays)) {
		return payment{}, ErrNoPrize
	}
	return exactly(pays[index]), nil
}

func (p slotsPayer) pay(v *variant, o Outcome, _ Wager) (payment, error) {
	return prizeAt(v.Pays, sum(o.values)-p.first)
}

func (p slotsPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	chances, err := payEach(p, v, m.numbers(), w)
	return append(chances, Chance{Multiplier: float64(slices.Max(v.Pays))}), err
}

func (p slotsPayer) shown(v *variant, o Outcome) []float64 { return shownAlone(p, v, o) }

func (slotsPayer) couldShow(v *variant, claim shownMultiplier) bool { return claim.fitsAny(v.Pays) }

func (p slotsPayer) describe(t *PayTable, _ *variant) string {
	what := "the outcome"
	if t.game.result.depth == 1 {
		what = "the sum of the outcome"
	}
	return fmt.Sprintf("A bet pays the multiplier for %s, listed from %d up.", what, p.first)
}
