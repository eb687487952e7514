package monitor

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The monitor keeps no entries, and fetches again those that evidence needs. Keys and rules are in
// all of it, and neighbouring suspects share bundles.
const (
	cachedEntries = 256
	cachedBundles = 4
	cachedSigners = 1 << 16
)

// leaf returns the verified bytes of an entry that has been replayed.
func (m *Monitor) leaf(ctx context.Context, index uint64) ([]byte, error) {
	if leaf, cached := m.entries.Get(index); cached {
		return leaf, nil
	}
	bundle, _ := m.bundles.Get(index / tiles.Width)
	if uint64(len(bundle)) <= index%tiles.Width {
		var err error
		bundle, err = m.reader.Entries(ctx, index/tiles.Width)
		if err != nil {
			return nil, err
		}
		m.bundles.Add(index/tiles.Width, bundle)
	}
	leaf := bytes.Clone(bundle[index%tiles.Width])
	m.entries.Add(index, leaf)
	return leaf, nil
}

var errUnreadable = errors.New("an entry cannot be read")

// entry is leaf for an entry that the replay could read. Any other gives errUnreadable.
func (m *Monitor) entry(ctx context.Context, index uint64) (*api.Entry, error) {
	leaf, err := m.leaf(ctx, index)
	if err != nil {
		return nil, err
	}
	entry, err := api.ParseEntry(leaf)
	if err != nil {
		return nil, errUnreadable
	}
	return entry, nil
}

// prove bundles entries under a checkpoint that the replay has reached.
func (m *Monitor) prove(ctx context.Context, under trust.Checkpoint, indexes []uint64) (*api.Bundle, error) {
	bundle, source := &api.Bundle{Checkpoint: under.Raw}, m.Store.fullTiles(ctx)
	slices.Sort(indexes)
	for _, index := range slices.Compact(indexes) {
		leaf, err := m.leaf(ctx, index)
		if err != nil {
			return nil, err
		}
		path, err := m.tree.ProveInclusion(index, under.Size, source)
		if err != nil {
			return nil, err
		}
		bundle.Entries = append(bundle.Entries, api.Inclusion{Index: index, Entry: leaf, Path: path})
	}
	return bundle, nil
}

// history reads the statements about a seed.
func (m *Monitor) history(ctx context.Context, id ledger.SeedID) (*ledger.History, error) {
	seed, _ := m.ledger.Seed(id)
	if err := m.ledger.Err(); err != nil {
		return nil, err
	}
	entries := map[uint64]*api.Entry{}
	for _, index := range seed.AppendEntries(nil) {
		entry, err := m.entry(ctx, index)
		if err != nil {
			return nil, err
		}
		entries[index] = entry
	}
	return m.ledger.History(seed, func(index uint64) *api.Entry { return entries[index] }), nil
}

// gather puts together the evidence against a suspect.
func (m *Monitor) gather(ctx context.Context, claim evidence.Claim, s suspect) (*evidence.File, error) {
	switch s.Kind {
	case forbiddenEntry:
		return m.gatherForbidden(ctx, claim, evidence.Codes[s.Detail])
	case timeReversed:
		return m.newEvidence(ctx, claim, uint64(s.Detail))
	case unvouched, brokenFreeze:
		return m.newEvidence(ctx, claim, m.ledger.AppendKeyEntries(nil, claim.Operator, ledger.Everything)...)
	case unreadableEntry:
		return m.newEvidence(ctx, claim)
	}
	entry, err := m.entry(ctx, claim.Entry)
	if err != nil {
		return nil, err
	}
	statement := &entry.Statements[claim.Line]
	if s.Kind == unsafeRules {
		claim.Hash = statement.Rules
		return m.newEvidence(ctx, claim, m.ledger.AppendKeyEntries(nil, claim.Operator, ledger.Everything)...)
	}

	claim.Hash = statement.Hash
	indexes := m.ledger.AppendProofEntries([]uint64{uint64(s.Entry)}, s.Seed)
	switch s.Kind {
	case unrevealed:
		return m.gatherUnrevealed(ctx, claim, s.Seed, indexes)
	case roundOutOfOrder:
		return m.gatherOutOfOrder(ctx, claim, s, indexes)
	case signatureMissing:
		return m.gatherOwed(ctx, claim, indexes)
	case withheld:
		return m.gatherOwed(ctx, claim, m.withheldEntries(claim.Operator, s.Seed))
	case reused:
		for _, seed := range m.ledger.Find(claim.Hash) {
			indexes = m.ledger.AppendProofEntries(indexes, seed)
		}
	}
	return m.newEvidence(ctx, claim, indexes...)
}

