package records

import (
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/present/words"
)

// Others holds a record's whole numbers from columns that are no field. One may be a parameter of
// its game, which only the rules can tell, and a log gives those after the file has been read.
type Others string

// Get returns the number in the column of that name, or "".
func (o Others) Get(name string) string {
	_, rest, _ := strings.Cut(string(o), " "+words.Fold(name)+"=")
	value, _, _ := strings.Cut(rest, " ")
	return value
}

// maxSettings is how many values a column may have before it is taken for data, such as a balance, and is left.
const maxSettings = 128

func (r *row) addOther(n *name, cell string) {
	if cell == "" || !isDigit(cell[0]) || len(n.values) > maxSettings || len(r.others) > maxMembers*8 || !n.isShown() {
		return
	}
	whole, fraction, _ := strings.Cut(strings.TrimSpace(cell), ".")
	value, err := strconv.ParseUint(whole, 10, 64)
	if err != nil || strings.Trim(fraction, "0") != "" {
		return
	}
	if n.values == nil {
		n.values = map[uint64]Others{}
	}
	if n.values[value] == "" {
		n.values[value] = Others(" " + n.folded + "=" + strconv.FormatUint(value, 10))
	}
	r.others += n.values[value]
}
