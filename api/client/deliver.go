package client

import (
	"cmp"
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
)

// maxGuesses bounds the races for a channel's next number that one attempt may lose.
const maxGuesses = 32

// deliver submits a parcel and settles its jobs. The log refuses a note as a whole, so the lanes
// that it did not name go again at once. An error is about the note, and is no job's fault.
func (o *Operator) deliver(p *parcel) error {
	for len(p.plans) > 0 {
		var answer *api.Submitted
		signed, err := o.client.log.Sign(o.ctx, o.signer, p.statements...)
		if err == nil {
			answer, err = o.client.log.Submit(o.ctx, signed)
		}
		if err == nil {
			o.settle(p, answer)
			return nil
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

func (o *Operator) settle(p *parcel, answer *api.Submitted) {
	defer locked(&o.mu)()
	o.progress = time.Now()
	line := 0
	for _, planned := range p.plans {
		j := planned.job
		for i := range planned.statements {
			if s := &planned.statements[i]; s.Kind != api.KindReveal || j.chain != nil { // a forced link is no link
				o.known.learn(s)
			}
		}
		if line += len(planned.statements); !planned.partial {
			o.finish(j, answer.Receipts[answer.ReceiptOf[line-1]], nil)
		}
	}
}

// fault is the log's refusal of one plan.
type fault struct {
	plan
	err       error
	published bool // the plan lacked only its rules, which are logged now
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
		for _, line := range refusal.Lines {
			if at := line.Line - 1 - before; at >= 0 && at < len(planned.statements) {
				own.Add(at, line.Code, line.Cause)
			}
		}
		if before += len(planned.statements); own != nil {
			faults = append(faults, fault{plan: planned, err: own.Err()})
		}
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
			_, err = o.client.Send(o.ctx, o.signer, api.Rules(rules.parsed.Document()))
			outcomes[rules] = err
		}
		if f.published = err == nil; api.HasCode(err, api.CodeRefused) {
			f.err = err
		} else if err != nil {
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
		lostRace := f.guessed && !j.Seq.Given && api.HasCode(f.err, api.CodeSequenceTaken)
		wrongGuess := lostRace || (f.guessed && (api.HasCode(f.err, api.CodeHashTaken) || api.HasCode(f.err, api.CodeOutOfOrder)))
		switch {
		case (f.published || wrongGuess) && j.guesses < maxGuesses:
			j.outdated = wrongGuess
			j.guesses++
		case firstBad[j.lane] == j.id:
			o.refuse(j, f.err, lostRace)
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
