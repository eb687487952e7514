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

	// Began is when the state took its first checkpoint, if it knows: it cannot notice an earlier fork or rollback.
	Began time.Time `json:"began,omitzero"`
	// IsFresh says that this run had no earlier checkpoint to hold the log to.
	IsFresh       bool   `json:"fresh,omitempty"`
	IsFrozen      bool   `json:"frozen,omitempty"`
	Mirror        bool   `json:"-"` // it keeps one
	MirrorProblem string `json:"mirror_problem,omitempty"`
	EvidenceBytes int64  `json:"evidence_bytes"`

	Open      OpenCounts `json:"open"`
	Operators []Figures  `json:"operators"`       // as of the last census
	Period    Days       `json:"period,omitzero"` // in which their seeds were committed
}

// OpenCount counts the open findings of one kind against an operator, or the log.
type OpenCount struct {
	Kind         evidence.Kind `json:"kind"`
	Operator     string        `json:"operator,omitempty"`
	Count        int           `json:"count"`              // of those that are not acknowledged
	Disputed     int           `json:"disputed,omitempty"` // how many of them
	Acknowledged int           `json:"acknowledged,omitempty"`
	// Full says that they have reached Config.MaxOpen or MaxEvidence, so that more may be waiting.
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

// OpenFindings returns how many findings are open, and not acknowledged.
func (s Status) OpenFindings() int { return s.Open.Sum().Count }

// HasChainsInPart reports whether any operator's figures need ChainNote.
func (s Status) HasChainsInPart() bool {
	return slices.ContainsFunc(s.Operators, func(f Figures) bool { return f.InPart > 0 })
}

// OpenCounts is those of several kinds, operators or logs.
type OpenCounts []OpenCount

// Sum adds them up. It is Full if any is.
func (all OpenCounts) Sum() (sum OpenCount) {
	for _, c := range all {
		sum.Count += c.Count
		sum.Disputed += c.Disputed
		sum.Acknowledged += c.Acknowledged
		sum.Full = sum.Full || c.Full
	}
	return sum
}

func (m *Monitor) publish() {
	status := &Status{
		Log: m.log.Origin(), Size: max(m.latest.Size, m.view.newest.Size), Replayed: m.tree.Size(),
		AsOf: m.cursor.AsOf.UTC(), CaughtUp: m.health.caughtUp.UTC(), Heartbeat: m.config.Now(),
		Began: m.cursor.Began, IsFresh: m.isFresh, IsFrozen: m.freezes.IsFrozen(), Mirror: m.config.Mirror != "", EvidenceBytes: m.locker.total,
		Open: OpenCounts{}, Operators: append([]Figures{}, m.health.census.figures...),
	}
	if m.config.Policy.NeedsWitnesses() {
		status.Cosigned = new(m.cosigned)
	}
	if m.health.problem != nil {
		status.Problem = m.health.problem.Error()
	}
	if m.health.mirrorProblem != nil {
		status.MirrorProblem = m.health.mirrorProblem.Error()
	}
	counts := map[quota]OpenCount{}
	for q, count := range m.quotas {
		both := quota{kind: q.kind, operator: q.operator}
		sum := counts[both]
		sum.Kind, sum.Operator = q.kind, q.operator
		sum.Count += count - m.acknowledged[q]
		sum.Acknowledged += m.acknowledged[q]
		sum.Full = sum.Full || m.hasNoPlace(q)
		if q.disputed {
			sum.Disputed = count - m.acknowledged[q]
		}
		if sum.Count+sum.Acknowledged > 0 {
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

// Statuses is where the monitors of several logs stand.
type Statuses []*Status

// Open returns the counts of open findings in all logs.
func (all Statuses) Open() OpenCounts {
	open := OpenCounts{}
	for _, status := range all {
		open = append(open, status.Open...)
	}
	return open
}

// Operators returns the names that any of the logs has admitted, in order.
func (all Statuses) Operators() []string {
	names := map[string]bool{}
	for _, status := range all {
		for _, figures := range status.Operators {
			names[figures.Operator] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Demand returns an error if no log has admitted one of the operators: a misspelt name would
// otherwise look like a clean record.
func (all Statuses) Demand(operators Operators) error {
	known := all.Operators()
	for _, name := range operators {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the log has no operator named %s: check its spelling", name)
		}
	}
	return nil
}
