package records

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/seedlog/seedlog/internal/present/words"
)

// objects finds the bets within JSON objects, however they are wrapped.
type objects struct {
	builder
	columns Columns
	keys    map[string]map[string]*key // by the parent's folded name, then as written

	// Of the object that was flattened last.
	members []member
	names   []*name
	losers  []offer

	document     string
	offset, line int // a place in the document, and its line
}

// key is what a name means under its parent.
type key struct {
	meaning
	*name
	known bool
}

// object is a JSON object with the objects within it flattened.
type object struct {
	row
	choices [fieldCount]choice
	lists   []list
	details int              // how many members hold what only a layout understands
	again   [fieldCount]bool // a value had a rival of the same rank
	nulls   [fieldCount]bool // a key was there, with no value
}

type list struct {
	name  string
	value gjson.Result
}

func newObjects(options Options, sink Sink) *objects {
	o := &objects{builder: newBuilder(options, sink), columns: options.Columns, keys: map[string]map[string]*key{}}
	o.sawPoint = true
	return o
}

// wrappers hold the bet itself, so that an "id" within one is the bet's, and not a user's.
var wrappers = []string{"", "data", "bet", "betlog", "request", "response", "node"}

func (o *objects) keysUnder(parent string) map[string]*key {
	const plenty = 4096
	if len(o.keys) > plenty || len(o.keys[parent]) > plenty {
		clear(o.keys)
	}
	if o.keys[parent] == nil {
		o.keys[parent] = map[string]*key{}
	}
	return o.keys[parent]
}

func (o *objects) newKey(parent, name string) *key {
	k := &key{name: o.newName(name)}
	k.meaning, k.known = o.columns.meaning(parent + name)
	if !k.known {
		k.meaning, k.known = o.columns.meaning(name)
		k.known = k.known && (k.rank == 0 || isOfTheBet(k.field, parent))
	} else if field, isUsers := o.columns[columnKey(name)]; isUsers && field == k.field {
		k.meaning = meaning{field: field}
	}
	return k
}

// isOfTheBet tells a bet's own id and time from those of something within it, such as its seed.
func isOfTheBet(field Field, parent string) bool {
	switch field {
	case ID:
		return slices.Contains(wrappers, parent)
	case Label, Site:
		return parent == "" || parent == "meta"
	case Time, Date:
		return !strings.Contains(parent, "seed") && parent != "currency"
	}
	return true
}

// isAside reports whether an object is about a person, or about another seed than the bet's.
func isAside(name string) bool {
	return strings.HasPrefix(name, "next") || strings.HasPrefix(name, "previous") ||
		slices.Contains([]string{"user", "account", "player", "owner", "profile"}, name)
}

func (o *objects) flatten(into *object, parent string, value gjson.Result, at place) {
	keys := o.keysUnder(parent)
	value.ForEach(func(name, value gjson.Result) bool {
		k := keys[name.Str]
		if k == nil {
			k = o.newKey(parent, name.Str)
			keys[k.text] = k
		}
		if k.wanted != "" && len(o.members) < maxMembers {
			o.addMember(k, value, at)
		}
		switch isObject := value.IsObject(); {
		case k.isDetail && value.Type == gjson.JSON && !mentionsNonce(value):
			into.details++
		case isObject && k.folded == "meta" && len(value.Get("bets").Raw) == 0:
			o.readMeta(into, value)
			return true
		case isObject && (!k.known || k.field != Params):
			if !isAside(k.folded) || len(value.Get("bets").Raw) > 0 {
				o.flatten(into, k.folded, value, at.within(k.folded))
			}
			return true
		case value.IsArray() && strings.HasPrefix(strings.TrimLeft(value.Raw[1:], " \t\r\n"), "{") && (!k.known || k.field != Picks),
			value.IsArray() && !k.known && isBetList(k.folded):
			into.lists = append(into.lists, list{k.folded, value})
		case k.known:
			o.set(into, k, value, at)
		case k.folded == "active" && value.Type == gjson.True && slices.Contains(wrappers, parent):
			into.isOpen = true
		default:
			into.addOther(k.name, textOf(value))
		}
		if value.Type != gjson.JSON && (!k.known || k.field.mayHoldStatus()) {
			into.standing = max(into.standing, k.standingOf(textOf(value)))
		}
		if value.Type == gjson.String {
			k.inspect(value.Str)
		}
		if !k.isSeen {
			o.names = append(o.names, k.name)
		}
		return true
	})
}

// maxMembers is far more than a bet has. It keeps a file that repeats one key from taking quadratic time.
const maxMembers = 64

// readMeta takes what a file says of itself. Its other members, such as a time, are not those of a bet.
func (o *objects) readMeta(into *object, meta gjson.Result) {
	for name, value := range meta.ForEach {
		if k := o.newKey("meta", name.Str); k.known && value.Type == gjson.String && slices.Contains([]Field{Game, Site, Label}, k.field) {
			o.set(into, k, value, place{depth: maxNesting})
		}
	}
}

func mentionsNonce(value gjson.Result) bool {
	return strings.Contains(value.Raw, "nonce") || strings.Contains(value.Raw, "Nonce") || strings.Contains(value.Raw, "NONCE")
}

// textOf keeps a number's digits, as ids exceed what a float64 holds.
func textOf(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}

func isOwnOutput(document string) bool {
	return strings.Contains(strings.Join(strings.Fields(document[:min(len(document), 40)]), ""), `"format":"seedlog-audit`)
}

