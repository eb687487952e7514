package log

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// machine turns entries into a ledger, a tree and derived data. One goroutine at a time runs it.
type machine struct {
	// state runs ahead of the published size while a round is being committed. It is written under
	// stateMu; others read it, and ignore entries that are not published.
	stateMu sync.RWMutex
	state   *ledger.State
}

// Intact reports whether the entry is there and has the hash that was stored with it.
func (e Entry) Intact() bool { return e.Bytes != nil && tiles.LeafHash(e.Bytes) == e.Hash }

// prepared is an entry after the work that needs no order.
type prepared struct {
	time  time.Time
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
	received, batch, err := m.state.PrepareEntry(stored.Bytes)
	if err != nil {
		return prepared{err: fmt.Errorf("cannot be parsed: %w", err)}
	}
	return prepared{received, batch, nil}
}

// apply extends a snapshot with stored entries.
func (m *machine) apply(next *snapshot, entries []Entry) (derived Derived, err error) {
	for i, entry := range m.prepare(entries) {
		if entry.err != nil {
			return derived, damagedEntry(next.tree.Size(), entry.err)
		}
		m.stateMu.Lock()
		result, err := m.state.ApplyWalking(entry.batch, next.tree.Size(), m.walkUnlocked)
		m.stateMu.Unlock()
		if err != nil {
			return derived, damagedEntry(next.tree.Size(), fmt.Errorf("breaks the ledger's rules: %w", err))
		}
		next.lastTime = entry.time
		m.extend(next, entries[i].Hash, result, &derived)
	}
	return derived, nil
}

// walkUnlocked lets readers in while a hash chain is walked, which can take long.
func (m *machine) walkUnlocked(encoding derive.Encoding, link, anchor [32]byte, limit uint64) (uint64, bool) {
	m.stateMu.Unlock()
	defer m.stateMu.Lock()
	return encoding.Distance(link, anchor, limit)
}

// extend adds to a snapshot the entry that the ledger has just applied.
func (m *machine) extend(next *snapshot, leaf tiles.Hash, applied ledger.Result, derived *Derived) {
	next.journal = m.state.AppendJournal(next.journal, applied.Logged)
	for _, full := range next.tree.Append(leaf) {
		derived.Tiles = append(derived.Tiles, Tile{full.Level, full.Index, full.Marshal(tiles.Width)})
		next.filled = append(next.filled[max(0, len(next.filled)-freshTiles):], full)
		if full.Level == 0 {
			derived.Journals = append(derived.Journals, Journal{full.Index, m.state.SealJournal(next.journal, full.Index)})
			next.journal = slices.Grow([]byte(nil), len(next.journal))
		}
	}
}

// Replay runs a log's entries, from the first on, through the code that sequenced them.
type Replay struct {
	machine
	next snapshot
}

// NewReplay returns the replay of an empty log.
func NewReplay(origin string, salt ledger.Salt) *Replay {
	return &Replay{machine: machine{state: ledger.New(origin, salt)}}
}

// Add takes the next entries, and returns the tiles and journals that they complete. After an
// error, which is a *DamageError, the replay is of no use.
func (r *Replay) Add(entries []Entry) (Derived, error) {
	defer r.state.Settle()
	return r.apply(&r.next, entries)
}

// Tree returns the tree of the entries so far.
func (r *Replay) Tree() tiles.Tree { return r.next.tree }

// Operators returns the names that have been admitted so far.
func (r *Replay) Operators() []string { return r.state.Names() }
