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

// censusShare keeps counting to one part in so many of the monitor's time, unless findings have changed.
const censusShare = 50

// census is the operators' figures: their tallies, and what is overdue.
type census struct {
	figures []Figures
	ended   time.Time
	took    time.Duration
}

func (m *Monitor) takeCensus() {
	began := m.config.Now()
	if c := m.health.census; m.since(c.ended) < censusShare*c.took && !m.hasNewFindings {
		return
	}
	if figures := m.Census(); m.ledger.Err() == nil {
		m.health.census, m.hasNewFindings = census{figures, m.config.Now(), m.since(began)}, false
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
		f := &Figures{Operator: name, History: History{all.Start, all.Step, make([]Period, len(all.Periods))}}
		f.now, f.cohorts, f.arrears = now.Unix(), slices.Clone(counted.Open), map[int64]*arrears{}
		f.History.add(&counted.History)
		byName[name] = f
	}
	m.countArrears(byName)

	var figures []Figures
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		figures = append(figures, byName[name].over(Days{}, &m.tallies[name].record, 0))
	}
	return figures
}

// readDebt returns what the census needs of an owed seed. Later entries may change whether it was
// passed over, so each census reads a few of them again.
func (m *Monitor) readDebt(id ledger.SeedID) debt {
	const rereads = 32
	owed := m.owed[id]
	if owed.committed == 0 || rand.N(len(m.owed)) < rereads {
		seed, _ := m.ledger.Seed(id)
		owed.committed, owed.isSkipped = uint32(m.second(id.Commit().Entry)), seed.Phase == ledger.Retired && seed.Skipped
		m.owed[id] = owed
	}
	return owed
}

// countArrears counts the open findings, their overdue seeds, and the seeds that wait for a place among them.
func (m *Monitor) countArrears(figures map[string]*Figures) {
	counted, disputed := map[ledger.SeedID]bool{}, m.disputeTest()
	countOverdue := func(s suspect, committed int64) {
		operator := m.nameOf(s.Operator)
		if counted[s.Seed] || m.isMoot(s) || disputed(operator, s) {
			return
		}
		counted[s.Seed] = true
		var owed debt
		if s.Kind == unrevealed {
			owed = m.readDebt(s.Seed)
			committed = int64(owed.committed)
		}
		f := figures[operator]
		f.History.at(min(max(s.Detail/1000, f.History.Start.Unix()), f.History.end().Unix()-1)).Overdue++
		f.arrearsAt(committed).overdue++
		if owed.isSkipped {
			f.arrearsAt(committed).skipped++
		}
	}
	for _, finding := range m.open {
		if finding.Operator == "" {
			continue
		}
		day := figures[finding.Operator].arrearsAt(finding.Logged.Unix())
		day.findings++
		if finding.Acknowledged != nil {
			day.acknowledged++
		}
		if finding.Kind == evidence.Unrevealed || finding.Kind == evidence.Withheld {
			countOverdue(finding.cause, finding.Logged.Unix())
		}
	}
	for _, s := range m.suspects {
		if s.Kind == unrevealed && m.isDue(s) && m.isFull(s, false) {
			countOverdue(s, 0)
		}
	}
}
