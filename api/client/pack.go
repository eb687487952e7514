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

// packing is one pass over the queue, from its oldest job on. A lane has one parcel at most, so
// parcels can travel side by side and keep every channel's order.
type packing struct {
	planner
	parcels  []*parcel
	packed   []*job
	parcelOf map[api.Hash]*parcel // by lane
	blocked  map[api.Hash]*job    // by lane, its first job that does not go
	askers   []*job
	due      time.Time // when the first waiting job is to be tried again

	// saltsBehind has the seeds with a salt that stays behind in this round.
	saltsBehind map[api.Hash]bool
}

// impassable closes a lane for the rest of a packing.
var impassable = &job{}

var errGivenUp = errors.New("the caller has given up")

// pack plans the jobs that were due at a round's start. If it raises questions, they are to be
// answered and the packing done again: an answer may put an earlier job in a lane. Nothing falls
// due meanwhile, so the questions come to an end.
func (o *Operator) pack(start time.Time, s scope) *packing {
	p := &packing{
		planner: planner{
			known: o.known.draft(), scope: s, questions: newQuestions(), now: start, isLiveSeed: o.isLiveSeed,
			lacksPast: o.lacksPast(), refusals: o.past.refusals,
		},
		parcelOf: map[api.Hash]*parcel{}, blocked: map[api.Hash]*job{}, saltsBehind: map[api.Hash]bool{},
	}
	for j := range o.jobs(s.lastID) {
		if !o.packJob(p, j) || p.questions.count() >= s.maxParcels*api.MaxStatements {
			break
		}
	}
	return p
}

// packJob plans one job, or leaves it behind. It reports whether the parcels have room for more.
func (o *Operator) packJob(p *packing, j *job) bool {
	if j.callers == 0 && j.storage != promised {
		o.finish(j, nil, errGivenUp)
		return true
	}
	hasSeed := p.findLane(j)
	switch {
	case j.state == setAside:
		return true
	case p.revealsOnly && !j.hasRevealToSend():
		p.leaveBehind(j)
		return true
	case !hasSeed || !p.mayGo(j):
		p.block(j)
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
		p.askers = append(p.askers, j)
		p.blocked[j.lane] = impassable
	default:
		o.custody.refused(j, err, outlookOf(err))
		if j.state != done {
			p.block(j)
		}
	}
	return true
}

// hasRevealToSend reports whether a job has a reveal that may go by itself. A rotation's does only
// once its caller has been promised the rest: one who hears of a failure may play on with the seed.
func (j *job) hasRevealToSend() bool {
	return j.Call == callReveal || (j.Call == callRotate && j.storage == promised && !j.revealed)
}

// findLane sets the job's lane. It returns false if an earlier job has yet to commit the job's seed.
func (p *packing) findLane(j *job) bool {
	if j.Call == callCommit {
		j.lane = j.Channel
		return true
	}
	seed, found := p.seeds.get(j.Hash)
	switch {
	case found:
		j.lane = seed.channel
	case j.after != nil && j.after.state != done:
		j.lane = j.after.lane
		return false
	default:
		j.lane = j.Hash
	}
	return true
}

// mayGo reports whether a job's turn has come.
func (p *packing) mayGo(j *job) bool {
	if head := p.blocked[j.lane]; head != nil && !j.mayOvertake(head) && !p.mayRevealPast(head, j) {
		if head.state == parked {
			j.notify() // its caller need not wait for what cannot come
		}
		return false
	}
	switch {
	case j.reveals() && p.isCommittedInDraft(j.Hash):
		return false // a seed that is revealed in the entry of its commit was never sealed
	case j.Call == callRound && p.isCommittedInDraft(j.Hash):
		return false // only the log can say which seed comes before it
	case (j.reveals() || j.startsSalt()) && p.saltsBehind[j.Hash]:
		return false // a seed's first salt counts, and only before its reveal
	case j.state == waiting:
		last, _ := p.tips.get(j.channel())
		hasNews := j.lane != j.retry.lane || last.next > j.retry.nextSeq
		return !p.now.Before(j.retry.dueAt) || (hasNews && j.retry.refusedAt.Before(p.now))
	}
	return j.state == ready
}

// mayOvertake lets a job past a waiting one if it may bring what that lacks. A salt may always pass,
// or it would keep back the rotation that reveals its seed and brings the missing commit.
func (j *job) mayOvertake(head *job) bool {
	mayComeFirst := !j.Seq.Given || !head.Seq.Given || j.Seq.Value < head.Seq.Value
	return head.state == waiting && (j.startsSalt() || (j.commits() && mayComeFirst))
}

func (p *packing) leaveBehind(j *job) {
	if j.Salt != "" {
		p.saltsBehind[j.Hash] = true
	}
}

// block leaves a job behind, and with it the rest of its lane.
func (p *packing) block(j *job) {
	p.leaveBehind(j)
	if p.blocked[j.lane] == nil {
		p.blocked[j.lane] = j
	}
	if at := j.retry.dueAt; j.state == waiting && at.After(p.now) && (p.due.IsZero() || at.Before(p.due)) {
		p.due = at
	}
}

// add puts a plan in its lane's parcel, whole. It returns false once all parcels are full.
func (p *packing) add(planned plan) bool {
	j := planned.job
	into := p.parcelOf[j.lane]
	if into == nil {
		into = p.parcelWithRoom(planned)
	}
	switch {
	case into == nil:
		return false
	case !into.hasRoomFor(planned):
		p.blocked[j.lane] = impassable
		return len(p.parcels) < p.maxParcels || p.parcels[len(p.parcels)-1].hasRoomFor(planned)
	}
	p.parcelOf[j.lane] = into
	p.packed = append(p.packed, j)
	into.add(planned)
	for i := range planned.statements {
		p.learn(&planned.statements[i])
	}
	if planned.partial || j.startsClientSeed() { // either may have more to say before its lane goes on
		p.blocked[j.lane] = impassable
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
