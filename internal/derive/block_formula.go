package derive

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// maxExact is the bound below which float64 holds every whole number.
const maxExact = 1 << 53

// formulaBlock computes in float64 with another block's number, then rounds and clamps.
type formulaBlock struct {
	formulaDocument
	x       node
	ofField bool // x is a field, which may be wider than any other value
	program program
}

type formulaDocument struct {
	tag
	X       json.RawMessage `json:"x"`
	Formula string          `json:"formula"`
	Round   string          `json:"round"`
	Min     *int64          `json:"min"`
	Max     *int64          `json:"max"`
	Bust    *struct {
		OneIn uint64 `json:"one_in"`
		Gives int64  `json:"gives"`
	} `json:"bust"`
}

func (g *Game) compileFormula(data []byte) (node, error) {
	b := &formulaBlock{formulaDocument: formulaDocument{Round: "down"}}
	err := decodeStrict(data, &b.formulaDocument)
	if err != nil {
		return node{}, err
	}
	var kind tag
	b.ofField = json.Unmarshal(b.X, &kind) == nil && kind.Block == "field"
	if b.ofField {
		b.x, err = g.compileField(b.X)
	} else {
		b.x, err = g.compileBlock("x", b.X)
	}
	if err != nil {
		return node{}, err
	}
	b.program, err = g.compileProgram(b.Formula)
	if err != nil {
		return node{}, fmt.Errorf("formula: %w", err)
	}
	switch {
	case b.x.depth != 0:
		return node{}, errors.New("x must be one number, not a list")
	case b.Min != nil && b.Max != nil && *b.Min > *b.Max:
		return node{}, errors.New("min is above max")
	case b.Bust != nil && (b.Bust.OneIn < 2 || b.Bust.OneIn > maxInteger || b.x.draws == 0):
		return node{}, fmt.Errorf("bust needs a one_in from 2 to %d, and an x that reads a digest", int64(maxInteger))
	}
	n := b.x
	n.block, n.work = b, b.x.work+b.program.work()
	low, high := float64(b.x.bounds.low), float64(b.x.bounds.high)
	if b.ofField {
		high = float64(g.stream.highest)
	}
	low, high = b.program.bounds(g, low, high)
	low, high = b.limit(b.round(low)), b.limit(b.round(high))
	n.varies = b.x.varies && b.program.usesX() && low != high
	n.bounds = span{int64(max(-maxExact, min(low, maxExact))), int64(max(-maxExact, min(high, maxExact)))}
	if b.Bust != nil {
		n.bounds = span{min(n.bounds.low, b.Bust.Gives), max(n.bounds.high, b.Bust.Gives)}
		n.varies, err = true, checkIntegers("bust.gives", b.Bust.Gives)
	}
	return n, errors.Join(err, oneOf("round", b.Round, "down", "nearest"))
}

func (b *formulaBlock) eval(r *Roller) error {
	if err := b.x.eval(r); err != nil {
		return err
	}
	result := &r.values[len(r.values)-1]
	if b.Bust != nil && b.busts(r) {
		*result, r.unrounded = b.Bust.Gives, math.NaN()
		return nil
	}
	x := float64(*result)
	if b.ofField {
		x = float64(uint64(*result))
	}
	r.unrounded = b.program.run(r, x)
	rounded := b.round(r.unrounded)
	value := b.limit(rounded)
	if r.tracing {
		r.note("formula", "with x = %.0f, %s = %s", x, b.Formula, showFloat(r.unrounded))
		r.note("round", "%s: %s", b.Round, showFloat(rounded))
		if value != rounded {
			r.note("limit", "held at %s", showFloat(value))
		}
	}
	if math.IsNaN(value) || math.Abs(value) >= maxExact {
		return fmt.Errorf("the rules' formula gives %g for x = %.0f, which cannot be an outcome", value, x)
	}
	*result = int64(value)
	return nil
}

func (b *formulaBlock) round(value float64) float64 {
	if b.Round == "nearest" {
		return math.Round(value)
	}
	return math.Floor(value)
}

func (b *formulaBlock) limit(value float64) float64 {
	if b.Min != nil {
		value = max(value, float64(*b.Min))
	}
	if b.Max != nil {
		value = min(value, float64(*b.Max))
	}
	return value
}

// busts reports whether the whole digest, as one number, is a multiple of the bust's odds.
func (b *formulaBlock) busts(r *Roller) bool {
	var remainder uint64
	for _, digit := range r.digest {
		remainder = (remainder<<8 | uint64(digit)) % b.Bust.OneIn
	}
	if r.tracing {
		r.note("bust", "the digest mod %d = %d; 0 ends the game at once", b.Bust.OneIn, remainder)
	}
	return remainder == 0
}

func showFloat(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func (b *formulaBlock) describe() string {
	text := b.Formula + ", rounded down"
	if b.Round == "nearest" {
		text = b.Formula + ", rounded to the nearest"
	}
	if b.Min != nil {
		text += fmt.Sprintf(", at least %d", *b.Min)
	}
	if b.Max != nil {
		text += fmt.Sprintf(", at most %d", *b.Max)
	}
	text += ", where x is " + b.x.describe()
	if b.Bust != nil {
		text += fmt.Sprintf("; but %d when the digest is a multiple of %d", b.Bust.Gives, b.Bust.OneIn)
	}
	return text
}
