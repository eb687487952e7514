package client

import (
	"errors"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
)

// parcel is the plans that go in one note. No statement about a seed reaches a 64th of
// api.MaxNoteSize, so only their number limits it.
type parcel struct {
	plans      []plan
	statements []api.Statement
	err        error
}

func (p *parcel) add(planned plan) {
	p.plans = append(p.plans, planned)
	for _, s := range planned.statements {
		if s.Kind == api.KindCommit {
			s.Seq -= planned.shift
		}
		p.statements = append(p.statements, s)
	}
}

func (p *parcel) hasRoomFor(planned plan) bool {
	return len(p.statements)+len(planned.statements) <= api.MaxStatements
}

// packing is one pass over the lanes that are awake, from their oldest job on. A lane has one parcel at
// most, so parcels can travel side by side and keep every channel's order.
type packing struct {
	planner
	parcels []*parcel
	packed  []*job
	askers  []asker
	visited []*lane
}

// impassable is the head of a lane that is closed for the rest of a packing.
var impassable = &job{}

// pack plans the jobs that were due at a round's start. If it raises questions, they are to be
// answered and the packing done again: an answer may put an earlier job in a lane. Nothing falls
// due meanwhile, so the questions come to an end.
func (o *Operator) pack(start time.Time, s scope) *packing {
	p := &packing{planner: planner{
		known: o.known.draft(), scope: s, questions: newQuestions(), now: start, isLiveSeed: o.isLiveSeed, lacksPast: o.lacksPast(),
	}}
	for hasRoom := true; hasRoom && len(p.askers) < s.maxParcels*api.MaxStatements; {
		j := o.lanes.oldest()
		if j == nil || j.id > s.lastID {
			break
		}
		hasRoom = o.packJob(p, j)
	}
	for _, j := range p.packed {
		j.isPacked = false
	}
	for _, l := range p.visited {
		l.isVisited, l.parcel = false, nil
		if l.isBusy {
			l.isBusy = false
			o.lanes.stir(l)
		}
	}
	return p
}

// packJob plans one job, or leaves it behind. It reports whether the parcels have room for more.
func (o *Operator) packJob(p *packing, j *job) (hasRoom bool) {
	l := j.in
	if !l.isVisited {
		l.isVisited, p.visited = true, append(p.visited, l)
	}
	l.next = j.id + 1
	o.lanes.wake(l)
	switch {
	case p.revealsOnly && !j.hasRevealToSend():
		return true
	case l.head != nil && !p.mayPass(l.head, j):
		o.keepBehind(l.head, j)
		return true
	case j.isUnwanted():
		o.finish(j, nil, errGivenUp)
		return true
	case o.move(p, j):
		return true
	case !o.mayGo(p, j):
		l.block(j)
		return true
	}
	planJob := p.plan
	if o.past.logs != nil {
		planJob = p.planMoved
	} else if o.past.isCutOff() {
		planJob = p.planCutOff
	}
	planned, err := planJob(j)
	switch {
	case err == nil:
		return p.add(planned)
	case errors.Is(err, errAsk):
		p.askers = append(p.askers, asker{j, p.questions})
		j.state, l.head, p.questions = asking, j, newQuestions()
	default:
		o.custody.refused(j, err, outlookOf(err))
		if j.in != nil {
			l.block(j)
		}
	}
	return true
}

// block leaves a job behind, and with it the rest of its lane.
func (l *lane) block(j *job) {
	if l.head == nil {
		l.head = j
	}
}

// keepBehind passes over a job that may not pass its lane's head, and the rest of the lane if no job may.
func (o *Operator) keepBehind(head, j *job) {
	switch head.state {
	case parked:
		j.notify() // its caller need not wait for what cannot come
	case waiting:
	default:
		o.lanes.sleep(j.in)
	}
}

// hasRevealToSend reports whether a job has a reveal that may go by itself. A rotation's does only
// once its caller has been promised the rest: one who hears of a failure may play on with the seed.
func (j *job) hasRevealToSend() bool {
	return j.Call == callReveal || (j.Call == callRotate && j.storage == promised && !j.revealed)
}

