package monitor

// Figures is an operator's record, of all its seeds or of those that it committed in a period. Times
// are by the log's clock, in seconds.
type Figures struct {
	Operator    string `json:"operator"`
	Commitments uint64 `json:"commitments"`
	Revealed    uint64 `json:"revealed"` // a chain counts once it has a link
	// InPart is how many of those are chains that the log does not show to be revealed to their end.
	InPart  uint64 `json:"revealed_in_part"`
	Open    uint64 `json:"open"`    // not revealed, be it due or not
	Overdue uint64 `json:"overdue"` // due, and past the grace period
	Late    uint64 `json:"late"`    // revealed once it was overdue
	Skipped uint64 `json:"skipped"` // not played, while a later seed of its channel was; if not revealed or abandoned, once overdue
	// Unplayed is how many were revealed or abandoned without play, skipped or not. Each closed account leaves one.
	Unplayed uint64 `json:"unplayed"`

	// RevealedShare is the share of all commitments that is revealed in full, or nil without any.
	RevealedShare *float64 `json:"revealed_share"`
	// RevealRate is the share of revealed seeds among those revealed or overdue, or nil with neither.
	// The operator decides what falls due, so it is no measure of what is hidden.
	RevealRate *float64 `json:"reveal_rate"`

	Findings     uint64 `json:"findings"`              // open or closed, but not withdrawn
	OpenFindings uint64 `json:"open_findings"`         // acknowledged or not
	Acknowledged uint64 `json:"acknowledged_findings"` // of the open ones

	// These are rounded down, by at most a tenth.
	ShortTimeToReveal  int64 `json:"p10_seconds_to_reveal"` // from the commit; a tenth of the seeds took no longer
	MedianTimeToReveal int64 `json:"median_seconds_to_reveal"`
	LongTimeToReveal   int64 `json:"p90_seconds_to_reveal"`
	MedianOpenAge      int64 `json:"median_open_seconds"`
	OldestOpenAge      int64 `json:"oldest_open_seconds"`

	History History `json:"-"` // of all its seeds

	// What the census saw, from which over works out any period. It never changes afterwards.
	now     int64
	cohorts []cohort
	arrears map[int64]*arrears // by day
}

// arrears is what stands against an operator now, of one day's seeds.
type arrears struct{ overdue, skipped, findings, acknowledged uint64 }

func (f *Figures) arrearsAt(second int64) *arrears {
	day := dayOf(second)
	if f.arrears[day] == nil {
		f.arrears[day] = &arrears{}
	}
	return f.arrears[day]
}

// over returns the figures of a period from its record, and the count of open seeds that are older.
func (f Figures) over(days Days, r *record, openBefore int64) Figures {
	over := Figures{
		Operator: f.Operator, History: f.History, now: f.now, cohorts: f.cohorts, arrears: f.arrears,
		Commitments: uint64(r.Commitments), Revealed: uint64(r.Revealed), InPart: uint64(r.InPart), Open: uint64(r.open()),
		Late: uint64(r.Late), Skipped: uint64(r.Skipped), Unplayed: uint64(r.Unplayed), Findings: uint64(r.Findings),
		ShortTimeToReveal: r.ToReveal.percentile(10), MedianTimeToReveal: r.ToReveal.percentile(50), LongTimeToReveal: r.ToReveal.percentile(90),
	}
	first, last := days.numbers()
	for day, a := range f.arrears {
		if first <= day && day <= last {
			over.Overdue += a.overdue
			over.Skipped += a.skipped
			over.OpenFindings += a.findings
			over.Acknowledged += a.acknowledged
		}
	}
	if over.Open > 0 {
		youngest := f.now - (last+1)*secondsPerDay // a cohort may reach past the period
		over.OldestOpenAge = max(f.ageOfOpen(openBefore), youngest)
		over.MedianOpenAge = max(f.ageOfOpen(openBefore+r.open()/2), youngest)
	}
	over.RevealedShare = share(over.Revealed-over.InPart, over.Commitments)
	over.RevealRate = share(over.Revealed, over.Revealed+over.Overdue)
	return over
}

// ageOfOpen returns the age of the open seed that has so many older ones.
func (f *Figures) ageOfOpen(older int64) int64 {
	for _, c := range f.cohorts {
		older -= int64(c.Count)
		if older < 0 {
			return max(f.now-c.Last, 0)
		}
	}
	return 0
}

func share(part, whole uint64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
