package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// tally is a Report in the making.
type tally struct {
	*Report
	*examiner
	verdict *verify.Tally
	lesser  []Finding // those that make no mismatch

	differences map[verify.Footing]verify.Grade // what a result that differs comes to
	unchecked   map[string]*unchecked           // by their cause's words
	skipped     verify.Skipped
	payouts     verify.Payouts
	details     details
	evenness    evenness
	queues      []*verify.Queued
	turns       []*verify.Turn
}

type unchecked struct {
	cause error
	bets  int
}

func (a *Audit) report(ctx context.Context) (*Report, error) {
	badRows := a.flaws[verify.BadRow]
	r := &Report{
		Format: ReportFormat, Files: len(a.sources), Records: int(a.bets.count) + badRows, Counts: Counts{BadRows: badRows},
		Findings: []Finding{}, Seeds: []*SeedReport{},
		Payouts: Payouts{Short: []Shortfall{}}, Read: a.fileReadings(), Casinos: a.casinos(),
		audit: a, accounts: a.newAccounts(),
	}
	if a.options.Log != nil {
		r.Log = a.options.Log.Origin()
	}
	t := &tally{Report: r, examiner: a.newExaminer(), verdict: a.judge.NewTally(), unchecked: map[string]*unchecked{}, evenness: newEvenness()}
	t.weighResults()
	t.weighPayouts()
	t.countGuesses()
	for _, s := range a.seeds {
		t.addSeed(s)
	}
	t.verdict.AddQueues(t.queues)
	if !a.isExcerpt {
		if err := t.verdict.AddOmitted(ctx, t.turns, a.omitted); err != nil {
			return nil, err
		}
	}
	t.addSeedless()
	r.Findings = append(r.Findings, t.lesser[:min(len(t.lesser), maxListed-len(r.Findings))]...)
	r.Problems, r.Returns = append([]Problem{}, a.problems...), r.accounts.close()
	t.sumUp()
	return r, nil
}

// weighResults has the judge weigh each game's results over all seeds: only together do they show
// whether a difference is the casino's, or comes from the wrong rules or a wrong guess at a layout.
func (t *tally) weighResults() {
	var order []*verify.Results
	sums := map[verify.Footing]*verify.Results{}
	for _, s := range t.seeds {
		for _, results := range s.results {
			sum := sums[results.Footing]
			if sum == nil {
				sum = &verify.Results{Footing: results.Footing, Selected: t.isExcerpt}
				sums[results.Footing], order = sum, append(order, sum)
			}
			if results.Differ > 0 && sum.Differ == 0 {
				t.describeFirstDifference(s, sum)
			}
			sum.Merge(results)
		}
	}
	t.differences = map[verify.Footing]verify.Grade{}
	for _, sum := range order {
		t.differences[sum.Footing] = t.verdict.AddResults(sum).Grade()
	}
}

func (t *tally) describeFirstDifference(s *seed, results *verify.Results) {
	for _, index := range s.bets {
		if b := t.bets.at(index); b.status == Mismatch && s.Runs[b.run].ceiling != Mismatch && t.footingOf(s, b) == results.Footing {
			bet, c := t.describe(s, index), t.compare(s, b)
			results.First = fmt.Sprintf("For %s, %s.", bet, c.setup.replay.Difference(c.outcome, bet.Result))
			results.Hint = t.slipOf(s, b)
			if b.is(assumesPin) && results.Assumed {
				results.PinnedClient = s.pinnedClient
			}
			if t.mayBeOnOtherChain(s, b) {
				results.Hint = t.judge.Word(verify.Advice{Step: verify.GiveForHistory, Input: verify.InputHash})
			}
			return
		}
	}
}

func (t *tally) addSeed(s *seed) {
	t.Seeds = append(t.Seeds, &s.SeedReport)
	t.Missing += s.Missing
	notes := seedNotes{bets: make([]int, len(s.Runs)), failed: make([]bool, len(s.Runs))}
	for _, index := range s.bets {
		b := t.bets.at(index)
		if b.status == Mismatch && s.Runs[b.run].ceiling != Mismatch {
			b.status = t.statusOfDifference(s, b)
		}
		*s.Counts.at(b.status)++
		*t.Counts.at(b.status)++
		if b.status == Repeated {
			if b.is(outOfStep) { // by its own file's times
				t.addFindings(s, index, &notes)
			}
			continue
		}
		notes.bets[b.run]++
		t.accounts.add(s, b)
		if b.status != Verified && b.agreement == verify.NotCompared {
			t.addUnchecked(s, index)
		}
		if b.status == Mismatch || b.is(findingFlags) {
			t.addFindings(s, index, &notes)
		}
		t.addPayout(s, index)
	}
	for i, run := range s.Runs {
		t.verdict.Add(run.Checks, notes.bets[i])
	}
	t.verdict.Add(s.Checks, len(s.bets)-s.Counts.Repeated)
	t.verdict.AddSealing(s.sealing)
	if s.inQueue != nil {
		t.queues = append(t.queues, s.inQueue)
	}
	if s.turn != nil {
		t.turns = append(t.turns, s.turn)
	}
	t.skipped.Merge(s.skipped)
	t.flaws[verify.IdenticalRows] += s.identical
	t.flaws[verify.UnlikeCurrencies] += s.unlikeCurrencies
	t.flaws[verify.DisputedBet] += s.disputed
}

func (t *tally) statusOfDifference(s *seed, b *bet) Status {
	switch footing := t.footingOf(s, b); {
	case t.differences[footing] == verify.GradeFailed:
		return Mismatch
	case footing.Presumed:
		return Unsupported
	}
	return InDoubt
}

func (t *tally) addUnchecked(s *seed, index uint32) {
	b := t.bets.at(index)
	switch cause := t.compare(s, b).cause; {
	case cause == nil:
	case b.status == BadRow:
		t.flaws[verify.BadRow]++
		problem := Problem{File: t.sources[t.sourceOf(index)].name, Line: int(b.line), Cause: cause.Error()}
		if errors.Is(cause, errNoNumber) {
			problem.Next = t.judge.Word(verify.Advice{Step: verify.NameColumn, About: records.Result.String()})
		}
		t.addProblem(problem)
	default:
		if t.unchecked[cause.Error()] == nil {
			if len(t.unchecked) == maxListed {
				return
			}
			t.unchecked[cause.Error()] = &unchecked{cause: cause}
		}
		t.unchecked[cause.Error()].bets++
	}
}

func (t *tally) sumUp() {
	v := t.verdict
	v.Bets = t.Records - t.Counts.Repeated - t.flaws[verify.ForeignGame]
	for _, cause := range slices.Sorted(maps.Keys(t.unchecked)) {
		v.AddUnchecked(t.unchecked[cause].cause, t.unchecked[cause].bets)
	}
	for flaw, count := range t.flaws {
		v.AddFlaw(verify.Flaw(flaw), count)
	}
	t.sumPayouts()
	t.addUnread()
	t.addOdds()
	if len(t.seeds) > 1 { // a casino may skip too few wins under each seed to show there
		v.Add(t.skipped.Checks(), 0)
	}
	if len(t.sources) > 1 && t.skipped.Checks() == nil {
		t.addSkippedInFiles()
	}
	t.judged = v.Bets
	t.Ruling = v.Ruling()
	t.Concerns = v.Concerns()
}