// move takes a job to the lane that it has turned out to belong in, where its turn comes next. It is false if the job stays.
func (o *Operator) move(p *packing, j *job) bool {
	key, isChannel := laneFor(j, p.known)
	if key == j.lane {
		return false
	}
	o.lanes.leave(j)
	o.lanes.join(j, key, isChannel)
	j.in.next = min(j.in.next, j.id)
	o.lanes.wake(j.in)
	return true
}

// mayGo reports whether a job's turn has come, if its lane lets it.
func (o *Operator) mayGo(p *packing, j *job) bool {
	_, hasSeed := p.seeds.get(j.Hash)
	switch {
	case !hasSeed && j.awaitsCommit():
		return false
	case j.reveals() && p.isCommittedInDraft(j.Hash):
		return false // a seed that is revealed in the entry of its commit was never sealed
	case j.Call == callRound && p.isCommittedInDraft(j.Hash):
		return false // only the log can say which seed comes before it
	case (j.reveals() || j.startsSalt()) && o.hasSaltBehind(j):
		return false // a seed's first salt counts, and only before its reveal
	case j.state == waiting:
		last, _ := p.tips.get(j.channel())
		hasNews := (j.lane != j.retry.lane || last.next > j.retry.nextSeq) && !j.isUnanswered()
		return !p.now.Before(j.retry.dueAt) || (hasNews && j.retry.refusedAt.Before(p.now))
	}
	return j.state == ready
}

// hasSaltBehind reports whether an earlier job has a salt for the job's seed, and stays behind in this round.
func (o *Operator) hasSaltBehind(j *job) bool {
	return slices.ContainsFunc(o.salts[j.Hash], func(salt *job) bool { return salt.id < j.id && !salt.isPacked && salt.state != setAside })
}

func (p *packing) mayPass(head, j *job) bool { return j.mayOvertake(head) || p.mayRevealPast(head, j) }

// mayOvertake lets a job past a waiting one if it may bring what that lacks. A salt may always pass,
// or it would keep back the rotation that reveals its seed and brings the missing commit.
func (j *job) mayOvertake(head *job) bool {
	mayComeFirst := !j.Seq.Given || !head.Seq.Given || j.Seq.Value < head.Seq.Value
	return head.state == waiting && (j.startsSalt() || (j.commits() && mayComeFirst)) && !head.isUnanswered()
}

// add puts a plan in its lane's parcel, whole. It returns false once all parcels are full.
func (p *packing) add(planned plan) bool {
	j, l := planned.job, planned.job.in
	l.isBusy = true
	if l.parcel == nil {
		l.parcel = p.parcelWithRoom(planned)
	}
	switch {
	case l.parcel == nil:
		return false
	case !l.parcel.hasRoomFor(planned):
		l.head = impassable
		return len(p.parcels) < p.maxParcels || p.parcels[len(p.parcels)-1].hasRoomFor(planned)
	}
	j.isPacked, p.packed = true, append(p.packed, j)
	l.parcel.add(planned)
	for i := range planned.statements {
		p.learn(&planned.statements[i])
	}
	if planned.partial || j.startsClientSeed() { // either may have more to say before its lane goes on
		l.head = impassable
	}
	return true
}

// parcelWithRoom returns the last parcel or a new one, or nil if there may be no more.
func (p *packing) parcelWithRoom(planned plan) *parcel {
	count := len(p.parcels)
	switch {
	case count > 0 && p.parcels[count-1].hasRoomFor(planned):
		return p.parcels[count-1]
	case count == p.maxParcels:
		return nil
	}
	fresh := &parcel{}
	if count > 0 { // one is full, so this is likely to fill too
		fresh.plans = make([]plan, 0, len(p.parcels[0].plans))
		fresh.statements = make([]api.Statement, 0, api.MaxStatements)
	}
	p.parcels = append(p.parcels, fresh)
	return fresh
}
