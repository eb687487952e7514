package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/pause"
)

// mostGameStatements is the size of the log that has one seed a game.
const mostGameStatements = 10_000_000

// oneSeedAGame fills a log in which every seed has a channel of its own, which then closes.
func (b *bench) oneSeedAGame() {
	s := b.newSeedlog()
	defer s.discard()
	for _, client := range s.batches.clients {
		client.playsGames = true
	}
	b.record(gamesRate, s.fill(min(b.statements, mostGameStatements)))
	b.record(gamesResident, s.peakMegabytes())
	_, megabytes := b.logcli(s)("monitor", "--once")
	b.record(gamesMonitorResident, megabytes)
}

// watchCoverage polls a log, and asks for no manifest. The function that it returns ends that, and
// gives how long each size that was seen had to wait for one.
func (s *seedlog) watchCoverage() (stop func() []time.Duration) {
	type sighting struct {
		size uint64
		at   time.Time
	}
	var uncovered []sighting
	var waits []time.Duration
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause.For(ctx, 50*time.Millisecond) {
			head := s.bundle("/v1/head?complete=true")
			for ; head.Index != nil && len(uncovered) > 0 && uncovered[0].size <= head.Index.Manifest+1; uncovered = uncovered[1:] {
				waits = append(waits, time.Since(uncovered[0].at))
			}
			if size := sizeOf(head); head.Index == nil || size > head.Index.Manifest+1 {
				uncovered = append(uncovered, sighting{size, time.Now()})
			}
		}
	})
	return func() []time.Duration {
		cancel()
		watching.Wait()
		return waits
	}
}

// proofSizes measures what the proof of completeness adds to a seed's look-up.
func (b *bench) proofSizes() {
	s := b.largeLog()
	s.bundle(fmt.Sprint("/v1/head?covering=", api.MaxNumber))
	var added []int
	for range 200 {
		path := "/v1/seeds/" + s.randomHash()
		proven := s.bundle(path + "?complete=true")
		if proven.Index == nil {
			check(fmt.Errorf("%s has no proof", path))
		}
		added = append(added, len(proven.Marshal())-len(s.bundle(path).Marshal()))
	}
	b.record(proofSize, float64(slices.Max(added)))
}

func (s *seedlog) leaveFileCache() {
	unix.Sync()
	s.eachFile(func(file *os.File) error { return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) })
}

func (s *seedlog) enterFileCache() {
	s.eachFile(func(file *os.File) error {
		_, err := io.Copy(io.Discard, file)
		return err
	})
}

func (s *seedlog) eachFile(visit func(*os.File) error) {
	check(filepath.WalkDir(s.dir, func(path string, listed fs.DirEntry, err error) error {
		if err != nil || !listed.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if os.IsNotExist(err) { // a run that has been merged
			return nil
		} else if err != nil {
			return err
		}
		defer file.Close()
		return visit(file)
	}))
}
