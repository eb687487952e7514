package ledger

import (
	"hash/maphash"
	"iter"
	"math/rand/v2"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/index"
)

const rowsPerChunk = 1 << 10

// Submitters choose digests, so they must not know where one goes.
var placement = maphash.MakeSeed()

func placeHash(digest index.Digest) uint32 { return uint32(maphash.Comparable(placement, digest)) }

// table maps digests to values. A Go map whose keys keep changing grows to four times the size of
// its content. Here the rows lie side by side, and only the small slots that find them are spare.
type table[T any] struct {
	chunks  [][]row[T] // so that growing copies no row
	slots   []slot     // a power of two, probed in order; at most three quarters are used
	count   int
	fetched byte // only keeps the compiler from dropping the reads of fetch
}

type row[T any] struct {
	digest index.Digest
	value  T
}

type slot struct {
	hash uint32
	row  uint32 // from 1; 0 if the slot is free
}

func (t *table[T]) row(number uint32) *row[T] {
	return &t.chunks[(number-1)/rowsPerChunk][(number-1)%rowsPerChunk]
}

// find returns the slot that has a digest, or else the free one that would get it.
func (t *table[T]) find(digest index.Digest) (place, hash uint32) {
	hash, mask := placeHash(digest), uint32(len(t.slots)-1)
	for place = hash & mask; ; place = (place + 1) & mask {
		if s := t.slots[place]; s.row == 0 || (s.hash == hash && t.row(s.row).digest == digest) {
			return place, hash
		}
	}
}

// fetch reads what get will, and changes nothing. A large table is not in the processor's cache, and
// loops this short wait for the memory of all digests at once, where get waits for each in turn.
func (t *table[T]) fetch(digests []index.Digest) {
	if t.count < rowsPerChunk {
		return
	}
	hashes, mask := make([]uint32, 0, api.MaxStatements), uint32(len(t.slots)-1)
	for _, digest := range digests {
		hashes = append(hashes, placeHash(digest))
	}
	for _, hash := range hashes {
		t.fetched += byte(t.slots[hash&mask].row)
	}
	rows := make([]uint32, 0, api.MaxStatements)
	for _, hash := range hashes {
		place := hash & mask
		for t.slots[place].row != 0 && t.slots[place].hash != hash {
			place = (place + 1) & mask
		}
		rows = append(rows, max(t.slots[place].row, 1))
	}
	for _, number := range rows {
		t.fetched += t.row(number).digest[0]
	}
}

func (t *table[T]) get(digest index.Digest) (value T, found bool) {
	if t.count == 0 {
		return value, false
	}
	place, _ := t.find(digest)
	if t.slots[place].row == 0 {
		return value, false
	}
	return t.row(t.slots[place].row).value, true
}

func (t *table[T]) put(digest index.Digest, value T) {
	if 4*t.count >= 3*len(t.slots) {
		t.grow()
	}
	place, hash := t.find(digest)
	if number := t.slots[place].row; number != 0 {
		t.row(number).value = value
		return
	}
	chunk := t.count / rowsPerChunk
	if chunk == len(t.chunks) { // the first grows from nothing, as a look-up needs only a few rows
		t.chunks = append(t.chunks, make([]row[T], 0, min(chunk, 1)*rowsPerChunk))
	}
	t.chunks[chunk] = append(t.chunks[chunk], row[T]{digest, value})
	t.count++
	t.slots[place] = slot{hash, uint32(t.count)}
}

func (t *table[T]) grow() {
	old := t.slots
	t.slots = make([]slot, max(8, 2*len(old)))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.row == 0 {
			continue
		}
		place := s.hash & mask
		for t.slots[place].row != 0 {
			place = (place + 1) & mask
		}
		t.slots[place] = s
	}
}

// remove gives a digest's row to the last one.
func (t *table[T]) remove(digest index.Digest) {
	if t.count == 0 {
		return
	}
	place, _ := t.find(digest)
	freed, last := t.slots[place].row, t.row(uint32(t.count))
	if freed == 0 {
		return
	}
	lastPlace, _ := t.find(last.digest)
	t.slots[lastPlace].row, *t.row(freed) = freed, *last
	t.free(place)
	t.count--
	chunk := &t.chunks[t.count/rowsPerChunk]
	*chunk = (*chunk)[:len(*chunk)-1]
}

// free empties a slot, and moves back each later one that a search could no longer reach.
func (t *table[T]) free(gap uint32) {
	mask := uint32(len(t.slots) - 1)
	for place := (gap + 1) & mask; t.slots[place].row != 0; place = (place + 1) & mask {
		if fromHome, fromGap := (place-t.slots[place].hash)&mask, (place-gap)&mask; fromHome >= fromGap {
			t.slots[gap], gap = t.slots[place], place
		}
	}
	t.slots[gap] = slot{}
}

func (t *table[T]) clone() (copied table[T]) {
	for digest, value := range t.all() {
		copied.put(digest, value)
	}
	return copied
}

// anyDigest returns one at random. The table must not be empty.
func (t *table[T]) anyDigest() index.Digest { return t.row(1 + rand.Uint32N(uint32(t.count))).digest }

func (t *table[T]) all() iter.Seq2[index.Digest, T] {
	return func(yield func(index.Digest, T) bool) {
		for number := range uint32(t.count) {
			if r := t.row(number + 1); !yield(r.digest, r.value) {
				return
			}
		}
	}
}
