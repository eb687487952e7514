//go:build unix

package witness_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/clock"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/log/witness"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// These tests run a real log on SQLite in a synctest bubble, where time passes only when all wait.

var must = storetest.Must

// world is a log of two entries with witnesses named a, b and so on, which it reaches without a socket.
type world struct {
	t         *testing.T
	place     storetest.Place
	workload  *storetest.Workload
	policy    *trust.Policy
	witnesses []*witnesstest.Witness
	step      atomic.Int64 // of the log's wall clock
	pacer     witness.Pacer
}

func inWorld(t *testing.T, quorum, count int, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, place: storetest.Place{Dir: t.TempDir()}}
		running, workload := w.place.Fill(t, 2)
		running.Stop()
		w.workload = workload
		text, names := fmt.Sprintf("log %s\n", workload.Key), strings.Split("abcde"[:count], "")
		for _, name := range names {
			member := witnesstest.New(t, name)
			w.witnesses = append(w.witnesses, member)
			text += fmt.Sprintf("witness %s %s %s\n", name, member.VKey, member.URL)
		}
		var err error
		w.policy, err = trust.ParsePolicy(fmt.Appendf(nil, "%sgroup most %d %s\nquorum most\n", text, quorum, strings.Join(names, " ")))
		must(t, err)
		test(t, w)
	})
}

func (w *world) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	w.witnesses[request.URL.Host[0]-'a'].ServeHTTP(recorder, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

// process is a running log with its collector and clock.
type process struct {
	*storetest.Running
	world     *world
	config    log.Config
	collector *witness.Collector
	stop      func()
}

func (w *world) start() *process { return w.startIn(w.place) }

func (w *world) startIn(place storetest.Place) *process {
	w.t.Helper()
	p := &process{world: w}
	guard := p.newClock()
	p.Running = place.Start(w.t, func(config *log.Config) {
		p.install(config, guard)
		if w.pacer != nil {
			config.Poll = 100 * time.Millisecond
		}
		p.config = *config
	})
	return p.run(guard)
}

// replica opens the first process's database once more.
func (w *world) replica(first *process) *process {
	p := &process{world: w, config: first.config}
	mark, err := log.OpenMark(filepath.Join(w.t.TempDir(), "mark"))
	must(w.t, err)
	w.t.Cleanup(func() { mark.Close() })
	p.config.Store, p.config.Mark, p.config.Index = w.place.Open(w.t), mark, ""
	guard := p.newClock()
	p.install(&p.config, guard)
	opened, err := log.Open(w.t.Context(), p.config)
	must(w.t, err)
	p.Running = &storetest.Running{Log: opened, Stop: opened.Close}
	return p.run(guard)
}

// newClock returns the clock of a machine that has just been started.
func (p *process) newClock() *clock.Guard {
	booted := time.Now()
	return clock.Open(filepath.Join(p.world.t.TempDir(), "clock"), clock.Machine{
		Wall:   func() time.Time { return time.Now().Add(time.Duration(p.world.step.Load())) },
		Uptime: func() time.Duration { return time.Since(booted) },
		Boot:   "new",
	}, clock.MaxPause)
}

func (p *process) install(config *log.Config, guard *clock.Guard) {
	config.Now = guard.Now
	config.Guard = func(now, lastEntry time.Time) *log.Hold {
		return cmp.Or(p.collector.Hold(), guard.Check(now, lastEntry))
	}
}

func (p *process) run(guard *clock.Guard) *process {
	w := p.world
	p.collector = witness.New(witness.Config{
		Log: p.Log, Policy: w.policy, Clock: guard, Logger: slog.New(slog.DiscardHandler), Transport: w, Pacer: w.pacer,
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { p.collector.Run(ctx) })
	p.stop = func() {
		cancel()
		running.Wait()
		p.Stop()
	}
	w.t.Cleanup(p.stop)
	<-p.collector.Started()
	return p
}

func (p *process) tryWrite() error {
	return p.world.workload.Send(p.world.t.Context(), p.Send, p.world.workload.Channel()())
}

func (p *process) write(entries int) {
	p.world.t.Helper()
	for range entries {
		must(p.world.t, p.tryWrite())
	}
}

// keepBusy writes ten times a second, and calls look after each write.
func (p *process) keepBusy(span time.Duration, look func()) {
	p.world.t.Helper()
	for start := time.Now(); time.Since(start) < span; time.Sleep(100 * time.Millisecond) {
		p.write(1)
		look()
	}
}

// served returns the size of the checkpoint that players get, and who has cosigned it.
func (p *process) served() (size uint64, by string) {
	p.world.t.Helper()
	cosigned, exists := p.Cosigned()
	if !exists {
		return 0, ""
	}
	checked, err := p.world.policy.OpenCheckpoint(cosigned.Raw)
	must(p.world.t, err)
	for _, cosignature := range checked.Cosignatures {
		by += cosignature.Witness
	}
	return checked.Size, by
}

func (p *process) wantServed(by string) {
	p.world.t.Helper()
	synctest.Wait()
	latest, _ := p.Latest()
	if size, got := p.served(); size != latest.Size || got != by {
		p.world.t.Fatalf("size %d is served with the cosignatures of %q, want size %d with those of %q", size, got, latest.Size, by)
	}
}

// wantHeld demands that the log refuses a write for that cause, signs nothing and still serves reads.
func (p *process) wantHeld(cause log.Cause) {
	t := p.world.t
	t.Helper()
	before, _ := p.Latest()
	err := p.tryWrite()
	after, _ := p.Latest()
	if hold := p.Held(); hold == nil || hold.Cause != cause || !api.HasCode(err, api.CodeUnavailable) || after.Size != before.Size {
		t.Fatalf("the hold is %v and a write gave %v, want a hold by %s", hold, err, cause)
	}
	_, err = p.LookUpOperator(t.Context(), log.View{}, "casino.example")
	must(t, errors.Join(err, p.Err()))
}

func (p *process) wantRefusal(witnesses ...string) {
	p.world.t.Helper()
	synctest.Wait()
	if refusal, _ := errors.AsType[log.Refusal](p.Err()); !slices.Contains(witnesses, refusal.Witness) {
		p.world.t.Fatalf("the log has ended with %v, want a refusal by one of %s", p.Err(), witnesses)
	}
	p.stop()
}

// copyFolder copies the folder, which no process may be using.
func (w *world) copyFolder() storetest.Place {
	place := storetest.Place{Dir: w.t.TempDir()}
	must(w.t, os.CopyFS(place.Dir, os.DirFS(w.place.Dir)))
	return place
}

// rollBack lets the log grow and be cosigned, and then goes back to a snapshot from before.
func (w *world) rollBack() {
	snapshot := w.copyFolder()
	p := w.start()
	p.write(3)
	time.Sleep(2 * time.Second)
	p.stop()
	w.place = snapshot
}

func (w *world) overrule() {
	_, err := log.ChangeStatus(w.t.Context(), w.place.Open(w.t), func(status *log.Status) error {
		status.Standing.Overrule(time.Now())
		return nil
	})
	must(w.t, err)
}

// slots is a witness.Pacer in memory.
type slots struct {
	mu   sync.Mutex
	ends map[string]time.Time
}

func (s *slots) Reserve(_ context.Context, slot string, span time.Duration) (time.Duration, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wait := time.Until(s.ends[slot]); wait > 0 {
		return wait, nil
	}
	s.ends[slot] = time.Now().Add(span)
	return 0, nil
}

func (s *slots) Extend(_ context.Context, slot string, span time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ends[slot] = time.Now().Add(span)
	return nil
}
