package log

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// maxBundleEntries is where a look-up of several subjects stops and leaves the rest to a next page.
const maxBundleEntries = 512

// maxSurplus is how many entries an answer takes on only because their keys equal those of its subject.
const maxSurplus = 512

// LastSeed stands for the sequence number of a channel's newest seed.
const LastSeed = math.MaxUint64

// View says under which checkpoint a look-up is answered, and with which proofs.
type View struct {
	Witnessed bool   // the newest cosigned one, if there is any, in place of the newest
	Since     uint64 // the size that the client has seen: it gets a proof of consistency with that
	Complete  bool   // prove by the checkpoint's last manifest, if it has one, that nothing is left out
}

// selection is the entries that answer a look-up.
type selection struct {
	*ledger.View                 // of the checkpoint's entries
	newest       *ledger.View    // of all that are published
	index        *index.Reader   // nil if the answer will not be proven complete
	names        map[string]bool // whose keys it has
	indexes      []uint64
	owed         []uint64 // what the index lists for the answer
	more         uint64
	pending      bool
	err          error
}

// owe notes the entries that the index lists for a question, which the proof will then answer.
func (s *selection) owe(ask func(*index.Reader) ([]uint64, error)) {
	if s.index != nil {
		owed, err := ask(s.index)
		s.owed, s.err = append(s.owed, owed...), cmp.Or(s.err, err)
	}
}

// finish sorts the entries, with those that the proof owes. It gives the proof up if they are too many.
func (s *selection) finish() {
	s.indexes = sortedSet(s.indexes)
	all := sortedSet(append(s.owed, s.indexes...))
	if len(all) > len(s.indexes)+maxSurplus {
		s.index = nil
		return
	}
	s.indexes = all
}

func sortedSet(indexes []uint64) []uint64 {
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// lags reports whether the checkpoint is behind the published entries.
func (s *selection) lags() bool { return s.Size() < s.newest.Size() }

func (s *selection) addSeed(id ledger.SeedID) {
	seed := s.Locate(id)
	s.indexes = s.AppendProofOf(s.indexes, &seed)
	s.pending = s.pending || (s.lags() && s.HasNewer(seed.Key.At(0), seed.Key.Links().At(ledger.Everything)))
	first, last := seed.Links()
	s.owe(func(r *index.Reader) ([]uint64, error) { return r.Seed(seed.Key, first, last) })
	s.oweKeys(seed.Operator)
}

func (s *selection) oweKeys(name string) {
	if !s.names[name] {
		s.names[name] = true
		s.owe(func(r *index.Reader) ([]uint64, error) { return r.Name(name) })
	}
}

func (s *selection) addKeys(name string) {
	all := len(s.AppendKeyEntries(nil, name, s.newest.Size())) + len(s.indexes)
	s.indexes = s.AppendKeyEntries(s.indexes, name, s.Size())
	s.pending = s.pending || len(s.indexes) < all
	s.oweKeys(name)
}

// addHash adds the seeds with a hash, of one operator or, if that is empty, of all.
func (s *selection) addHash(operator string, hash api.Hash) {
	if operator == "" {
		for _, id := range s.Find(hash) {
			s.addSeed(id)
		}
		s.pending = s.pending || (s.lags() && s.HasNewer(index.AllOf(index.HashSubject(hash))))
		s.owe(func(r *index.Reader) ([]uint64, error) { return r.Hash(hash) })
		return
	}
	if id := s.FindOwn(operator, hash); id != 0 {
		s.addSeed(id)
		return
	}
	key := index.Seed(operator, hash).Key()
	s.pending = s.pending || (s.lags() && s.HasNewer(key.All()))
	s.owe(func(r *index.Reader) ([]uint64, error) { return r.Seed(key, 0, 0) })
}

func (s *selection) isFull() bool {
	if len(s.indexes) >= 2*maxBundleEntries { // repeats are dropped only now and then
		s.indexes = sortedSet(s.indexes)
		return len(s.indexes) >= maxBundleEntries
	}
	return false
}

func (l *Log) lookUp(ctx context.Context, view View, choose func(*selection)) (*api.Bundle, error) {
	// Another process may have answered a submission a moment ago. A look-up must find it.
	l.freshen(ctx)
	under := l.Current(view.Witnessed)
	now := l.published.Load()
	s := selection{View: l.state.View(under.Size), names: map[string]bool{}}
	s.newest = s.View
	if under.Size < now.tree.Size() {
		s.newest = l.state.View(now.tree.Size())
	}
	if view.Complete {
		if err := l.openIndex(ctx, now, &s); err != nil {
			return nil, err
		}
	}
	choose(&s)
	if err := l.readError(cmp.Or(s.err, s.Err(), s.newest.Err())); err != nil {
		return nil, err
	}
	s.finish()
	entries, err := l.readEntries(ctx, now, s.indexes)
	if err != nil {
		return nil, err
	}
	bundle, err := l.prove(ctx, now, under, s.indexes, entries, view.Since)
	if err != nil {
		return nil, err
	}
	bundle.More, bundle.Pending = s.more, s.pending && view.Witnessed
	if s.index == nil {
		return bundle, nil
	}
	if now.isCovered() && !s.lags() {
		bundle.Stamp = l.stamp(ctx, under)
	}
	bundle.Index, err = s.index.Prove()
	return bundle, l.readError(err)
}

// openIndex gives a selection the last manifest under its checkpoint, and that one's index.
func (l *Log) openIndex(ctx context.Context, now *snapshot, s *selection) error {
	manifest := now.manifest
	if manifest >= s.Size() {
		manifest = s.LastManifest()
	}
	if manifest == 0 {
		return nil
	}
	edition, err := l.edition(ctx, now, manifest)
	if edition != nil {
		s.index, s.indexes = edition.Reader(), append(s.indexes, manifest)
	}
	return err
}

// LookUpHead returns a bundle with no entries, or with the last manifest if the view is Complete.
func (l *Log) LookUpHead(ctx context.Context, view View) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(*selection) {})
}

