package derive

import (
	"slices"
	"strconv"
	"strings"
)

var powersOfTen = [maxPlaces + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// Outcome is the result of one roll: a number, a list, or rows of equal length. The zero Outcome
// is empty, prints as nothing and matches nothing.
type Outcome struct {
	display   *display
	values    []int64
	width     int
	tiles     int64
	unrounded float64 // before it was rounded down, in the units of values; NaN if it was not
}

// Clone returns an outcome that outlives the roller's next roll.
func (o Outcome) Clone() Outcome {
	o.values = slices.Clone(o.values)
	return o
}

// Display says how to show the outcome.
func (o Outcome) Display() Display {
	if o.display == nil {
		return Display{}
	}
	return o.display.withTiles(o.tiles)
}

// Values returns every value, row after row, in units of 10^-Places: a roll of 75.65 is 7565.
// The slice belongs to the outcome.
func (o Outcome) Values() []int64 { return o.values }

// Rows returns the values by row. A number or a list is one row.
func (o Outcome) Rows() [][]int64 {
	return slices.Collect(slices.Chunk(o.values, o.rowLength()))
}

func (o Outcome) rowLength() int {
	if o.display != nil && o.display.Depth == 2 {
		return o.width
	}
	return max(1, len(o.values))
}

// Number returns the outcome as a player reads it, such as 75.65, or false for a list or rows.
func (o Outcome) Number() (float64, bool) {
	if o.display == nil || o.display.Depth != 0 {
		return 0, false
	}
	return float64(o.values[0]) / float64(powersOfTen[o.display.Places]), true
}

// Labels returns each of the values as a player sees it, such as "Q♠" or "1.98x".
func (o Outcome) Labels() []string {
	labels := make([]string, len(o.values))
	for i, value := range o.values {
		labels[i] = string(o.display.appendValue(nil, value))
	}
	return labels
}

// String returns the outcome on one line, as a player sees it. [Outcome.Matches] reads it back.
func (o Outcome) String() string { return string(o.AppendString(nil)) }

// AppendString appends what String returns.
func (o Outcome) AppendString(out []byte) []byte {
	width := o.rowLength()
	for i, value := range o.values {
		if i%width != 0 {
			out = append(out, ' ')
		} else if i > 0 {
			out = append(out, " | "...)
		}
		out = o.display.appendValue(out, value)
	}
	return out
}

func (d *display) appendValue(out []byte, value int64) []byte {
	if label, ok := d.labels[value]; ok {
		return append(out, label...)
	}
	out = appendDecimal(out, value, d.Places)
	if d.Kind == ShowMultiplier {
		out = append(out, 'x')
	}
	return out
}

// Board draws an outcome of tiles as lines of text, with each marked tile's number in its place.
// It returns nil for other outcomes.
func (o Outcome) Board() []string {
	d := o.Display()
	if d.Kind != ShowTiles {
		return nil
	}
	cellWidth := len(strconv.FormatInt(d.First+int64(d.Tiles)-1, 10))
	var lines []string
	for _, marked := range o.Rows() {
		cells := make([]string, d.Tiles)
		for i := range cells {
			cell := "."
			if tile := d.First + int64(i); slices.Contains(marked, tile) {
				cell = strconv.FormatInt(tile, 10)
			}
			cells[i] = strings.Repeat(" ", max(0, cellWidth-len(cell))) + cell
		}
		for line := range slices.Chunk(cells, d.Columns) {
			lines = append(lines, strings.Join(line, " "))
		}
	}
	return lines
}

// MarshalJSON writes what AppendJSON appends.
func (o Outcome) MarshalJSON() ([]byte, error) { return o.AppendJSON(nil), nil }

// AppendJSON appends a value, an array of values or an array of rows. A whole number is a JSON
// number, and a decimal is a string with all its places.
func (o Outcome) AppendJSON(out []byte) []byte {
	if o.display == nil {
		return append(out, "null"...)
	}
	depth, places, width := o.display.Depth, o.display.Places, o.rowLength()
	out = append(out, "[["[:depth]...)
	for i, value := range o.values {
		if i%width != 0 {
			out = append(out, ',')
		} else if i > 0 {
			out = append(out, "],["...)
		}
		if places == 0 {
			out = strconv.AppendInt(out, value, 10)
		} else {
			out = append(appendDecimal(append(out, '"'), value, places), '"')
		}
	}
	return append(out, "]]"[:depth]...)
}

func appendDecimal(out []byte, value int64, places int) []byte {
	if value < 0 {
		out, value = append(out, '-'), -value
	}
	unit := powersOfTen[places]
	out = strconv.AppendInt(out, value/unit, 10)
	if places > 0 {
		point := len(out)
		out = strconv.AppendInt(out, unit+value%unit, 10) // the leading 1 keeps the zeros, and makes room
		out[point] = '.'
	}
	return out
}
