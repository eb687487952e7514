package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// maxGuesses bounds the races for a channel's next number that one attempt may lose.
const maxGuesses = 32

// submit signs statements as one note, and has the log take it.
func (o *Operator) submit(ctx context.Context, statements ...api.Statement) (*api.Submitted, error) {
	signed, err := o.client.log.Sign(ctx, o.signer, statements...)
	if err != nil {
		return nil, err
	}
	answer, err := o.client.log.Submit(ctx, signed)
	if err != nil {
		return nil, err
	}
	o.custody.logged(answer.Receipts)
	if err := o.demandOwnCommits(ctx, signed, statements, answer); err != nil {
		return nil, err
	}
	return answer, o.affirmRepeats(ctx, statements, answer)
}

// deliver submits a parcel and settles its jobs. The log refuses a note as a whole, so the lanes
// that it did not name go again at once. An error is about the note, and is no job's fault.
func (o *Operator) deliver(p *parcel) error {
	for len(p.plans) > 0 {
		answer, err := o.submit(o.ctx, p.statements...)
		if err == nil {
			o.settle(p, answer)
			return nil
		}
		o.noteUnanswered(p)
		if api.HasCode(err, api.CodeClosed) && len(p.plans) > 1 && ledger.OnlyReveals(p.statements) {
			return o.deliverSingly(p) // the key may be revoked, and then cannot repeat a reveal beside new ones
		}
		if api.HasCode(err, api.CodeInternal) { // trouble that any note would meet is answered as unavailable
			return o.isolate(p, err)
		}
		faults := p.faults(err)
		if len(faults) == 0 {
			return err
		}
		if err := o.publishMissing(faults); err != nil {
			return err
		}
		o.blame(p, faults)
	}
	return nil
}

// deliverSingly gives each plan a note of its own. A lane stops at its first job that does not go through.
func (o *Operator) deliverSingly(p *parcel) error {
	stopped := map[api.Hash]bool{}
	for _, planned := range p.plans {
		j := planned.job
		if stopped[j.lane] {
			continue
		}
		var single parcel
		single.add(planned)
		if err := o.deliver(&single); err != nil {
			return err
		}
		o.mu.Lock()
		stopped[j.lane] = j.receipt == nil
		o.mu.Unlock()
	}
	return nil
}

// isolate finds the job that the log fails on, such as the repeat of a call whose entry is damaged.
func (o *Operator) isolate(p *parcel, failure error) error {
	o.mu.Lock()
	for _, planned := range p.plans {
		planned.job.repeat.unsure = true
	}
	if len(p.plans) > 1 {
		o.mu.Unlock()
		return o.deliverSingly(p)
	}
	defer o.mu.Unlock()
	o.custody.refused(p.plans[0].job, fmt.Errorf("%w: %w", errUnanswered, failure), waiting)
	return nil
}

// settle hands out the receipts of a parcel that the log has taken.
func (o *Operator) settle(p *parcel, answer *api.Submitted) {
	defer locked(&o.mu)()
	newest := slices.MaxFunc(answer.Receipts, func(a, b *api.Receipt) int { return cmp.Compare(a.Index, b.Index) })
	o.progress = time.Now()
	o.logSize = max(o.logSize, newest.Index+1)
	lines := 0
	for _, planned := range p.plans {
		j := planned.job
		for i := range planned.statements {
			// A reveal teaches a chain's last link, unless it was forced and is not on its chain.
			if s := &planned.statements[i]; s.Kind != api.KindReveal || j.chain != nil {
				o.known.learn(s)
			} else {
				o.known.learnEnd(s.Hash)
			}
		}
		if j.commits() {
			o.stirSeed(j.Commits)
		}
		lines += len(planned.statements)
		receipt := answer.Receipts[answer.ReceiptOf[lines-1]]
		isRepeat := answer.Logged == 0 || receipt != newest
		j.err, j.wasLogged = nil, isRepeat
		switch {
		case planned.partial:
			j.revealed = j.Call == callRotate
		case isRepeat && j.startsClientSeed():
			j.repeat.answer = receipt
		default:
			o.finish(j, receipt, nil)
		}
	}
}

// fault is the log's refusal of one plan.
type fault struct {
	plan
	err       error
	published bool // the plan lacked only its rules, which are logged now
	noRoom    bool // the log says that its seed has had all the starts that it takes
}

