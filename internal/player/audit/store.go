package audit

import (
	"math"
	"unsafe"
)

// bet is a record in 64 bytes with no pointer, so that a million cost the collector nothing.
type bet struct {
	nonce                 uint64
	stake, payout, target float64
	time                  uint32
	line                  uint32
	play, kind            uint32 // in the audit's tables
	run                   uint32 // in its seed's runs
	text                  uint32 // where its id and result are
	resultLength          uint16
	idLength              uint8
	hasNonce              bool
	status                Status
	flags                 flags
}

type flags uint8

const (
	inConflict flags = 1 << iota
	beyondCount
	unpaid
	doubtful // it does not match, but the layout of its record is only presumed
)

const (
	pageBits = 12
	textBits = 17 // a page of text holds the longest id and result
	maxBets  = 100_000_000
)

// store keeps bets in pages, which unlike one slice are never copied as they grow.
type store struct {
	count uint32
	pages [][]bet
	texts [][]byte // only ever appended to

	betSlab  slab[bet]
	textSlab slab[byte]
}

// slab hands out pages from ever larger blocks. T holds no pointer.
type slab[T any] struct {
	spare []T
	size  int
}

func (s *slab[T]) take(length int) (page []T) {
	const largest, huge = 32 << 20, 4 << 20 // bytes
	if len(s.spare) < length {
		width := int(unsafe.Sizeof(*new(T)))
		s.size = max(length, min(4*s.size, largest/width))
		if s.spare = make([]T, s.size); s.size*width >= huge {
			preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s.spare[0])), s.size*width))
		}
	}
	page, s.spare = s.spare[:length:length], s.spare[length:]
	return page
}

func (s *store) isFull() bool {
	return s.count == maxBets || len(s.texts) == math.MaxUint32>>textBits
}

func (s *store) add(b bet, id, result string) uint32 {
	if len(s.texts) == 0 || len(s.texts[len(s.texts)-1])+len(id)+len(result) >= 1<<textBits {
		s.texts = append(s.texts, s.textSlab.take(1 << textBits)[:0])
	}
	page := &s.texts[len(s.texts)-1]
	b.text, b.idLength, b.resultLength = uint32((len(s.texts)-1)<<textBits|len(*page)), uint8(len(id)), uint16(len(result))
	*page = append(*page, id...)
	*page = append(*page, result...)

	if int(s.count>>pageBits) == len(s.pages) {
		s.pages = append(s.pages, s.betSlab.take(1<<pageBits))
	}
	*s.at(s.count) = b
	s.count++
	return s.count - 1
}

func (s *store) at(index uint32) *bet { return &s.pages[index>>pageBits][index&(1<<pageBits-1)] }

func (s *store) textOf(b *bet) string {
	text := s.texts[b.text>>textBits][b.text&(1<<textBits-1):]
	return unsafe.String(unsafe.SliceData(text), len(text))
}

func (s *store) id(b *bet) string { return s.textOf(b)[:b.idLength] }

func (s *store) result(b *bet) string { return s.textOf(b)[b.idLength:][:b.resultLength] }

// table numbers the distinct values of something.
type table[K comparable, V any] struct {
	keys    []K
	values  []V
	indexes map[K]uint32
	last    uint32 // most records repeat the one before
}

// find returns a key's number and value. For a new key, create gives the copy to keep and the value.
func (t *table[K, V]) find(key K, create func(K) (K, V)) (uint32, *V) {
	if len(t.keys) == 0 || key != t.keys[t.last] {
		var found bool
		if t.last, found = t.indexes[key]; !found {
			if t.indexes == nil {
				t.indexes = map[K]uint32{}
			}
			kept, value := create(key)
			t.last = uint32(len(t.keys))
			t.indexes[kept], t.keys, t.values = t.last, append(t.keys, kept), append(t.values, value)
		}
	}
	return t.last, &t.values[t.last]
}
