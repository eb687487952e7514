package derive

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// foldBlock is the sum of a list, its least value, or the list in order.
type foldBlock struct {
	kind string
	from node
}

func (g *Game) compileFold(data []byte) (node, error) {
	var doc struct {
		tag
		From json.RawMessage `json:"from"`
	}
	if err := decodeStrict(data, &doc); err != nil {
		return node{}, err
	}
	from, err := g.compileBlock("from", doc.From)
	if err != nil {
		return node{}, err
	}
	if from.depth != 1 {
		return node{}, fmt.Errorf("%s needs a list in from", doc.Block)
	}
	n := from
	n.block, n.work = &foldBlock{doc.Block, from}, from.work+from.values
	if doc.Block != "sort" {
		n.depth, n.values = 0, 1
	}
	if doc.Block == "sum" {
		n.bounds = span{-maxExact, maxExact}
	}
	return n, nil
}

func (b *foldBlock) eval(r *Roller) error {
	start := len(r.values)
	if err := b.from.eval(r); err != nil {
		return err
	}
	list := r.values[start:]
	var value int64
	switch b.kind {
	case "sort":
		slices.Sort(list)
		return nil
	case "least":
		value = slices.Min(list)
	default:
		for _, item := range list {
			value += item
			if value <= -maxExact || value >= maxExact {
				return errors.New("the rules give a sum that is too large to be an outcome")
			}
		}
	}
	if r.tracing {
		r.note(b.kind, "of %v = %d", list, value)
	}
	r.values = append(r.values[:start], value)
	return nil
}

func (b *foldBlock) describe() string {
	if b.kind == "sort" {
		return b.from.describe() + ", in rising order"
	}
	return fmt.Sprintf("the %s of %s", b.kind, b.from.describe())
}

// lookupBlock replaces each value: with a table's entry at that position, or with the position of
// the last band whose lower bound it reaches.
type lookupBlock struct {
	bands  bool
	values []int64
	from   node
}

func (g *Game) compileLookup(data []byte) (node, error) {
	var doc struct {
		tag
		Values []int64         `json:"values"`
		From   json.RawMessage `json:"from"`
	}
	if err := decodeStrict(data, &doc); err != nil {
		return node{}, err
	}
	if len(doc.Values) == 0 || len(doc.Values) > maxItems {
		return node{}, fmt.Errorf("values must hold 1 to %d numbers", maxItems)
	}
	from, err := g.compileBlock("from", doc.From)
	if err != nil {
		return node{}, err
	}
	b := &lookupBlock{bands: doc.Block == "bands", values: doc.Values, from: from}
	n := from
	n.block, n.work = b, from.work+from.values
	if !b.bands {
		n.bounds = spanOf(doc.Values)
		return n, checkIntegers("values", doc.Values...)
	}
	for i := 1; i < len(doc.Values); i++ {
		if doc.Values[i] <= doc.Values[i-1] {
			return node{}, errors.New("the values of bands must rise")
		}
	}
	n.bounds = span{b.band(from.bounds.low), b.band(from.bounds.high)}
	return n, nil
}

// band returns -1 for a value below the first band.
func (b *lookupBlock) band(value int64) int64 {
	above, _ := slices.BinarySearch(b.values, value+1)
	return int64(above) - 1
}

func (b *lookupBlock) eval(r *Roller) error {
	start := len(r.values)
	if err := b.from.eval(r); err != nil {
		return err
	}
	for i, value := range r.values[start:] {
		index := value
		if b.bands {
			index = b.band(value)
		}
		if index < 0 || index >= int64(len(b.values)) {
			return fmt.Errorf("the rules' table has no entry for %d", value)
		}
		if b.bands {
			r.values[start+i] = index
		} else {
			r.values[start+i] = b.values[index]
		}
		if r.tracing && b.bands {
			r.note("band", "%d is in band %d, which begins at %d", value, index, b.values[index])
		} else if r.tracing {
			r.note("table", "entry %d is %d", index, b.values[index])
		}
	}
	return nil
}

func (b *lookupBlock) describe() string {
	if b.bands {
		return fmt.Sprintf("the band, counted from 0 with lower bounds %v, of %s", b.values, b.from.describe())
	}
	return fmt.Sprintf("the entry of the table %v at %s", b.values, b.from.describe())
}