// faults shares out a refusal's lines among the parcel's plans.
func (p *parcel) faults(err error) (faults []fault) {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		return nil
	}
	before := 0
	for _, planned := range p.plans {
		var own api.Refusal
		noRoom := false
		for _, line := range refusal.Lines {
			if at := line.Line - 1 - before; at >= 0 && at < len(planned.statements) {
				own.Add(at, line.Code, line.Cause)
				noRoom = noRoom || (line.Code == api.CodeLimit && planned.statements[at].Kind == api.KindStart)
			}
		}
		if own != nil {
			faults = append(faults, fault{plan: planned, err: own.Err(), noRoom: noRoom})
		}
		before += len(planned.statements)
	}
	return faults
}

// publishMissing logs the rules that refused commits have named.
func (o *Operator) publishMissing(faults []fault) error {
	outcomes := map[*rulesFacts]error{}
	for i := range faults {
		f, rules := &faults[i], faults[i].job.rules
		if rules == nil || !api.HasCode(f.err, api.CodeUnknownRules) {
			continue
		}
		err, tried := outcomes[rules]
		if !tried {
			_, err = o.submit(o.ctx, api.Rules(rules.parsed.Document()))
			outcomes[rules] = err
		}
		switch {
		case err == nil:
			f.published = true
		case api.HasCode(err, api.CodeRefused):
			f.err = err
		default:
			return err
		}
	}
	return nil
}

// blame deals with the plans that the log has named, and takes them out of the parcel along with
// all that follow them in their lanes.
func (o *Operator) blame(p *parcel, faults []fault) {
	defer locked(&o.mu)()
	firstBad := map[api.Hash]int64{} // by lane; a later fault there may only follow from the first
	for _, f := range faults {
		j := f.job
		firstBad[j.lane] = cmp.Or(firstBad[j.lane], j.id)
		if !o.correct(f) && firstBad[j.lane] == j.id {
			o.custody.refused(j, f.err, o.outlookOfFault(f))
		}
	}
	plans := p.plans
	p.plans, p.statements = nil, nil
	for _, planned := range plans {
		if bad, found := firstBad[planned.job.lane]; !found || planned.job.id < bad {
			p.add(planned)
		}
	}
}

// correct prepares a refused job for a better plan, if there may be one.
func (o *Operator) correct(f fault) bool {
	j := f.job
	wrongGuess := f.guessed && (api.HasCode(f.err, api.CodeHashTaken) || api.HasCode(f.err, api.CodeOutOfOrder))
	isNamed := f.guessed && j.Call == callRound && api.HasCode(f.err, api.CodeClosed)
	switch {
	case j.attempt.guesses >= maxGuesses:
		return false
	case f.noRoom && j.Call == callRotate:
		o.logger.Warn("a rotation goes without its start, as the seed has had all the starts that the log takes", "id", j.id)
		j.withoutStart = true
	case wrongGuess, isNamed, f.lostRace(), j.attempt.guesses == 0 && o.mayLackSalt(f):
		j.attempt.outdated = true
	case !f.published:
		return false
	}
	j.attempt.guesses++
	return true
}

// lostRace reports whether another process has taken the sequence number that a plan guessed.
func (f fault) lostRace() bool {
	return f.guessed && !f.job.Seq.Given && api.HasCode(f.err, api.CodeSequenceTaken)
}

// mayLackSalt reports whether a chain's link may have been refused for coming before the salt.
func (o *Operator) mayLackSalt(f fault) bool {
	seed, _ := o.known.seeds.get(f.job.Hash)
	return f.job.chain != nil && seed.link.Position == 0 && api.HasCode(f.err, api.CodeOutOfOrder)
}

func (o *Operator) outlookOfFault(f fault) state {
	switch {
	case f.noRoom && f.job.startsClientSeed(): // a salt that came later could accuse
		return setAside
	case f.lostRace(), o.mayLackSalt(f):
		return waiting
	}
	return outlookOf(f.err)
}

// outlookOf returns the state in which a refused job would be held. The commit that it lacks may be
// in another process's outbox.
func outlookOf(refusal error) state {
	if errors.Is(refusal, ErrNotLogged) || api.HasCode(refusal, api.CodeSequenceGap) || api.HasCode(refusal, api.CodeUnknownSeed) {
		return waiting
	}
	if errors.Is(refusal, ErrTooLate) { // its seed can still be revealed
		return setAside
	}
	if errors.Is(refusal, ErrBadTag) { // the channel is someone else's
		return setAside
	}
	return parked
}
