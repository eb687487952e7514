package monitor

import (
	"bytes"
	"context"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// The monitor keeps no entries, and fetches again those that evidence needs. Keys and rules are in
// all of it, and neighbouring suspects share bundles.
const (
	cachedEntries = 256
	cachedBundles = 4
)

// leaf returns the verified bytes of an entry that has been replayed.
func (m *Monitor) leaf(ctx context.Context, index uint64) ([]byte, error) {
	if leaf, cached := m.entries.Get(index); cached {
		return leaf, nil
	}
	bundle, _ := m.bundles.Get(index / tiles.Width)
	if uint64(len(bundle)) <= index%tiles.Width {
		var err error
		if bundle, err = m.reader.Entries(ctx, index/tiles.Width); err != nil {
			return nil, err
		}
		m.bundles.Add(index/tiles.Width, bundle)
	}
	leaf := bytes.Clone(bundle[index%tiles.Width])
	m.entries.Add(index, leaf)
	return leaf, nil
}

// entry is leaf for an entry that the replay could read.
func (m *Monitor) entry(ctx context.Context, index uint64) (*api.Entry, error) {
	leaf, err := m.leaf(ctx, index)
	if err != nil {
		return nil, err
	}
	return api.ParseEntry(leaf)
}

// prove bundles entries under the latest checkpoint, which the replay must have reached.
func (m *Monitor) prove(ctx context.Context, indexes []uint64) (*api.Bundle, error) {
	bundle, source := &api.Bundle{Checkpoint: m.latest.Raw}, m.Store.fullTiles(ctx)
	slices.Sort(indexes)
	for _, index := range slices.Compact(indexes) {
		leaf, err := m.leaf(ctx, index)
		if err != nil {
			return nil, err
		}
		path, err := m.tree.ProveInclusion(index, m.latest.Size, source)
		if err != nil {
			return nil, err
		}
		bundle.Entries = append(bundle.Entries, api.Inclusion{Index: index, Entry: leaf, Path: path})
	}
	return bundle, nil
}

// gather puts together the evidence against a suspect.
func (m *Monitor) gather(ctx context.Context, claim evidence.Claim, s suspect) (*evidence.File, error) {
	indexes := []uint64{claim.Entry}
	switch s.Kind {
	case forbiddenEntry:
		return m.gatherForbidden(ctx, claim, evidence.Codes[s.Detail])
	case timeReversed:
		indexes = append(indexes, uint64(s.Detail))
	case unreadableEntry:
	default:
		entry, err := m.entry(ctx, claim.Entry)
		if err != nil {
			return nil, err
		}
		if claim.Hash = entry.Statements[claim.Line].Hash; s.Kind == unsafeRules {
			claim.Hash = entry.Statements[claim.Line].Rules
			indexes = m.ledger.AppendKeyEntries(indexes, claim.Operator, ledger.Everything)
			break
		}
		indexes, _ = m.ledger.AppendProofEntries(append(indexes, uint64(s.Entry)), s.Seed, ledger.Everything)
		if s.Kind == unrevealed {
			later, _, _ := m.ledger.UndisputedRetirement(s.Seed)
			for _, id := range later {
				seed, _ := m.ledger.Seed(id, ledger.Everything)
				indexes = seed.AppendPhaseEntries(indexes)
			}
		}
		if s.Kind == reused {
			indexes, _ = m.ledger.AppendProofEntries(indexes, m.ledger.Find(claim.Hash)[0], ledger.Everything)
		}
	}
	bundle, err := m.prove(ctx, indexes)
	if err != nil {
		return nil, err
	}
	file := evidence.New(claim, bundle)
	if s.Kind == unrevealed {
		file.AsOf = m.cursor.AsOf.UTC()
	}
	return file, nil
}

// gatherForbidden bundles an entry with the earlier ones that its statements bear on.
func (m *Monitor) gatherForbidden(ctx context.Context, claim evidence.Claim, refusal api.Code) (*evidence.File, error) {
	entry, err := m.entry(ctx, claim.Entry)
	if err != nil {
		return nil, err
	}
	indexes := m.ledger.AppendKeyEntries(nil, entry.Signer, claim.Entry)
	operator, _ := m.ledger.Operator(entry.Signer)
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
			indexes, _ = m.ledger.AppendProofEntries(indexes, seed, claim.Entry)
		}
		if i := slices.IndexFunc(operator.Rules, func(r ledger.Rules) bool { return r.ID == s.Rules }); i >= 0 {
			indexes = append(indexes, operator.Rules[i].Published.Entry)
		}
		if s.Key != nil {
			indexes = m.ledger.AppendKeyEntries(indexes, s.Key.Name, claim.Entry)
		}
	}
	indexes = slices.DeleteFunc(indexes, func(index uint64) bool { return index > claim.Entry })
	bundle, err := m.prove(ctx, append(indexes, claim.Entry))
	if err != nil {
		return nil, err
	}
	file := evidence.New(claim, bundle)
	file.Refusal = refusal
	if _, _, err := file.Examine(m.config.Policy); err != nil {
		file.Refusal = "" // these entries do not show the reason, so the file claims none
	}
	return file, nil
}
