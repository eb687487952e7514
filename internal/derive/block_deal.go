package derive

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const (
	maxSortPasses = 4
	maxSortDecks  = 8
)

// dealBlock picks different numbers from a run: by taking them out one by one, or by shuffling.
type dealBlock struct {
	shuffle   bool
	count, of amount
	first     int64
}

func (g *Game) compileDeal(data []byte) (node, error) {
	var doc struct {
		tag
		Count json.RawMessage `json:"count"`
		Of    json.RawMessage `json:"of"`
		First int64           `json:"first"`
	}
	if err := decodeStrict(data, &doc); err != nil {
		return node{}, err
	}
	of, err := g.compileAmount("of", doc.Of, g.stream.fieldsUpTo(maxItems))
	if err != nil {
		return node{}, err
	}
	count, err := g.compileAmount("count", doc.Count, of.max)
	if err != nil {
		return node{}, err
	}
	b := &dealBlock{shuffle: doc.Block == "shuffle", count: count, of: of, first: doc.First}
	n := node{block: b, depth: 1, draws: count.max, values: count.max, work: of.max, varies: true}
	n.bounds, n.ranges = span{doc.First, doc.First + of.max - 1}, []span{{max(1, of.min-count.max+1), of.max}}
	if b.shuffle {
		n.draws, n.ranges = of.max-1, []span{{1, of.max}}
	}
	return n, checkIntegers("first", doc.First)
}

func (b *dealBlock) eval(r *Roller) error {
	count, of := b.count.value(r), b.of.value(r)
	if count > of {
		return fmt.Errorf("the parameters ask for %d different numbers out of %d", count, of)
	}
	r.pool = r.pool[:0]
	for i := range of {
		r.pool = append(r.pool, b.first+i)
	}
	if b.shuffle {
		return shuffle(r, count)
	}
	return take(r, count)
}

func take(r *Roller, count int64) error {
	for range count {
		index, err := r.draw(int64(len(r.pool)))
		if err != nil {
			return err
		}
		if r.tracing {
			r.note("take", "position %d of the %d left holds %d", index, len(r.pool), r.pool[index])
		}
		r.values = append(r.values, r.pool[index])
		r.pool = slices.Delete(r.pool, int(index), int(index)+1)
	}
	return nil
}

// shuffle is Fisher-Yates from the last position down.
func shuffle(r *Roller, count int64) error {
	for last := int64(len(r.pool)) - 1; last > 0; last-- {
		index, err := r.draw(last + 1)
		if err != nil {
			return err
		}
		r.pool[last], r.pool[index] = r.pool[index], r.pool[last]
		if r.tracing {
			r.note("swap", "positions %d and %d", last, index)
		}
	}
	if r.tracing {
		r.note("order", "%v; the first %d count", r.pool, count)
	}
	r.values = append(r.values, r.pool[:count]...)
	return nil
}

func (b *dealBlock) describe() string {
	if b.shuffle {
		return fmt.Sprintf("the first %s after a swap shuffle of %s", &b.count, describeRun(&b.of, b.first))
	}
	return fmt.Sprintf("%s taken one by one, without replacement, from %s", &b.count, describeRun(&b.of, b.first))
}

// rotationSortBlock keys item i by a digest's hex text turned left i places, and sorts by the keys.
type rotationSortBlock struct {
	count  amount
	items  []int64
	passes int64
	decks  int64 // copies of the items, each keyed by the hash of the text before, and all sorted together
}

func (g *Game) compileRotationSort(data []byte) (node, error) {
	doc := struct {
		tag
		Count  json.RawMessage `json:"count"`
		Items  []int64         `json:"items"`
		Passes int64           `json:"passes"`
		Decks  int64           `json:"decks"`
	}{Passes: 1, Decks: 1}
	if err := decodeStrict(data, &doc); err != nil {
		return node{}, err
	}
	size, digits := int64(len(doc.Items)), int64(g.stream.digestBits()/4)
	switch {
	case size == 0 || size > digits:
		return node{}, fmt.Errorf("items must hold 1 to %d numbers, at most one for each hex digit of the digest", digits)
	case doc.Passes < 1 || doc.Passes > maxSortPasses:
		return node{}, fmt.Errorf("passes must be 1 to %d", maxSortPasses)
	case doc.Decks < 1 || doc.Decks > maxSortDecks || (doc.Decks > 1 && doc.Passes > 1):
		return node{}, fmt.Errorf("decks must be 1 to %d, and several take only one pass", maxSortDecks)
	}
	count, err := g.compileAmount("count", doc.Count, size*doc.Decks)
	n := node{block: &rotationSortBlock{count, doc.Items, doc.Passes, doc.Decks}, depth: 1, values: count.max, varies: true}
	n.bounds = spanOf(doc.Items)
	n.draws, n.work = g.stream.fieldsPerDigest(), 8*size*doc.Passes*doc.Decks // it uses up a digest
	return n, errors.Join(err, checkIntegers("items", doc.Items...))
}

func (b *rotationSortBlock) eval(r *Roller) error {
	r.nextDigest()
	r.position = 8 * uint(len(r.digest))
	start, digits := len(r.values), int64(2*len(r.digest))
	for range b.decks {
		r.values = append(r.values, b.items...)
	}
	items := r.values[start:]
	for pass := range b.passes {
		if pass > 0 {
			r.rehash(r.text[:digits])
		}
		r.text, r.pool = r.text[:0], r.pool[:0] // the pool holds where each item's key begins in the text
		for deck := range b.decks {
			if deck > 0 {
				r.rehash(r.text[len(r.text)-int(digits):])
			}
			for i := range b.items {
				r.pool = append(r.pool, int64(len(r.text)+i))
			}
			r.text = hex.AppendEncode(hex.AppendEncode(r.text, r.digest), r.digest) // every rotation is a slice
		}
		slices.SortStableFunc(r.pool, func(i, j int64) int {
			return bytes.Compare(r.text[i:i+digits], r.text[j:j+digits])
		})
		for i, key := range r.pool {
			r.pool[i] = items[key&(2*digits-1)] // every deck holds the same items, and digits is a power of two
		}
		copy(items, r.pool)
		if r.tracing {
			r.note("order", "item i keyed by the digest turned left i hex digits, and sorted: %v", items)
		}
	}
	r.values = r.values[:start+int(b.count.value(r))]
	return nil
}

func (b *rotationSortBlock) describe() string {
	text := fmt.Sprintf("the first %s of %d fixed items, sorted by rotations of the digest's hex text", &b.count, len(b.items))
	if b.decks > 1 {
		text += fmt.Sprintf(" in %d decks together, with that text hashed again for each further deck", b.decks)
	}
	if b.passes > 1 {
		text += fmt.Sprintf(" in %d passes, with that text hashed again between them", b.passes)
	}
	return text
}
