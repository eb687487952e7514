package client

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/seedlog/seedlog/api"
)

// lane is the jobs of one channel, or of a seed whose channel is not known yet. A lane that cannot move is
// asleep: no round looks at it until something happens to it. So a round costs what it sends, however much is stuck.
type lane struct {
	key       api.Hash
	isChannel bool
	jobs      []*job // by rising id; those that are set aside are in no lane

	// How far packing has come. It goes on from there for a new job, and starts again once the lane is stirred.
	next int64 // no job below this id is left to look at
	head *job  // the first job that does not go

	awakeAt int // its place among the lanes that are awake, or asleep

	// These hold during one packing.
	isVisited bool
	isBusy    bool // what it has done there is void if the packing is
	parcel    *parcel
}

const asleep = -1

func (l *lane) search(id int64) int {
	at, _ := slices.BinarySearchFunc(l.jobs, id, func(j *job, id int64) int { return cmp.Compare(j.id, id) })
	return at
}

// upcoming returns the next job to look at, or nil.
func (l *lane) upcoming() *job {
	if at := l.search(l.next); at < len(l.jobs) {
		return l.jobs[at]
	}
	return nil
}

// lanes holds every lane that has a job. The operator's mu guards it.
type lanes struct {
	byKey map[api.Hash]*lane
	awake awakeLanes
}

// join puts a job in the lane of a key.
func (ls *lanes) join(j *job, key api.Hash, isChannel bool) {
	l := ls.byKey[key]
	if l == nil {
		l = &lane{key: key, isChannel: isChannel, next: j.id, awakeAt: asleep}
		ls.byKey[key] = l
	}
	l.jobs = slices.Insert(l.jobs, l.search(j.id), j)
	j.lane, j.in = key, l
	if j.id < l.next {
		ls.stir(l)
	}
	ls.wake(l)
}

// leave takes a job out of its lane, if it is in one.
func (ls *lanes) leave(j *job) {
	l := j.in
	if l == nil {
		return
	}
	j.in = nil
	if at := l.search(j.id); at < len(l.jobs)/2 { // most leave near the front, so the shorter side moves
		copy(l.jobs[1:], l.jobs[:at])
		l.jobs[0], l.jobs = nil, l.jobs[1:]
	} else {
		l.jobs = slices.Delete(l.jobs, at, at+1)
	}
	if len(l.jobs) > 0 {
		ls.stir(l)
		return
	}
	delete(ls.byKey, l.key)
	ls.sleep(l)
}

// stir has a lane, which may be nil, looked at from its first job on. One that is being packed hears its news on the way.
func (ls *lanes) stir(l *lane) {
	if l == nil || l.isVisited || len(l.jobs) == 0 {
		return
	}
	l.next, l.head = l.jobs[0].id, nil
	ls.wake(l)
}

func (ls *lanes) stirAll() {
	for _, l := range ls.byKey {
		ls.stir(l)
	}
}

func (ls *lanes) wake(l *lane) {
	if l.awakeAt == asleep {
		heap.Push(&ls.awake, l)
	} else {
		heap.Fix(&ls.awake, l.awakeAt)
	}
}

func (ls *lanes) sleep(l *lane) {
	if l.awakeAt != asleep {
		heap.Remove(&ls.awake, l.awakeAt)
	}
}

// oldest returns the oldest job that is left to look at, or nil. Lanes that have none fall asleep.
func (ls *lanes) oldest() *job {
	for len(ls.awake) > 0 {
		l := ls.awake[0]
		switch j := l.upcoming(); {
		case j == nil:
			ls.sleep(l)
		case j.id == l.next:
			return j
		default:
			l.next = j.id
			ls.wake(l)
		}
	}
	return nil
}

// awakeLanes is a heap, with the lane that has the oldest job to look at on top.
type awakeLanes []*lane

func (a awakeLanes) Len() int           { return len(a) }
func (a awakeLanes) Less(i, k int) bool { return a[i].next < a[k].next }

func (a awakeLanes) Swap(i, k int) {
	a[i], a[k] = a[k], a[i]
	a[i].awakeAt, a[k].awakeAt = i, k
}

func (a *awakeLanes) Push(item any) {
	l := item.(*lane)
	l.awakeAt = len(*a)
	*a = append(*a, l)
}

func (a *awakeLanes) Pop() any {
	last := len(*a) - 1
	l := (*a)[last]
	(*a)[last], *a = nil, (*a)[:last]
	l.awakeAt = asleep
	return l
}

// laneFor returns the lane that a job belongs in, by what is known.
func laneFor(j *job, k known) (key api.Hash, isChannel bool) {
	if j.Call == callCommit {
		return j.Channel, true
	}
	seed, found := k.seeds.get(j.Hash)
	switch {
	case found:
		j.isPlaced = j.isPlaced || !k.isCommittedInDraft(j.Hash)
		return seed.channel, true
	case j.isPlaced: // the seed has been forgotten since
		return j.lane, true
	case j.awaitsCommit():
		return j.after.lane, j.after.in.isChannel
	case j.isUnanswered() && j.Channel != api.Hash{}: // the log may well have its seed, so its channel must wait
		return j.Channel, true
	}
	return j.Hash, false
}

// place puts a job that is in no lane in its own.
func (o *Operator) place(j *job) {
	key, isChannel := laneFor(j, o.known)
	o.lanes.join(j, key, isChannel)
}

// stirSeed has the jobs on a seed looked at again, when there is news of it.
func (o *Operator) stirSeed(hash api.Hash) {
	seed, _ := o.expected(hash)
	o.lanes.stir(o.lanes.byKey[hash])
	o.lanes.stir(o.lanes.byKey[seed.channel])
}
