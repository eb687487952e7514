package ledger

const chunkSize = 1 << 10

// table is a list of records, numbered from 1, that finds them by fingerprint. It grows by
// chunks, so it never copies, and only the newest record can be removed.
type table[T any] struct {
	chunks [][]row[T]
	count  uint32
	newest map[uint32]uint32 // by a fingerprint's bucket
}

type row[T any] struct {
	rest   [8]byte // of the fingerprint
	older  uint32  // the next record in the same bucket
	record T
}

func (t *table[T]) row(id uint32) *row[T] { return &t.chunks[(id-1)/chunkSize][(id-1)%chunkSize] }

func (t *table[T]) at(id uint32) *T { return &t.row(id).record }

func (t *table[T]) push(key fingerprint, record T) uint32 {
	if t.newest == nil {
		t.newest = map[uint32]uint32{}
	}
	chunk := int(t.count / chunkSize)
	switch {
	case len(t.chunks) == 0:
		t.chunks = append(t.chunks, nil) // the first grows from nothing: a look-up's state is tiny
	case chunk == len(t.chunks):
		t.chunks = append(t.chunks, make([]row[T], 0, chunkSize))
	}
	bucket, rest := key.split()
	t.chunks[chunk] = append(t.chunks[chunk], row[T]{rest, t.newest[bucket], record})
	t.count++
	t.newest[bucket] = t.count
	return t.count
}

// pop removes the newest record, which was pushed with that key.
func (t *table[T]) pop(key fingerprint) {
	bucket, _ := key.split()
	if older := t.row(t.count).older; older != 0 {
		t.newest[bucket] = older
	} else {
		delete(t.newest, bucket)
	}
	t.count--
	chunk := &t.chunks[t.count/chunkSize]
	*chunk = (*chunk)[:len(*chunk)-1]
}

// first returns the newest record with the key, or 0.
func (t *table[T]) first(key fingerprint) uint32 {
	bucket, rest := key.split()
	return t.scan(t.newest[bucket], rest)
}

// next returns the newest record with the key that is older than id, or 0.
func (t *table[T]) next(id uint32, key fingerprint) uint32 {
	_, rest := key.split()
	return t.scan(t.row(id).older, rest)
}

func (t *table[T]) scan(id uint32, rest [8]byte) uint32 {
	for id != 0 && t.row(id).rest != rest {
		id = t.row(id).older
	}
	return id
}
