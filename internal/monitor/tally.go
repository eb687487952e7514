package monitor

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
)

// record counts some seeds of one operator: all, or those that it committed on one day. It is stored as JSON.
type record struct {
	Commitments, Revealed  int64
	InPart, Late, Findings int64 // see Figures
	Unplayed, Skipped      int64 // by their own statements
	ToReveal               spread
}

func newRecord() *record { return &record{ToReveal: spread{}} }

func (r *record) open() int64 { return r.Commitments - r.Revealed }

func (r *record) add(other *record) {
	r.Commitments += other.Commitments
	r.Revealed += other.Revealed
	r.InPart += other.InPart
	r.Late += other.Late
	r.Findings += other.Findings
	r.Unplayed += other.Unplayed
	r.Skipped += other.Skipped
	for bucket, count := range other.ToReveal {
		r.ToReveal[bucket] += count
	}
}

// tally is what the replay has counted of one operator's seeds. Its size does not depend on their
// number. It is stored as JSON.
type tally struct {
	record
	Open    []cohort // the oldest first
	History History

	Beacons map[api.Hash]ruledBeacon `json:",omitempty"` // of its rules that have one, by their ids

	newDays map[int64]*record // what the next commit adds to the stored ones
}

func newTally() *tally { return &tally{record: *newRecord(), newDays: map[int64]*record{}} }

// change counts something for all time, and for the day of a Unix second.
func (t *tally) change(second int64, count func(*record)) {
	day := t.newDays[dayOf(second)]
	if day == nil {
		day = newRecord()
		t.newDays[dayOf(second)] = day
	}
	count(&t.record)
	count(day)
}

// count takes in a new statement about one of the operator's seeds, from that Unix second.
func (t *tally) count(outcome *ledger.Outcome, isCommit bool, second int64) {
	committed := int64(outcome.Committed)
	if outcome.Skips != 0 {
		t.change(committed, func(r *record) { r.Unplayed += int64(outcome.Skips) })
	}
	switch {
	case isCommit:
		t.change(committed, func(r *record) { r.Commitments++ })
		t.History.at(committed).Committed++
		i, found := t.cohortOf(committed)
		if !found {
			t.Open = slices.Insert(t.Open, i, cohort{First: committed, Last: committed})
		}
		t.Open[i].Count++
	case outcome.Opened:
		t.change(committed, func(r *record) {
			r.Revealed++
			r.ToReveal.add(second - committed)
			if outcome.IsChain {
				r.InPart++
			}
		})
		period := t.History.at(second)
		period.Revealed++
		period.SecondsToReveal += max(second-committed, 0)
		if i, found := t.cohortOf(committed); found && t.Open[i].Count > 0 {
			t.Open[i].Count--
		}
	}
}

// cohort counts the open seeds that were committed from one Unix second to another.
type cohort struct {
	First, Last int64
	Count       uint64
}

func (t *tally) cohortOf(second int64) (place int, found bool) {
	place, _ = slices.BinarySearchFunc(t.Open, second, func(c cohort, second int64) int { return cmp.Compare(c.Last, second) })
	return place, place < len(t.Open) && t.Open[place].First <= second
}

// compact joins cohorts for as long as each spans at most a thirty-second of its age.
func (t *tally) compact(now int64) {
	kept := t.Open[:0]
	for _, c := range t.Open {
		switch last := len(kept) - 1; {
		case c.Count == 0:
		case last >= 0 && 32*(c.Last-kept[last].First) <= now-c.Last:
			kept[last].Last, kept[last].Count = c.Last, kept[last].Count+c.Count
		default:
			kept = append(kept, c)
		}
	}
	t.Open = kept
}

// spread counts lengths of time by buckets: exactly below 32 seconds, then 16 for each doubling.
type spread map[int]uint64

func (s spread) add(seconds int64) {
	value := uint32(max(seconds, 0))
	shift := max(bits.Len32(value)-5, 0)
	s[shift*16+int(value>>shift)]++
}

func (s spread) percentile(percent uint64) int64 {
	total, seen := uint64(0), uint64(0)
	for _, count := range s {
		total += count
	}
	for _, bucket := range slices.Sorted(maps.Keys(s)) {
		seen += s[bucket]
		if 100*seen >= percent*total {
			shift := max(bucket/16-1, 0)
			return int64(bucket-shift*16) << shift
		}
	}
	return 0
}

// periods is the most points that a series over time has.
const periods = 30

// periodLengths are the steps that a series over time may have, the last one times any power of
// two. Each is a multiple of the one before, so short periods add up to longer ones.
var periodLengths = []time.Duration{time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour, 7 * 24 * time.Hour}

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

func (h *History) end() time.Time { return h.Start.Add(h.Step * time.Duration(len(h.Periods))) }

// at returns the period of a Unix second, and widens the history if need be.
func (h *History) at(second int64) *Period {
	if moment := time.Unix(second, 0); h.Periods == nil || moment.Before(h.Start) || !moment.Before(h.end()) {
		first, last := moment, moment
		if h.Periods != nil {
			first, last = earlier(moment, h.Start), verify.Latest(moment, h.end().Add(-time.Second))
		}
		wider := newHistory(first, last, h.Step)
		wider.add(h)
		*h = wider
	}
	return &h.Periods[(second-h.Start.Unix())/int64(h.Step/time.Second)]
}

// newHistory covers the time between two moments, in periods of at least that length.
func newHistory(first, last time.Time, least time.Duration) (h History) {
	for i := 0; h.Periods == nil; i++ {
		h.Step *= 2
		if i < len(periodLengths) {
			h.Step = periodLengths[i]
		}
		h.Start = first.UTC().Truncate(h.Step)
		if count := int(max(last.Sub(h.Start), 0)/h.Step) + 1; count <= periods && h.Step >= least {
			h.Periods = make([]Period, count)
		}
	}
	return h
}

// add takes in a history whose periods are no longer.
func (h *History) add(other *History) {
	for i, period := range other.Periods {
		sum := h.at(other.Start.Add(other.Step * time.Duration(i)).Unix())
		sum.Committed += period.Committed
		sum.Revealed += period.Revealed
		sum.SecondsToReveal += period.SecondsToReveal
	}
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