// LookUpSeeds bundles the seeds with those hashes, of one operator or, if that is empty, of all.
// The bundle's More counts the hashes that it answers, unless it answers them all.
func (l *Log) LookUpSeeds(ctx context.Context, view View, operator string, hashes []api.Hash) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		for i, hash := range hashes {
			if s.isFull() {
				s.more = uint64(i)
				return
			}
			s.addHash(operator, hash)
		}
	})
}

// LookUpChannel bundles up to limit seeds of a channel, from a sequence number or LastSeed on.
func (l *Log) LookUpChannel(
	ctx context.Context, view View, operator string, channel api.Hash, from uint64, limit int,
) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		_, next := s.Channel(operator, channel, 0, 0)
		if from == LastSeed {
			from = max(next, 1) - 1
		}
		ids, _ := s.Channel(operator, channel, from, limit)
		seq := from
		for _, id := range ids {
			if s.isFull() {
				break
			}
			s.addSeed(id)
			seq++
		}
		last := seq
		if seq < next {
			s.more, last = seq, seq-1
		} else if seq-from < uint64(limit) {
			_, newestNext := s.newest.Channel(operator, channel, 0, 0)
			s.pending = s.pending || newestNext > seq
		}
		s.owe(func(r *index.Reader) ([]uint64, error) { return r.Channel(operator, channel, from, last) })
	})
}

// LookUpRules bundles the entry that first published a rules document.
func (l *Log) LookUpRules(ctx context.Context, view View, id api.Hash) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		last := uint64(api.MaxNumber)
		if at, found := s.FindRules(id); found {
			s.indexes, last = append(s.indexes, at.Entry), at.Entry
		} else {
			_, s.pending = s.newest.FindRules(id)
		}
		s.owe(func(r *index.Reader) ([]uint64, error) { return r.Rules(id, last) })
	})
}

// LookUpOperator bundles the entries about a name's keys.
func (l *Log) LookUpOperator(ctx context.Context, view View, name string) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) { s.addKeys(name) })
}

// LookUpOperators does so for every name, in the order of admission and from that place on.
func (l *Log) LookUpOperators(ctx context.Context, view View, from uint64) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		for names, i := s.Names(), from; i < uint64(len(names)); i++ {
			if s.isFull() {
				s.more = i
				return
			}
			s.addKeys(names[i])
		}
	})
}

// LookUpEntry bundles one entry with the keys of its signer.
func (l *Log) LookUpEntry(ctx context.Context, view View, index uint64) (*api.Bundle, error) {
	entries, err := l.Entries(ctx, []uint64{index})
	if api.HasCode(err, api.CodeNotFound) {
		return l.LookUpHead(ctx, view)
	} else if err != nil {
		return nil, err
	}
	entry, err := api.ParseEntry(entries[0])
	if err != nil {
		return nil, err
	}
	return l.lookUp(ctx, view, func(s *selection) {
		s.pending = index >= s.Size()
		if !s.pending {
			s.indexes = s.AppendKeyEntries(append(s.indexes, index), entry.Signer, s.Size())
			s.oweKeys(entry.Signer)
		}
	})
}

// LookUpPage bundles a manifest with one page of one of its runs, by which a monitor finds where a
// false root goes wrong. Only the last manifest and a few before it are served.
func (l *Log) LookUpPage(ctx context.Context, view View, manifest uint64, run int, page uint64) (*api.Bundle, error) {
	view.Complete = false
	edition, kept := l.indexer.editions.Get(manifest)
	if now := l.published.Load(); !kept && manifest == now.manifest && manifest != 0 {
		var err error
		edition, err = l.edition(ctx, now, manifest)
		if err != nil {
			return nil, err
		}
	}
	if edition == nil || manifest >= l.Current(view.Witnessed).Size {
		return nil, api.Errorf(api.CodeNotFound, "the log does not serve the index under entry %d: ask for that of its last manifest", manifest)
	}
	reader := edition.Reader()
	if !reader.NotePage(run, page) {
		return nil, api.Errorf(api.CodeNotFound, "the index under entry %d has no such run or page", manifest)
	}
	return l.lookUp(ctx, view, func(s *selection) { s.index, s.indexes = reader, []uint64{manifest} })
}
