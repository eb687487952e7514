package records

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/present/words"
)

// Layouts are those of some casinos' exports, ready to read by. They may be shared between goroutines.
type Layouts struct {
	all      []*layout
	wanted   map[string]bool // the keys that they test for, or that their paths start at
	prefixes []string        // of those that end in *
}

type layout struct {
	casino  *casino.Profile
	name    string
	keys    [][]string
	ownKeys []string
	reading
	games []*gameLayout
}

type gameLayout struct {
	*casino.GameLayout
	reading
	name, folded   string
	keys           []string
	unless, within source
}

// reading is a casino.Reading that has been checked.
type reading struct {
	fields     []fieldSource
	params     map[string]source
	values     map[Field]map[string]string
	hundredths []Field
}

type fieldSource struct {
	field Field
	source
}

var builtinLayouts = sync.OnceValue(func() *Layouts {
	layouts, err := NewLayouts()
	if err != nil {
		panic(err) // only a broken build can cause it
	}
	return layouts
})

func (o Options) layouts() *Layouts {
	if o.Layouts == nil {
		return builtinLayouts()
	}
	return o.Layouts
}

// NewLayouts prepares the layouts of those profiles, and after them the built-in ones.
func NewLayouts(profiles ...*casino.Profile) (*Layouts, error) {
	ls := &Layouts{wanted: map[string]bool{}}
	for _, profile := range slices.Concat(profiles, casino.Builtins()) {
		for i, spec := range profile.Layouts {
			l, err := ls.compile(profile, spec)
			if err != nil {
				return nil, fmt.Errorf("layout %d of %s: %w", i+1, profile, err)
			}
			ls.all = append(ls.all, l)
		}
	}
	return ls, nil
}

func (ls *Layouts) compile(profile *casino.Profile, spec *casino.Layout) (_ *layout, err error) {
	l := &layout{casino: profile, name: cmp.Or(spec.Name, "layout"), ownKeys: ls.wantAll(spec.OwnKeys...)}
	for _, set := range spec.Keys {
		l.keys = append(l.keys, ls.wantAll(set...))
	}
	if l.reading, err = ls.compileReading(spec.Reading); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Games)) {
		game := spec.Games[name]
		g := &gameLayout{GameLayout: game, name: cmp.Or(game.Game, name), folded: words.Fold(name), keys: ls.wantAll(game.Keys...)}
		g.reading, err = ls.compileReading(game.Reading)
		if err == nil {
			g.unless, err = ls.compileSource(game.Unless)
		}
		if err == nil {
			g.within, err = ls.compileSource(game.Within)
		}
		if err != nil {
			return nil, fmt.Errorf("%.64s: %w", name, err)
		}
		l.games = append(l.games, g)
	}
	return l, nil
}

func (ls *Layouts) compileReading(spec casino.Reading) (r reading, err error) {
	fields := map[string]Field{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(spec.Fields)), slices.Sorted(maps.Keys(spec.Values)), spec.Hundredths) {
		field, found := fieldNamed(name)
		if !found {
			return r, fmt.Errorf("%.64q is not one of the fields: %s", name, FieldNames())
		}
		fields[name] = field
	}
	r.params, r.values = map[string]source{}, map[Field]map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(spec.Fields)) {
		from, err := ls.compileSource(spec.Fields[name])
		if err != nil {
			return r, err
		}
		r.fields = append(r.fields, fieldSource{fields[name], from})
	}
	for name, paths := range spec.Params {
		if r.params[name], err = ls.compileSource(paths); err != nil {
			return r, err
		}
	}
	for name, meanings := range spec.Values {
		r.values[fields[name]] = meanings
	}
	for _, name := range spec.Hundredths {
		r.hundredths = append(r.hundredths, fields[name])
	}
	return r, nil
}

func (ls *Layouts) compileSource(paths casino.Paths) (source, error) {
	parts, err := parseSource(paths)
	for _, p := range slices.Concat(parts...) {
		ls.wantAll(p.start)
	}
	return parts, err
}

func (ls *Layouts) wantAll(keys ...string) (wanted []string) {
	for _, key := range keys {
		key = wantedName(key)
		if prefix, isOpen := strings.CutSuffix(key, "*"); isOpen && !ls.wanted[key] {
			ls.prefixes = append(ls.prefixes, prefix)
		}
		ls.wanted[key] = true
		wanted = append(wanted, key)
	}
	return wanted
}

// want returns what the layouts call a folded name, or "". One that only a * fits holds a game's details.
func (ls *Layouts) want(folded string) (wanted string, isDetail bool) {
	if ls.wanted[folded] {
		return folded, false
	}
	for _, prefix := range ls.prefixes {
		if strings.HasPrefix(folded, prefix) {
			return prefix + "*", true
		}
	}
	return "", false
}

