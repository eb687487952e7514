package cachefile

import (
	"bytes"
	"crypto/sha256"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

const valueSize, capacity = 8, 16

func keyOf(i int) Key      { return sha256.Sum256([]byte{byte(i), byte(i >> 8)}) }
func valueOf(i int) []byte { key := keyOf(i); return key[20 : 20+valueSize] }

func open(t testing.TB, path, label string) *File {
	f, err := Open(path, label, valueSize, capacity)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func put(t testing.TB, f *File, i, outdated int) {
	if err := f.Put(keyOf(i), valueOf(i), keyOf(outdated)); err != nil {
		t.Fatal(err)
	}
}

// held counts the keys below a number that are found, and demands their own values.
func held(t testing.TB, f *File, below int) (count int) {
	for i := range below {
		if value := f.Get(keyOf(i)); bytes.Equal(value, valueOf(i)) {
			count++
		} else if value != nil {
			t.Errorf("key %d has the value %x", i, value)
		}
	}
	return count
}

func TestItGrowsWithWhatIsCurrentUpToItsCapacity(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache")
	f := open(t, path, "a")
	for i := range 100 {
		put(t, f, i, i-5)
	}
	if f = open(t, path, "a"); held(t, f, 100) != 5 || held(t, f, 95) != 0 || len(f.keys) != 5 {
		t.Errorf("%d values are held in %d slots", held(t, f, 100), len(f.keys))
	}
	for i := range 100 {
		put(t, f, i, -1)
	}
	if info, _ := os.Stat(path); held(t, f, 100) != capacity || len(f.slotOf) != capacity || info.Size() != int64(capacity*f.recordSize) {
		t.Errorf("%d values are held in %d bytes", held(t, f, 100), info.Size())
	}
	if other := open(t, path, "b"); held(t, other, 100)+len(other.keys) > 0 {
		t.Error("another label finds them, or cannot use their room")
	}
}

func TestDamageLosesOnlyItsOwnValue(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "cache"), rand.New(rand.NewPCG(1, 2))
	f := open(t, path, "a")
	for i := range capacity {
		put(t, f, i, -1)
	}
	whole, _ := os.ReadFile(path)
	for range 50 {
		damaged := bytes.Clone(whole)
		damaged[random.IntN(len(whole))] ^= 1 << random.IntN(8)
		if err := os.WriteFile(path, append(damaged, "torn"...), 0o600); err != nil {
			t.Fatal(err)
		}
		if running, restarted := held(t, f, capacity), held(t, open(t, path, "a"), capacity); running != capacity-1 || restarted != capacity-1 {
			t.Fatalf("%d values are left, and %d after a restart", running, restarted)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(make([]byte, 100))
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), "cache")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		cache := open(t, path, "a")
		if put(t, cache, 0, -1); held(t, cache, 1) != 1 {
			t.Error("a new value is not found")
		}
	})
}
