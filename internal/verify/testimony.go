package verify

import "slices"

// Record is a bet as one of the player's files lists it.
type Record struct {
	At        Moment
	File, Row int
}

// Order holds the player's files against the order in which the casino had to serve bets. It goes
// step by step: a step is a nonce of a seed, or a seed of a queue.
//
// Each file testifies by itself, so that none can overrule another. Two of its bets in a row are out of step,
// settled by their times, or else open, and then all its rows must run one way. Each two files are also held
// against each other, whatever a third says. Clocks differ, so that stops at a bet which both of them date.
type Order struct {
	files   []*follower
	byFile  map[int]*follower
	present []*follower // the files that have this step
	recent  []*follower // those that had the last steps, the latest last
	earlier sequence    // the times of all others
	end     int         // the last place of the steps that have ended
	isVague bool        // some times neither show the order nor contradict it, and no rows make up for that
}

// maxRecent keeps an archive of many files from taking quadratic time.
const maxRecent = 64

// follower is one file's progress through the steps.
type follower struct {
	whole, last, next testimony // of the steps that have ended, the last of those that it has, and the present one if any
	times             sequence
}

// testimony is what one file says of some bets in a row.
type testimony struct {
	file         int
	top, bottom  int
	zoned, local period
	styles       style
	rows         direction
	needsRows    bool   // some of its times leave the order open
	bets, dated  places // all, and those that have a time of day
}

// places are the first and the last of some nonces in an order, counted from 1. Both are 0 for none.
type places struct{ first, last int }

func (p *places) join(other places) {
	if p.first == 0 || (other.first != 0 && other.first < p.first) {
		p.first = other.first
	}
	p.last = max(p.last, other.last)
}

func (p places) after(end int) places {
	if p.first == 0 {
		return p
	}
	return places{end + p.first, end + p.last}
}

func (p places) beginBy(place int) bool { return p.first != 0 && p.first <= place }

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
	t.needsRows = t.needsRows || other.needsRows
	t.bets.join(other.bets)
	t.dated.join(other.dated)
}

// times is for a testimony in one style.
func (t *testimony) times() *period {
	if t.zoned.first.Unix != 0 {
		return &t.zoned
	}
	return &t.local
}

// isShuffled reports whether a file needs its rows to show the order, and they do not. One that mixes styles
// does, as then a bet's time settles nothing about most others.
func (t *testimony) isShuffled() bool {
	return (t.needsRows || t.styles.isMixed()) && t.rows == bothWays
}

// Add takes a record of the present step. The records of one step may be in any order.
func (o *Order) Add(r Record) {
	t := testimony{file: r.File, top: r.Row, bottom: r.Row, styles: r.At.style(), bets: places{1, 1}}
	if t.styles&(undated|byDay) == 0 {
		t.dated = t.bets
	}
	if r.At.HasZone {
		t.zoned = period{r.At, r.At}
	} else {
		t.local = period{r.At, r.At}
	}
	o.add(t)
}

func (o *Order) add(t testimony) {
	t.bets, t.dated = t.bets.after(o.end), t.dated.after(o.end)
	if f := o.follower(t.file); f.next.bets.first == 0 {
		f.next, o.present = t, append(o.present, f)
	} else {
		f.next.join(&t)
	}
}

func (o *Order) follower(file int) *follower {
	if n := len(o.recent); n > 0 && o.recent[n-1].whole.file == file {
		return o.recent[n-1]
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
	for _, f := range o.present {
		if o.isOutOfStepWithOthers(f) {
			outOfStep = append(outOfStep, f.next.file)
		}
	}
	for _, f := range o.present {
		if o.isOutOfStep(&f.times, &f.next) && !slices.Contains(outOfStep, f.next.file) {
			outOfStep = append(outOfStep, f.next.file)
		}
		o.end = max(o.end, f.next.bets.last)
		f.endStep()
		o.remember(f)
	}
	o.present = o.present[:0]
	return outOfStep
}

// isOutOfStepWithOthers holds a file's next bets against each file that has had a bet since it last dated one.
func (o *Order) isOutOfStepWithOthers(f *follower) (isOutOfStep bool) {
	if f.whole.dated.last == o.end || len(o.files) == 1 {
		return false
	}
	earlier := o.earlier
	isOutOfStep = o.isOutOfStep(&earlier, &f.next)
	for _, other := range o.recent {
		if other == f || other.whole.bets.last <= f.whole.dated.last {
			continue
		}
		comesBack := f.whole.bets.last != 0 && f.whole.bets.last < other.whole.bets.last && !other.next.bets.beginBy(f.next.bets.first)
		o.isVague = o.isVague || (comesBack && other.last.styles&f.next.styles == 0)
		if times := other.times; !other.next.dated.beginBy(max(f.next.dated.first, f.next.bets.first)) {
			isOutOfStep = o.isOutOfStep(&times, &f.next) || isOutOfStep
			if times.wentBack && f.times.local == 0 { // summer time ends only once
				f.times.wentBack = true
			}
		}
	}
	return isOutOfStep
}

func (o *Order) isOutOfStep(times *sequence, next *testimony) bool {
	byZoned, byLocal := times.isOutOfStepWith(&next.zoned), times.isOutOfStepWith(&next.local)
	o.isVague = o.isVague || times.needsRounding
	return byZoned || byLocal
}

func (o *Order) remember(f *follower) {
	if n := len(o.recent); n > 0 && o.recent[n-1] == f {
		return
	}
	o.recent = append(slices.DeleteFunc(o.recent, func(other *follower) bool { return other == f }), f)
	if len(o.recent) > maxRecent {
		o.earlier.join(o.recent[0].times)
		o.recent = o.recent[1:]
	}
}

func (f *follower) endStep() {
	if f.whole.bets.first == 0 {
		f.whole = f.next
	} else {
		f.followRows()
	}
	f.last = f.next
	f.next.bets, f.next.dated = places{}, places{}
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
	f.whole.needsRows = f.whole.needsRows || f.last.times().last.leavesOrderOpen(f.next.times().first)
}

// isOpen reports whether neither the times nor the rows of some file show the order.
func (o *Order) isOpen() bool {
	return o.isVague || slices.ContainsFunc(o.files, func(f *follower) bool { return f.whole.isShuffled() })
}

func (o *Order) isUndated() bool {
	return !slices.ContainsFunc(o.files, func(f *follower) bool { return f.whole.styles != undated })
}

// testimonies sums up the steps that have ended, as one step of a longer order.
func (o *Order) testimonies() []testimony {
	all := make([]testimony, len(o.files))
	for i, f := range o.files {
		all[i] = f.whole
	}
	return all
}
