package records

import (
	"errors"
)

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
	if err := table.checkColumns(); err != nil {
		return err
	}
	table.readAbove(l.ahead[:at], d)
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
