package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

func (m *Monitor) tallyOf(operator string) *tally {
	counted := m.pending.tallies[operator]
	if counted == nil {
		counted = m.tallies[operator]
		if counted == nil {
			counted = newTally()
		}
		m.tallies[operator], m.pending.tallies[operator] = counted, counted
	}
	return counted
}

// count adds a new statement to the tally of the operator that it is about. It comes before the
// statement is looked at, which forgets that a revealed seed was owed.
func (r *replayer) count(batch *ledger.Batch, line int, outcome *ledger.Outcome, taken int64) {
	switch s := &batch.Note.Statements[line]; {
	case s.IsAboutSeed():
		r.tallyOf(batch.Note.Signer).count(outcome, s.Kind == api.KindCommit, batch.Time.Unix())
		if outcome.Opened && r.isLate(batch.Note.Signer, outcome.Seed, taken) {
			r.countLate(batch.Note.Signer, outcome.Seed)
		}
	case s.Kind == api.KindAdmit && s.Key.Name != api.Registrar:
		r.tallyOf(s.Key.Name)
	}
}

// isLate reports whether a seed that is revealed at that Unix millisecond was overdue. That need not
// have been a finding: the monitor may have been away, or had no place for it.
func (r *replayer) isLate(name string, seed ledger.SeedID, taken int64) bool {
	owed, grace := r.owed[seed], r.config.Grace.Milliseconds()
	s := suspect{Kind: unrevealed, Operator: r.at.Operator, Seed: seed}
	if owed.since == 0 || taken-owed.since < grace || r.isMoot(s) {
		return false
	}
	operator, _ := r.ledger.Operator(name)
	if key, _ := operator.Key(owed.keyID); key.Contested || key.Disputes(uint64(owed.entry)) {
		return false
	}
	r.freezes = r.ledger.Freezes()
	finding := r.open[r.claimOf(s).ID()]
	return r.surelyOpenTime(owed.since, taken) > grace || (finding != nil && !finding.isWellAfter(time.UnixMilli(taken)))
}

func (m *Monitor) countLate(operator string, seed ledger.SeedID) {
	m.tallyOf(operator).change(m.second(seed.Commit().Entry), func(r *record) { r.Late++ })
}

// countWholeChains counts the chains that an entry's links leave revealed to their end.
func (r *replayer) countWholeChains(note *api.Note, index uint64, lines []ledger.Outcome) {
	var chains []ledger.SeedID
	for line, outcome := range lines {
		if !outcome.IsChain || note.Statements[line].Kind != api.KindReveal {
			continue
		}
		chains = append(chains, outcome.Seed)
		if outcome.Opened {
			chains = append(chains, cmp.Or(r.ledger.Beside(outcome.Seed, -1), outcome.Seed))
		}
	}
	slices.Sort(chains)
	for _, chain := range slices.Compact(chains) {
		if r.ledger.IsChainWhole(chain) && !r.archive.Ledger.View(index).IsChainWhole(chain) {
			r.tallyOf(note.Signer).change(r.second(chain.Commit().Entry), func(r *record) { r.InPart-- })
		}
	}
}

// countSkipped counts the seeds that an entry shows to be passed over, and takes off those that it shows to be played after all.
func (r *replayer) countSkipped(note *api.Note, index uint64, lines []ledger.Outcome) {
	var seeds []ledger.SeedID
	for i := range lines {
		if lines[i].Skips != 0 {
			seeds = append(seeds, lines[i].Seed)
		}
		if lines[i].MayPass {
			seeds = r.ledger.AppendSkippedBefore(seeds, lines[i].Seed)
		}
	}
	slices.Sort(seeds)
	for _, seed := range slices.Compact(seeds) {
		is, was := r.ledger.IsPassedOver(seed), r.archive.Ledger.View(index).IsPassedOver(seed)
		if is == was {
			continue
		}
		count := int64(1)
		if was {
			count = -1
		}
		r.tallyOf(note.Signer).change(r.second(seed.Commit().Entry), func(r *record) { r.Skipped += count })
	}
}

// countFinding adds a finding to its operator's record, or with -1 takes it off.
func (m *Monitor) countFinding(finding *Finding, count int64) {
	if finding.Operator != "" {
		m.tallyOf(finding.Operator).change(finding.Logged.Unix(), func(r *record) { r.Findings += count })
	}
}
