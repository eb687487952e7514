package records

import (
	"errors"
	"strings"
)

const maxTitleLines = 50 // above the header

func readCSV(head string, text *chunks, options Options, sink Sink) error {
	l := newLines(head, text)
	at, d, header := findHeader(l, options.layouts().namesBeside(options.Columns))
	if header == nil {
		return errors.Join(l.err, ErrNoHeader)
	}
	table, err := NewTable(header, options, sink)
	if err != nil {
		return err
	}
	for _, title := range l.ahead[:at] {
		table.readTitle(title, d, options.Columns)
	}
	if err := table.checkColumns(); err != nil {
		return err
	}
	l.skip(at + 1)

	// Cutting text into cells takes as long as reading the cells, so it gets a core of its own.
	const inFlight = 4
	full, empty := make(chan *batch, inFlight), make(chan *batch, inFlight)
	for range inFlight {
		empty <- new(batch)
	}
	go func() {
		defer close(full)
		for b := range empty {
			if !b.fill(l, d, len(table.header)) {
				return
			}
			full <- b
		}
	}()
	for b := range full {
		for line, cells := range b.all {
			if len(cells) > 0 {
				table.Row(line, cells)
			} else {
				sink.BadRow(line, "a quoted cell does not end where it should")
			}
		}
		empty <- b
	}
	table.Close()
	return l.err
}

// findHeader returns the line near the top that names the most fields, and at least two.
func findHeader(l *lines, columns Columns) (at int, best dialect, header []string) {
	most := 1
	for i := range maxTitleLines {
		line, _ := l.peek(i)
		for _, separator := range []byte(",;\t|") {
			mark := string(separator)
			d := dialect{separator: separator, spaced: strings.Count(line, mark+" ") >= strings.Count(strings.TrimRight(line, mark), mark)}
			cells, ok := d.split(nil, line)
			if named := len(columns.find(cells)); ok && named > most {
				most, at, best, header = named, i, d, cells
			}
		}
	}
	return at, best, header
}

// readTitle takes a seed from a line above the header, such as "Client seed,abc".
func (t *Table) readTitle(line string, d dialect, columns Columns) {
	cells, _ := d.split(nil, line)
	if len(cells) < 2 {
		return
	}
	if m, known := columns.meaning(cells[0]); known && m.field <= Salt {
		t.defaults = append(t.defaults, fieldValue{m.field, cells[1]})
	}
}

// checkColumns refuses a file whose every row would fail for one and the same reason.
func (t *Table) checkColumns() error {
	if isNumbered := t.named[Number] || t.named[Round] || t.named[Game]; isNumbered && t.named[Hash] && len(t.header) == 2 {
		return ErrNoHeader // it holds no bets, and may be a list of later games
	}
	if t.named[Nonce] && !t.named[Result] && !t.named[Multiplier] && !t.named[ServerSeed] && !t.named[CashedAt] && t.layout == nil {
		return ErrNoResult
	}
	return nil
}
