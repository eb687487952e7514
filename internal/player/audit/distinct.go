package audit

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
		t.last, found = t.indexes[key]
		if !found {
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
