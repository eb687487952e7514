package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger/archive"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	// maxLapses bounds those that wait to be heard. Further ones count as a part of the last.
	maxLapses = 16
	// A lapse that lasts without a proof is searched again this often, and for this long at most.
	searchEvery = time.Minute
	searchTime  = 30 * time.Second
	// maxDifferences is how many a search tries to prove in one run. Each may take a bundle of entries.
	maxDifferences = 256
	// oldManifest is the age, in entries, from which no log serves a manifest's pages, unless it is its last.
	oldManifest = 4096
)

// lapse is a row of false manifests with no true one between them. A fault stays in every later
// edition, so a lapse gives one finding. It is stored in the cursor.
type lapse struct {
	First, Last uint64 // the manifests' entries
	IsOver      bool   // a true manifest has followed
	// IsExcused says that it follows an entry which the monitor could not take. The monitor's own
	// index may then be the wrong one, so only a proof counts.
	IsExcused bool
	IsHeard   bool
	IsProven  bool
}

// editionAt returns the monitor's own index of the entries before a manifest.
func (m *Monitor) editionAt(ctx context.Context, manifest uint64) (index.Edition, error) {
	if m.edition == nil || m.edition[0].End != manifest {
		edition, err := m.archive.Edition(ctx, manifest)
		if err != nil {
			return nil, err
		}
		m.edition = edition
	}
	return m.edition, nil
}

// checkManifest holds the manifest that is the next entry against the monitor's own.
func (m *Monitor) checkManifest(ctx context.Context, at uint64, logged api.Manifest) error {
	edition, err := m.editionAt(ctx, at)
	if err != nil {
		return err
	}
	last := &lapse{IsOver: true}
	if count := len(m.cursor.Lapses); count > 0 {
		last = &m.cursor.Lapses[count-1]
	}
	switch {
	case slices.Equal(logged, edition.Manifest()):
		m.cursor.Manifest, last.IsOver = at, true
	case !last.IsOver || len(m.cursor.Lapses) == maxLapses:
		last.Last, last.IsOver = at, false
	default:
		m.cursor.Lapses = append(m.cursor.Lapses, lapse{First: at, Last: at, IsExcused: m.cursor.HasPassed})
	}
	return nil
}

// hearLapses gives each lapse its finding, and looks for the proofs that are missing.
func (m *Monitor) hearLapses(ctx context.Context) error {
	for i := range m.cursor.Lapses {
		l := &m.cursor.Lapses[i]
		isSearchDue := !l.IsOver && l.Last != m.searched && m.now().Sub(m.searchedAt).Abs() >= searchEvery
		hasPlace := !m.hasNoPlace(quota{kind: evidence.FalseIndex}) && !m.hasNoPlace(quota{kind: evidence.HiddenEntry})
		if hasPlace && !l.IsProven && (!l.IsHeard || isSearchDue) {
			if err := m.hearLapse(ctx, l); err != nil {
				return err
			}
		}
	}
	m.cursor.Lapses = slices.DeleteFunc(m.cursor.Lapses, func(l lapse) bool { return l.IsOver && l.IsHeard })
	return nil
}

func (m *Monitor) hearLapse(ctx context.Context, l *lapse) error {
	file, err := m.proveFault(ctx, l)
	switch {
	case ctx.Err() != nil || archive.IsDamage(err):
		return cmp.Or(ctx.Err(), err)
	case err == nil:
		m.searched = l.Last
	case m.asksForManifest(): // the log may have moved on, and serves the pages of its last one
		return nil
	}

	onWord := m.claim(evidence.FalseIndex, l.First)
	switch {
	case file != nil:
		err = m.accuseOfFault(file, m.open[onWord.ID()])
	case l.IsHeard || l.IsExcused:
		err = nil
	default:
		if file, err = m.newEvidence(ctx, onWord); err == nil {
			err = m.accuse(file)
		}
		file = nil
	}
	if err == nil {
		l.IsHeard, l.IsProven = true, file != nil
		m.searchedAt, m.pending.cursor = m.now(), true
	}
	return err
}

// accuseOfFault opens a proven finding, in place of the one on the monitor's word, which may be nil.
func (m *Monitor) accuseOfFault(file *evidence.File, onWord *Finding) error {
	shown, err := m.examine(file)
	if err != nil {
		return err
	}
	if onWord != nil && onWord.ID != file.ID {
		m.close(onWord, "Replaced by %s, which proves the fault.", file.ID)
	}
	if finding := m.open[file.ID]; finding != nil {
		return m.renew(finding, shown, file)
	}
	return m.raise(file.Claim, suspect{}, shown, file)
}

