package monitor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Evidence proves that it leaves nothing out by the monitor's own edition of a true manifest. So it
// needs no look-up, and can be made from a mirror.

const (
	// completeEvery is how often evidence that lacks its proof is made again.
	completeEvery = time.Minute
	// maxUnindexed is how many entries a forbidden one may lie past a true manifest. Its evidence holds them all.
	maxUnindexed = 256
	// maxDrafts bounds how often the entries that a proof owes may raise new questions.
	maxDrafts = 3
)

// footing is what a proof of completeness stands on.
type footing struct {
	under    trust.Checkpoint
	manifest uint64 // the last true one under that checkpoint, or 0
	stamp    *api.Stamp
}

// footing prefers a cosigned checkpoint, since no other proves an absence to whoever demands witnesses.
func (m *Monitor) footing() (footing, error) {
	f := footing{under: m.latest, manifest: m.cursor.Manifest}
	if cosigned := m.view.cosigned; !m.hasQuorum(m.latest) && cosigned.Raw != nil {
		witnessed := m.archive.Ledger.View(cosigned.Size)
		f.under, f.manifest = cosigned, min(f.manifest, witnessed.LastManifest())
		if witnessed.Err() != nil {
			return f, witnessed.Err()
		}
	}
	if f.under.Size == m.view.stamped && f.manifest+1 == f.under.Size {
		f.stamp = m.view.stamp
	}
	return f, nil
}

// asksForManifest reports whether the round will ask the log for a fresh manifest, and then go
// through its steps again. It does so once, and only a running log can answer.
func (m *Monitor) asksForManifest() bool {
	m.wantsManifest = m.view.live && !m.view.isCovered
	return m.wantsManifest
}

// mayBeComplete reports whether a suspect's evidence is against an operator or on a freeze, and from one log.
func (s suspect) mayBeComplete() bool {
	return (s.Operator != 0 || s.Kind == brokenFreeze) && s.Line != byMove
}

// lastOwnEntry returns the last entry about a suspect's seed, its hash if that matters, or its keys.
func (m *Monitor) lastOwnEntry(file *evidence.File, s suspect) uint64 {
	seeds := []ledger.SeedID{s.Seed}
	switch s.Kind {
	case reused:
		seeds = m.ledger.Find(file.Hash)
	case roundOutOfOrder:
		seeds = append(seeds, m.ledger.FindOwn(file.Operator, file.Earlier))
	}
	entries := m.ledger.AppendKeyEntries([]uint64{uint64(s.Entry)}, file.Operator, ledger.Everything)
	for _, id := range seeds {
		if seed, committed := m.ledger.Seed(id); committed {
			entries = seed.AppendEntries(entries)
		}
	}
	return slices.Max(entries)
}

// complete adds to evidence the proof that it leaves nothing out. Where there is none yet, it returns what it was given.
func (m *Monitor) complete(ctx context.Context, s suspect, plain *evidence.File, shown evidence.Shown) (*evidence.File, evidence.Shown, error) {
	f, err := m.footing()
	if err != nil || f.manifest == 0 || shown.Questions == nil || s.Line == byMove {
		return plain, shown, err
	}
	bundle, err := api.ParseBundle(plain.Bundle)
	if err != nil {
		return plain, shown, err
	}
	var entries []uint64
	for _, entry := range bundle.Entries {
		if entry.Index < f.manifest || s.Kind == forbiddenEntry { // later ones are only about a seed's neighbours
			entries = append(entries, entry.Index)
		}
	}
	switch {
	case s.Kind != forbiddenEntry && m.lastOwnEntry(plain, s) >= f.manifest:
		return plain, shown, nil
	case s.Kind == forbiddenEntry && (plain.Entry > f.manifest+maxUnindexed || plain.Entry >= f.under.Size):
		return plain, shown, nil
	case s.Kind == forbiddenEntry:
		for between := f.manifest + 1; between < plain.Entry; between++ {
			entries = append(entries, between)
		}
	}

	draft, questions := *plain, shown.Questions
	for range maxDrafts {
		bundle, entries, err = m.proveComplete(ctx, f, entries, questions)
		if err != nil {
			return plain, shown, err
		}
		draft.Bundle = bundle.Marshal()
		if proven, err := draft.Examine(m.config.Policy, beacons); err == nil && proven.Disputed == shown.Disputed {
			return &draft, proven, nil
		}
		bundle.Index, bundle.Stamp, f.stamp = nil, nil, nil // the stamp is the one part that the monitor has not checked
		draft.Bundle = bundle.Marshal()
		redrafted, err := draft.Examine(m.config.Policy, beacons)
		if err != nil {
			return plain, shown, nil //nolint:nilerr // the plain evidence holds, and says what it lacks
		}
		questions = redrafted.Questions
	}
	return plain, shown, nil
}

// proveComplete bundles some entries with those that the questions owe, and returns their indexes too.
func (m *Monitor) proveComplete(ctx context.Context, f footing, entries []uint64, questions []trust.Question) (*api.Bundle, []uint64, error) {
	edition, err := m.editionAt(ctx, f.manifest)
	if err != nil {
		return nil, nil, err
	}
	reader := edition.Reader()
	owed, err := evidence.Owed(reader, questions)
	if err != nil {
		return nil, nil, err
	}
	entries = slices.Concat(entries, owed, []uint64{f.manifest})
	bundle, err := m.prove(ctx, f.under, slices.Clone(entries))
	if err != nil {
		return nil, nil, err
	}
	bundle.Stamp = f.stamp
	bundle.Index, err = reader.Prove()
	return bundle, entries, err
}

// completeFindings gives the evidence of open findings the proof that it had to do without: the log
// had no manifest yet, or its witnesses or a mirror lagged.
func (m *Monitor) completeFindings(ctx context.Context) error {
	if m.since(m.completedAt) < completeEvery {
		return nil
	}
	lacking := slices.DeleteFunc(m.openFindings(), func(f *Finding) bool { return f.Complete || !f.cause.mayBeComplete() })
	if len(lacking) == 0 || m.asksForManifest() {
		return nil
	}
	f, err := m.footing()
	m.completedAt = m.now()
	if err != nil || f.manifest == 0 || (f.manifest == m.completedBy && f.stamp == nil) {
		return err
	}
	for _, finding := range lacking {
		file, shown, err := m.weigh(ctx, finding.Claim, finding.cause)
		if err == nil && shown.IsComplete(0) && shown.Disputed == finding.Disputed {
			err = m.renew(finding, shown, file)
		}
		if err != nil && !errors.As(err, new(evidence.UnfoundedError)) {
			return err
		}
	}
	m.completedBy = f.manifest
	return nil
}
