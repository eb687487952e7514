package client

import (
	"errors"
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
	p.plans, p.statements = append(p.plans, planned), append(p.statements, planned.statements...)
}

// packing is one pass over the queue, from its oldest job on. A lane has one parcel at most, so
// parcels can travel side by side and keep every channel's order.
type packing struct {
	planner
	parcels  []*parcel
	parcelOf map[api.Hash]*parcel
	blocked  map[api.Hash]*job // by the lane's first job that does not go
	askers   []*job
	due      time.Time // when the first held job is to be tried again
}

// impassable closes a lane for the rest of a packing.
var impassable = &job{}

// pack plans the jobs that were due at a round's start, into at most so many parcels. If it raises
// questions, they are to be answered and the packing done again: an answer may put an earlier job
// in a lane. Nothing falls due meanwhile, so the questions come to an end.
func (o *Operator) pack(start time.Time, lastID int64, maxParcels int) *packing {
	p := &packing{
		planner:  planner{o.known.draft(), newQuestions(), start, o.isLiveSeed},
		parcelOf: map[api.Hash]*parcel{}, blocked: map[api.Hash]*job{},
	}
	for element := o.queue.Front(); element != nil && p.questions.count() < maxParcels*api.MaxStatements; {
		j := element.Value.(*job)
		if element = element.Next(); j.id > lastID {
			break
		}
		if j.callers == 0 && !j.accepted {
			o.finish(j, nil, errors.New("the caller has given up"))
			continue
		}
		if !p.mayGo(j) {
			p.block(j)
			continue
		}
		planned, err := p.plan(j)
		if err != nil {
			if errors.Is(err, errAsk) {
				p.askers, p.blocked[j.lane] = append(p.askers, j), impassable
			} else if o.refuse(j, err, false); j.element != nil {
				p.block(j)
			}
		} else if !p.add(planned, maxParcels) {
			break
		}
	}
	return p
}

// mayGo finds a job's lane, and reports whether its turn has come.
func (p *packing) mayGo(j *job) bool {
	if j.Call == callCommit {
		j.lane = j.Channel
	} else if seed, found := p.seeds.get(j.Hash); found {
		j.lane = seed.channel
	} else if j.after != nil && j.after.element != nil {
		j.lane = j.after.lane
		return false
	} else {
		j.lane = j.Hash
	}
	if head := p.blocked[j.lane]; head != nil && !j.maySupply(head) {
		if head.isParked() {
			j.notify()
		}
		return false
	}
	if j.err == nil || j.isParked() {
		return j.err == nil
	}
	last, _ := p.tips.get(j.channel())
	hasNews := j.lane != j.hold.lane || last.next > j.hold.next
	return !p.now.Before(j.hold.retryAt) || (hasNews && j.hold.since.Before(p.now))
}

// maySupply reports whether a job may bring the commit that an earlier one is waiting for.
func (j *job) maySupply(head *job) bool {
	isWaiting := head.err != nil && !head.isParked()
	return isWaiting && j.commits() && (!j.Seq.Given || !head.Seq.Given || j.Seq.Value < head.Seq.Value)
}

func (p *packing) block(j *job) {
	if p.blocked[j.lane] == nil {
		p.blocked[j.lane] = j
	}
	if at := j.hold.retryAt; j.err != nil && at.After(p.now) && (p.due.IsZero() || at.Before(p.due)) {
		p.due = at
	}
}

func (p *packing) newParcel() *parcel {
	if len(p.parcels) == 0 {
		return &parcel{}
	}
	// One is full, so this is likely to fill too.
	return &parcel{plans: make([]plan, 0, len(p.parcels[0].plans)), statements: make([]api.Statement, 0, api.MaxStatements)}
}

// add puts a plan in its lane's parcel, whole. It is false once all parcels are full.
func (p *packing) add(planned plan, maxParcels int) bool {
	lane := planned.job.lane
	hasRoom := func(in *parcel) bool { return len(in.statements)+len(planned.statements) <= api.MaxStatements }
	into := p.parcelOf[lane]
	switch {
	case into != nil && !hasRoom(into):
		p.blocked[lane] = impassable
		return len(p.parcels) < maxParcels || hasRoom(p.parcels[len(p.parcels)-1])
	case into != nil:
	case len(p.parcels) > 0 && hasRoom(p.parcels[len(p.parcels)-1]):
		into = p.parcels[len(p.parcels)-1]
	case len(p.parcels) == maxParcels:
		return false
	default:
		into = p.newParcel()
		p.parcels = append(p.parcels, into)
	}
	p.parcelOf[lane] = into
	into.add(planned)
	for i := range planned.statements {
		p.learn(&planned.statements[i])
	}
	if planned.partial {
		p.blocked[lane] = impassable
	}
	return true
}
