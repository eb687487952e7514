package log

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/ledger/archive"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// machine turns entries into a ledger, an index and a tree. One goroutine at a time runs it.
type machine struct {
	archive *archive.Archive
	state   *ledger.State // the archive's
}

func openMachine(ctx context.Context, config archive.Config) (machine, error) {
	opened, err := archive.Open(ctx, config)
	if err != nil {
		return machine{}, err
	}
	return machine{opened, opened.Ledger}, nil
}

// Intact reports whether the entry is there and has the hash that was stored with it.
func (e Entry) Intact() bool { return e.Bytes != nil && tiles.LeafHash(e.Bytes) == e.Hash }

// prepared is an entry after the work that needs no order.
type prepared struct {
	batch *ledger.Batch
	err   error
}

// prepare hashes, parses and checks the signatures of entries, on every core.
func (m *machine) prepare(entries []Entry) []prepared {
	ready := make([]prepared, len(entries))
	var workers sync.WaitGroup
	count := min(runtime.GOMAXPROCS(0), len(entries))
	for worker := range count {
		workers.Go(func() {
			for i := worker; i < len(entries); i += count {
				ready[i] = m.prepareOne(entries[i])
			}
		})
	}
	workers.Wait()
	return ready
}

func (m *machine) prepareOne(stored Entry) prepared {
	if !stored.Intact() {
		return prepared{err: errEntryAltered}
	}
	_, batch, err := m.state.PrepareEntry(stored.Bytes)
	if err != nil {
		return prepared{err: fmt.Errorf("cannot be parsed: %w", err)}
	}
	return prepared{batch, nil}
}

// apply settles stored entries in the ledger, and extends a snapshot with each that it settles.
// Check, if it is not nil, is given each manifest before that is taken.
func (m *machine) apply(next *snapshot, entries []Entry, check func(api.Manifest) error) (derived Derived, err error) {
	for i, entry := range m.prepare(entries) {
		if entry.err != nil {
			return derived, damagedEntry(next.tree.Size(), entry.err)
		}
		if check != nil && entry.batch.Manifest != nil {
			if err := check(entry.batch.Manifest); err != nil {
				return derived, err
			}
		}
		_, err := m.state.ApplyWalking(entry.batch, next.tree.Size(), derive.Encoding.Distance)
		if _, isRefusal := errors.AsType[*api.Error](err); isRefusal {
			return derived, damagedEntry(next.tree.Size(), fmt.Errorf("breaks the ledger's rules: %w", err))
		} else if err != nil {
			return derived, indexError(err)
		}
		m.state.Settle()
		next.extend(entries[i].Hash, entry.batch, &derived)
	}
	return derived, nil
}

// extend adds the entry that the ledger has just applied.
func (s *snapshot) extend(leaf tiles.Hash, applied *ledger.Batch, derived *Derived) {
	s.lastTime = applied.Time
	if applied.Manifest != nil {
		s.manifest, s.manifestSeen, s.uncoveredSince = s.tree.Size(), time.Now(), time.Time{}
	} else if s.uncoveredSince.IsZero() {
		s.uncoveredSince = time.Now()
	}
	for _, full := range s.tree.Append(leaf) {
		derived.Tiles = append(derived.Tiles, Tile{full.Level, full.Index, full.Marshal(tiles.Width)})
		s.filled = append(s.filled[max(0, len(s.filled)-freshTiles):], full)
	}
}

// manifestEntry returns the only manifest that can follow a snapshot's entries, all of which must be settled.
func (m *machine) manifestEntry(ctx context.Context, after *snapshot) (Entry, *ledger.Batch, error) {
	edition, err := m.archive.Edition(ctx, after.tree.Size())
	if err != nil {
		return Entry{}, nil, indexError(err)
	}
	leaf := api.MarshalEntry(after.lastTime, edition.Manifest().Marshal())
	_, batch, err := m.state.PrepareEntry(leaf)
	return Entry{tiles.LeafHash(leaf), leaf}, batch, err
}

// Replay runs a log's entries, from the first on, through the code that sequenced them.
type Replay struct {
	machine
	next snapshot
}

// NewReplay returns the replay of an empty log. It makes its index in the folder, in place of any
// that is there, or in a temporary one if that is "".
func NewReplay(ctx context.Context, origin, folder string) (*Replay, error) {
	m, err := openMachine(ctx, archive.Config{Folder: folder, Origin: origin})
	return &Replay{machine: m}, err
}

// Add takes the next entries, and returns the tiles that they complete. A manifest must be that of
// the entries before it. After an error, which is a *DamageError if the entries are at fault, the
// replay is of no use.
func (r *Replay) Add(ctx context.Context, entries []Entry) (Derived, error) {
	derived, err := r.apply(&r.next, entries, func(logged api.Manifest) error {
		edition, err := r.archive.Edition(ctx, r.next.tree.Size())
		if err == nil && !slices.Equal(edition.Manifest(), logged) {
			return damagedEntry(r.next.tree.Size(), errFalseManifest)
		}
		return err
	})
	if err != nil {
		return derived, err
	}
	return derived, r.archive.Tend(ctx)
}

var errFalseManifest = errors.New("is a manifest that does not match the entries before it")

// Manifest returns the manifest that a log would add next. It follows from the entries alone, so a lost one can be made again.
func (r *Replay) Manifest(ctx context.Context) (Entry, error) {
	entry, _, err := r.manifestEntry(ctx, &r.next)
	return entry, err
}

// IsCovered reports whether the last entry is a manifest or there is none, so that no manifest can follow.
func (r *Replay) IsCovered() bool { return r.next.isCovered() }

// Tree returns the tree of the entries so far.
func (r *Replay) Tree() tiles.Tree { return r.next.tree }

// Archive returns the ledger and the index of the entries so far.
func (r *Replay) Archive() *archive.Archive { return r.archive }

// Operators returns the names that have been admitted so far.
func (r *Replay) Operators() []string { return r.state.Names() }

// IsFrozen reports whether the entries so far end in a freeze.
func (r *Replay) IsFrozen() bool { return r.state.Freezes().IsFrozen() }

// Close releases the folder.
func (r *Replay) Close() error { return r.archive.Close() }
