//go:build unix

package log_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// fault is a way for a round to fail.
type fault int32

const (
	none fault = iota
	signingFails
	commitLost
	markLost
	commitApplied // but reported as failed
	markApplied
	faultCount
)

var errInjected = errors.New("injected")

// faults makes a log fail in the way that is set, and counts how often it has.
type faults struct {
	log.Store
	log.Mark
	note.Signer
	now    atomic.Int32
	rotate bool // to the next fault after each round
	fired  [faultCount]atomic.Int32
}

func (f *faults) install(config *log.Config) {
	f.Store, f.Mark, f.Signer = config.Store, config.Mark, config.Signer
	config.Store, config.Mark, config.Signer = f, f, f
	config.OnRound = func(log.RoundStats) {
		if f.rotate {
			f.now.Store((f.now.Load() + 1) % int32(faultCount))
		}
	}
}

func (f *faults) fire(kind fault) error {
	if fault(f.now.Load()) != kind {
		return nil
	}
	f.fired[kind].Add(1)
	return errInjected
}

func (f *faults) Append(ctx context.Context, build func(log.Head) (*log.Round, error)) error {
	err := f.Store.Append(ctx, func(head log.Head) (*log.Round, error) {
		round, err := build(head)
		return round, errors.Join(err, f.fire(commitLost))
	})
	return errors.Join(err, f.fire(commitApplied))
}

func (f *faults) Save(size uint64, root api.Hash) error {
	if err := f.fire(markLost); err != nil {
		return err
	}
	return errors.Join(f.Mark.Save(size, root), f.fire(markApplied))
}

func (f *faults) Sign(text []byte) ([]byte, error) {
	signature, err := f.Signer.Sign(text)
	return signature, errors.Join(err, f.fire(signingFails))
}

func TestEveryWriteFailsEveryWay(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		// The rounds pass the end of a tile, where they write tiles too.
		const first, last = tiles.Width - 3, tiles.Width + 2
		running, w := place.Fill(t, first)
		running.Stop()
		f := &faults{}
		running = place.Start(t, f.install)
		for size, next := uint64(first), w.Channel(); size < last; size++ {
			rotation := next()
			for _, kind := range []fault{signingFails, commitLost, []fault{commitApplied, markLost, markApplied}[size%3]} {
				f.now.Store(int32(kind))
				if err := w.Send(t.Context(), running.Send, rotation); !api.HasCode(err, api.CodeUnavailable) {
					t.Fatalf("fault %d at size %d gave %v", kind, size, err)
				}
				if latest, _ := running.Latest(); latest.Size != size && kind != commitApplied { // which the follower may have found
					t.Fatalf("fault %d at size %d showed a checkpoint of size %d", kind, size, latest.Size)
				}
			}
			f.now.Store(int32(none))
			if size%2 == 0 {
				running.Stop()
				running = place.Start(t, f.install)
			}
			must(t, w.Send(t.Context(), running.Send, rotation))
		}
		equal(t, "size", w.Audit(t, running.Fetch), last)
		running.Stop()
		equal(t, "size after a restart", w.Audit(t, place.Start(t).Fetch), last)
	})
}

// Here a failed round is followed by one with other entries at the same indexes.
func TestFaultsUnderLoad(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, w := place.Fill(t, 2)
		running.Stop()
		f := &faults{rotate: true}
		running = place.Start(t, f.install)
		w.Add(t, running.Send, 600)
		for kind := none + 1; kind < faultCount; kind++ {
			if f.fired[kind].Load() == 0 {
				t.Errorf("fault %d never happened", kind)
			}
		}
		equal(t, "size", w.Audit(t, running.Fetch), 602)
		running.Stop()
		running = place.Start(t)
		w.Add(t, running.Send, 20)
		equal(t, "size after a restart", w.Audit(t, running.Fetch), 622)
	})
}

// second opens the place's store once more, past the folder's lock.
func second(t *testing.T, place storetest.Place, first log.Config) *storetest.Running {
	mark, err := log.OpenMark(filepath.Join(t.TempDir(), "mark"))
	must(t, err)
	t.Cleanup(func() { mark.Close() })
	first.Store, first.Mark, first.Index, first.Poll = place.Open(t), mark, t.TempDir(), time.Hour
	opened, err := log.Open(t.Context(), first)
	must(t, err)
	t.Cleanup(opened.Close)
	return &storetest.Running{Log: opened}
}

