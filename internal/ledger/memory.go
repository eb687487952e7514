package ledger

import (
	"slices"

	"github.com/seedlog/seedlog/internal/tree/index"
)

// memory is an Archive for a few entries, which need not be consecutive.
type memory struct {
	records map[uint64][]byte
	pairs   map[uint64][]index.Pair // by subject
}

// NewMemory returns an Archive that has no files, and is not safe for concurrent use.
func NewMemory() Archive { return &memory{map[uint64][]byte{}, map[uint64][]index.Pair{}} }

func (m *memory) Add(entry uint64, record []byte, pairs []index.Pair) {
	m.records[entry] = record
	for _, p := range pairs {
		m.pairs[p.Subject] = append(m.pairs[p.Subject], p)
	}
}

func (m *memory) Record(entry uint64) ([]byte, error) { return m.records[entry], nil }

func (m *memory) Find(subject, _ uint64) (index.Cursor, error) {
	return index.Find(subject, nil, slices.Clone(m.pairs[subject]))
}

// remembering spares a View from asking its archive the same thing twice.
type remembering struct {
	Archive
	records map[uint64][]byte
	cursors map[uint64]index.Cursor
}

func remember(archive Archive) *remembering {
	return &remembering{archive, map[uint64][]byte{}, map[uint64]index.Cursor{}}
}

func (r *remembering) Record(entry uint64) ([]byte, error) {
	return recall(r.records, entry, r.Archive.Record)
}

func (r *remembering) Find(subject, _ uint64) (index.Cursor, error) {
	return recall(r.cursors, subject, func(subject uint64) (index.Cursor, error) { return r.Archive.Find(subject, 0) })
}

// maxRemembered bounds the memory of a View that is asked much.
const maxRemembered = 1 << 10

func recall[T any](known map[uint64]T, key uint64, read func(uint64) (T, error)) (T, error) {
	if value, found := known[key]; found {
		return value, nil
	}
	value, err := read(key)
	if len(known) == maxRemembered {
		clear(known)
	}
	if err == nil {
		known[key] = value
	}
	return value, err
}
