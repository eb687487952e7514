package log

import (
	"context"
	"math"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// maxBundleEntries is where a look-up of several subjects stops and leaves the rest to a next page.
const maxBundleEntries = 512

// LastSeed stands for the sequence number of a channel's newest seed.
const LastSeed = math.MaxUint64

// View says under which checkpoint a look-up is answered.
type View struct {
	Witnessed bool   // the newest cosigned one, if there is any, in place of the newest
	Since     uint64 // the size that the client has seen: it gets a proof of consistency with that
}

// selection is the entries that answer a look-up.
type selection struct {
	state   *ledger.State
	size    uint64
	indexes []uint64
	more    uint64
	pending bool
}

func (s *selection) addSeed(id ledger.SeedID) {
	var newer bool
	s.indexes, newer = s.state.AppendProofEntries(s.indexes, id, s.size)
	s.pending = s.pending || newer
}

func (s *selection) addKeys(name string) {
	all := len(s.state.AppendKeyEntries(nil, name, ledger.Everything)) + len(s.indexes)
	s.indexes = s.state.AppendKeyEntries(s.indexes, name, s.size)
	s.pending = s.pending || len(s.indexes) < all
}

func (s *selection) isFull() bool {
	if len(s.indexes) >= 2*maxBundleEntries { // repeats are dropped only now and then
		slices.Sort(s.indexes)
		s.indexes = slices.Compact(s.indexes)
		return len(s.indexes) >= maxBundleEntries
	}
	return false
}

func (l *Log) lookUp(ctx context.Context, view View, choose func(*selection)) (*api.Bundle, error) {
	// Another process may have answered a submission a moment ago. A look-up must find it.
	l.freshen(ctx)
	under := l.Current(view.Witnessed)
	now := l.published.Load()
	s := selection{size: under.Size}
	l.Inspect(func(state *ledger.State, _ uint64) {
		s.state = state
		choose(&s)
	})

	slices.Sort(s.indexes)
	s.indexes = slices.Compact(s.indexes)
	entries, err := l.readEntries(ctx, now, s.indexes)
	if err != nil {
		return nil, err
	}
	bundle, err := l.prove(ctx, now, under, s.indexes, entries, view.Since)
	if err != nil {
		return nil, err
	}
	bundle.More, bundle.Pending = s.more, s.pending && view.Witnessed
	return bundle, nil
}

// LookUpHead returns a bundle with no entries.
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
			for _, id := range s.state.Find(hash) {
				if operator == "" || s.state.OwnerOf(id) == operator {
					s.addSeed(id)
				}
			}
		}
	})
}

// LookUpChannel bundles up to limit seeds of a channel, from a sequence number or LastSeed on.
func (l *Log) LookUpChannel(
	ctx context.Context, view View, operator string, channel api.Hash, from uint64, limit int,
) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		if from == LastSeed {
			_, next := s.state.Channel(operator, channel, 0, 0)
			// A round that is being committed may have added seeds that cannot be shown yet.
			for from = max(next, 1) - 1; from > 0 && !s.shows(operator, channel, from); {
				from--
			}
		}
		ids, _ := s.state.Channel(operator, channel, from, limit)
		seq := from
		for _, id := range ids {
			if s.isFull() {
				break
			}
			s.addSeed(id)
			seq++
		}
		if s.shows(operator, channel, seq) {
			s.more = seq
		}
	})
}

func (s *selection) shows(operator string, channel api.Hash, seq uint64) (committed bool) {
	if ids, _ := s.state.Channel(operator, channel, seq, 1); len(ids) == 1 {
		_, committed = s.state.Seed(ids[0], s.size)
	}
	return committed
}

// LookUpRules bundles the entry that first published a rules document.
func (l *Log) LookUpRules(ctx context.Context, view View, id api.Hash) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		at, found := s.state.FindRules(id)
		s.pending = found && at.Entry >= s.size
		if found && !s.pending {
			s.indexes = []uint64{at.Entry}
		}
	})
}

// LookUpOperator bundles the entries that admit and revoke a name's keys.
func (l *Log) LookUpOperator(ctx context.Context, view View, name string) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) { s.addKeys(name) })
}

// LookUpOperators does so for every name, in the order of admission and from that place on.
func (l *Log) LookUpOperators(ctx context.Context, view View, from uint64) (*api.Bundle, error) {
	return l.lookUp(ctx, view, func(s *selection) {
		for names, i := s.state.Names(), from; i < uint64(len(names)); i++ {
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
		s.pending = index >= s.size
		if !s.pending {
			s.indexes = s.state.AppendKeyEntries([]uint64{index}, entry.Signer, s.size)
		}
	})
}
