package ledger

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/seedlog/seedlog/internal/tree/index"
)

func TestATableIsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, keys := range []int{1, 7, 100, 5000} {
		var got table[int]
		want := map[index.Digest]int{}
		for step := range 20*keys + 2000 {
			n := random.IntN(keys)
			digest := index.Digest{byte(n), 19: byte(n >> 8)}
			if random.IntN(5) < 2 {
				got.remove(digest)
				delete(want, digest)
			} else {
				got.put(digest, step)
				want[digest] = step
			}
			n = random.IntN(keys)
			digest = index.Digest{byte(n), 19: byte(n >> 8)}
			wantValue, wantFound := want[digest]
			if value, found := got.get(digest); value != wantValue || found != wantFound || got.count != len(want) {
				t.Fatalf("%d keys, step %d: got %d, %v", keys, step, value, found)
			}
		}
		if !maps.Equal(maps.Collect(got.all()), want) {
			t.Errorf("%d keys: the rows differ", keys)
		}
		for got.count > 0 {
			digest := got.anyDigest()
			got.remove(digest)
			delete(want, digest)
		}
		if len(want) != 0 {
			t.Errorf("%d keys: %d were never drawn", keys, len(want))
		}
	}
}