func TestTwoWritersShareOneHistory(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		var config log.Config
		a := place.Start(t, func(c *log.Config) { c.Poll, config = time.Millisecond, *c })
		b := second(t, place, config)
		var turn atomic.Int32
		either := func(ctx context.Context, note []byte) (*api.Submitted, error) {
			return []*storetest.Running{a, b}[turn.Add(1)%2].Send(ctx, note)
		}
		w := storetest.NewWorkload(t, place.Folder(), either)
		w.Add(t, either, 400)
		for _, replica := range []*storetest.Running{a, b} {
			_, err := replica.LookUpHead(t.Context(), log.View{})
			must(t, errors.Join(err, replica.Refresh(t.Context())))
			equal(t, "size", w.Audit(t, replica.Fetch), 402)
		}
	})
}

func TestAStaleCopyIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, w := place.Fill(t, 5)
		running.Stop()
		putBack := place.Snapshot(t)
		running = place.Start(t)
		w.Add(t, running.Send, 3)
		running.Stop()
		putBack()
		_, err := place.TryStart(t)
		storetest.Refused(t, err, "holds 5 entries", "signed for 8")

		// A copy that was made to grow apart is no better.
		apart := place.Start(t, func(c *log.Config) { c.Mark = noMark{} })
		w.Add(t, apart.Send, 4)
		apart.Stop()
		_, err = place.TryStart(t)
		storetest.Refused(t, err, "another history")
	})
}

func TestALogTakesNoNoteFromWhoeverHasSeenMoreOfIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		var config log.Config
		ahead := place.Start(t, func(c *log.Config) { config = *c })
		w := storetest.NewWorkload(t, place.Folder(), ahead.Send)
		lagging := second(t, place, config)
		w.Add(t, ahead.Send, 3)

		_, err := lagging.SendSince(t.Context(), w.Channel()(), 5)
		must(t, err)
		note := w.Channel()()
		if _, err := lagging.SendSince(t.Context(), note, 7); !api.HasCode(err, api.CodeBehind) {
			t.Fatalf("at size 6, a note from a client that has seen 7 gave %v", err)
		}
		latest, _ := lagging.Latest()
		equal(t, "size", latest.Size, 6)
		_, err = lagging.SendSince(t.Context(), note, 6) // a false claim holds up nobody
		must(t, err)
	})
}

type noMark struct{}

func (noMark) Load() (uint64, api.Hash, error) { return 0, api.Hash{}, nil }
func (noMark) Save(uint64, api.Hash) error     { return nil }

func TestARunningLogStopsWhenItsDatabaseGoesBack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, w := place.Fill(t, 5)
		store := place.Open(t)
		old := headOf(t, store)
		w.Add(t, running.Send, 1)
		must(t, commit(t, store, *old.Unchanged()))
		if err := w.Send(t.Context(), running.Send, w.Channel()()); err == nil {
			t.Fatal("the log signed on top of a stale database")
		}
		<-running.Stopped()
		storetest.Refused(t, running.Err(), "stale copy")
	})
}

func TestARunningLogStopsWhenItsFileIsRemoved(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 3)
	must(t, os.Remove(filepath.Join(place.Dir, "log.db")))
	if err := w.Send(t.Context(), running.Send, w.Channel()()); err == nil {
		t.Fatal("the log gave a receipt for a write to a removed file")
	}
	<-running.Stopped()
	storetest.Refused(t, running.Err(), "removed or replaced")
}

func TestTimeNeverGoesBack(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, tiles.Width) // so that a restart has no entry to replay
	running.Stop()
	running = place.Start(t, func(c *log.Config) { c.Now = func() time.Time { return time.Unix(1, 0) } })
	w.Add(t, running.Send, 1)
	entries, err := running.Entries(t.Context(), []uint64{tiles.Width - 1, tiles.Width})
	must(t, err)
	before, _, _ := api.SplitEntry(entries[0])
	after, _, _ := api.SplitEntry(entries[1])
	equal(t, "time", after, before)
}

// stalling is a store whose calls can be made to hang.
type stalling struct {
	log.Store
	writes, heads atomic.Bool
	stalled       chan struct{}
	release       chan struct{}
}

func (s *stalling) wait(stall *atomic.Bool) {
	if stall.CompareAndSwap(true, false) {
		s.stalled <- struct{}{}
		<-s.release
	}
}

func (s *stalling) Append(ctx context.Context, build func(log.Head) (*log.Round, error)) error {
	s.wait(&s.writes)
	return s.Store.Append(ctx, build)
}

