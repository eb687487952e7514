package monitor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// Operators narrows alerts to some operators. The empty list lets all through.
type Operators []string

// Include reports whether claims against an operator are of interest. Those against the log,
// whose operator is "", always are.
func (o Operators) Include(operator string) bool {
	return len(o) == 0 || operator == "" || slices.Contains(o, operator)
}

// admitted is Operators.Include in SQL. Its parameter is the list as JSON.
const admitted = `(?1 IN ('null', '[]') OR json ->> 'operator' IS NULL OR json ->> 'operator' IN (SELECT value FROM json_each(?1)))`

func (o Operators) asJSON() string {
	text, _ := json.Marshal(o) // strings cannot fail
	return string(text)
}

// Filter picks findings. The zero value picks all that are open.
type Filter struct {
	Operators Operators
	Kind      evidence.Kind
	Days      Days // in which the entry was logged; for a finding about the log, in which it was opened
	ClosedToo bool
}

// ParseKind reads the name of a kind of finding, or "" for all. A misspelt one would look like a clean record.
func ParseKind(name string) (evidence.Kind, error) {
	kind := evidence.Kind(strings.ToLower(strings.TrimSpace(name)))
	if kind != "" && Meaning(kind) == "" {
		return "", fmt.Errorf("%.40q is no kind of finding: a kind is the start of an id, such as mismatch or unrevealed", name)
	}
	return kind, nil
}

// filtered is Filter in SQL. Its parameters are the filter's args.
const filtered = "WHERE open >= ?2 AND " + admitted + ` AND ?3 IN ('', json ->> 'kind')
	AND unixepoch(coalesce(json ->> 'logged', json ->> 'opened')) / 86400 BETWEEN ?4 AND ?5`

func (f Filter) args() []any {
	first, last := f.Days.numbers()
	return []any{f.Operators.asJSON(), !f.ClosedToo, string(f.Kind), first, last}
}

// urgency is Finding.urgency in SQL.
const urgency = `CASE WHEN NOT open THEN 4 WHEN ack IS NOT NULL THEN 3 WHEN json ->> 'operator' IS NULL THEN 0
	WHEN json ->> 'kind' = 'unrevealed' THEN 2 ELSE 1 END`

// urgency is lowest for what a list shows first. Unrevealed seeds come in floods, and must not bury signed wrongs.
func (f *Finding) urgency() int {
	switch {
	case !f.Closed.IsZero():
		return 4
	case f.Acknowledged != nil:
		return 3
	case f.Operator == "":
		return 0
	case f.Kind == evidence.Unrevealed:
		return 2
	}
	return 1
}
