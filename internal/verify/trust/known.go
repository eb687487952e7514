package trust

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// Answers repeat much: their checkpoint and stamp, and the entries with keys and rules. A policy keeps
// what follows from those bytes alone, which is how they parse and that a key has signed them. Whether
// they are in the tree, and what they count for, is decided anew for each answer.

// How many bytes are remembered, before all are forgotten.
const (
	maxKnownSignatures = 64 << 10 // of one key
	maxKnownEntries    = 16 << 20
	memoOverhead       = 1 << 10 // what a value counts for, beside its source
)

// memo holds values by the bytes that they follow from. A nil memo holds nothing.
type memo[V any] struct {
	mu          sync.RWMutex
	values      map[string]V
	size, limit int
}

func newMemo[V any](limit int) *memo[V] { return &memo[V]{values: map[string]V{}, limit: limit} }

func (m *memo[V]) get(source []byte) (value V) {
	if m == nil {
		return value
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.values[string(source)]
}

func (m *memo[V]) put(source []byte, value V) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	weight := len(source) + memoOverhead
	if m.size+weight > m.limit {
		m.values, m.size = map[string]V{}, 0
	}
	m.values[string(source)] = value
	m.size += weight
}

// remembering is a verifier that checks the same signature of the same message only once.
type remembering struct {
	note.Verifier
	good *memo[[]byte] // signatures by their messages
}

func remember(verifier note.Verifier) note.Verifier {
	return remembering{verifier, newMemo[[]byte](maxKnownSignatures)}
}

func (r remembering) Verify(message, signature []byte) bool {
	if good := r.good.get(message); good != nil && bytes.Equal(good, signature) {
		return true
	}
	isGood := r.Verifier.Verify(message, signature)
	if isGood {
		r.good.put(message, bytes.Clone(signature))
	}
	return isGood
}

// shown is an entry that an answer has proven to be in a log.
type shown struct {
	*api.Entry
	leaf tiles.Hash
	// Only an entry about no seed is remembered, as only its batch is the same for every replay.
	isKnown bool
	applied atomic.Pointer[ledger.Batch] // once a replay has taken it
}

// open checks that an entry is in the checkpoint's tree, and reads it.
func (p *Policy) open(checkpoint Checkpoint, included api.Inclusion) (*shown, error) {
	if known := p.entries.get(included.Entry); known != nil {
		return known, checkpoint.includes(included, known.leaf)
	}
	leaf := tiles.LeafHash(included.Entry)
	if err := checkpoint.includes(included, leaf); err != nil {
		return nil, err
	}
	entry, err := api.ParseEntry(included.Entry)
	if err != nil {
		return nil, ErrBadAnswer.Errorf("entry %d is in the log, but this program cannot read it, and may be out of date: %w",
			included.Index, err)
	}
	read := &shown{Entry: entry, leaf: leaf}
	read.isKnown = entry.Manifest == nil && !slices.ContainsFunc(entry.Statements, func(s api.Statement) bool { return s.IsAboutSeed() })
	if read.isKnown {
		entry.Raw = bytes.Clone(entry.Raw) // or it would hold on to the whole answer
		entry.Text = entry.Raw[:len(entry.Text)]
		p.entries.put(included.Entry, read)
	}
	return read, nil
}

// apply runs those of the entry's statements that keep picks through a partial state. It must pick all that are about no seed.
func (e *shown) apply(state *ledger.State, index uint64, keep func(*api.Statement) bool, walker ledger.Walker) error {
	var batch *ledger.Batch
	if applied := e.applied.Load(); applied != nil {
		batch = new(*applied) // Apply writes to it
	} else {
		batch = state.PrepareOnly(e.Note, keep)
	}
	_, err := state.ApplyWalking(batch, index, walker)
	state.Settle()
	if err == nil && e.isKnown {
		e.applied.Store(batch)
	}
	return err
}
