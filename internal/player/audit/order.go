package audit

import (
	"slices"

	"github.com/seedlog/seedlog/internal/verify"
)

// followOrder gives the judge the time and the row of each record of a seed. A repeat has its say too.
func (e *examiner) followOrder(s *seed, numbering *verify.Numbering) {
	var unnumbered verify.Order
	var step []verify.Record // of one nonce
	bets := 0
	for n, index := range s.bets {
		b := e.bets.at(index)
		r := verify.Record{At: e.momentOf(b), File: e.sourceOf(index), Row: int(index)}
		bets += count(b.status != Repeated)
		if !b.is(hasNonce) || e.isNonceless(s, b) {
			unnumbered.Add(r)
		} else {
			if len(step) > 0 && step[len(step)-1].File == r.File && (b.status == Repeated || e.bets.at(s.bets[n-1]).status == Repeated) {
				r.Row = step[len(step)-1].Row // pages of an export overlap, so a bet's first row counts
			}
			step = append(step, r)
		}
		if n+1 < len(s.bets) && e.bets.at(s.bets[n+1]).nonce == b.nonce {
			continue
		}
		if files := numbering.Follow(step); len(files) > 0 && s.opened.Rules != nil {
			s.isOutOfStep, s.outOfStepFile = true, files[0]
			for _, r := range step {
				e.bets.at(uint32(r.Row)).setIf(outOfStep, slices.Contains(files, r.File))
			}
		}
		step = step[:0]
	}
	if s.inQueue != nil {
		s.inQueue.Take(bets, numbering, &unnumbered)
	}
}

// learnSeconds tells a bet on the stroke of a minute from a file that lacks the seconds.
func (a *Audit) learnSeconds() {
	for index := range a.bets.count {
		switch at, file := a.bets.at(index).time, &a.sources[a.sourceOf(index)]; {
		case at%60 != 0:
			file.secondsLead++
		case at != 0:
			file.secondsLead--
		}
	}
}

func (a *Audit) momentOf(b *bet) verify.Moment {
	at := b.moment()
	at.HasSeconds = a.sources[a.playOf(b).source].secondsLead > 0
	return at
}