// proveFault returns a small proof that a lapse's last manifest is false, or nil. An error says that
// the search could not be finished.
func (m *Monitor) proveFault(ctx context.Context, l *lapse) (*evidence.File, error) {
	manifest, err := m.entry(ctx, l.Last)
	switch {
	case err != nil:
		return nil, err
	case !index.Tiles(manifest.Manifest, l.Last):
		return m.newEvidence(ctx, m.claim(evidence.FalseIndex, l.Last))
	case l.IsOver && m.tree.Size()-l.Last > oldManifest:
		return nil, nil
	case !m.view.live:
		return nil, trust.ErrUnreachable.Errorf("static files have no pages of the index")
	}
	edition, err := m.editionAt(ctx, l.Last)
	if err != nil {
		return nil, err
	}
	fetching, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	inquiry := index.Inquire(edition, manifest.Manifest, func(run int, page uint64) (api.RunProof, error) {
		return m.fetchPage(fetching, l.Last, run, page)
	})

	var first error
	for run := range edition {
		file, err := m.searchRun(ctx, inquiry, run)
		if disorder, isDisorder := errors.AsType[index.DisorderError](err); isDisorder {
			return m.indexEvidence(ctx, m.claim(evidence.FalseIndex, l.Last), disorder.Proof)
		}
		if file != nil || archive.IsDamage(err) {
			return file, err
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

func (m *Monitor) fetchPage(ctx context.Context, manifest uint64, run int, page uint64) (api.RunProof, error) {
	text, err := m.fetch(ctx, fmt.Sprintf("v1/index/%d/%d/%d", manifest, run, page))
	if err != nil {
		return api.RunProof{}, err
	}
	bundle, err := api.ParseBundle(text)
	if err != nil || bundle.Index == nil || run >= len(bundle.Index.Runs) {
		return api.RunProof{}, trust.ErrBadAnswer.Errorf("the answer holds no page of the index")
	}
	return bundle.Index.Runs[run], nil
}

// searchRun returns the evidence for the first of a run's differences that can be proven, or nil.
func (m *Monitor) searchRun(ctx context.Context, inquiry *index.Inquiry, run int) (*evidence.File, error) {
	tried := 0
	for difference, err := range inquiry.Differences(run) {
		if err != nil || tried == maxDifferences {
			return nil, err
		}
		tried++
		var file *evidence.File
		if difference.IsMissing {
			file, err = m.proveMissing(ctx, inquiry, difference.Pair)
		} else {
			file, err = m.proveStray(ctx, inquiry, run, difference)
		}
		if file != nil || (err != nil && !errors.Is(err, errUnreadable)) {
			return file, err
		}
	}
	return nil, nil
}

func (m *Monitor) proveMissing(ctx context.Context, inquiry *index.Inquiry, missing index.Pair) (*evidence.File, error) {
	at := uint64(missing.Entry)
	entry, err := m.entry(ctx, at)
	if err != nil {
		return nil, err
	}
	for _, line := range evidence.LinesGiving(entry, missing.Key) {
		var read []uint64
		entryAt := func(index uint64) (*api.Entry, error) {
			read = append(read, index)
			return m.entry(ctx, index)
		}
		reader := inquiry.Reader()
		isHidden, err := evidence.Hides(reader, entryAt, at, line, missing.Key)
		if err != nil {
			return nil, err
		}
		if !isHidden {
			continue
		}
		proof, err := reader.Prove()
		if err != nil {
			return nil, err
		}
		claim := m.claim(evidence.HiddenEntry, at)
		claim.Line, claim.Hash = line, evidence.HashAt(entry, line)
		return m.indexEvidence(ctx, claim, proof, read...)
	}
	return nil, nil
}

func (m *Monitor) proveStray(ctx context.Context, inquiry *index.Inquiry, run int, extra index.Difference) (*evidence.File, error) {
	entry, err := m.entry(ctx, uint64(extra.Entry))
	if err != nil || !evidence.IsStray(entry, run, extra.Pair) {
		return nil, err
	}
	reader := inquiry.Reader()
	reader.NotePage(run, extra.Page)
	proof, err := reader.Prove()
	if err != nil {
		return nil, err
	}
	return m.indexEvidence(ctx, m.claim(evidence.FalseIndex, proof.Manifest), proof, uint64(extra.Entry))
}

// indexEvidence bundles some entries with pages of the log's index, and their manifest.
func (m *Monitor) indexEvidence(ctx context.Context, claim evidence.Claim, proof *api.IndexProof, entries ...uint64) (*evidence.File, error) {
	bundle, err := m.prove(ctx, m.latest, append(entries, proof.Manifest))
	if err != nil {
		return nil, err
	}
	bundle.Index = proof
	return evidence.New(claim, bundle), nil
}
