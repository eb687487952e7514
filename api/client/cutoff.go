package client

import (
	"errors"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A durable operator is cut off while a log that it has left does not answer. It then works from its own
// log alone, and only the calls that need the other one wait. A reveal must not: monitors would report its seed.
//
// A caller's sequence number is safe to send as it is. If the channel began in an earlier log, the
// number is too high for the own log, which refuses it.

// silentLogTimeout is how long a log that hangs holds up the sender at each try.
const silentLogTimeout = 2 * time.Second

// mayGoOnWithout reports whether a failure to ask the earlier logs cuts the operator off, and does not stop it.
// An outbox that was filled for one of them has to know first what that log has taken.
func (o *Operator) mayGoOnWithout(failure error) bool {
	_, isDurable := o.custody.(*Durable)
	return isDurable && errors.Is(failure, trust.ErrUnreachable) && o.past.inherited == ""
}

func (p *past) isCutOff() bool { return p.silence != nil }

// explain adds to the reason why a call waits that it may need the silent log.
func (p *past) explain(reason error) error {
	return fmt.Errorf("%w\nthis may only be for want of an earlier log: %s", reason, p.silence.Error())
}

// mayRestOnPast reports whether a refusal may go away once the earlier logs are heard.
func mayRestOnPast(refusal error) bool {
	return outlookOf(refusal) == waiting || api.HasCode(refusal, api.CodeSequenceTaken) || api.HasCode(refusal, api.CodeHashTaken)
}

// planCutOff is plan for an operator that is cut off.
func (p *planner) planCutOff(j *job) (plan, error) {
	planned, err := p.plan(j)
	if err != nil || !j.commits() {
		return planned, err
	}
	numbers, isNumbered := p.numberings.get(j.lane)
	last, _ := p.tips.get(j.lane)
	planned.shift = numbers.shift
	switch {
	case j.Seq.Given && j.Seq.Value < numbers.first:
		return plan{}, trust.ErrNotLogged.Errorf("sequence number %d of this channel is from an earlier log", j.Seq.Value)
	case j.Seq.Given, j.Call == callRotate, last.next > 0:
		return planned, nil
	case !j.attempt.askedPast:
		j.attempt.askedPast, p.questions.tips[j.lane] = true, true
		return plan{}, errAsk
	case isNumbered:
		return planned, nil
	}
	// As its first seed here, this one would pass over those that are in play there.
	return plan{}, trust.ErrNotLogged.Errorf("the log has nothing of this channel, and the call gives no sequence number")
}

// mayRevealPast lets a reveal by a commit that waits for an earlier log, which may be for longer than the seed can.
func (p *planner) mayRevealPast(head, j *job) bool {
	return p.lacksPast && j.Call == callReveal && head.Call == callCommit && head.state == waiting
}
