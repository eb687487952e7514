package records

import "strings"

const maxLinesInCell = 50

// dialect is how a file separates cells. encoding/csv will not do: there one stray quote swallows
// the rows after it, and trimming the space after a separator also trims a client seed.
type dialect struct {
	separator byte
	spaced    bool // one space follows each separator
}

// split appends a line's cells. It is false if a quote is left open, or followed by more text.
func (d dialect) split(cells []string, line string) ([]string, bool) {
	line = withoutEnding(line)
	if !d.spaced && strings.IndexByte(line, '"') < 0 {
		return d.splitPlain(cells, line), true
	}
	for {
		var cell string
		if strings.HasPrefix(line, `="`) { // exports write ="123" so that a spreadsheet does not round the number
			line = line[1:]
		}
		if line != "" && line[0] == '"' {
			var closed bool
			cell, line, closed = unquote(line)
			if !closed || (line != "" && line[0] != d.separator) {
				return cells, false
			}
		} else if i := strings.IndexByte(line, d.separator); i >= 0 {
			cell, line = line[:i], line[i:]
		} else {
			cell, line = line, ""
		}
		cells = append(cells, cell)
		if line == "" {
			return cells, true
		}
		line = line[1:]
		if d.spaced {
			line = strings.TrimPrefix(line, " ")
		}
	}
}

// splitPlain is strings.Split that appends.
func (d dialect) splitPlain(cells []string, line string) []string {
	for {
		end := strings.IndexByte(line, d.separator)
		if end < 0 {
			return append(cells, line)
		}
		cells, line = append(cells, line[:end]), line[end+1:]
	}
}

func unquote(text string) (cell, rest string, closed bool) {
	for end := 1; ; end += 2 {
		i := strings.IndexByte(text[end:], '"')
		if i < 0 {
			return "", "", false
		}
		end += i
		if !strings.HasPrefix(text[end:], `""`) {
			cell = strings.ReplaceAll(text[1:end], `""`, `"`)
			if len(cell) >= 3 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
				cell = cell[2 : len(cell)-1]
			}
			return cell, strings.TrimLeft(text[end+1:], " "), true
		}
	}
}

// splitAcross reads a row that has line breaks within a cell. If none fits, it takes no more lines.
func (d dialect) splitAcross(l *lines, row string, width int) []string {
	for i := 0; i < maxLinesInCell && len(row) < chunkSize; i++ {
		line, more := l.peek(i)
		if !more {
			break
		}
		row += line
		if !strings.Contains(line, `"`) {
			continue
		}
		cells, ok := d.split(nil, row)
		// Two stray quotes in one column would otherwise hide the bets between them.
		if ok && len(cells) >= width && strings.Count(row, string(d.separator)) < len(cells)+width-2 {
			l.skip(i + 1)
			return cells
		}
	}
	return nil
}
