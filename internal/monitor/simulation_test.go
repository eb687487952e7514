package monitor_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/monitor/alert"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	simulatedHours = 90 * 24
	// In the last hours nobody cheats and the log stays up, so that every grace period ends.
	quietHours    = 6 * 24
	honestCasinos = 3
	floodSize     = 48
	evidenceBound = 1500 << 10
)

// simulation is 90 days of a log, in steps of an hour. One monitor looks at each step. Another runs
// every third day, and just as the log comes back from an outage that it may not have seen.
type simulation struct {
	*rand.Rand
	t       *testing.T
	fake    *fakeLog
	casinos []*simCasino
	hour    int
	planned map[int][]func()

	steady, seldom *watcher
	room           *chat

	cheats          map[cheat]bool
	late            map[string]uint64
	outages, floods int
	mostHeld        int
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{
		Rand: rand.New(rand.NewPCG(seed, 90)), t: t, fake: newFakeLog(t).indexed(),
		planned: map[int][]func(){}, cheats: map[cheat]bool{}, late: map[string]uint64{},
	}
	for _, name := range []string{"amber", "birch", "cedar", "shifty", "sly"} {
		s.casinos = append(s.casinos, &simCasino{signer: s.fake.admit(name + ".example"), simulation: s})
	}
	bounded := func(c *monitor.Config) { c.MaxEvidence = evidenceBound }
	s.steady, s.seldom = s.fake.watch(s.fake.pausing(s.flushAgents), bounded), s.fake.watch(s.fake.pausing(s.flushAgents), bounded)
	s.room = s.fake.newChat(s.steady)
	return s
}

func (s *simulation) after(hours int, act func()) {
	s.planned[s.hour+hours] = append(s.planned[s.hour+hours], act)
}

// whenUp puts an act off for as long as the log is away.
func (s *simulation) whenUp(hours int, act func()) {
	s.after(hours, func() {
		if s.fake.down {
			s.whenUp(1, act)
		} else {
			act()
		}
	})
}

func (s *simulation) flushAgents() {
	for _, c := range s.casinos {
		c.flush()
	}
}

func (s *simulation) plan() {
	const busyHours = simulatedHours - quietHours
	for hour := 24 + s.IntN(100); hour < busyHours-30; hour += 100 + s.IntN(200) {
		s.after(hour, func() { s.beginOutage(3 + s.IntN(27)) })
	}
	for _, c := range s.casinos {
		s.whenUp(s.IntN(busyHours), c.rotateKey)
		s.whenUp(s.IntN(busyHours), c.rotateKey)
		for range 10 {
			s.whenUp(s.IntN(busyHours), c.losePlayer)
		}
	}
	s.whenUp(45*24, s.casinos[0].launchGame)
	for _, c := range s.casinos[honestCasinos:] {
		// Each takes up the ways in an order of its own, and keeps one for eight days.
		for turn, way := range s.Perm(len(waysToCheat)) {
			for range 3 {
				s.whenUp(turn*8*24+s.IntN(8*24), func() { waysToCheat[way](c) })
			}
		}
	}
	for _, hour := range []int{15 * 24, 40 * 24, 65 * 24} {
		s.floods++
		s.whenUp(hour, func() { s.casinos[honestCasinos].revealLate(floodSize) })
	}
}

// beginOutage first has every casino make a promise that the outage will break.
func (s *simulation) beginOutage(hours int) {
	for _, c := range s.casinos {
		c.playRound()
	}
	s.fake.down = true
	s.outages++
	s.after(hours, func() {
		s.fake.down = false
		s.run(s.seldom)
		s.run(s.steady)
		s.flushAgents()
	})
}

func (s *simulation) run(w *watcher) {
	s.t.Helper()
	if w == s.seldom {
		w.restart()
	}
	if err := w.CatchUp(s.t.Context()); err != nil && (!s.fake.down || !errors.Is(err, trust.ErrUnreachable)) {
		s.t.Fatalf("in hour %d: %v", s.hour, err)
	}
}