// namesBeside returns the user's columns with the keys of the layouts, all of which help to find a header.
func (ls *Layouts) namesBeside(columns Columns) Columns {
	all := maps.Clone(columns)
	if all == nil {
		all = Columns{}
	}
	for _, l := range ls.all {
		for _, key := range slices.Concat(l.keys...) {
			if _, isUsual := usualNames[key]; !isUsual && !strings.HasSuffix(key, "*") {
				all[key] = ID
			}
		}
	}
	return all
}

// find returns the first layout of which a record has a whole set of keys, or nil.
func (ls *Layouts) find(members []member) *layout {
	lacks := func(key string) bool {
		m := memberNamed(members, key)
		return m == nil || (m.isDetail && !m.value.IsObject() && !m.value.IsArray())
	}
	for _, l := range ls.all {
		for _, set := range l.keys {
			if len(members) >= len(set) && !slices.ContainsFunc(set, lacks) {
				return l
			}
		}
	}
	return nil
}

func hasAny(members []member, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return memberNamed(members, key) != nil })
}

// gameOf finds a record's game: by the name of its details, its own name, its file's label, or else its keys.
func (l *layout) gameOf(r *row, members []member) (_ *gameLayout, hasDetails bool) {
	name := ""
	for _, m := range members {
		if m.isDetail && (m.value.IsObject() || m.value.IsArray()) {
			hasDetails, name = true, m.folded[len(m.wanted)-1:]
			break
		}
	}
	name = cmp.Or(name, r.text(Game))
	fits := func(g *gameLayout) bool { return isNamed(name, g.folded) }
	if name == "" {
		label := words.Fold(r.text(Label))
		fits = func(g *gameLayout) bool { return strings.Contains(label, g.folded) }
		if !slices.ContainsFunc(l.games, fits) {
			fits = func(g *gameLayout) bool { return hasAny(members, g.keys) }
		}
	}
	if at := slices.IndexFunc(l.games, fits); at >= 0 {
		return l.games[at], hasDetails
	}
	return nil, hasDetails
}

// apply fills in a row by its layout, but for the fields whose column the user has named.
func (b *builder) apply(l *layout, r *row, members []member, isUsers *[fieldCount]bool) {
	if !slices.Contains(b.usage.layouts, l) {
		b.usage.layouts = append(b.usage.layouts, l)
	}
	r.layout = l
	r.layoutIsOwn = len(l.ownKeys) == 0 || hasAny(members, l.ownKeys) || strings.HasPrefix(r.text(Label), l.casino.Name+"-")
	l.fill(r, members, isUsers)
	g, hasDetails := l.gameOf(r, members)
	if g != nil {
		r.cells[Game] = g.name
		g.fill(r, members, isUsers)
		g.weigh(r, members)
	}
	if hasDetails && r.cells[Result] == "" && r.cells[Target] == "" {
		r.certainty = Opaque
	}
}

func (rd *reading) fill(r *row, members []member, isUsers *[fieldCount]bool) {
	for _, f := range rd.fields {
		if !isUsers[f.field] {
			r.names[f.field] = nil
			r.loose.Put(f.field, false)
			r.cells[f.field] = f.read(members, func(n *name) { n.takeFor(f.field) })
		}
	}
	for param, from := range rd.params {
		if value := from.read(members, func(n *name) { n.takeFor(Params) }); value != "" {
			r.cells[Params] += " " + param + "=" + value
		}
	}
	for field, meanings := range rd.values {
		r.cells[field] = cmp.Or(meanings[r.text(field)], r.cells[field])
	}
	for _, field := range rd.hundredths {
		if hundredths, err := strconv.ParseFloat(r.text(field), 64); err == nil {
			r.cells[field] = strconv.FormatFloat(hundredths/100, 'f', -1, 64)
		}
	}
}

// weigh says how sure the row's result is.
func (g *gameLayout) weigh(r *row, members []member) {
	ignore := func(*name) {}
	var values []string
	if g.Counted || g.Distinct || g.within != nil {
		values = slices.Collect(Words(r.cells[Result]))
	}
	if g.Distinct && len(values) <= maxMembers {
		var distinct []string
		for _, value := range values {
			if !slices.Contains(distinct, value) {
				distinct = append(distinct, value)
			}
		}
		values, r.cells[Result] = distinct, strings.Join(distinct, " ")
	}
	if g.Counted {
		r.cells[Params] += " count=" + strconv.Itoa(len(values))
	}
	isBeyond := func(value string) bool { return !slices.Contains(values, value) }
	switch {
	case g.unless != nil && g.unless.read(members, ignore) != "",
		g.within != nil && slices.ContainsFunc(slices.Collect(Words(g.within.read(members, ignore))), isBeyond):
		r.cells[Result], r.certainty = "", Opaque
	case g.AnyBase:
		r.certainty = AnyBase
	case g.Presumed:
		r.certainty = Presumed
	}
}