// newEvidence bundles the entry that a claim names with some others.
func (m *Monitor) newEvidence(ctx context.Context, claim evidence.Claim, others ...uint64) (*evidence.File, error) {
	bundle, err := m.prove(ctx, m.latest, append(others, claim.Entry))
	if err != nil {
		return nil, err
	}
	return evidence.New(claim, bundle), nil
}

func (m *Monitor) gatherUnrevealed(ctx context.Context, claim evidence.Claim, seed ledger.SeedID, own []uint64) (*evidence.File, error) {
	retired, err := m.retirement(ctx, seed)
	if err != nil {
		return nil, err
	}
	if retired != nil {
		own = append(own, retired.Entries...)
		for _, id := range retired.Seeds {
			later, _ := m.ledger.Seed(id)
			own = later.AppendEntries(own)
		}
	}
	return m.gatherOwed(ctx, claim, own)
}

// gatherOwed is newEvidence for a claim that something is still missing.
func (m *Monitor) gatherOwed(ctx context.Context, claim evidence.Claim, others []uint64) (*evidence.File, error) {
	file, err := m.newEvidence(ctx, claim, others...)
	if err == nil {
		file.AsOf = m.cursor.AsOf.UTC()
	}
	return file, err
}

// retirement asks the ledger what retires a seed beyond dispute, and fetches the entries whose keys it has to know.
func (m *Monitor) retirement(ctx context.Context, seed ledger.SeedID) (*ledger.Retirement, error) {
	var failure error
	retired := m.ledger.Retirement(seed, func(index uint64) uint32 {
		if keyID, known := m.signers.Get(index); known || failure != nil {
			return keyID
		}
		entry, err := m.entry(ctx, index)
		if err != nil {
			failure = err
			return 0
		}
		m.signers.Add(index, entry.KeyID)
		return entry.KeyID
	})
	return retired, failure
}

// gatherForbidden bundles an entry with the earlier ones that its statements bear on.
func (m *Monitor) gatherForbidden(ctx context.Context, claim evidence.Claim, refusal api.Code) (*evidence.File, error) {
	entry, err := m.entry(ctx, claim.Entry)
	if err != nil {
		return nil, err
	}
	indexes := m.ledger.AppendKeyEntries(nil, entry.Signer, claim.Entry)
	operator, _ := m.ledger.Operator(entry.Signer)
	before := m.archive.Ledger.View(claim.Entry)
	for _, s := range entry.Statements {
		var seeds []ledger.SeedID
		if s.IsAboutSeed() {
			seeds = m.ledger.Find(s.Hash)
		}
		if s.Kind == api.KindCommit {
			holder, _ := m.ledger.Channel(entry.Signer, s.Channel, s.Seq, 1)
			seeds = append(seeds, holder...)
		}
		for _, seed := range seeds {
			indexes = before.AppendProofEntries(indexes, seed)
		}
		if i := slices.IndexFunc(operator.Rules, func(r ledger.Rules) bool { return r.ID == s.Rules }); i >= 0 {
			indexes = append(indexes, operator.Rules[i].Published.Entry)
		}
		if s.Key != nil {
			indexes = m.ledger.AppendKeyEntries(indexes, s.Key.Name, claim.Entry)
		}
	}
	if err := m.ledgerError(before.Err()); err != nil {
		return nil, err
	}
	indexes = slices.DeleteFunc(indexes, func(index uint64) bool { return index > claim.Entry })
	file, err := m.newEvidence(ctx, claim, indexes...)
	if err != nil {
		return nil, err
	}
	file.Refusal = refusal
	if _, err := file.Examine(m.config.Policy, beacons); err != nil {
		file.Refusal = "" // these entries do not show the reason, so the file claims none
	}
	return file, nil
}