func (o *objects) readDocument(line int, text string) {
	o.document, o.offset, o.line = text, 0, line
	o.readObject(gjson.Parse(text), nil, amongBets)
}

func (o *objects) lineAt(offset int) int {
	if offset > o.offset {
		o.line, o.offset = o.line+strings.Count(o.document[o.offset:offset], "\n"), offset
	}
	return o.line
}

// company is the kind of list that an object stands in.
type company uint8

const (
	amongBets   company = iota
	amongSeeds          // it is a bet only if it has a result
	amongOthers         // the file has a list of bets beside this one, which may hold anything
)

// readObject reads a bet, a seed, or a container of either whose seeds and game its bets inherit.
func (o *objects) readObject(value gjson.Result, container *object, among company) {
	var b object
	o.members, o.names, o.losers = o.members[:0], o.names[:0], o.losers[:0]
	o.flatten(&b, "", value, place{})
	o.weighRivals(&b)
	if b.again[Nonce] && (b.again[Result] || b.details > 1) && o.readMembers(value, container) {
		return
	}
	if b.isContainer() {
		b.inherit(container)
		o.readLists(b)
		return
	}
	isEmpty := b.cells == [fieldCount]string{}
	if b.cells[Nonce] != "" || b.cells[Result] != "" {
		b.inherit(container)
	}
	o.readLayout(&b)
	switch line := o.lineAt(value.Index); {
	case among != amongBets && b.cells[Result] == "" && b.certainty == Certain && (among == amongSeeds || b.cells[Payout] == ""):
		if b.cells[ServerSeed] != "" {
			o.sink.Seed(b.cells[ServerSeed])
		}
	case isEmpty && b.layout == nil:
		o.sink.BadRow(line, "it has none of the fields of a bet under a known name")
	default:
		b.isPlayed = len(b.lists) > 0 && (b.cells[ClientSeed] != "" || b.nulls[Result])
		o.noteNames(&b)
		o.emit(line, &b.row)
	}
}

func (b *object) inherit(container *object) {
	if container == nil {
		return
	}
	for _, field := range []Field{Hash, ServerSeed, ClientSeed, SecretSalt, Salt, Game, Currency, PayoutCurrency, Site, Label, Mines, Rows, Segments, Risk} {
		if b.cells[field] == "" && (field != ServerSeed || b.cells[Hash] == container.cells[Hash]) {
			b.cells[field], b.names[field] = container.cells[field], container.names[field]
			b.loose.Put(field, container.loose.Has(field))
			b.rivalled.Put(field, container.rivalled.Has(field))
		}
	}
	if b.cells[Round] == "" && b.cells[Salt] == container.cells[Salt] {
		b.cells[Round], b.roundIsPresumed = container.cells[Round], container.roundIsPresumed
	}
}

func (o *objects) readLists(container object) {
	hasBets := slices.ContainsFunc(container.lists, func(l list) bool { return l.name == "bets" || l.name == "rounds" || l.name == "games" })
	for _, l := range container.lists {
		among := amongBets
		if strings.HasSuffix(l.name, "seeds") {
			among = amongSeeds
		} else if hasBets && !isBetList(l.name) && l.name != "rounds" && l.name != "games" {
			among = amongOthers
		}
		for _, element := range l.value.ForEach {
			o.readObject(element, &container, among)
		}
	}
}

func (o *objects) readLayout(b *object) {
	l := o.layouts.find(o.members)
	if l == nil {
		return
	}
	var isUsers [fieldCount]bool
	for field, c := range b.choices {
		isUsers[field] = c.key != nil && c.key.rank == 0
	}
	o.apply(l, &b.row, o.members, &isUsers)
}

// noteNames adds a bet's keys to the file's usage. Those of sports bets and the like would only be noise.
func (o *objects) noteNames(b *object) {
	if !b.hasSeedData() {
		return
	}
	for _, n := range o.names {
		o.usage.see(n)
	}
	for field, n := range b.names {
		if n != nil && (Field(field) != Number || b.number() != "") {
			n.takeFor(Field(field))
			o.usage.see(n)
		}
	}
}

// readMembers reads an object that holds its bets by id, and not in a list.
func (o *objects) readMembers(value gjson.Result, container *object) (found bool) {
	for name, member := range value.ForEach {
		if member.IsObject() && !isAside(words.Fold(name.Str)) {
			found = true
			o.readObject(member, container, amongBets)
		}
	}
	return found
}

func isBetList(name string) bool {
	return slices.Contains([]string{"bets", "records", "history", "rolls", "data", "items", "results", "list"}, name)
}

// isContainer tells a list of bets from a bet that has a list, as one on sports or with several rounds does.
func (b *object) isContainer() bool {
	if len(b.lists) == 0 {
		return false
	}
	if b.isBet() || b.details > 0 {
		return slices.ContainsFunc(b.lists, func(l list) bool { return isBetList(l.name) && mentionsNonce(l.value) })
	}
	if b.cells[Number] != "" && b.nulls[Result] { // a shared round whose end was missed, with its players' bets
		return false
	}
	hasOwnSeeds := b.cells[ClientSeed] != "" && (b.cells[ServerSeed] != "" || b.cells[Hash] != "")
	return !hasOwnSeeds || slices.ContainsFunc(b.lists, func(l list) bool { return isBetList(l.name) || mentionsNonce(l.value) })
}
