package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// page is what the templates read. Each page sets its own part.
type page struct {
	Title string
	Root  string // the way up to the home page, so that a proxy may serve it below any path
	Logs  monitor.Statuses
	Days  monitor.Days // of their figures

	Listing listing
	Events  []monitor.Event
	Finding *monitor.Finding
	Refusal string
}

func namesOf(logs monitor.Statuses) string {
	var names []string
	for _, status := range logs {
		names = append(names, status.Log)
	}
	return strings.Join(names, ", ")
}

// HasSeveralLogs says that each log must be named.
func (p page) HasSeveralLogs() bool { return len(p.Logs) > 1 }

// LogNames is for use in a sentence.
func (p page) LogNames() string {
	if p.HasSeveralLogs() {
		return "the logs " + namesOf(p.Logs)
	}
	return "the log " + namesOf(p.Logs)
}

// Open counts the open findings of all logs.
func (p page) Open() monitor.OpenCount { return p.Logs.Open().Sum() }

// IsClean says that nothing is open, and that this means something: every log has been read to its end.
func (p page) IsClean() bool {
	return !slices.ContainsFunc(p.Logs, func(s *monitor.Status) bool { return len(s.Open) > 0 || s.Problem != "" || s.CaughtUp.IsZero() })
}

// AsOf is the time up to which every log has been checked.
func (p page) AsOf() time.Time {
	return slices.MinFunc(p.Logs, func(a, b *monitor.Status) int { return a.AsOf.Compare(b.AsOf) }).AsOf
}

// Replayed counts the entries of all logs.
func (p page) Replayed() (sum uint64) {
	for _, status := range p.Logs {
		sum += status.Replayed
	}
	return sum
}

// Witnessed is for a template that has seen that the policy demands a quorum.
func (p page) Witnessed() (sum uint64) {
	for _, status := range p.Logs {
		sum += *status.Cosigned
	}
	return sum
}

// HasChainsInPart says that the figures need monitor.ChainNote.
func (p page) HasChainsInPart() bool {
	return slices.ContainsFunc(p.Logs, (*monitor.Status).HasChainsInPart)
}

// OperatorPath leads from the home page to an operator's, for the same period.
func (p page) OperatorPath(name string) string {
	return "operators/" + name + listing{Days: p.Days}.query(1)
}

// ScoreboardPath leads from the home page to this page's figures as JSON.
func (p page) ScoreboardPath() string {
	return "scoreboard.json" + listing{Operator: p.Listing.Operator, Days: p.Days}.query(1)
}

// IsLogAccused puts the findings before the figures, which rest on the log.
func (p page) IsLogAccused() bool {
	return slices.ContainsFunc(p.Logs.Open(), func(c monitor.OpenCount) bool { return c.Operator == "" && c.Count > 0 })
}

// group is the open findings against one operator, or the logs.
type group struct {
	Operator string
	Kinds    []kindCount
}

type kindCount struct {
	monitor.OpenCount
	Path string
}

// Groups adds up all logs.
func (p page) Groups() (groups []group) {
	counts := map[string]map[evidence.Kind]monitor.OpenCounts{}
	for _, open := range p.Logs.Open() {
		if counts[open.Operator] == nil {
			counts[open.Operator] = map[evidence.Kind]monitor.OpenCounts{}
		}
		counts[open.Operator][open.Kind] = append(counts[open.Operator][open.Kind], open)
	}
	for _, operator := range slices.Sorted(maps.Keys(counts)) {
		g := group{Operator: operator}
		for _, kind := range slices.Sorted(maps.Keys(counts[operator])) {
			sum := counts[operator][kind].Sum()
			sum.Kind = kind
			g.Kinds = append(g.Kinds, kindCount{sum, listing{Operator: operator, Kind: kind}.Path(1)})
		}
		groups = append(groups, g)
	}
	return groups
}

// ranked puts the operators with the most findings first.
func ranked(operators []monitor.Figures) []monitor.Figures {
	return slices.SortedStableFunc(slices.Values(operators), func(a, b monitor.Figures) int {
		return cmp.Or(cmp.Compare(b.OpenFindings, a.OpenFindings), cmp.Compare(b.Findings, a.Findings))
	})
}
