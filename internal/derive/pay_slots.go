package derive

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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

const (
	maxFields    = 256
	maxFieldName = 32
	maxChips     = 1024
)

// fieldsPayer is roulette: each chip pays if its field covers the outcome.
type fieldsPayer struct {
	numbers  span
	straight float64
	fields   map[string]*fieldDocument // by folded name
	chips    choiceErrors
}

type fieldDocument struct {
	Name   string  `json:"name"` // "red|colorRed" prints the first and reads both
	Covers []int64 `json:"covers"`
	Pays   decimal `json:"pays"`
}

func compileFields(t *PayTable, _ *variant) (payer, error) {
	switch {
	case t.game.result.depth != 0:
		return nil, errNeedsNumber
	case len(t.doc.Fields) > maxFields || len(t.doc.Fields) == 0 && t.doc.Straight == 0:
		return nil, fmt.Errorf("it needs straight, or 1 to %d fields", maxFields)
	}
	p := &fieldsPayer{numbers: t.game.result.bounds, straight: float64(t.doc.Straight), fields: map[string]*fieldDocument{}}
	var allowed []string
	if p.straight != 0 {
		allowed = append(allowed, "a number")
	}
	for i := range t.doc.Fields {
		field := &t.doc.Fields[i]
		if len(field.Covers) == 0 || len(field.Covers) > maxItems || field.Pays == 0 {
			return nil, fmt.Errorf("the field %.40q needs pays, and 1 to %d numbers in covers", field.Name, maxItems)
		}
		slices.Sort(field.Covers)
		names := strings.Split(field.Name, "|")
		for _, name := range names {
			folded := string(foldField(nil, name))
			if _, isNumber := numberOfField(folded); isNumber || folded == "" || len(name) > maxFieldName || !isKey(strings.ToLower(name)) || p.fields[folded] != nil {
				return nil, fmt.Errorf("the field name %.40q must be up to %d letters, digits, _ and -, and neither a number nor another field's name", name, maxFieldName)
			}
			p.fields[folded] = field
		}
		allowed = append(allowed, names[0])
	}
	p.chips = newChoiceErrors("chips", "shares that add up to 1, on "+strings.Join(allowed, ", "))
	return p, nil
}

// foldField appends a field's name in lower case and without separators.
func foldField(out []byte, name string) []byte {
	for _, c := range []byte(name) {
		switch {
		case c >= 'A' && c <= 'Z':
			out = append(out, c+'a'-'A')
		case c != ' ' && c != '_':
			out = append(out, c)
		}
	}
	return out
}

// numberOfField reads "17" or "number17". It reads no "00", which is a field of its own on some wheels.
func numberOfField(folded string) (int64, bool) {
	digits := strings.TrimPrefix(folded, "number")
	if digits == "" || len(digits) > 12 || strings.Trim(digits, "0123456789") != "" || len(digits) > 1 && digits[0] == '0' {
		return 0, false
	}
	number, err := strconv.ParseInt(digits, 10, 64)
	return number, err == nil
}

// chipPays returns the multiplier of a chip on a field, or false if the table has no such field.
func (p *fieldsPayer) chipPays(on string, outcome int64) (float64, bool) {
	if len(on) > maxFieldName {
		return 0, false
	}
	var buffer [maxFieldName]byte
	folded := foldField(buffer[:0], on)
	if field := p.fields[string(folded)]; field != nil {
		if _, covers := slices.BinarySearch(field.Covers, outcome); covers {
			return float64(field.Pays), true
		}
		return 0, true
	}
	number, ok := numberOfField(string(folded))
	ok = ok && p.straight != 0 && p.numbers.has(number)
	if number == outcome {
		return p.straight, ok
	}
	return 0, ok
}

func (p *fieldsPayer) pay(_ *variant, o Outcome, w Wager) (payment, error) {
	if len(w.Chips) == 0 {
		return payment{}, p.chips.missing
	}
	var total, shares float64
	for _, chip := range w.Chips {
		pays, ok := p.chipPays(chip.On, o.values[0])
		if !ok || !(chip.Share >= 0) || len(w.Chips) > maxChips {
			return payment{}, p.chips.impossible
		}
		total += float64(pays * chip.Share)
		shares += chip.Share
	}
	if shares < 0.999 || shares > 1.001 {
		return payment{}, p.chips.impossible
	}
	return exactly(total), nil
}

func (p *fieldsPayer) chances(v *variant, m *model, w Wager) ([]Chance, error) {
	numbers := m.numbers()
	if !m.spend(int64(len(numbers) * len(w.Chips))) {
		return nil, nil
	}
	return payEach(p, v, numbers, w)
}

func (p *fieldsPayer) describe(t *PayTable, _ *variant) string {
	text := "Each chip pays if its field covers the outcome."
	if p.straight != 0 {
		text += fmt.Sprintf("\n  one number: %sx", t.doc.Straight)
	}
	for _, field := range t.doc.Fields {
		name, _, _ := strings.Cut(field.Name, "|")
		text += fmt.Sprintf("\n  %s: %sx on %s", name, field.Pays, strings.Trim(fmt.Sprint(field.Covers), "[]"))
	}
	return text
}
