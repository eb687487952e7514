package records

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// EachRow reads a table that is not one of bets, in any dialect that Read takes. Its header is the
// line near the top that has the most of the names. Blank lines, rules, totals and repeats of the
// header are passed over. A row whose cells do not fit the header is visited with none.
func EachRow(text io.Reader, names []string, header func([]string) error, visit func(line int, cells []string) error) error {
	source := newChunks(text)
	l := newLines(source.next(), source)
	columns := Columns{}
	for _, name := range names {
		columns[columnKey(name)] = ID
	}
	at, d, found := findHeader(l, columns)
	if found == nil {
		return errors.Join(source.err, l.err, ErrNoHeader)
	}
	t := &Table{header: slices.Clone(found)}
	err := header(t.header)
	l.skip(at + 1)
	for b := new(batch); err == nil && b.fill(l, d, len(t.header)); {
		for number, cells := range b.all {
			switch hasHash := slices.ContainsFunc(cells, func(cell string) bool { return len(cell) >= 32 }); {
			case err != nil, len(cells) > 0 && !hasHash && t.isDecoration(cells, &row{}):
			case len(cells) != len(t.header) && t.hasSlipped(cells):
				err = visit(number, nil)
			default:
				err = visit(number, cells)
			}
		}
	}
	return errors.Join(err, source.err, l.err)
}

// Whole reads a whole number as a spreadsheet may have saved it. It is false where that is ambiguous.
func Whole(cell string) (uint64, bool) { return new(numbers).readWhole(strings.TrimSpace(cell)) }
