package monitor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// Status is where a monitor stands. It never changes once it has been handed out.
type Status struct {
	Log      string `json:"log"`
	Size     uint64 `json:"size"`     // of the newest checkpoint seen
	Replayed uint64 `json:"replayed"` // how many entries
	// Cosigned is the largest size seen with a quorum, or nil if the policy demands none.
	Cosigned  *uint64   `json:"cosigned,omitempty"`
	AsOf      time.Time `json:"as_of,omitzero"`     // the replay holds every entry up to this time
	CaughtUp  time.Time `json:"caught_up,omitzero"` // the end of the last round that went well
	Heartbeat time.Time `json:"-"`                  // the last sign of life, whatever the log does
	Problem   string    `json:"problem,omitempty"`  // why the last round did not go well

	Open      []OpenCount `json:"open"`
	Operators []Figures   `json:"operators"` // as of the last census
}

// OpenCount counts the open findings of one kind against an operator, or the log.
type OpenCount struct {
	Kind     evidence.Kind `json:"kind"`
	Operator string        `json:"operator,omitempty"`
	Count    int           `json:"count"`
	Disputed int           `json:"disputed,omitempty"` // how many of them
	// Full says that the count has reached Config.MaxOpen, so that more may be waiting.
	Full bool `json:"full,omitempty"`
}

// Status returns where the monitor stands.
func (m *Monitor) Status() *Status { return m.status.Load() }

// Narrow returns the status without the other operators.
func (s Status) Narrow(operators Operators) *Status {
	s.Open = slices.DeleteFunc(slices.Clone(s.Open), func(c OpenCount) bool { return !operators.Include(c.Operator) })
	s.Operators = slices.DeleteFunc(slices.Clone(s.Operators), func(f Figures) bool { return !operators.Include(f.Operator) })
	return &s
}

// Demand returns an error if the log has not admitted one of the operators: a misspelt name would
// otherwise look like a clean record.
func (s Status) Demand(operators Operators) error {
	for _, name := range operators {
		if !slices.ContainsFunc(s.Operators, func(f Figures) bool { return f.Operator == name }) {
			return fmt.Errorf("the log has no operator named %s: check its spelling", name)
		}
	}
	return nil
}

// OpenFindings returns how many findings are open.
func (s Status) OpenFindings() (total int) {
	for _, open := range s.Open {
		total += open.Count
	}
	return total
}

// DisputedFindings returns how many of the open findings are disputed.
func (s Status) DisputedFindings() (total int) {
	for _, open := range s.Open {
		total += open.Disputed
	}
	return total
}

func (m *Monitor) publish() {
	status := &Status{
		Log: m.log.Origin(), Size: max(m.latest.Size, m.view.newest.Size), Replayed: m.tree.Size(),
		AsOf: m.cursor.AsOf.UTC(), CaughtUp: m.health.caughtUp.UTC(), Heartbeat: m.config.Now(),
		Open: []OpenCount{}, Operators: append([]Figures{}, m.health.census.figures...),
	}
	if m.config.Policy.NeedsWitnesses() {
		status.Cosigned = new(m.cosigned)
	}
	if m.health.problem != nil {
		status.Problem = m.health.problem.Error()
	}
	counts := map[quota]OpenCount{}
	for q, count := range m.quotas {
		both := quota{kind: q.kind, operator: q.operator}
		sum := counts[both]
		sum.Kind, sum.Operator = q.kind, q.operator
		sum.Count += count
		sum.Full = sum.Full || count >= m.config.MaxOpen
		if q.disputed {
			sum.Disputed = count
		}
		if sum.Count > 0 {
			counts[both] = sum
		}
	}
	status.Open = slices.AppendSeq(status.Open, maps.Values(counts))
	slices.SortFunc(status.Open, func(a, b OpenCount) int {
		return cmp.Or(cmp.Compare(a.Operator, b.Operator), cmp.Compare(a.Kind, b.Kind))
	})
	m.status.Store(status)
	if m.config.OnStatus != nil {
		m.config.OnStatus(status)
	}
}
