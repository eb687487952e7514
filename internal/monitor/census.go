package monitor

import (
	"math/bits"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

const (
	// periods is the most points that a series over time has.
	periods = 30
	// censusShare keeps counting to one part in so many of the monitor's time.
	censusShare = 50
)

// periodLengths are the steps that a series over time may have, the last one times any power of two.
var periodLengths = []time.Duration{time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour, 7 * 24 * time.Hour}

// Figures is an operator's record. Times are by the log's clock, in seconds.
type Figures struct {
	Operator    string `json:"operator"`
	Commitments uint64 `json:"commitments"`
	Revealed    uint64 `json:"revealed"` // a chain counts once it has a link
	Open        uint64 `json:"open"`     // not revealed, be it due or not
	Overdue     uint64 `json:"overdue"`  // due, and past the grace period
	Skipped     uint64 `json:"skipped"`  // passed over without being played
	// RevealRate is the share of revealed seeds among those revealed or overdue, or nil with neither.
	RevealRate *float64 `json:"reveal_rate"`
	// The medians are rounded down, by at most a sixteenth.
	MedianTimeToReveal int64 `json:"median_seconds_to_reveal"` // from the commit
	MedianOpenAge      int64 `json:"median_open_seconds"`
	OldestOpenAge      int64 `json:"oldest_open_seconds"`

	History History `json:"-"`
}

// History is an operator's record over time, in periods of equal length.
type History struct {
	Start   time.Time
	Step    time.Duration
	Periods []Period
}

// Period counts what happened in a stretch of time.
type Period struct {
	Committed, Revealed uint64
	Overdue             uint64 // seeds that fell due then, and are still not revealed
	SecondsToReveal     int64  // summed over the seeds that were revealed then
}

func (h *History) at(second int64) *Period {
	return &h.Periods[min(max((second-h.Start.Unix())/int64(h.Step.Seconds()), 0), int64(len(h.Periods)-1))]
}

// newHistory covers the time between two moments.
func newHistory(first, last time.Time) History {
	h := History{}
	for i := 0; ; i++ {
		h.Step *= 2
		if i < len(periodLengths) {
			h.Step = periodLengths[i]
		}
		h.Start = first.UTC().Truncate(h.Step)
		if count := int(max(last.Sub(h.Start), 0)/h.Step) + 1; count <= periods {
			h.Periods = make([]Period, count)
			return h
		}
	}
}

// spread counts lengths of time in buckets: exactly below 32 seconds, then 16 for each doubling.
type spread struct {
	buckets [30 * 16]uint64
	total   uint64
}

func (s *spread) add(seconds int64) {
	value := uint32(max(seconds, 0))
	shift := max(bits.Len32(value)-5, 0)
	s.buckets[shift*16+int(value>>shift)]++
	s.total++
}

func (s *spread) median() int64 {
	seen := uint64(0)
	for bucket, count := range s.buckets {
		seen += count
		if 2*seen >= s.total {
			shift := max(bucket/16-1, 0)
			return int64(bucket-shift*16) << shift
		}
	}
	return 0
}

type tally struct {
	Figures
	toReveal, openAge spread
}

// census is the operators' figures. They are counted afresh from the ledger, so none is stored.
type census struct {
	figures []Figures
	ended   time.Time
	took    time.Duration
}

func (m *Monitor) takeCensus() {
	began := time.Now()
	if c := m.health.census; len(m.times) == 0 || began.Sub(c.ended) < censusShare*c.took {
		return
	}
	m.health.census = census{m.Census(), time.Now(), time.Since(began)}
}

// Census counts the figures of every operator now. Status has them too, but renews them less often
// the larger the log is.
func (m *Monitor) Census() []Figures {
	if len(m.times) == 0 {
		return nil
	}
	now := m.cursor.AsOf
	if last := time.Unix(m.times.second(m.tree.Size()-1), 0); last.After(now) {
		now = last
	}
	names := slices.DeleteFunc(m.ledger.Names(), func(name string) bool { return name == api.Registrar })
	tallies := make(map[string]*tally, len(names))
	for _, name := range names {
		tallies[name] = &tally{Figures: Figures{Operator: name, History: newHistory(time.Unix(m.times.second(0), 0), now)}}
	}
	for id := range m.ledger.SeedCount() {
		standing := m.ledger.Standing(ledger.SeedID(id + 1))
		tallies[standing.Operator].count(standing, m.times, now.Unix())
	}
	m.countOverdue(tallies)

	slices.Sort(names)
	figures := make([]Figures, len(names))
	for i, name := range names {
		t := tallies[name]
		t.MedianTimeToReveal, t.MedianOpenAge = t.toReveal.median(), t.openAge.median()
		if owed := t.Revealed + t.Overdue; owed > 0 {
			t.RevealRate = new(float64(t.Revealed) / float64(owed))
		}
		figures[i] = t.Figures
	}
	return figures
}

func (t *tally) count(seed ledger.Standing, times timeline, now int64) {
	committed := times.second(seed.Commit)
	t.Commitments++
	t.History.at(committed).Committed++
	if seed.Skipped {
		t.Skipped++
	}
	if seed.Reveal == 0 {
		t.Open++
		t.openAge.add(now - committed)
		t.OldestOpenAge = max(t.OldestOpenAge, now-committed)
		return
	}
	revealed := times.second(seed.Reveal)
	t.Revealed++
	t.toReveal.add(revealed - committed)
	period := t.History.at(revealed)
	period.Revealed++
	period.SecondsToReveal += max(revealed-committed, 0)
}

// countOverdue counts the seeds of open findings, and those that wait for a place among them.
func (m *Monitor) countOverdue(tallies map[string]*tally) {
	counted, disputed := make([]bool, m.ledger.SeedCount()+1), m.disputeTest()
	count := func(s suspect) {
		if name := m.ledger.OwnerOf(s.Seed); !counted[s.Seed] && !disputed(name, s) {
			counted[s.Seed] = true
			tallies[name].Overdue++
			tallies[name].History.at(s.Detail/1000).Overdue++
		}
	}
	for _, finding := range m.open {
		if finding.Kind == evidence.Unrevealed {
			count(finding.cause)
		}
	}
	for _, s := range m.suspects {
		if s.Kind == unrevealed && m.isDue(s) && m.isHeldBack(s) {
			count(s)
		}
	}
}
