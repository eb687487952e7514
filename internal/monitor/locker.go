package monitor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/platform/files"
)

// leastOpen is how many findings of one kind against one operator get a place however full the
// folder of evidence is, so that one operator's flood hides nothing of another's.
const leastOpen = 3

// locker accounts for the folder of evidence. The files of closed findings stay until their room is needed.
type locker struct {
	sizes            map[string]int64 // by the finding's id
	spare            []string         // the ids that are not open, the first to go in front
	total, spareSize int64
}

// loadLocker needs the open findings.
func (m *Monitor) loadLocker() error {
	m.locker = locker{sizes: map[string]int64{}}
	listed, err := os.ReadDir(m.Store.evidenceFolder())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	written := map[string]int64{}
	for _, file := range listed {
		id, isEvidence := strings.CutSuffix(file.Name(), ".json")
		if info, err := file.Info(); isEvidence && err == nil && findingID.MatchString(id) {
			m.locker.resize(id, info.Size())
			written[id] = info.ModTime().UnixNano()
		}
	}
	for id := range written {
		if m.open[id] == nil {
			m.locker.release(id)
		}
	}
	slices.SortFunc(m.locker.spare, func(a, b string) int { return cmp.Compare(written[a], written[b]) })
	return nil
}

func (l *locker) resize(id string, size int64) {
	l.total += size - l.sizes[id]
	l.sizes[id] = size
}

// release lets a file go when its room is needed. The finding's closing must be committed.
func (l *locker) release(id string) {
	l.spare, l.spareSize = append(l.spare, id), l.spareSize+l.sizes[id]
}

// hold takes back release, for a finding that opens again.
func (l *locker) hold(id string) {
	if l.sizes[id] == 0 {
		return
	}
	if at := slices.Index(l.spare, id); at >= 0 {
		l.spare, l.spareSize = slices.Delete(l.spare, at, at+1), l.spareSize-l.sizes[id]
	}
}

// isLockerFull reports whether the evidence of open findings has reached Config.MaxEvidence.
func (m *Monitor) isLockerFull() bool {
	return m.locker.total-m.locker.spareSize >= m.config.MaxEvidence
}

// trimLocker removes the evidence of closed findings, as far as the bound demands.
func (m *Monitor) trimLocker() error {
	for l := &m.locker; l.total > m.config.MaxEvidence && len(l.spare) > 0; l.spare = l.spare[1:] {
		id := l.spare[0]
		if err := os.Remove(m.Store.evidencePath(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("removing old evidence: %w", err)
		}
		l.total, l.spareSize = l.total-l.sizes[id], l.spareSize-l.sizes[id]
		delete(l.sizes, id)
	}
	return nil
}

// releaseClosed is for after a commit.
func (m *Monitor) releaseClosed() error {
	released := map[string]bool{}
	for _, finding := range m.pending.findings {
		if m.open[finding.ID] == nil && !released[finding.ID] {
			released[finding.ID] = true
			m.locker.release(finding.ID)
		}
	}
	return m.trimLocker()
}

func (m *Monitor) saveEvidence(id string, file any) error {
	if err := m.ledgerError(nil); err != nil {
		return err
	}
	text, err := json.MarshalIndent(file, "", "  ")
	if err == nil {
		text = append(text, '\n')
		err = files.Write(m.Store.evidencePath(id), text, files.Public)
	}
	if err != nil {
		return fmt.Errorf("saving evidence: %w", err)
	}
	m.locker.hold(id)
	m.locker.resize(id, int64(len(text)))
	return m.trimLocker()
}
