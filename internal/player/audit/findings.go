package audit

import (
	"cmp"
	"fmt"

	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// seedNotes keeps what one seed has been reported for, so that a fault of many bets is one finding.
type seedNotes struct {
	bets     []int  // in each run, repeats apart
	failed   []bool // for each run
	reported flags
	rival    *uint32 // the first record of a nonce in conflict
}

// addFindings lists what a player should ask the casino about one bet.
func (t *tally) addFindings(s *seed, index uint32, notes *seedNotes) {
	b := t.bets.at(index)
	switch run := s.Runs[b.run]; {
	case b.status != Mismatch:
	case run.ceiling != Mismatch:
		t.addWrongResult(s, index)
	case !notes.failed[b.run]:
		notes.failed[b.run] = true
		t.addFailedCheck(s, run, index)
	}
	if b.is(inConflict) {
		if notes.rival == nil || t.bets.at(*notes.rival).nonce != b.nonce {
			notes.rival = &index
		} else {
			t.addConflict(s, *notes.rival, index)
		}
	}
	unreported := b.flags &^ notes.reported
	notes.reported |= b.flags
	if unreported&outOfStep != 0 {
		t.addLesser(s, index, OutOfStep, func(Bet) string {
			return fmt.Sprintf("It was placed %s, before a bet with a lower nonce.", b.moment())
		})
	}
	if unreported&beyondCount != 0 {
		t.addLesser(s, index, BeyondCount, func(Bet) string {
			return fmt.Sprintf("By the signed count, this seed served %s from nonce %d on, and your records have %d outside that.",
				words.Plural(*s.Served, "bet"), s.opened.Rules.FirstNonce(), s.Beyond)
		})
	}
}

func (t *tally) addFailedCheck(s *seed, run *Run, index uint32) {
	t.FindingCount++
	if len(t.Findings) < maxListed {
		check := run.Checks.Worst()
		reason := fmt.Sprintf("%s This concerns %s.", check.Reason, words.Plural(run.Bets, "record"))
		t.Findings = append(t.Findings, Finding{
			Kind: FailedCheck, Basis: check.Basis, Reason: reason, Next: check.Next, Bet: t.describe(s, index), check: check.Reason,
		})
	}
}

func (t *tally) addWrongResult(s *seed, index uint32) {
	const maxSlips = 20 // looking for one takes a thousand rolls
	t.FindingCount++
	if len(t.Findings) == maxListed {
		return
	}
	bet := t.describe(s, index)
	found := Finding{Kind: WrongResult, Basis: verify.YourRecord, Reason: bet.Reason, Bet: bet}
	if len(t.Findings) < maxSlips {
		found.Next = t.slipOf(s, t.bets.at(index))
	}
	t.Findings = append(t.Findings, found)
}

func (e *examiner) slipOf(s *seed, b *bet) string {
	set := e.compare(s, b).setup
	if set.asMultiplier {
		return ""
	}
	if slip := set.game.Slip(set.replay.Inputs(), b.nonce, e.resultOf(s, b)); slip != "" {
		return "A possible slip: " + slip + "."
	}
	return ""
}

func (t *tally) addConflict(s *seed, first, second uint32) {
	t.addLesser(s, second, Conflict, func(Bet) string {
		other := t.describe(s, first)
		about := cmp.Or(t.disagreement(s, first, second), "what a third record of it says")
		return fmt.Sprintf("Another record (%s:%d) has the same nonce, and they disagree about %s.", other.File, other.Line, about)
	})
}

// addLesser returns the finding, until the next is added, or nil if the list is full.
func (t *tally) addLesser(s *seed, index uint32, kind FindingKind, reason func(Bet) string) *Finding {
	t.FindingCount++
	if len(t.lesser) == maxListed {
		return nil
	}
	bet := t.describe(s, index)
	t.lesser = append(t.lesser, Finding{Kind: kind, Basis: verify.YourRecord, Reason: reason(bet), Bet: bet})
	return &t.lesser[len(t.lesser)-1]
}
