package monitor

import (
	"context"
	"sync"
	"time"

	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

const (
	// bundlesAhead hides the round trips to the log. A bundle takes up to 16 MiB.
	bundlesAhead = 3
	// runSize is how many bytes of entries a worker takes at a time.
	runSize = 128 << 10
	// runsAhead keeps the workers busy while the ledger's goroutine waits for a commit.
	runsAhead = 24
)

// prepared is an entry that is proven to be in the log, with the slow work on it done.
type prepared struct {
	leaf  []byte
	hash  tiles.Hash
	time  time.Time     // zero if it has none
	batch *ledger.Batch // nil if it cannot be read
}

// ahead is a queue of work that runs in the background, and whose results are taken in order.
type ahead[T any] chan chan outcome[T]

type outcome[T any] struct {
	value T
	err   error
}

// start waits for room in the queue, and is false if the context ends first.
func (a ahead[T]) start(ctx context.Context, running *sync.WaitGroup, work func() (T, error)) bool {
	done := make(chan outcome[T], 1)
	select {
	case <-ctx.Done():
		return false
	case a <- done:
	}
	running.Go(func() {
		value, err := work()
		done <- outcome[T]{value, err}
	})
	return true
}

// readAhead fetches, verifies and prepares the entries from an index to the reader's end, ahead of
// the ledger, and hands them to take in order.
func (m *Monitor) readAhead(ctx context.Context, from uint64, take func([]prepared) error) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	bundles, runs := make(ahead[[][]byte], bundlesAhead-1), make(ahead[[]prepared], runsAhead)
	running.Go(func() {
		defer close(bundles)
		for index := from / tiles.Width; index*tiles.Width < m.latest.Size; index++ {
			started := bundles.start(ctx, &running, func() ([][]byte, error) {
				entries, err := m.fetchBundle(ctx, index)
				if err != nil {
					return nil, err
				}
				return entries[max(from, index*tiles.Width)-index*tiles.Width:], nil
			})
			if !started {
				return
			}
		}
	})
	running.Go(func() {
		defer close(runs)
		for next := range bundles {
			bundle := <-next
			if bundle.err != nil {
				runs.start(ctx, &running, func() ([]prepared, error) { return nil, bundle.err })
				return
			}
			for rest := bundle.value; len(rest) > 0; {
				run := firstRun(rest)
				rest = rest[len(run):]
				if !runs.start(ctx, &running, func() ([]prepared, error) { return m.prepareAll(run), nil }) {
					return
				}
			}
		}
	})
	for next := range runs {
		run := <-next
		if run.err == nil {
			run.err = take(run.value)
		}
		if run.err != nil {
			return run.err
		}
	}
	return ctx.Err()
}

// fetchBundle returns verified entries, and leaves a copy in the mirror so that they are fetched once.
func (m *Monitor) fetchBundle(ctx context.Context, index uint64) ([][]byte, error) {
	entries, err := m.reader.Entries(ctx, index)
	if err == nil && m.mirror != nil {
		m.mirror.putBundle(tiles.At(tiles.EntriesLevel, index, m.latest.Size), entries)
	}
	return entries, err
}

func firstRun(leaves [][]byte) [][]byte {
	size := 0
	for i, leaf := range leaves {
		size += len(leaf)
		if size >= runSize {
			return leaves[:i+1]
		}
	}
	return leaves
}

func (m *Monitor) prepareAll(leaves [][]byte) []prepared {
	run := make([]prepared, len(leaves))
	for i, leaf := range leaves {
		received, batch, _ := m.archive.Ledger.PrepareEntry(leaf) // the evidence says what is wrong with an unreadable one
		run[i] = prepared{leaf, tiles.LeafHash(leaf), received, batch}
	}
	return run
}
