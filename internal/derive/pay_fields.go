package derive

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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

// placedChip is a chip whose field has been found.
type placedChip struct {
	covers []int64 // nil for a chip on one number
	number int64
	pays   float64 // as a part of the whole stake
}

func (c placedChip) wins(outcome int64) bool {
	if c.covers == nil {
		return c.number == outcome
	}
	_, covers := slices.BinarySearch(c.covers, outcome)
	return covers
}

// place is false if the table has no such field.
func (p *fieldsPayer) place(chip Chip) (placedChip, bool) {
	if len(chip.On) > maxFieldName {
		return placedChip{}, false
	}
	var buffer [maxFieldName]byte
	folded := foldField(buffer[:0], chip.On)
	if field := p.fields[string(folded)]; field != nil {
		return placedChip{covers: field.Covers, pays: float64(field.Pays) * chip.Share}, true
	}
	number, ok := numberOfField(string(folded))
	return placedChip{number: number, pays: p.straight * chip.Share}, ok && p.straight != 0 && p.numbers.has(number)
}

// placeAll appends a wager's chips.
func (p *fieldsPayer) placeAll(placed []placedChip, w Wager) ([]placedChip, error) {
	if len(w.Chips) == 0 {
		return nil, p.chips.missing
	}
	shares := 0.0
	for _, chip := range w.Chips {
		found, ok := p.place(chip)
		if !ok || !(chip.Share >= 0) || len(w.Chips) > maxChips {
			return nil, p.chips.impossible
		}
		placed = append(placed, found)
		shares += chip.Share
	}
	if shares < 0.999 || shares > 1.001 {
		return nil, p.chips.impossible
	}
	return placed, nil
}

func payChips(chips []placedChip, outcome int64) payment {
	total := 0.0
	for _, chip := range chips {
		if chip.wins(outcome) {
			total += chip.pays
		}
	}
	return exactly(total)
}

func (p *fieldsPayer) pay(_ *variant, o Outcome, w Wager) (payment, error) {
	chips, err := p.placeAll(make([]placedChip, 0, 16), w)
	return payChips(chips, o.values[0]), err
}

func (p *fieldsPayer) chances(_ *variant, m *model, w Wager) ([]Chance, error) {
	numbers := m.numbers()
	if !m.spend(int64(len(numbers) * len(w.Chips))) {
		return nil, nil
	}
	chips, err := p.placeAll(nil, w)
	if err != nil {
		return nil, err
	}
	chances := make([]Chance, len(numbers))
	for i, o := range numbers {
		chances[i] = Chance{payChips(chips, o.values[0]).stated, o.probability}
	}
	return chances, nil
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
