package record

import (
	"errors"
	"fmt"
	"strings"
)

const (
	maxLineSize    = 1 << 20
	maxTitleLines  = 50 // above the header
	maxLinesInCell = 50
)

// lines cuts chunks into lines, and can look ahead.
type lines struct {
	source *chunks
	end    byte
	rest   string
	ahead  []string
	number int // of the line that next gave last
	err    error
}

func (l *lines) read() (string, bool) {
	for {
		if i := strings.IndexByte(l.rest, l.end); i >= 0 {
			line := l.rest[:i]
			l.rest = l.rest[i+1:]
			return strings.TrimSuffix(line, "\r"), true
		}
		if len(l.rest) > maxLineSize {
			l.err = errors.New("it has a line of over a megabyte: is it the right file?")
			return "", false
		}
		more := l.source.next()
		if more == "" {
			line := l.rest
			l.rest = ""
			return line, line != ""
		}
		// The broken line goes ahead alone, which saves copying the whole chunk behind it.
		if i := strings.IndexByte(more, l.end); i >= 0 {
			line := l.rest + more[:i]
			l.rest = more[i+1:]
			return strings.TrimSuffix(line, "\r"), true
		}
		l.rest += more
	}
}

func (l *lines) peek(i int) (string, bool) {
	for len(l.ahead) <= i {
		line, ok := l.read()
		if !ok {
			return "", false
		}
		l.ahead = append(l.ahead, line)
	}
	return l.ahead[i], true
}

func (l *lines) skip(count int) { l.ahead, l.number = l.ahead[count:], l.number+count }

func (l *lines) next() (string, bool) {
	if len(l.ahead) == 0 {
		l.number++
		return l.read()
	}
	defer l.skip(1)
	return l.ahead[0], true
}

// dialect is how a file separates cells. encoding/csv will not do: there one stray quote swallows
// the rows after it, and trimming the space after a separator also trims a client seed.
type dialect struct {
	separator byte
	spaced    bool // one space follows each separator
}

// split appends a line's cells. It is false if a quote is left open, or followed by more text.
func (d dialect) split(cells []string, line string) ([]string, bool) {
	for {
		var cell string
		if strings.HasPrefix(line, `="`) { // how exports keep a spreadsheet from rounding
			line = line[1:]
		}
		if line != "" && line[0] == '"' {
			var closed bool
			if cell, line, closed = unquote(line); !closed || (line != "" && line[0] != d.separator) {
				return cells, false
			}
		} else if i := strings.IndexByte(line, d.separator); i >= 0 {
			cell, line = line[:i], line[i:]
		} else {
			cell, line = line, ""
		}
		if cells = append(cells, cell); line == "" {
			return cells, true
		}
		if line = line[1:]; d.spaced {
			line = strings.TrimPrefix(line, " ")
		}
	}
}

func unquote(text string) (cell, rest string, closed bool) {
	for end := 1; ; end += 2 {
		i := strings.IndexByte(text[end:], '"')
		if i < 0 {
			return "", "", false
		}
		if end += i; !strings.HasPrefix(text[end:], `""`) {
			cell = strings.ReplaceAll(text[1:end], `""`, `"`)
			if len(cell) >= 3 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
				cell = cell[2 : len(cell)-1]
			}
			return cell, strings.TrimLeft(text[end+1:], " "), true
		}
	}
}

func readCSV(head string, text *chunks, options Options, sink Sink) error {
	l := &lines{source: text, end: '\n', rest: head}
	if strings.Count(head, "\r") > 2*strings.Count(head, "\n") {
		l.end = '\r'
	}
	at, d, header := findHeader(l, options.Columns)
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
	var cells []string
	for line, more := l.next(); more; line, more = l.next() {
		number, ok := l.number, false
		if cells, ok = d.split(cells[:0], line); !ok {
			cells, ok = d.splitAcross(l, line, len(table.header))
		}
		if ok {
			table.Row(number, cells)
		} else {
			sink.BadRow(number, "a quoted cell does not end where it should")
		}
	}
	return l.err
}

// splitAcross reads a row that has line breaks within a cell. If none fits, it takes no more lines.
func (d dialect) splitAcross(l *lines, row string, width int) ([]string, bool) {
	for i := 0; i < maxLinesInCell && len(row) < chunkSize; i++ {
		line, more := l.peek(i)
		if !more {
			break
		}
		row += "\n" + line
		if !strings.Contains(line, `"`) {
			continue
		}
		cells, ok := d.split(nil, row)
		// Two stray quotes in one column would otherwise hide the bets between them.
		if ok && len(cells) >= width && strings.Count(row, string(d.separator)) < len(cells)+width-2 {
			l.skip(i + 1)
			return cells, true
		}
	}
	return nil, false
}

// findHeader returns the line near the top that names the most fields, and at least two.
func findHeader(l *lines, columns Columns) (at int, best dialect, header []string) {
	most := 1
	for i := range maxTitleLines {
		line, _ := l.peek(i)
		for _, separator := range []byte(",;\t|") {
			d := dialect{separator: separator}
			d.spaced = strings.Count(line, string(separator)+" ") >= strings.Count(strings.TrimRight(line, string(separator)), string(separator))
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
	if t.named[Nonce] && !t.named[Result] && !t.named[ServerSeed] {
		return fmt.Errorf("no column holds the result: name it with --column %s=HEADER", Result)
	}
	return nil
}
