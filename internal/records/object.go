package records

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// objects finds the bets within JSON objects, however they are wrapped.
type objects struct {
	builder
	columns Columns
	keys    map[string]map[string]*key // by the parent's folded name, then as written

	document     string
	offset, line int // a place in the document, and its line
}

// key is what a name means under its parent.
type key struct {
	meaning
	known  bool
	folded string
}

// object is a JSON object with the objects within it flattened.
type object struct {
	row
	ranks   [fieldCount]int // 0 where the cell is empty; lower is better
	lists   []list
	details []list           // what only a site's own reader understands
	site    string           // a key that gives the site away
	again   [fieldCount]bool // a value had a rival of the same rank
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
	k := &key{folded: Fold(name)}
	k.meaning, k.known = o.columns.meaning(parent + name)
	if !k.known {
		k.meaning, k.known = o.columns.meaning(name)
		k.known = k.known && (k.rank == 0 || isOfTheBet(k.field, parent))
	}
	return k
}

// isOfTheBet tells a bet's own id and time from those of something within it, such as its seed.
func isOfTheBet(field Field, parent string) bool {
	switch field {
	case ID:
		return slices.Contains(wrappers, parent)
	case Time, Date:
		return !strings.Contains(parent, "seed") && parent != "currency"
	}
	return true
}

// isAside reports whether an object is about a person, or about another seed than the bet's.
func isAside(name string) bool {
	return name == "meta" || strings.HasPrefix(name, "next") || strings.HasPrefix(name, "previous") ||
		slices.Contains([]string{"user", "account", "player", "owner", "profile"}, name)
}

func (o *objects) flatten(into *object, parent string, value gjson.Result, depth int) {
	keys := o.keysUnder(parent)
	value.ForEach(func(name, value gjson.Result) bool {
		k := keys[name.Str]
		if k == nil {
			kept := strings.Clone(name.Str) // a substring would keep a large piece of the file in memory
			k = o.newKey(parent, kept)
			keys[kept] = k
		}
		switch isObject := value.IsObject(); {
		case value.Type == gjson.JSON && isDetail(k.folded):
			into.details = append(into.details, list{k.folded, value})
		case isObject && (!k.known || k.field != Params):
			if !isAside(k.folded) || len(value.Get("bets").Raw) > 0 {
				o.flatten(into, k.folded, value, depth+1)
			}
		case value.IsArray() && strings.HasPrefix(strings.TrimLeft(value.Raw[1:], " \t\r\n"), "{"),
			value.IsArray() && !k.known && isBetList(k.folded):
			into.lists = append(into.lists, list{k.folded, value})
		case k.known:
			into.set(k, value, depth)
			if k.folded == "drandround" { // Duel's dice have it too, with no value
				into.site = k.folded
			}
		case k.folded == "active" && value.Type == gjson.True && slices.Contains(wrappers, parent):
			into.site = k.folded
		}
		return true
	})
}

// set keeps the value with the best name, and of those the outermost.
func (b *object) set(k *key, value gjson.Result, depth int) {
	rank := 1 + k.rank*(maxNesting+1) + depth
	switch held := b.ranks[k.field]; {
	case textOf(value) == "":
	case held == 0 || rank < held:
		b.cells[k.field], b.ranks[k.field] = textOf(value), rank
		b.take(k.meaning)
	case rank == held:
		b.again[k.field] = true
	}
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
	o.readObject(gjson.Parse(text), nil, false)
}

func (o *objects) lineAt(offset int) int {
	if offset > o.offset {
		o.line, o.offset = o.line+strings.Count(o.document[o.offset:offset], "\n"), offset
	}
	return o.line
}

// readObject reads a bet, a seed, or a container of either whose seeds and game its bets inherit.
func (o *objects) readObject(value gjson.Result, container *object, amongSeeds bool) {
	var b object
	o.flatten(&b, "", value, 0)
	if b.again[Nonce] && (b.again[Result] || len(b.details) > 1) && o.readMembers(value, container) {
		return
	}
	inherits := container != nil && (b.cells[Nonce] != "" || b.cells[Result] != "" || b.isContainer())
	for _, field := range []Field{Hash, ServerSeed, ClientSeed, Salt, Game, Currency} {
		if inherits && b.cells[field] == "" && (field != ServerSeed || b.cells[Hash] == container.cells[Hash]) {
			b.cells[field] = container.cells[field]
		}
	}
	if inherits && b.cells[Round] == "" && b.cells[Salt] == container.cells[Salt] {
		b.cells[Round], b.roundIsPresumed = container.cells[Round], container.roundIsPresumed
	}
	b.readSite()
	if b.isContainer() {
		outer := b
		for _, l := range b.lists {
			for _, element := range l.value.ForEach {
				o.readObject(element, &outer, strings.HasSuffix(l.name, "seeds"))
			}
		}
		return
	}
	switch line := o.lineAt(value.Index); {
	case amongSeeds && b.cells[Result] == "":
		o.sink.Seed(b.cells[ServerSeed])
	case b.cells == [fieldCount]string{}:
		o.sink.BadRow(line, "it has none of the fields of a bet under a known name")
	default:
		o.emit(line, &b.row)
	}
}

// readMembers reads an object that holds its bets by id, and not in a list.
func (o *objects) readMembers(value gjson.Result, container *object) (found bool) {
	for name, member := range value.ForEach {
		if member.IsObject() && !isAside(Fold(name.Str)) {
			found = true
			o.readObject(member, container, false)
		}
	}
	return found
}

func isBetList(name string) bool {
	return slices.Contains([]string{"bets", "records", "history", "rolls", "data", "items", "results", "list"}, name)
}

// isContainer tells a list of bets from a bet that has a list, as one on sports does.
func (b *object) isContainer() bool {
	return len(b.lists) > 0 && (!b.isBet() || slices.ContainsFunc(b.lists, func(l list) bool {
		mentions := func(word string) bool { return strings.Contains(l.value.Raw, word) }
		return isBetList(l.name) && (mentions("nonce") || mentions("Nonce") || mentions("NONCE"))
	}))
}
