package monitor

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// quota is what Config.MaxOpen counts by. Disputed findings are counted apart, so that a thief's
// cannot keep the operator's own from being opened.
type quota struct {
	kind     evidence.Kind
	operator string
	disputed bool
}

func (f *Finding) quota() quota { return quota{f.Kind, f.Operator, f.Disputed} }

// hasNoPlace reports whether a further finding has to wait. Those that are acknowledged hold no place.
func (m *Monitor) hasNoPlace(q quota) bool {
	held := m.quotas[q] - m.acknowledged[q]
	return held >= m.config.MaxOpen || (held >= leastOpen && m.isLockerFull())
}

func (m *Monitor) claim(kind evidence.Kind, entry uint64) evidence.Claim {
	return evidence.Claim{Kind: kind, Log: m.log.Origin(), Entry: entry}
}

func (m *Monitor) now() time.Time { return m.config.Now().UTC().Truncate(time.Millisecond) }

// since is for pacing work. A clock that is set back counts as time that has passed, or the work would stop.
func (m *Monitor) since(t time.Time) time.Duration { return m.config.Now().Sub(t).Abs() }

// openOf returns an open finding of that kind about the log, or nil.
func (m *Monitor) openOf(kind evidence.Kind) *Finding {
	if m.quotas[quota{kind: kind}] > 0 {
		for _, finding := range m.open {
			if finding.Kind == kind {
				return finding
			}
		}
	}
	return nil
}

func (m *Monitor) remember(finding *Finding) {
	m.open[finding.ID] = finding
	m.quotas[finding.quota()]++
	m.accused[finding.cause.Seed]++
	if finding.Acknowledged != nil {
		m.acknowledged[finding.quota()]++
	}
	m.hasNewFindings = true
}

func (m *Monitor) forget(finding *Finding) {
	delete(m.open, finding.ID)
	m.quotas[finding.quota()]--
	m.accused[finding.cause.Seed]--
	if m.accused[finding.cause.Seed] == 0 {
		delete(m.accused, finding.cause.Seed)
	}
	if finding.Acknowledged != nil {
		m.acknowledged[finding.quota()]--
	}
	m.hasNewFindings = true
}

// examine runs the check that anyone can run offline.
func (m *Monitor) examine(file *evidence.File) (evidence.Shown, error) {
	shown, err := file.Examine(m.config.Policy, beacons)
	if err != nil {
		return shown, fmt.Errorf("the evidence for %s does not hold, so nobody is accused: %w", file.ID, err)
	}
	return shown, nil
}

// accuse opens a finding, unless examine refuses its evidence.
func (m *Monitor) accuse(file *evidence.File) error {
	shown, err := m.examine(file)
	if err != nil {
		return err
	}
	return m.raise(file.Claim, suspect{}, shown, file)
}

// raise saves the evidence, and then lets the finding join the next commit.
func (m *Monitor) raise(claim evidence.Claim, cause suspect, shown evidence.Shown, file any) error {
	finding := &Finding{ID: claim.ID(), Claim: claim, Evidence: m.Store.evidencePath(claim.ID()), Opened: m.now(), cause: cause}
	finding.takeShown(shown, m.config.Grace)
	m.date(finding)
	if err := m.saveEvidence(finding.ID, file); err != nil {
		return err
	}
	m.remember(finding)
	m.countFinding(finding, 1)
	m.record(*finding)
	return nil
}

func (f *Finding) takeShown(shown evidence.Shown, grace time.Duration) {
	f.Disputed, f.Complete, f.Unwitnessed, f.Summary = shown.Disputed, shown.IsComplete(grace), shown.Unwitnessed, shown.Summary
	f.Harmless = !shown.Wrongdoing && (f.Kind == evidence.RoundLate || f.Kind == evidence.RoundOutOfOrder)
}

func (m *Monitor) date(finding *Finding) {
	if finding.Operator != "" {
		finding.Logged = m.ledger.TimeOf(finding.Entry)
	}
}

// renew gives an open finding newer evidence. That makes an alert only if it puts the finding in
// dispute, takes it out, or shows it to be wrongdoing after all. An acknowledgement was of less, so it then ends.
func (m *Monitor) renew(finding *Finding, shown evidence.Shown, file *evidence.File) error {
	if err := m.saveEvidence(finding.ID, file); err != nil {
		return err
	}
	isChanged := finding.Disputed != shown.Disputed || (finding.Harmless && shown.Wrongdoing)
	m.forget(finding)
	if isChanged {
		finding.Acknowledged = nil
	}
	finding.takeShown(shown, m.config.Grace)
	m.remember(finding)
	if !isChanged {
		m.keep(*finding)
		return nil
	}
	event := m.record(*finding)
	event.Type, event.Time = Changed, m.now()
	return nil
}

func (m *Monitor) close(finding *Finding, format string, args ...any) {
	finding.Closed, finding.Resolution = m.now(), fmt.Sprintf(format, args...)
	m.forget(finding)
	m.record(*finding)
}

// withdraw closes a finding that should not stand against its operator.
func (m *Monitor) withdraw(finding *Finding, format string, args ...any) {
	m.countFinding(finding, -1)
	m.close(finding, withdrawn+format, args...)
}

// record adds a finding to the next commit, and returns the event that goes with it.
func (m *Monitor) record(finding Finding) *Event {
	finding = m.keep(finding)
	m.pending.events = append(m.pending.events, finding.Event())
	return &m.pending.events[len(m.pending.events)-1]
}

// keep adds a finding to the next commit, and returns it as it is stored.
func (m *Monitor) keep(finding Finding) Finding {
	finding.Evidence = filepath.Base(finding.Evidence) // the store adds its own folder when it reads
	finding.Acknowledged = nil                         // it has a column of its own, which another process may write
	m.pending.findings = append(m.pending.findings, &finding)
	return finding
}

// notify adds a notice to the next commit. Once is its key against repeats, or "".
func (m *Monitor) notify(kind evidence.Kind, about evidence.Claim, once, format string, args ...any) {
	about.Kind, about.Log = kind, m.log.Origin()
	notice := Event{Type: Notice, Time: m.now(), ID: about.ID(), Claim: about, Summary: fmt.Sprintf(format, args...), once: once}
	m.pending.events = append(m.pending.events, notice)
}
