package derive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	maxParams = 8
	maxPlaces = 9
)

// Game is one game of a rules document.
type Game struct {
	rules   *Rules
	name    string
	params  []Param
	stream  stream
	result  node
	display display
	added   bool
	pay     *PayTable // nil if the document has none
	spread  func() (low, high string)
}

// Param is a setting of a game that comes with each bet, such as the number of mines. No
// statement in the log fixes its value.
type Param struct {
	Name    string `json:"name"`
	Text    bool   `json:"text,omitempty"` // free text that is hashed; otherwise a whole number
	Min     int64  `json:"min"`
	Max     int64  `json:"max"`
	Default string `json:"default,omitempty"` // "" when a value must be given
}

type gameDocument struct {
	Params   map[string]paramDocument `json:"params"`
	Stream   *streamDocument          `json:"stream"`
	Result   json.RawMessage          `json:"result"`
	Places   int                      `json:"places"`
	AnyOrder bool                     `json:"any_order"`
	Display  displayDocument          `json:"display"`
	Pay      json.RawMessage          `json:"pay"`
}

type paramDocument struct {
	Text    bool   `json:"text"`
	Min     int64  `json:"min"`
	Max     int64  `json:"max"`
	Default *int64 `json:"default"`
}

func compileGame(rules *Rules, name string, data []byte, shared *streamDocument) (*Game, error) {
	var doc gameDocument
	err := decodeStrict(data, &doc)
	if err != nil {
		return nil, err
	}
	g := &Game{rules: rules, name: name}
	g.spread = sync.OnceValues(g.sampleSpread)
	g.params, err = compileParams(doc.Params)
	if err != nil {
		return nil, err
	}
	if doc.Stream == nil {
		doc.Stream = shared
	}
	g.stream, err = g.compileStream(doc.Stream)
	if err != nil {
		return nil, fmt.Errorf("stream: %w", err)
	}
	if rules.envelope.Kind == Chain && (g.UsesClientSeed() || g.UsesNonce()) {
		return nil, errors.New("stream: a chain has one link a game, and neither {client} nor {nonce}")
	}
	g.result, err = g.compileBlock("result", doc.Result)
	if err != nil {
		return nil, err
	}
	if g.stream.Advance == advanceNone && g.result.draws > g.stream.fieldsPerDigest() {
		return nil, fmt.Errorf("it needs up to %d fields, and one digest holds %d: give the stream an advance",
			g.result.draws, g.stream.fieldsPerDigest())
	}
	g.display, err = g.compileDisplay(doc)
	if err != nil {
		return nil, err
	}
	if doc.Pay != nil {
		g.pay, err = g.compilePayTable(doc.Pay)
		if err != nil {
			return nil, fmt.Errorf("pay: %w", err)
		}
	}
	return g, nil
}

func compileParams(docs map[string]paramDocument) ([]Param, error) {
	if len(docs) > maxParams {
		return nil, fmt.Errorf("it has more than %d params", maxParams)
	}
	var params []Param
	for _, name := range slices.Sorted(maps.Keys(docs)) {
		doc := docs[name]
		_, reserved := sourceNames[name]
		switch {
		case reserved || name == "x" || formulaFunctions[name].arity > 0:
			return nil, fmt.Errorf("the param name %q is reserved", name)
		case name[0] < 'a' || strings.Contains(name, "-"):
			return nil, fmt.Errorf("the param name %q must begin with a letter and hold no hyphen", name)
		case doc.Text && doc != paramDocument{Text: true}:
			return nil, fmt.Errorf("the text param %q takes no min, max or default", name)
		case !doc.Text && (doc.Min < 0 || doc.Max < max(doc.Min, 1) || doc.Max > maxInteger):
			return nil, fmt.Errorf(`the param %q needs "text": true, or a min and a max from 0 to %d`, name, int64(maxInteger))
		case doc.Default != nil && (*doc.Default < doc.Min || *doc.Default > doc.Max):
			return nil, fmt.Errorf("the default of the param %q is outside its min and max", name)
		}
		param := Param{Name: name, Text: doc.Text, Min: doc.Min, Max: doc.Max}
		if doc.Default != nil {
			param.Default = strconv.FormatInt(*doc.Default, 10)
		}
		params = append(params, param)
	}
	return params, nil
}

// Name returns the game's name within its rules.
func (g *Game) Name() string { return g.name }

// Rules returns the document that the game belongs to.
func (g *Game) Rules() *Rules { return g.rules }

