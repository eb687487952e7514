package records

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/seedlog/seedlog/internal/present/words"
)

// DerivedColumn heads a column of an audit's own CSV, by which such a file is known.
const DerivedColumn = "derived_result"

// Table reads rows under a header.
type Table struct {
	builder
	header  []string
	columns []column // the best for each field
	rivals  []column // those that lost to one of them, and could be right
	named   [fieldCount]bool
	senses  senses

	usersNames Columns
	found      []column // all that the header names, in its order
	isAstray   bool     // the latest header is not the table's own

	names    []*name // of every column
	left     []int   // the columns that hold no field
	statuses []int   // the columns that may say whether a bet stands
	layout   *layout
	members  []member // of the current row, for the layout
}

// NewTable prepares for rows with that header.
func NewTable(header []string, options Options, sink Sink) (*Table, error) {
	if slices.Contains(header, DerivedColumn) {
		return nil, ErrOwnOutput
	}
	t := &Table{builder: newBuilder(options, sink), header: slices.Clone(header), usersNames: options.Columns, found: options.Columns.find(header)}
	for strings.TrimSpace(t.header[len(t.header)-1]) == "" && len(t.header) > 1 {
		t.header = t.header[:len(t.header)-1]
	}
	for _, c := range slices.SortedStableFunc(slices.Values(t.found), func(a, b column) int { return a.order() - b.order() }) {
		first := slices.IndexFunc(t.columns, func(other column) bool { return other.field == c.field })
		if first < 0 {
			t.columns, t.named[c.field] = append(t.columns, c), true
			t.senses.take(c.meaning)
		} else if other := t.columns[first]; other.order() == c.order() && c.field <= Result {
			return nil, &RivalColumnsError{c.field, header[other.index], header[c.index]}
		} else if c.rivals(other.meaning) {
			t.rivals = append(t.rivals, c)
		}
	}
	t.nameColumns()
	return t, nil
}

// nameColumns notes what each column is taken for, and finds the layout that has them.
func (t *Table) nameColumns() {
	for i, text := range t.header {
		n := t.newName(text)
		t.names = append(t.names, n)
		t.usage.see(n)
		if n.wanted != "" {
			t.members = append(t.members, member{name: n, column: i})
		}
		if !slices.ContainsFunc(t.columns, func(c column) bool { return c.index == i }) {
			t.left = append(t.left, i)
		}
		if m, known := t.usersNames.meaning(text); !known || m.field.mayHoldStatus() {
			t.statuses = append(t.statuses, i)
		}
	}
	for _, c := range t.columns {
		t.names[c.index].takeFor(c.field)
	}
	t.layout = t.layouts.find(t.members)
}

// Close tells the sink which columns were read.
func (t *Table) Close() { t.sink.Columns(t.usage.sum()) }

// Row reads one row, unless it is decoration: a blank line, a rule, units, a total or the header again.
func (t *Table) Row(line int, cells []string) {
	r := row{senses: t.senses}
	r.fill(cells, t.columns)
	isPlainBet := r.cells[Nonce] != "" && isDigit(r.cells[Nonce][0]) && len(r.cells[Hash]) >= 64
	if !isPlainBet && (t.passHeader(cells) || t.isDecoration(cells, &r)) {
		return
	}
	if t.isAstray {
		t.sink.BadRow(line, "it stands under a second header with other columns: save each table as a file of its own")
		return
	}
	for _, c := range t.columns {
		r.names[c.field] = t.names[c.index]
	}
	for _, c := range t.rivals {
		if c.index < len(cells) && areRivalValues(cells[c.index], r.cells[c.field]) {
			r.rivalled.Put(c.field, true)
		}
	}
	if t.layout != nil {
		t.readLayout(&r, cells)
	}
	// Where cells have slipped, a value would be read as another field. Rows without seeds, which
	// some programs write wider than their header, come to no harm.
	if len(cells) != len(t.header) && t.hasSlipped(cells) && (t.named[Hash] || t.named[ServerSeed] || t.named[Nonce] || r.hasSeedData()) {
		t.sink.BadRow(line, fmt.Sprintf("it has %d cells, and the header has %d", len(cells), len(t.header)))
		return
	}
	for _, i := range t.left {
		if i < len(cells) {
			t.names[i].inspect(cells[i])
			r.addOther(t.names[i], cells[i])
		}
	}
	for _, i := range t.statuses {
		if i < len(cells) {
			r.standing = max(r.standing, t.names[i].standingOf(cells[i]))
		}
	}
	t.emit(line, &r)
}

func (r *row) fill(cells []string, columns []column) {
	for _, c := range columns {
		if c.index < len(cells) {
			r.cells[c.field] = cells[c.index]
		}
	}
}

func (t *Table) readLayout(r *row, cells []string) {
	for i := range t.members {
		m := &t.members[i]
		m.value = gjson.Result{}
		if m.column < len(cells) {
			m.value = gjson.Result{Type: gjson.String, Str: cells[m.column]}
		}
	}
	var isUsers [fieldCount]bool
	for _, c := range t.columns {
		isUsers[c.field] = c.rank == 0
	}
	t.apply(t.layout, r, t.members, &isUsers)
}

func (t *Table) hasSlipped(cells []string) bool {
	return len(cells) < len(t.header) || strings.TrimSpace(strings.Join(cells[len(t.header):], "")) != ""
}

func (t *Table) isDecoration(cells []string, r *row) bool {
	first := slices.IndexFunc(cells, func(cell string) bool { return strings.Trim(cell, " \t\u00a0-=_*+:~\x1a") != "" })
	if first < 0 || (len(cells) >= len(t.header) && slices.Equal(cells[:len(t.header)], t.header)) {
		return true
	}
	word := strings.TrimSpace(cells[first])
	isComment := strings.HasPrefix(word, "# ") || strings.HasPrefix(word, "```")
	isUnits := !slices.ContainsFunc(cells, func(cell string) bool { return words.Fold(cell) != "" && !strings.ContainsAny(cell[:1], "([") })
	isTotal := slices.Contains([]string{"total", "totals", "sum", "subtotal", "grandtotal"}, words.Fold(word))
	return len(r.cells[Hash]) < 64 && (isComment || isUnits || isTotal)
}
