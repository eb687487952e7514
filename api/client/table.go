package client

import (
	"cmp"
	"math"

	"github.com/seedlog/seedlog/api"
)

// table is a bounded map. With a draft, writes go there and leave the rest as it was.
type table[V any] struct {
	settled, draft *slab[V]
	spare          *slab[V] // the memory of every draft
}

func newTable[V any](size int) table[V] {
	return table[V]{settled: newSlab[V](size), spare: newSlab[V](math.MaxInt32)}
}

// reserve makes room in an empty table, so that it need not grow under load.
func (t table[V]) reserve(size int) {
	size = min(size, t.settled.capacity)
	t.settled.placeOf, t.settled.slots = make(map[api.Hash]int32, size), make([]slot[V], 0, size)
}

// drafted returns a view with an empty draft. It ends any earlier one.
func (t table[V]) drafted() table[V] {
	t.draft = t.spare
	for i := range t.draft.slots { // clearing the map would cost as much as the largest draft so far
		delete(t.draft.placeOf, t.draft.slots[i].key)
	}
	t.draft.slots = t.draft.slots[:0]
	return t
}

func (t table[V]) get(key api.Hash) (value V, found bool) {
	at := t.draft.find(key)
	if at == nil {
		at = t.settled.find(key)
	}
	if at == nil {
		return value, false
	}
	return *at, true
}

func (t table[V]) put(key api.Hash, value V) {
	into := cmp.Or(t.draft, t.settled)
	at := into.find(key)
	if at == nil {
		at = into.add(key)
	}
	*at = value
}

// edit returns a value to change in place, or nil. It is good until the next put or edit.
func (t table[V]) edit(key api.Hash) *V {
	if at := t.draft.find(key); at != nil {
		return at
	}
	settled := t.settled.find(key)
	if settled == nil || t.draft == nil {
		return settled
	}
	at := t.draft.add(key)
	*at = *settled
	return at
}

// slab keeps its values in one slice: an LRU's linked nodes had a busy agent spend a third of its time collecting
// garbage. When it is full, a hand goes round to the next slot that has not been used lately.
type slab[V any] struct {
	placeOf  map[api.Hash]int32
	slots    []slot[V]
	capacity int
	hand     int
	now      int // counts uses, so that at most a quarter of the slots are recent
}

type slot[V any] struct {
	value  V
	key    api.Hash
	usedAt int
}

func newSlab[V any](capacity int) *slab[V] {
	return &slab[V]{placeOf: map[api.Hash]int32{}, capacity: capacity}
}

// find returns nil if the key, or the slab itself, is not there.
func (s *slab[V]) find(key api.Hash) *V {
	if s == nil {
		return nil
	}
	place, found := s.placeOf[key]
	if !found {
		return nil
	}
	s.now++
	s.slots[place].usedAt = s.now
	return &s.slots[place].value
}

// add makes room for a key that is not there.
func (s *slab[V]) add(key api.Hash) *V {
	place := len(s.slots)
	if place < s.capacity {
		s.slots = append(s.slots, slot[V]{})
	} else {
		place = s.evict()
	}
	s.now++
	s.placeOf[key], s.slots[place] = int32(place), slot[V]{key: key, usedAt: s.now}
	return &s.slots[place].value
}

func (s *slab[V]) evict() (place int) {
	for s.now-s.slots[s.hand].usedAt < s.capacity/4 {
		s.hand = (s.hand + 1) % s.capacity
	}
	place, s.hand = s.hand, (s.hand+1)%s.capacity
	delete(s.placeOf, s.slots[place].key)
	return place
}
