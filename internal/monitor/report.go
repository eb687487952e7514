package monitor

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// quota is what Config.MaxOpen counts by.
type quota struct {
	kind     evidence.Kind
	operator string
}

func (m *Monitor) claim(kind evidence.Kind, entry uint64) evidence.Claim {
	return evidence.Claim{Kind: kind, Log: m.log.Origin(), Entry: entry}
}

func (m *Monitor) now() time.Time { return m.config.Now().UTC().Truncate(time.Millisecond) }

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
	m.quotas[quota{finding.Kind, finding.Operator}]++
}

// accuse opens a finding, unless the check that anyone can run offline refuses its evidence.
func (m *Monitor) accuse(file *evidence.File, cause suspect) error {
	summary, _, err := file.Examine(m.config.Policy)
	if err != nil {
		return fmt.Errorf("the evidence for %s does not hold, so nobody is accused: %w", file.ID, err)
	}
	if file.Kind == evidence.HiddenEntry {
		summary = m.source() + ": " + summary
	}
	return m.raise(file.Claim, cause, summary, file)
}

// raise saves the evidence, and then lets the finding join the next commit.
func (m *Monitor) raise(claim evidence.Claim, cause suspect, summary string, file any) error {
	finding := &Finding{ID: claim.ID(), Claim: claim, Summary: summary, Opened: m.now(), cause: cause}
	finding.Evidence = m.Store.evidencePath(finding.ID)
	text, err := json.MarshalIndent(file, "", "  ")
	if err == nil {
		err = files.Write(finding.Evidence, append(text, '\n'), files.Public)
	}
	if err != nil {
		return fmt.Errorf("saving evidence: %w", err)
	}
	m.remember(finding)
	m.record(*finding)
	return nil
}

func (m *Monitor) close(finding *Finding, format string, args ...any) {
	finding.Closed, finding.Resolution = m.now(), fmt.Sprintf(format, args...)
	delete(m.open, finding.ID)
	m.quotas[quota{finding.Kind, finding.Operator}]--
	m.record(*finding)
}

func (m *Monitor) record(finding Finding) {
	finding.Evidence = filepath.Base(finding.Evidence) // the store adds its own folder when it reads
	m.pending.findings = append(m.pending.findings, &finding)
	m.pending.events = append(m.pending.events, finding.Event())
}

// notify adds a notice to the next commit. Once is its key against repeats, or "".
func (m *Monitor) notify(kind evidence.Kind, about evidence.Claim, once, format string, args ...any) {
	about.Kind, about.Log = kind, m.log.Origin()
	notice := Event{Type: Notice, Time: m.now(), ID: about.ID(), Claim: about, Summary: fmt.Sprintf(format, args...), once: once}
	m.pending.events = append(m.pending.events, notice)
}
