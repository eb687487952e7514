package derive

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
)

// Limits on one roll, checked when a document is parsed and with every parameter at its largest.
const (
	maxDraws = 1024
	maxWork  = 1 << 16 // items moved, values mapped and formula steps
	maxItems = 1024    // in a list to take from, shuffle or look up in
	// maxInteger bounds the numbers in a document, so that no sum of maxDraws values overflows.
	maxInteger = 1 << 40
)

// block is one step from fields to an outcome.
type block interface {
	// eval appends the block's values to r.values.
	eval(r *Roller) error
	// describe returns a noun phrase for the values.
	describe() string
}

// node is a block, with what is known of it before any roll.
type node struct {
	block
	depth  int   // 0 for a number, 1 for a list, 2 for rows
	draws  int64 // at most
	values int64 // at most
	work   int64
	varies bool   // false only when the values are certain to be the same in every roll
	bounds span   // of every value
	ranges []span // the sizes of its draws
}

// tag is the field that every block's document has.
type tag struct {
	Block string `json:"block"`
}

// compileBlock compiles the block in a field, and names that field in any error.
func (g *Game) compileBlock(field string, data json.RawMessage) (node, error) {
	var kind tag
	if json.Unmarshal(data, &kind) != nil || kind.Block == "" {
		return node{}, fmt.Errorf(`%s must be an object such as {"block": "draw", "of": 6}`, field)
	}
	n, err := g.compileKind(kind.Block, data)
	if err == nil && (n.draws > maxDraws || n.values > maxDraws || n.work > maxWork) {
		err = fmt.Errorf("it asks for too much: a roll may have %d draws, %[1]d values and %d steps of work", maxDraws, maxWork)
	}
	if err != nil {
		return node{}, fmt.Errorf("%s: %w", field, err)
	}
	n.varies = n.varies && n.bounds.low != n.bounds.high
	return n, nil
}

func (g *Game) compileKind(kind string, data []byte) (node, error) {
	switch kind {
	case "field":
		if g.stream.highest >= maxExact {
			return node{}, fmt.Errorf("a field of %d bits is too large to be a value: draw from it, or make it a formula's x", g.stream.Bits)
		}
		return g.compileField(data)
	case "draw":
		return g.compileDraw(data)
	case "formula":
		return g.compileFormula(data)
	case "repeat":
		return g.compileRepeat(data)
	case "take", "shuffle":
		return g.compileDeal(data)
	case "rotation-sort":
		return g.compileRotationSort(data)
	case "sum", "least", "sort":
		return g.compileFold(data)
	case "table", "bands":
		return g.compileLookup(data)
	case "grid":
		return g.compileGrid(data)
	}
	return node{}, fmt.Errorf("unknown block %.40q: %w", kind, ErrUnsupported)
}

// fieldBlock is the next accepted field, as it is. Only a formula takes one of 64 bits, and reads it as unsigned.
type fieldBlock struct{}

func (g *Game) compileField(data []byte) (node, error) {
	n := node{block: fieldBlock{}, draws: 1, values: 1, work: 1, varies: true}
	n.bounds = span{0, int64(min(g.stream.highest, math.MaxInt64))}
	return n, decodeStrict(data, &tag{})
}

func (fieldBlock) eval(r *Roller) error {
	field, err := r.field(r.stream.highest)
	r.values = append(r.values, int64(field))
	return err
}

func (fieldBlock) describe() string { return "the next field" }

// drawBlock is one of a run of whole numbers.
type drawBlock struct {
	of    amount
	first int64
}

func (g *Game) compileDraw(data []byte) (node, error) {
	var doc struct {
		tag
		Of    json.RawMessage `json:"of"`
		First int64           `json:"first"`
	}
	if err := decodeStrict(data, &doc); err != nil {
		return node{}, err
	}
	of, err := g.compileAmount("of", doc.Of, g.stream.fieldsUpTo(maxInteger))
	n := node{block: &drawBlock{of, doc.First}, draws: 1, values: 1, work: 1, varies: true}
	n.bounds, n.ranges = span{doc.First, doc.First + of.max - 1}, []span{{of.min, of.max}}
	return n, errors.Join(err, checkIntegers("first", doc.First))
}

func (b *drawBlock) eval(r *Roller) error {
	value, err := r.draw(b.of.value(r))
	if r.tracing && err == nil && b.first != 0 {
		r.note("add", "%d + %d = %d", value, b.first, value+b.first)
	}
	r.values = append(r.values, value+b.first)
	return err
}

func (b *drawBlock) describe() string { return "a draw among " + describeRun(&b.of, b.first) }

func describeRun(of *amount, first int64) string {
	if of.name == "" {
		return fmt.Sprintf("%d to %d", first, first+of.min-1)
	}
	return fmt.Sprintf("%s numbers from %d up", of, first)
}

func checkIntegers(field string, values ...int64) error {
	for _, value := range values {
		if value < -maxInteger || value > maxInteger {
			return fmt.Errorf("%s must be from -%d to %[2]d", field, int64(maxInteger))
		}
	}
	return nil
}

// repeatBlock makes a list of numbers, or rows of lists.
type repeatBlock struct {
	count amount
	each  node
}

func (g *Game) compileRepeat(data []byte) (node, error) {
	var doc struct {
		tag
		Count json.RawMessage `json:"count"`
		Each  json.RawMessage `json:"each"`
	}
	if err := decodeStrict(data, &doc); err != nil {
		return node{}, err
	}
	count, err := g.compileAmount("count", doc.Count, maxDraws)
	if err != nil {
		return node{}, err
	}
	each, err := g.compileBlock("each", doc.Each)
	if err != nil {
		return node{}, err
	}
	if each.depth == 2 {
		return node{}, errors.New("rows cannot be repeated: an outcome is a number, a list or rows")
	}
	n := each
	n.block, n.depth = &repeatBlock{count, each}, each.depth+1
	n.draws, n.values, n.work = count.max*each.draws, count.max*each.values, count.max*each.work
	return n, nil
}

func (b *repeatBlock) eval(r *Roller) error {
	for range b.count.value(r) {
		start := len(r.values)
		if err := b.each.eval(r); err != nil {
			return err
		}
		r.width = len(r.values) - start // the outermost repeat writes last
	}
	return nil
}

func (b *repeatBlock) describe() string {
	return fmt.Sprintf("%s times (%s)", &b.count, b.each.describe())
}