// UsesClientSeed reports whether the client seed is hashed.
func (g *Game) UsesClientSeed() bool { return g.stream.uses(fromClient) }

// UsesNonce reports whether the nonce is hashed.
func (g *Game) UsesNonce() bool { return g.stream.uses(fromNonce) }

// UsesSalt reports whether a public salt is hashed.
func (g *Game) UsesSalt() bool { return g.stream.uses(fromSalt) }

// Params returns the game's parameters in alphabetical order.
func (g *Game) Params() []Param { return slices.Clone(g.params) }

// OpenParams names the parameters that are hashed. The log does not fix them, so whoever chooses
// one after the commitment can choose the outcome, and a verdict must leave them open.
func (g *Game) OpenParams() []string {
	var names []string
	for i, param := range g.params {
		if g.stream.has(func(p part) bool { return p.source == fromParam && p.param == i }) {
			names = append(names, param.Name)
		}
	}
	return names
}

// Defaulted returns a parameter that the player may have set, and whose default stands in for want of a value.
// Built-in rules have none: their defaults only say how much of a deal is listed.
func (g *Game) Defaulted(given map[string]string) (_ Param, found bool) {
	for _, param := range g.params {
		if given[param.Name] == "" && param.Default != "" && param.Min < param.Max && !g.rules.IsBuiltin() {
			return param, true
		}
	}
	return Param{}, false
}

func (g *Game) paramIndex(name string) int {
	return slices.IndexFunc(g.params, func(p Param) bool { return p.Name == name })
}

// Allowed says which values the parameter takes.
func (p Param) Allowed() string {
	if p.Text {
		return "any text"
	}
	return fmt.Sprintf("%d to %d", p.Min, p.Max)
}

// MissingParamError means that a game's parameter has no value, and no default.
type MissingParamError struct {
	Game string
	Param
}

func (e *MissingParamError) Error() string {
	return fmt.Sprintf("%s needs the parameter %s (%s)", e.Game, e.Name, e.Allowed())
}

// bindParams returns each parameter's value as text and as a number, in the order of g.params.
func (g *Game) bindParams(given map[string]string) (texts [maxParams]string, numbers [maxParams]int64, err error) {
	for name := range given {
		if g.paramIndex(name) < 0 {
			return texts, numbers, fmt.Errorf("%s has no parameter %.70q: it takes %s", g.name, name, g.describeParams())
		}
	}
	for i, param := range g.params {
		texts[i] = cmp.Or(given[param.Name], param.Default)
		if texts[i] == "" {
			return texts, numbers, &MissingParamError{Game: g.name, Param: param}
		}
		if param.Text {
			continue
		}
		n, err := strconv.ParseInt(strings.TrimSpace(texts[i]), 10, 64)
		if err != nil || n < param.Min || n > param.Max {
			return texts, numbers, fmt.Errorf("the parameter %s is %.40q, and %s allows %s", param.Name, texts[i], g.name, param.Allowed())
		}
		texts[i], numbers[i] = strconv.FormatInt(n, 10), n
	}
	return texts, numbers, nil
}

func (g *Game) describeParams() string {
	if len(g.params) == 0 {
		return "none"
	}
	var parts []string
	for _, param := range g.params {
		allowed := param.Allowed()
		if param.Default != "" {
			allowed += ", default " + param.Default
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", param.Name, allowed))
	}
	return strings.Join(parts, ", ")
}

// amount is a count or a size in a document: a whole number, or the name of a parameter.
type amount struct {
	min, max int64
	name     string // "" for a fixed number
	param    int
}

func (g *Game) compileAmount(field string, data json.RawMessage, limit int64) (amount, error) {
	var a amount
	if json.Unmarshal(data, &a.name) == nil {
		a.param = g.paramIndex(a.name)
		if a.param < 0 || g.params[a.param].Text {
			return a, fmt.Errorf("%s names %.70q, which is not a whole-number param of the game", field, a.name)
		}
		a.min, a.max = g.params[a.param].Min, g.params[a.param].Max
	} else if json.Unmarshal(data, &a.min) == nil {
		a.max = a.min
	}
	if a.min < 1 || a.max > limit {
		return a, fmt.Errorf("%s must be a number from 1 to %d, or a param within that range", field, limit)
	}
	return a, nil
}

func (a *amount) value(r *Roller) int64 {
	if a.name == "" {
		return a.min
	}
	return r.numbers[a.param]
}

func (a *amount) String() string {
	if a.name == "" {
		return strconv.FormatInt(a.min, 10)
	}
	return "{" + a.name + "}"
}