func (s *stalling) Head(ctx context.Context) (log.Head, error) {
	defer s.wait(&s.heads) // so that its answer is old when it arrives
	return s.Store.Head(ctx)
}

func TestReadsGoOnWhileTheStoreStalls(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	store := &stalling{stalled: make(chan struct{}, 1), release: make(chan struct{})}
	var config log.Config
	a := place.Start(t, func(c *log.Config) { config, store.Store, c.Store, c.Poll = *c, c.Store, store, time.Hour })
	defer close(store.release)
	b := second(t, place, config)
	w := storetest.NewWorkload(t, place.Folder(), a.Send)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	// While a round waits for the write lock, a replica still sees what others add.
	store.writes.Store(true)
	sent := make(chan error)
	go func() { sent <- w.Send(ctx, a.Send, w.Channel()()) }()
	<-store.stalled
	w.Add(t, b.Send, 1)
	must(t, a.Refresh(ctx))
	equal(t, "size", w.Audit(t, a.Fetch), 3)
	store.release <- struct{}{}
	must(t, <-sent)

	// While the store does not answer, look-ups make do. Its late answer is not taken for a rollback.
	w.Add(t, b.Send, 1)
	store.heads.Store(true)
	bundle, err := a.LookUpOperator(ctx, log.View{}, "casino.example")
	must(t, err)
	equal(t, "entries found", len(bundle.Entries), 1)
	<-store.stalled
	w.Add(t, a.Send, 1)
	store.release <- struct{}{}
	must(t, a.Refresh(ctx))
	equal(t, "size", w.Audit(t, a.Fetch), 6)
}

func TestALateHeadIsNoRollbackWhileTheMarkFails(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	store, f := &stalling{stalled: make(chan struct{}, 1), release: make(chan struct{})}, &faults{}
	var config log.Config
	a := place.Start(t, func(c *log.Config) { config, store.Store, c.Store, c.Poll = *c, c.Store, store, time.Hour }, f.install)
	defer close(store.release)
	b := second(t, place, config)
	w := storetest.NewWorkload(t, place.Folder(), a.Send)

	w.Add(t, b.Send, 1)
	store.heads.Store(true)
	refreshed := make(chan error)
	go func() { refreshed <- a.Refresh(t.Context()) }()
	<-store.stalled
	w.Add(t, b.Send, 1)
	f.now.Store(int32(markLost))
	if w.Send(t.Context(), a.Send, w.Channel()()) == nil { // it replays both entries, and cannot show them
		t.Fatal("a round went on without its mark")
	}
	f.now.Store(int32(none))
	store.release <- struct{}{}
	must(t, <-refreshed)
	equal(t, "size", w.Audit(t, a.Fetch), 4)
}

// absent is a store whose head cannot be read while it is away.
type absent struct {
	log.Store
	away atomic.Bool
}

func (s *absent) Head(ctx context.Context) (log.Head, error) {
	if s.away.Load() {
		return log.Head{}, errInjected
	}
	return s.Store.Head(ctx)
}

func TestLookUpsAreFreshAsSoonAsWritesResume(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	store := &absent{}
	var config log.Config
	a := place.Start(t, func(c *log.Config) { config, store.Store, c.Store, c.Poll = *c, c.Store, store, time.Hour })
	b := second(t, place, config)
	w := storetest.NewWorkload(t, place.Folder(), a.Send)

	store.away.Store(true)
	if a.Refresh(t.Context()) == nil {
		t.Fatal("a store that is away was read")
	}
	store.away.Store(false)
	w.Add(t, a.Send, 1)
	w.Add(t, b.Send, 1)
	_, err := a.LookUpHead(t.Context(), log.View{})
	must(t, err)
	equal(t, "size", w.Audit(t, a.Fetch), 4)
}

func FuzzReadMark(f *testing.F) {
	path := filepath.Join(f.TempDir(), "mark")
	mark, err := log.OpenMark(path)
	must(f, err)
	defer mark.Close()
	must(f, mark.Save(12345, api.Hash{7}))
	good, err := os.ReadFile(path)
	must(f, err)
	f.Add(good)
	f.Fuzz(func(t *testing.T, line []byte) {
		must(t, os.WriteFile(path, line, 0o600))
		if size, root, err := mark.Load(); err == nil && len(line) > 0 {
			must(t, mark.Save(size, root))
			saved, _ := os.ReadFile(path)
			equal(t, "the mark written back", saved, line)
		}
	})
}
