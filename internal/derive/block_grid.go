package derive

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// gridBlock is a table's entry at a row and a column, which two blocks give in that order.
type gridBlock struct {
	values      [][]int64
	row, column node
}

func (g *Game) compileGrid(data []byte) (node, error) {
	var doc struct {
		tag
		Values [][]int64       `json:"values"`
		Row    json.RawMessage `json:"row"`
		Column json.RawMessage `json:"column"`
	}
	if err := decodeStrict(data, &doc); err != nil {
		return node{}, err
	}
	all := slices.Concat(doc.Values...)
	if len(all) == 0 || len(all) > maxItems {
		return node{}, fmt.Errorf("values must hold rows with 1 to %d numbers in all", maxItems)
	}
	row, err := g.compileBlock("row", doc.Row)
	if err != nil {
		return node{}, err
	}
	column, err := g.compileBlock("column", doc.Column)
	if err != nil {
		return node{}, err
	}
	if row.depth != 0 || column.depth != 0 {
		return node{}, errors.New("row and column must each be one number, not a list")
	}
	n := node{block: &gridBlock{doc.Values, row, column}, values: 1, bounds: spanOf(all), varies: row.varies || column.varies}
	n.draws, n.work, n.ranges = row.draws+column.draws, row.work+column.work+1, slices.Concat(row.ranges, column.ranges)
	return n, checkIntegers("values", all...)
}

func (b *gridBlock) eval(r *Roller) error {
	start := len(r.values)
	if err := b.row.eval(r); err != nil {
		return err
	}
	if err := b.column.eval(r); err != nil {
		return err
	}
	row, column := r.values[start], r.values[start+1]
	if row < 0 || row >= int64(len(b.values)) || column < 0 || column >= int64(len(b.values[row])) {
		return fmt.Errorf("the rules' grid has no entry in row %d and column %d", row, column)
	}
	if r.tracing {
		r.note("grid", "row %d, column %d is %d", row, column, b.values[row][column])
	}
	r.values = append(r.values[:start], b.values[row][column])
	return nil
}

func (b *gridBlock) describe() string {
	return fmt.Sprintf("the entry of the grid %v in the row that is %s, and the column that is %s", b.values, b.row.describe(), b.column.describe())
}
