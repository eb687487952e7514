package records

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	unitNote = regexp.MustCompile(`[(\[] *(?:in )?(\p{Sc}|\pL{3,8}) *[)\]]`)
	notUnits = strings.Fields("net gross total sum paid won amount value actual final")
)

// unitInName returns the unit in a name such as "Amount (BTC)", or "".
func unitInName(name string) string {
	note := unitNote.FindStringSubmatch(name)
	if note == nil || slices.Contains(notUnits, strings.ToLower(note[1])) {
		return ""
	}
	return note[1]
}

// unitInCell returns the ticker, or else the symbol, beside an amount.
func unitInCell(cell string) string {
	if isDigit(cell[0]) && endsInDigit(cell) {
		return ""
	}
	symbol := ""
	for word := range strings.FieldsFuncSeq(cell, func(c rune) bool { return !unicode.IsLetter(c) }) {
		if len(word) >= 3 {
			return word
		}
	}
	for _, c := range cell {
		if unicode.Is(unicode.Sc, c) {
			symbol = string(c)
		}
	}
	return symbol
}

// IsSymbol reports whether a unit is one such as $, which several currencies may share.
func IsSymbol(unit string) bool {
	return strings.ContainsFunc(unit, func(c rune) bool { return unicode.Is(unicode.Sc, c) })
}

// unitOf returns the unit that an amount's own cell or name states.
func (r *row) unitOf(field Field) string {
	cell := r.text(field)
	if cell == "" {
		return ""
	}
	if unit := unitInCell(cell); unit != "" || r.names[field] == nil {
		return unit
	}
	return r.names[field].unit
}

// readUnits takes each amount's unit from the nearest place that states one.
func (b *builder) readUnits(r *row) {
	out, paid, named := &b.record, Payout, r.text(Currency)
	if r.text(Payout) == "" {
		paid = Profit
	}
	out.StakedIn = cmp.Or(r.unitOf(Stake), named)
	out.PaidIn = cmp.Or(r.unitOf(paid), r.text(PayoutCurrency), out.StakedIn)
	out.Currency = cmp.Or(out.StakedIn, out.PaidIn)
	if named != "" && IsSymbol(out.Currency) {
		out.Currency = named
	}
}
