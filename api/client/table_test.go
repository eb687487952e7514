package client

import (
	"math/rand/v2"
	"testing"

	"github.com/seedlog/seedlog/api"
)

func numbered(i int) api.Hash { return api.Hash{byte(i), byte(i >> 8), byte(i >> 16)} }

func TestATableKeepsWhatWasLatelyUsedAndADraftChangesNothing(t *testing.T) {
	const size = 256
	settled, random := newTable[int](size), rand.New(rand.NewPCG(1, 2))
	for i := range 20 * size {
		settled.put(numbered(i), i)
		for _, recent := range []int{0, i, max(i-random.IntN(size/2), 0)} {
			if value, found := settled.get(numbered(recent)); !found || value != recent {
				t.Fatalf("after %d puts, key %d has %d, %t", i, recent, value, found)
			}
		}
		draft := settled.drafted()
		if _, found := draft.get(numbered(1 << 20)); found {
			t.Fatal("a draft has something of the last")
		}
		draft.put(numbered(1<<20), 1)
		*draft.edit(numbered(0)) += 7
		if value, _ := draft.get(numbered(0)); value != 7 {
			t.Fatalf("the draft has %d", value)
		}
	}
	if len(settled.settled.placeOf) != size {
		t.Errorf("it holds %d keys", len(settled.settled.placeOf))
	}
}
