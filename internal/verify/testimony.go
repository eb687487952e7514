package verify

import "slices"

// Record is a bet as one of the player's files lists it.
type Record struct {
	At        Moment
	File, Row int
	IsRepeat  bool // another record tells of the same bet
}

// Order holds the player's files against the order in which the casino had to serve bets. It goes
// step by step: a step is a nonce of a seed, or a seed of a queue.
//
// Each file testifies by itself, so that none can overrule another: its times must not go back, and
// where they leave the order open, its rows must run one way. Clocks differ, so two files are held
// against each other only where one takes over from the other.
type Order struct {
	files             []*follower
	byFile            map[int]*follower
	previous, present []*follower // the files that have the last step, and this one
	steps             int         // that have ended
	excusesMinutes    bool        // a whole minute may be a rounding, even in a file that shows seconds
	isBroken          bool        // it goes back and forth between files whose times cannot be compared
}

// follower is one file's progress through the steps.
type follower struct {
	whole, last, next testimony // of the steps that have ended, the last of those that it has, and the present one
	lastStep, step    int       // counted from 1
	times             sequence
}

// testimony is what one file says of some bets in a row.
type testimony struct {
	file         int
	top, bottom  int
	zoned, local period
	styles       style
	rows, needed direction // of its rows: all, and those whose times leave the order open
	start, end   edge
}

// edge is what a file has of the first or the last bet of some.
type edge uint8

const (
	hasBet edge = 1 << iota
	hasRepeat
)

type direction uint8

const (
	oldestFirst direction = 1 << iota
	newestFirst
	bothWays = oldestFirst | newestFirst
)

// period is the first and the last of some moments. A vague one does not hide an exact one.
type period struct{ first, last Moment }

func (s *period) join(other *period) {
	if other.first.Unix == 0 {
		return
	}
	if s.first.Unix == 0 || other.first.latest() < s.first.latest() {
		s.first = other.first
	}
	if s.last.Unix == 0 || other.last.earliest() > s.last.earliest() {
		s.last = other.last
	}
}

func (t *testimony) join(other *testimony) {
	t.top, t.bottom = min(t.top, other.top), max(t.bottom, other.bottom)
	t.zoned.join(&other.zoned)
	t.local.join(&other.local)
	t.styles |= other.styles
	t.rows |= other.rows
	t.needed |= other.needed
}

// times is for a testimony in one style.
func (t *testimony) times() *period {
	if t.zoned.first.Unix != 0 {
		return &t.zoned
	}
	return &t.local
}

// isShuffled counts every row of a file that mixes styles, as then a bet's time settles nothing about most others.
func (t *testimony) isShuffled() bool {
	return t.needed == bothWays || (t.styles.isMixed() && t.rows == bothWays)
}

// Add takes a record of the present step. The records of one step may be in any order.
func (o *Order) Add(r Record) {
	t := testimony{file: r.File, top: r.Row, bottom: r.Row, styles: r.At.style(), start: hasBet, end: hasBet}
	if r.IsRepeat {
		t.start, t.end = hasBet|hasRepeat, hasBet|hasRepeat
	}
	if r.At.HasZone {
		t.zoned = period{r.At, r.At}
	} else {
		t.local = period{r.At, r.At}
	}
	o.add(&t)
}

func (o *Order) add(t *testimony) {
	f := o.follower(t.file)
	if f.step <= o.steps {
		f.next, f.step, o.present = *t, o.steps+1, append(o.present, f)
		return
	}
	f.next.join(t)
	f.next.start |= t.start
	f.next.end |= t.end
}

func (o *Order) follower(file int) *follower {
	if len(o.previous) > 0 && o.previous[0].whole.file == file {
		return o.previous[0]
	}
	f := o.byFile[file]
	if f == nil {
		if o.byFile == nil {
			o.byFile = map[int]*follower{}
		}
		f = new(follower)
		o.byFile[file], o.files = f, append(o.files, f)
	}
	return f
}

// EndStep returns the files that date a bet of the present step before one of an earlier step.
func (o *Order) EndStep() (outOfStep []int) {
	if len(o.present) == 0 {
		return nil
	}
	if len(o.present) > 1 || !slices.Equal(o.present, o.previous) {
		o.handOver()
	}
	for _, f := range o.present {
		if o.isOutOfStep(f) {
			outOfStep = append(outOfStep, f.next.file)
		}
		if f.lastStep == 0 {
			f.whole = f.next
			if o.steps > 0 {
				f.whole.start = 0
			}
		} else {
			f.followRows()
		}
		f.last, f.lastStep = f.next, f.step
	}
	o.previous, o.present = o.present, o.previous[:0]
	o.steps++
	return outOfStep
}

// handOver holds the files that take over to the times of those that leave off. Where no bet is repeated, all are one record.
func (o *Order) handOver() {
	hasRepeats := slices.ContainsFunc(o.previous, func(f *follower) bool { return f.last.end&hasRepeat != 0 }) ||
		slices.ContainsFunc(o.present, func(f *follower) bool { return f.next.start&hasRepeat != 0 })
	goesOn := func(f *follower) bool {
		return f.lastStep == o.steps && f.last.end != 0 && f.step > o.steps && f.next.start != 0
	}
	var times sequence
	var styles style
	for _, f := range o.previous {
		if f.last.end != 0 && (!hasRepeats || !goesOn(f)) {
			times.join(f.times)
			styles |= f.last.styles
		}
	}
	for _, f := range o.present {
		if f.next.start != 0 && (!hasRepeats || !goesOn(f)) {
			f.times.join(times)
			comesBack := f.lastStep > 0 && !goesOn(f)
			o.isBroken = o.isBroken || (comesBack && styles != 0 && styles&f.next.styles == 0)
		}
	}
}

func (o *Order) isOutOfStep(f *follower) (isOutOfStep bool) {
	for _, times := range [...]period{f.next.zoned, f.next.local} {
		if o.excusesMinutes {
			times.first.HasSeconds, times.last.HasSeconds = false, false
		}
		isOutOfStep = f.times.isOutOfStepWith(&times) || isOutOfStep
	}
	return isOutOfStep
}

func (f *follower) followRows() {
	rows := bothWays
	if f.last.bottom < f.next.top {
		rows = oldestFirst
	} else if f.next.bottom < f.last.top {
		rows = newestFirst
	}
	f.whole.join(&f.next)
	f.whole.rows |= rows
	if f.last.times().last.leavesOrderOpen(f.next.times().first) {
		f.whole.needed |= rows
	}
}

// isOpen reports whether neither the times nor the rows of some file show the order.
func (o *Order) isOpen() bool {
	return o.isBroken || slices.ContainsFunc(o.files, func(f *follower) bool { return f.whole.isShuffled() })
}

func (o *Order) isUndated() bool {
	return !slices.ContainsFunc(o.files, func(f *follower) bool { return f.whole.styles != undated })
}

// testimonies sums up the steps that have ended, as one step of a longer order.
func (o *Order) testimonies() []testimony {
	all := make([]testimony, len(o.files))
	for i, f := range o.files {
		all[i] = f.whole
		if all[i].end = 0; f.lastStep == o.steps {
			all[i].end = f.last.end
		}
	}
	return all
}
