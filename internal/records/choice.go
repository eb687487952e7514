package records

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// place is where a key stands within a bet's JSON object.
type place struct {
	depth     uint8
	isOfBet   bool // directly in an object named for the bet
	isOfSeed  bool // directly in a seed's object, where a nonce may count all its bets
	isCurrent bool // see isCurrent
}

func (p place) within(folded string) place {
	return place{
		depth: min(p.depth+1, maxNesting), isOfBet: folded == "bet" || folded == "betlog",
		isOfSeed: strings.Contains(folded, "seed") && folded != "gameseed", isCurrent: p.isCurrent || isCurrent(folded),
	}
}

// mayBeOfOtherBet reports whether a field there may tell of a seed's state, and not of this bet.
func (p place) mayBeOfOtherBet(field Field) bool {
	return field.isInput() && (p.isCurrent || (p.isOfSeed && field == Nonce))
}

// distance is lower for a place where a field is more surely the bet's own.
func (p place) distance(field Field) int {
	switch {
	case p.mayBeOfOtherBet(field):
		return int(p.depth) + maxNesting + 1
	case p.isOfBet && field.isInput():
		return -1
	}
	return int(p.depth)
}

// choice is the key that a field's cell came from. Its key is nil if there is none.
type choice struct {
	key   *key
	place place
}

func (c choice) meaning() meaning { return c.key.loosely(c.place.mayBeOfOtherBet(c.key.field)) }

// compare puts the best name first, and of those the nearest.
func (c choice) compare(other choice) int {
	return cmp.Or(c.meaning().order()-other.meaning().order(), c.place.distance(c.key.field)-other.place.distance(c.key.field))
}

// offer is a value for a field.
type offer struct {
	choice
	text string
}

// set offers a value for a key's field.
func (o *objects) set(b *object, k *key, value gjson.Result, at place) {
	text := textOf(value)
	if text == "" {
		b.nulls[k.field] = true
		return
	}
	if k.field == Picks && value.IsArray() {
		text = strings.Join(appendWords(nil, value.Array()), " ")
	}
	offered := offer{choice{k, at}, text}
	if held := (offer{b.choices[k.field], b.cells[k.field]}); held.key != nil {
		// A tie goes by the name and the value, so that the order of the keys decides nothing.
		if cmp.Or(offered.compare(held.choice), strings.Compare(k.folded, held.key.folded), strings.Compare(text, held.text)) >= 0 {
			o.losers = append(o.losers, offered)
			return
		}
		o.losers = append(o.losers, held)
	}
	b.cells[k.field], b.choices[k.field], b.names[k.field] = text, offered.choice, k.name
	b.take(offered.meaning())
}

// weighRivals holds what an object's fields were given against the values that lost.
func (o *objects) weighRivals(b *object) {
	for _, lost := range o.losers {
		field := lost.key.field
		taken := b.choices[field]
		isTie := lost.compare(taken) == 0
		b.again[field] = b.again[field] || isTie
		if (isTie || lost.meaning().rivals(taken.meaning())) && areRivalValues(lost.text, b.cells[field]) {
			b.rivalled.Put(field, true)
		}
	}
}

// addMember keeps a key for the layouts. Of two with one name, they get the nearest.
func (o *objects) addMember(k *key, value gjson.Result, at place) {
	added := member{name: k.name, value: value, distance: int(at.depth)}
	if k.known {
		added.distance = at.distance(k.field)
	}
	for i, held := range o.members {
		if held.folded == k.folded && cmp.Or(added.distance-held.distance, strings.Compare(value.Raw, held.value.Raw)) < 0 {
			o.members[i], added = added, held
		}
	}
	o.members = append(o.members, added)
}
