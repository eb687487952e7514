package records

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/seedlog/seedlog/internal/present/words"
)

// maxNames bounds a Usage, since the keys of a JSON object may be data.
const maxNames = 60

// Usage says what became of a file's columns, or of the keys of its bets.
type Usage struct {
	Casino  string   `json:"casino,omitempty"` // whose layouts it has, if any
	Layouts []string `json:"layouts,omitempty"`
	Taken   []Taken  `json:"taken"`
	Left    []string `json:"left"`
	// Hashes are those of the left ones that hold 64 hex digits.
	Hashes []string `json:"unread_hashes,omitempty"`
}

// Taken is a column, and the field that it was read as.
type Taken struct {
	Column string `json:"column"`
	Field  string `json:"field"`
}

// Has reports whether a column was read as that field.
func (u Usage) Has(field Field) bool { return u.Column(field) != "" }

// Column returns the first column that was read as a field, or "".
func (u Usage) Column(field Field) string {
	if at := slices.IndexFunc(u.Taken, func(t Taken) bool { return t.Field == field.String() }); at >= 0 {
		return u.Taken[at].Column
	}
	return ""
}

// Join returns the usage of two files together.
func (u Usage) Join(other Usage) Usage {
	sum := Usage{Casino: cmp.Or(u.Casino, other.Casino), Taken: []Taken{}, Left: []string{}}
	for _, layout := range slices.Concat(u.Layouts, other.Layouts) {
		sum.Layouts = appendBounded(sum.Layouts, layout)
	}
	for _, taken := range slices.Concat(u.Taken, other.Taken) {
		sum.Taken = appendBounded(sum.Taken, taken)
	}
	for _, column := range slices.Concat(u.Left, other.Left) {
		if !slices.ContainsFunc(sum.Taken, func(t Taken) bool { return t.Column == column }) {
			sum.Left = appendBounded(sum.Left, column)
		}
	}
	for _, column := range slices.Concat(u.Hashes, other.Hashes) {
		sum.Hashes = appendBounded(sum.Hashes, column)
	}
	return sum
}

// TakeAsParams moves the left columns that bear a parameter's name to those taken.
func (u *Usage) TakeAsParams(params []string) {
	u.Left = slices.DeleteFunc(u.Left, func(column string) bool {
		isParam := slices.ContainsFunc(params, func(param string) bool { return words.Fold(param) == words.Fold(column) })
		if isParam {
			u.Taken = append(u.Taken, Taken{column, Params.String()})
		}
		return isParam
	})
}

// name is a column, or a key of JSON objects.
type name struct {
	text, folded string
	wanted       string // what the layouts' paths call it, if they have it
	isDetail     bool   // only a layout knows what is within it
	status       statusSense
	unit         string // of its amounts

	isSeen, hasHash bool
	fields          uint64            // a bit for each field that it was taken for
	values          map[uint64]Others // those that it has had, if it is no field
	lastStatus      string
	lastStanding    standing // by lastStatus
}

func (b *builder) newName(text string) *name {
	n := &name{text: strings.Clone(text), folded: words.Fold(text)} // a substring would keep a large piece of the file in memory
	n.wanted, n.isDetail = b.layouts.want(n.folded)
	n.status, n.unit = statusSenseOf(n.folded), unitInName(n.text)
	return n
}

func (n *name) takeFor(field Field) { n.fields |= 1 << field }

// inspect looks at a value that no field has taken.
func (n *name) inspect(value string) {
	if len(value) >= 64 && !n.hasHash {
		value = strings.TrimPrefix(strings.TrimSpace(value), "0x")
		n.hasHash = len(value) == 64 && strings.Trim(value, "0123456789abcdefABCDEF") == ""
	}
}

// isShown keeps out of a report what is more likely someone's data than the name of a column.
func (n *name) isShown() bool {
	digits := 0
	for _, r := range n.text {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return n.folded != "" && len(n.text) <= 48 && digits <= 3 && !strings.ContainsAny(n.text, "@:")
}

// usage is a Usage in the making.
type usage struct {
	names   []*name
	layouts []*layout
}

func (u *usage) see(n *name) {
	if !n.isSeen && (len(u.names) < 16*maxNames || n.hasHash) {
		n.isSeen = true
		u.names = append(u.names, n)
	}
}

func (u *usage) sum() Usage {
	sum := Usage{Taken: []Taken{}, Left: []string{}}
	for _, l := range u.layouts {
		sum.Casino, sum.Layouts = l.casino.String(), append(sum.Layouts, l.name)
	}
	slices.Sort(sum.Layouts)
	isTaken := map[string]bool{}
	for field := range fieldCount {
		for _, n := range u.names {
			if n.fields&(1<<field) == 0 {
				continue
			}
			if taken := (Taken{n.shown(), field.String()}); !slices.Contains(sum.Taken, taken) {
				isTaken[n.text] = true
				sum.Taken = appendBounded(sum.Taken, taken)
			}
		}
	}
	for _, n := range u.names {
		if isTaken[n.text] {
			continue
		}
		if n.isShown() {
			sum.Left = appendBounded(sum.Left, n.shown())
		}
		if n.hasHash && !isAside(n.folded) {
			sum.Hashes = appendBounded(sum.Hashes, n.shown())
		}
	}
	return sum
}

func (n *name) shown() string {
	if !n.isShown() {
		return "(unnamed)"
	}
	return strings.TrimSpace(n.text)
}

func appendBounded[T comparable](list []T, item T) []T {
	if len(list) == maxNames || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
