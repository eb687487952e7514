package records

import (
	"slices"
	"strings"
)

// Fields is a set of the fields up to Result, on which a bet's outcome rests.
type Fields uint16

// Has reports whether the set holds any of those fields.
func (s Fields) Has(fields ...Field) bool {
	return slices.ContainsFunc(fields, func(field Field) bool { return s&(1<<field) != 0 })
}

// Put adds a field to the set, or takes it out.
func (s *Fields) Put(field Field, isIn bool) {
	*s &^= 1 << field
	if isIn && field <= Result {
		*s |= 1 << field
	}
}

// looseNames may as well stand for a browser, a site-wide id or a count of seeds.
var looseNames = []string{"server", "seed", "client", "seednumber", "gamenumber"}

// isCurrent reports whether a name is of the seed in use when the file was made, which may not be the bet's.
func isCurrent(folded string) bool {
	return strings.HasPrefix(folded, "active") || strings.HasPrefix(folded, "current")
}

// isInput is for the fields that pages and exports also show of other seeds than the bet's.
func (f Field) isInput() bool { return f == Hash || f == ServerSeed || f == ClientSeed || f == Nonce }

// loosely returns the meaning of a name that may stand for something else. The user's own never does.
func (m meaning) loosely(isLoose bool) meaning {
	m.isLoose = m.isLoose || (isLoose && m.rank > 0 && m.field.isInput())
	return m
}

// isLastResort is for a name that gives way to any other, and is no rival of it.
func (m meaning) isLastResort() bool {
	return m.isLoose || (m.field == Hash && m.rank == len(spellings[Hash])-1)
}

// order is lower for a better name.
func (m meaning) order() int {
	if m.isLastResort() {
		return m.rank + len(spellings[m.field])
	}
	return m.rank
}

// rivals reports whether a name that lost to another could have been the right one.
func (m meaning) rivals(taken meaning) bool {
	return m.field.isInput() && taken.rank > 0 && !m.isLastResort()
}

// areRivalValues reports whether it matters which of two cells is taken.
func areRivalValues(a, b string) bool { return a != b && trimmed(a) != "" && trimmed(b) != "" }

// guessed returns the fields of a row whose values were this package's choice.
func (r *row) guessed(hasClientSeed bool) Fields {
	guessed := r.loose
	if r.nonceNumbersGames && !hasClientSeed { // that is what a shared game's number is called
		guessed.Put(Nonce, false)
	}
	guessed |= r.rivalled
	for field := Hash; guessed>>field != 0; field++ {
		guessed.Put(field, guessed.Has(field) && r.text(field) != "")
	}
	return guessed
}
