package records

import (
	"errors"
	"strings"
)

const maxLineSize = 1 << 20

// lines cuts chunks into lines, and can look ahead. A line keeps its ending, which within a quoted cell may be hashed.
type lines struct {
	source *chunks
	end    byte
	rest   string
	ahead  []string
	number int // of the line that next gave last
	err    error
}

func newLines(head string, source *chunks) *lines {
	l := &lines{source: source, end: '\n', rest: head}
	if strings.Count(head, "\r") > 2*strings.Count(head, "\n") {
		l.end = '\r'
	}
	return l
}

func (l *lines) read() (string, bool) {
	for {
		if i := strings.IndexByte(l.rest, l.end); i >= 0 {
			line := l.rest[:i+1]
			l.rest = l.rest[i+1:]
			return line, true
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
			line := l.rest + more[:i+1]
			l.rest = more[i+1:]
			return line, true
		}
		l.rest += more
	}
}

func withoutEnding(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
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

// batch is some rows, cut into cells.
type batch struct {
	cells []string
	rows  []batchRow
}

type batchRow struct{ line, end int }

// fill replaces the batch's rows with the next ones, and is false if there are none.
func (b *batch) fill(l *lines, d dialect, width int) bool {
	const cellsABatch = 8192
	b.cells, b.rows = b.cells[:0], b.rows[:0]
	for size := 0; size < chunkSize && len(b.cells)+len(b.rows) < cellsABatch; {
		line, more := l.next()
		if !more {
			break
		}
		size += len(line)
		number := l.number
		cells, ok := d.split(b.cells, line)
		if !ok {
			cells = append(cells[:len(b.cells)], d.splitAcross(l, line, width)...)
		}
		b.cells, b.rows = cells, append(b.rows, batchRow{number, len(cells)})
	}
	return len(b.rows) > 0
}

// all yields each row's line and cells, of which it has none if its quotes are broken.
func (b *batch) all(yield func(line int, cells []string) bool) {
	start := 0
	for _, r := range b.rows {
		if !yield(r.line, b.cells[start:r.end]) {
			return
		}
		start = r.end
	}
}
