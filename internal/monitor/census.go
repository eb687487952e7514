package monitor

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// censusShare keeps counting to one part in so many of the monitor's time.
const censusShare = 50

// Figures is an operator's record. Times are by the log's clock, in seconds.
type Figures struct {
	Operator    string `json:"operator"`
	Commitments uint64 `json:"commitments"`
	Revealed    uint64 `json:"revealed"` // a chain counts once it has a link
	Open        uint64 `json:"open"`     // not revealed, be it due or not
	Overdue     uint64 `json:"overdue"`  // due, and past the grace period
	Skipped     uint64 `json:"skipped"`  // passed over without being played; if not revealed or abandoned, once overdue
	// RevealRate is the share of revealed seeds among those revealed or overdue, or nil with neither.
	RevealRate *float64 `json:"reveal_rate"`
	// These are rounded down, by at most a tenth.
	MedianTimeToReveal int64 `json:"median_seconds_to_reveal"` // from the commit
	MedianOpenAge      int64 `json:"median_open_seconds"`
	OldestOpenAge      int64 `json:"oldest_open_seconds"`

	History History `json:"-"`
}

// census is the operators' figures: their tallies, and what is overdue.
type census struct {
	figures []Figures
	ended   time.Time
	took    time.Duration
}

func (m *Monitor) takeCensus() {
	began := m.config.Now()
	if c := m.health.census; m.since(c.ended) < censusShare*c.took {
		return
	}
	if figures := m.Census(); m.ledger.Err() == nil {
		m.health.census = census{figures, m.config.Now(), m.since(began)}
	}
}

// Census counts the figures of every operator now. Status has them too, but renews them less often
// the more seeds are overdue.
func (m *Monitor) Census() []Figures {
	if m.ledger.Size() == 0 || m.ledger.Size() < m.tree.Size() || m.cursor.IsUpgrading {
		return nil
	}
	now := verify.Latest(m.cursor.AsOf, m.ledger.TimeOf(m.tree.Size()-1))
	start, end, step := m.ledger.TimeOf(0), now, time.Duration(0)
	for _, counted := range m.tallies {
		if h := &counted.History; h.Periods != nil { // a log's clock may have gone back
			start, end, step = earlier(start, h.Start), verify.Latest(end, h.end().Add(-time.Second)), max(step, h.Step)
		}
	}
	all := newHistory(start, end, step) // every operator's has the same periods
	byName := make(map[string]*Figures, len(m.tallies))
	for name, counted := range m.tallies {
		byName[name] = counted.figures(name, now.Unix(), &all)
	}
	m.countOverdue(byName)

	var figures []Figures
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		f := byName[name]
		if owed := f.Revealed + f.Overdue; owed > 0 {
			f.RevealRate = new(float64(f.Revealed) / float64(owed))
		}
		figures = append(figures, *f)
	}
	return figures
}

func (t *tally) figures(name string, now int64, like *History) *Figures {
	f := &Figures{
		Operator: name, Commitments: t.Commitments, Revealed: t.Revealed, Open: t.Commitments - t.Revealed, Skipped: uint64(t.Skipped),
		MedianTimeToReveal: t.ToReveal.median(), History: History{like.Start, like.Step, make([]Period, len(like.Periods))},
	}
	f.History.add(&t.History)
	ages := spread{}
	for _, c := range t.Open {
		if c.Count > 0 {
			ages.add(now-c.Last, c.Count)
			f.OldestOpenAge = max(f.OldestOpenAge, now-c.Last)
		}
	}
	f.MedianOpenAge = ages.median()
	return f
}

// isSkipped reports whether an owed seed was passed over. Later entries may change that, so each
// census reads a few of them again.
func (m *Monitor) isSkipped(id ledger.SeedID) bool {
	const rereads = 32
	owed := m.owed[id]
	if !owed.isRead || rand.N(len(m.owed)) < rereads {
		seed, _ := m.ledger.Seed(id)
		owed.isRead, owed.isSkipped = true, seed.Phase == ledger.Retired && seed.Skipped
		m.owed[id] = owed
	}
	return owed.isSkipped
}

// countOverdue counts the seeds of open findings, and those that wait for a place among them.
func (m *Monitor) countOverdue(figures map[string]*Figures) {
	counted, disputed := map[ledger.SeedID]bool{}, m.disputeTest()
	count := func(s suspect) {
		operator := m.nameOf(s.Operator)
		if counted[s.Seed] || m.isMoot(s) || disputed(operator, s) {
			return
		}
		counted[s.Seed] = true
		f := figures[operator]
		f.Overdue++
		f.History.at(min(max(s.Detail/1000, f.History.Start.Unix()), f.History.end().Unix()-1)).Overdue++
		if m.isSkipped(s.Seed) {
			f.Skipped++
		}
	}
	for _, finding := range m.open {
		if finding.Kind == evidence.Unrevealed {
			count(finding.cause)
		}
	}
	for _, s := range m.suspects {
		if s.Kind == unrevealed && m.isDue(s) && m.isFull(s, false) {
			count(s)
		}
	}
}
