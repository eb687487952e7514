package records

import (
	"cmp"
	"slices"
	"strings"
)

const maxTitleLines = 50 // above the header

type column struct {
	meaning
	index int
}

func (c Columns) find(header []string) (found []column) {
	for i, name := range header {
		if m, known := c.meaning(name); known {
			found = append(found, column{m, i})
		}
	}
	return found
}

// findHeader returns the line near the top that names the most fields, and at least two.
func findHeader(l *lines, columns Columns) (at int, best dialect, header []string) {
	most := 1
	for i := range maxTitleLines {
		line, _ := l.peek(i)
		for _, separator := range []byte(",;\t|") {
			mark := string(separator)
			d := dialect{separator: separator, spaced: strings.Count(line, mark+" ") >= strings.Count(strings.TrimRight(withoutEnding(line), mark), mark)}
			cells, ok := d.split(nil, line)
			if named := len(columns.find(cells)); ok && named > most {
				most, at, best, header = named, i, d, cells
			}
		}
	}
	return at, best, header
}

// findBetColumns returns nil unless the cells are the header of a table of bets.
func (c Columns) findBetColumns(cells []string) []column {
	if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && isDigit(cell[0]) }) {
		return nil
	}
	found := c.find(cells)
	if len(found) < 2 || !slices.ContainsFunc(found, func(c column) bool { return c.field == Result }) {
		return nil
	}
	return found
}

// readAbove takes the seeds from the lines above the header, such as "Client seed,abc". A bet there
// is a bad row: sorting a file, or joining two, must not hide one.
func (t *Table) readAbove(lines []string, d dialect) {
	columns := t.found
	var above []labelled
	for i, line := range lines {
		cells, _ := d.split(nil, line)
		if len(cells) < 2 {
			continue
		}
		label, isLabel := t.usersNames.meaning(cells[0])
		switch earlier := t.usersNames.findBetColumns(cells); {
		case earlier != nil:
			columns = earlier
		case isLabel && label.field == ClientSeed && IsBlank(cells[1]):
		case isLabel && label.field <= Salt:
			above = append(above, labelled{label, cells[0], cells[1]})
		case looksLikeBet(cells, columns):
			t.sink.BadRow(i+1, "it is a bet above the header that was read: give each file one header, at its top")
		}
	}
	t.takeDefaults(above)
}

// labelled is a value that stands above the header.
type labelled struct {
	meaning
	label, value string
}

// takeDefaults lets the values with the best labels stand in for the cells that a row lacks.
func (t *Table) takeDefaults(above []labelled) {
	slices.SortStableFunc(above, func(a, b labelled) int { return a.order() - b.order() })
	for _, l := range above {
		isRival := func(other labelled) bool {
			return other.field == l.field && other.rivals(l.meaning) && areRivalValues(other.value, l.value)
		}
		isGuess := l.isLoose || slices.ContainsFunc(above, isRival)
		t.defaults = append(t.defaults, fieldValue{l.field, l.value, isGuess})
		if isGuess {
			n := t.newName(l.label)
			n.takeFor(l.field)
			t.usage.see(n)
		}
	}
}

func looksLikeBet(cells []string, columns []column) bool {
	var r row
	r.fill(cells, columns)
	_, isNumbered := Whole(cmp.Or(r.text(Nonce), r.number()))
	return r.text(Result) != "" && (isNumbered || LooksLikeSeed(r.text(Hash)) || LooksLikeSeed(r.text(ServerSeed)))
}

// passHeader reports whether a row is a header. Under one that has the fields in other places, a
// value would be read as another field, so the rows are astray until the table's own returns.
func (t *Table) passHeader(cells []string) bool {
	found := t.usersNames.findBetColumns(cells)
	if found != nil {
		t.isAstray = !slices.EqualFunc(found, t.found, func(a, b column) bool { return a.field == b.field && a.index == b.index })
	}
	return found != nil
}