func (s *simulation) step() {
	for _, act := range s.planned[s.hour] {
		act()
	}
	for _, c := range s.casinos {
		switch n := s.IntN(24); {
		case n < 6:
			c.rotatePlayer()
		case s.fake.down:
		case n < 8:
			c.playRound()
		case n == 8:
			c.playChain()
		}
	}
	s.run(s.steady)
	s.room.Deliver(s.t.Context())
	if s.hour%72 == 71 {
		s.run(s.seldom)
	}
	s.mostHeld = max(s.mostHeld, s.steady.Held())
	if size := s.steady.Status().EvidenceBytes; size > evidenceBound {
		s.t.Fatalf("in hour %d the evidence takes %d bytes", s.hour, size)
	}
	s.fake.wait(time.Hour)
	s.hour++
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools let go in two steps
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// restartSteady returns how much memory the monitor and its courier had come to hold.
func (s *simulation) restartSteady() int64 {
	before := liveHeap()
	logtest.Must(s.t, s.steady.Close())
	s.steady.Monitor, s.room.Courier = nil, nil
	freed := before - liveHeap()
	s.steady.restart()
	s.room.connect(s.steady)
	return freed
}

func (s *simulation) demandEachCheatOnce(w *watcher) {
	t := s.t
	events, err := w.Store.EventsAfter(t.Context(), 0, 1<<20)
	logtest.Must(t, err)
	missed := maps.Clone(s.cheats)
	for _, event := range events {
		switch found := (cheat{event.Operator, event.Kind, event.Hash}); {
		case event.Type == monitor.Opened && !missed[found]:
			t.Errorf("a finding is false, or a repeat: %+v", event)
		case event.Type == monitor.Opened:
			delete(missed, found)
		}
	}
	equal(t, "the missed cheats", fmt.Sprint(missed), "map[]")
	equal(t, "that the new game has a notice", slices.ContainsFunc(events, func(e monitor.Event) bool { return e.Kind == monitor.GamesAdded }), true)

	open := w.findings(false)
	for _, finding := range open {
		equal(t, "the check of "+finding.ID, w.check(finding.Event()), verify.StatusOK)
	}
	closed := uint64(len(s.cheats) - len(open))
	for i, f := range w.Census() {
		closed -= f.Late
		equal(t, "the commitments of "+f.Operator, f.Commitments, s.casinos[i].commitments)
		equal(t, "the late reveals of "+f.Operator, f.Late, s.late[f.Operator])
		if i < honestCasinos {
			equal(t, "what stands against "+f.Operator, f.Findings+f.Overdue+f.Skipped, 0)
			equal(t, "that players have left "+f.Operator, f.Unplayed > 0, true)
			equal(t, "that only seeds in play are open at "+f.Operator, f.Open <= 2*playersPerCasino+2, true)
		} else {
			equal(t, "that the seeds left on old tags show at "+f.Operator, f.Open >= playersPerCasino+60 && *f.RevealedShare < 1-60/float64(f.Commitments), true)
		}
	}
	equal(t, "the findings that closed without a late reveal", closed, 0)
}

func (s *simulation) demandFewAlerts() {
	posts := slices.DeleteFunc(s.room.taken, func(one alert.Alert) bool { return one.Type != monitor.Opened })
	told, floods := 0, 0
	for _, post := range posts {
		told += post.Count
		if post.Kind == evidence.Unrevealed && post.Count >= floodSize {
			floods++
		}
	}
	equal(s.t, "the findings that the alerts count", told, len(s.cheats))
	equal(s.t, "the floods that were one alert", floods, s.floods)
	s.t.Logf("%d cheats in %d alerts; %d outages; %d entries", len(s.cheats), len(posts), s.outages, len(s.fake.leaves))
}

func TestNinetyDays(t *testing.T) {
	s := newSimulation(t, 1)
	s.plan()
	var heaps, disks []int64
	for s.hour < simulatedHours {
		s.step()
		if s.hour == simulatedHours/3 || s.hour == simulatedHours {
			heaps, disks = append(heaps, s.restartSteady()), append(disks, bytesIn(t, filepath.Dir(s.steady.config.State)))
		}
	}
	s.run(s.steady)
	s.demandEachCheatOnce(s.steady)
	s.demandEachCheatOnce(s.seldom)
	s.demandFewAlerts()

	evidenceSize, entries := bytesIn(t, s.steady.evidenceFolder()), int64(len(s.fake.leaves))
	t.Logf("after 30 and 90 days: heap %d, disk %d with %d of evidence; at most %d things held of seeds", heaps, disks, evidenceSize, s.mostHeld)
	equal(t, "that closed findings have made room", slices.ContainsFunc(s.steady.findings(true), func(f monitor.Finding) bool { return f.Evidence == "" }), true)
	equal(t, "that the evidence is within its bound", evidenceSize <= evidenceBound, true)
	equal(t, "that the rest takes under 1 KB an entry", disks[1]-evidenceSize < 1000*entries, true)
	equal(t, "that only a flood's seeds are held in memory", s.mostHeld < 4*floodSize, true)
	equal(t, "that the heap stays under 4 MiB", slices.Max(heaps) < 4<<20, true)

	s.steady.acknowledge("known")
	s.run(s.steady)
	equal(t, "the findings that still set the status", s.steady.Status().OpenFindings(), 0)
}
