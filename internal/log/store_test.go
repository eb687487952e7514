//go:build unix

package log_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// The conformance suite: each test runs on both stores. To a store all contents are opaque bytes.

func TestMain(m *testing.M) { storetest.Main(m) }

var must = storetest.Must

var firstHead = log.Head{Identity: log.Identity{Key: "key", Salt: [16]byte{1, 0, 2}}, Checkpoint: []byte("0")}

func created(t *testing.T, place storetest.Place) log.Store {
	t.Helper()
	store := place.Open(t)
	must(t, store.Create(t.Context(), firstHead))
	return store
}

func headOf(t *testing.T, store log.Store) log.Head {
	t.Helper()
	head, err := store.Head(t.Context())
	must(t, err)
	return head
}

func commit(t *testing.T, store log.Store, round log.Round) error {
	return store.Append(t.Context(), func(log.Head) (*log.Round, error) { return &round, nil })
}

func entry(content []byte) log.Entry { return log.Entry{Hash: tiles.LeafHash(content), Bytes: content} }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.300v, want %.300v", what, got, want)
	}
}

func TestStoreStartsEmpty(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		store := place.Open(t)
		_, err := store.Head(t.Context())
		for _, err := range []error{err, commit(t, store, log.Round{Checkpoint: []byte("1")})} {
			if !errors.Is(err, log.ErrNoLog) {
				t.Fatalf("got %v, want ErrNoLog", err)
			}
		}
		must(t, store.Create(t.Context(), firstHead))
		equal(t, "head", headOf(t, store), firstHead)
		must(t, store.Check(t.Context()))
	})
}

func TestStoreIsCreatedOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		var racers sync.WaitGroup
		var winners atomic.Int32
		for i := range 4 {
			store, head := place.Open(t), firstHead
			head.Key = fmt.Sprint(i)
			racers.Go(func() {
				err := store.Create(t.Context(), head)
				stored, headErr := store.Head(t.Context())
				if headErr != nil || (err == nil) != (stored.Key == head.Key) || err != nil && !errors.Is(err, log.ErrExists) {
					t.Errorf("creating %s gave %v, and then the head was %s (%v)", head.Key, err, stored.Key, headErr)
				} else if err == nil {
					winners.Add(1)
				}
			})
		}
		racers.Wait()
		equal(t, "winners", winners.Load(), 1)
	})
}

func TestStoreKeepsARound(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		round := log.Round{
			Entries:    []log.Entry{entry([]byte("a\x00'\\")), entry(bytes.Repeat([]byte{0xff}, 65535)), entry([]byte("c"))},
			Checkpoint: []byte("3"), Status: log.Status{Frozen: true, Role: log.Moved, Move: "X"},
		}
		round.Tiles = []log.Tile{{Level: 0, Index: 1, Hashes: []byte("low")}, {Level: 1, Index: 1, Hashes: []byte("high")}}
		writer := created(t, place)
		must(t, commit(t, writer, round))
		must(t, writer.Close())

		store := place.Open(t)
		equal(t, "head", headOf(t, store), log.Head{Identity: firstHead.Identity, Checkpoint: round.Checkpoint, Status: round.Status})
		for _, indexes := range [][]uint64{{0, 1, 2}, {0, 2}, {1}, {2, 3, 4}, {1, 9}, {7}} {
			want := make([]log.Entry, len(indexes))
			for i, index := range indexes {
				if index < 3 {
					want[i] = round.Entries[index]
				}
			}
			got, err := store.Entries(t.Context(), indexes)
			must(t, err)
			equal(t, fmt.Sprint("entries ", indexes), got, want)
		}

		again := headOf(t, store).Unchanged()
		again.Tiles = []log.Tile{{Level: 0, Index: 1, Hashes: []byte("new")}}
		must(t, commit(t, store, *again))
		for level, want := range [][]byte{[]byte("new"), []byte("high"), nil} {
			got, err := store.Tile(t.Context(), level, 1)
			must(t, err)
			equal(t, "tile", got, want)
		}
	})
}

func TestStoreCommitsAllOrNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		store := created(t, place)
		must(t, commit(t, store, log.Round{First: 1, Entries: []log.Entry{entry([]byte("in the way"))}, Checkpoint: firstHead.Checkpoint}))
		round := &log.Round{Entries: []log.Entry{entry([]byte("a")), entry([]byte("b"))}, Checkpoint: []byte("2")}
		refusal := errors.New("no")
		equal(t, "build's error", store.Append(t.Context(), func(log.Head) (*log.Round, error) { return round, refusal }), refusal)
		must(t, store.Append(t.Context(), func(log.Head) (*log.Round, error) { return nil, nil }))
		if _, isDamage := errors.AsType[*log.DamageError](commit(t, store, *round)); !isDamage {
			t.Fatal("writing over an entry was not refused as damage")
		}
		// The swap is the last guard, should a lock ever fail to hold.
		round.Entries = round.Entries[:1]
		err := store.Append(t.Context(), func(head log.Head) (*log.Round, error) {
			head.Checkpoint[0] = 'x'
			return round, nil
		})
		equal(t, "a lost swap", err, log.ErrMoved)

		equal(t, "head", headOf(t, store), firstHead)
		got, err := store.Entries(t.Context(), []uint64{0, 1})
		must(t, err)
		equal(t, "entries", got, []log.Entry{{}, entry([]byte("in the way"))})
	})
}

func TestStoreSerialisesWriters(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		const writers, rounds = 3, 15
		reader := created(t, place)
		var running sync.WaitGroup
		for range writers {
			store := place.Open(t)
			running.Go(func() {
				for range rounds {
					err := store.Append(t.Context(), func(head log.Head) (*log.Round, error) {
						size := uint64(len(head.Checkpoint) - 1)
						// Reads work under the lock, for its holder and for others.
						for _, s := range []log.Store{store, reader} {
							got, err := s.Entries(context.Background(), []uint64{max(size, 1) - 1, size + 1})
							if err != nil || got[0].Intact() != (size > 0) {
								return nil, fmt.Errorf("entry before %d: %v, %w", size, got, err)
							}
						}
						entries := []log.Entry{entry([]byte("e"))}
						return &log.Round{First: size, Entries: entries, Checkpoint: append(head.Checkpoint, '+')}, nil
					})
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		running.Wait()
		equal(t, "rounds", len(headOf(t, reader).Checkpoint)-1, writers*rounds)
	})
}

func TestStoreKeepsTheLargestCosignedCheckpoint(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		store := created(t, place)
		for _, step := range []struct {
			size        uint64
			offer, want string
		}{{0, "zero", "zero"}, {5, "five", "five"}, {4, "four", "five"}, {5, "five again", "five again"}} {
			must(t, store.SetCosigned(t.Context(), step.size, []byte(step.offer)))
			equal(t, "cosigned", string(headOf(t, store).Cosigned), step.want)
			must(t, store.Check(t.Context()))
		}
	})
}

func FuzzParseStatus(f *testing.F) {
	f.Add("live open")
	f.Add("moved frozen ABC")
	standing := log.Standing{Refusal: log.Refusal{Witness: "w", Signed: 2, Size: 1}, Overruled: "v", Waived: 3}
	f.Add(log.FormatStatus(log.Status{Standing: standing}))
	f.Fuzz(func(t *testing.T, text string) {
		if status, err := log.ParseStatus(text); err == nil && log.FormatStatus(status) != text {
			t.Fatalf("%q was read as %+v", text, status)
		}
	})
}

// BenchmarkAppend commits rounds of 32 entries of a full batch's size.
func BenchmarkAppend(b *testing.B) {
	for _, kind := range []string{"sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			place := storetest.Place{Dir: b.TempDir()}
			if kind == "postgres" {
				place.Database = storetest.Cluster(b).Database(b)
			}
			store := place.Open(b)
			must(b, store.Create(b.Context(), firstHead))
			content := make([]byte, 11<<10)
			rand.Read(content)
			round := &log.Round{Entries: slices.Repeat([]log.Entry{entry(content)}, 32), Checkpoint: firstHead.Checkpoint}
			b.SetBytes(int64(len(round.Entries) * len(content)))
			b.ReportAllocs()
			for ; b.Loop(); round.First += uint64(len(round.Entries)) {
				must(b, store.Append(context.Background(), func(log.Head) (*log.Round, error) { return round, nil }))
			}
		})
	}
}
