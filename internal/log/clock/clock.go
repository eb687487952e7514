// Package clock keeps a log from signing a wrong time. Entries' times never go back, so one entry
// dated next year would misdate all others until then.
//
// A Guard holds the wall clock against an anchor: a time that was believed, and the machine's uptime
// at that moment. Uptime cannot be set, so the anchor tells what the wall clock should read now, however
// long the log has been quiet. The anchor comes from the latest of these:
//
//   - the witnesses, whose cosignatures are dated;
//   - the owner, through Overrule;
//   - the guard's file, if the machine has not been restarted since that was written;
//   - the wall clock itself, if it is not too far past the log's last sign of life.
package clock

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seedlog/seedlog/internal/log"
)

const (
	// Tolerance is how far the wall clock may be from the anchor's time.
	Tolerance = time.Minute
	// MaxPause is the longest leap that is believed when nothing vouches for it.
	MaxPause = 24 * time.Hour
	// MaxLocalPause takes its place for a log that serves only its own machine, and is run now and then.
	MaxLocalPause = 90 * 24 * time.Hour
	// The anchor follows the wall clock by one part in driftDivisor, the most that NTP corrects.
	driftDivisor = 2000
)

// Guard decides whether the wall clock can be believed. It is safe for concurrent use.
type Guard struct {
	machine  Machine
	path     string
	maxPause time.Duration

	mu       sync.Mutex
	state    record
	anchored bool   // state.Time and state.Uptime are an anchor; otherwise the time is only a sign of life
	source   string // of the anchor, for people
	offset   time.Duration
	doubting bool   // the last check found the wall clock at odds with the anchor, or found no anchor
	saved    record // as the file was last written
}

const byUptime = "this machine's uptime"

// Open returns the guard whose file is at that path.
func Open(path string, machine Machine, maxPause time.Duration) *Guard {
	g := &Guard{machine: machine, path: path, maxPause: maxPause}
	g.resume(read(path))
	return g
}

func (g *Guard) resume(stored record) {
	g.state = stored
	g.anchored = stored.Boot == g.machine.Boot && stored.Uptime <= g.machine.Uptime()
	g.source = byUptime
}

func (g *Guard) anchor(at time.Time, uptime time.Duration) {
	g.state.Time = at.Round(0).UTC() // without Go's monotonic reading, which would hide a step
	g.state.Uptime = uptime
	g.state.Boot = g.machine.Boot
	g.anchored = true
}

// Now reads the wall clock, right or wrong.
func (g *Guard) Now() time.Time { return g.machine.Wall() }

// Check says why an entry must not be dated now, given the time of the last one, which may be zero.
func (g *Guard) Check(now, lastEntry time.Time) *log.Hold {
	g.mu.Lock()
	defer g.mu.Unlock()
	now, lastEntry = now.Round(0), lastEntry.Round(0)
	var fault string
	if g.anchored {
		fault = g.checkAnchor(now)
	} else {
		fault = g.checkLeap(now, lastEntry)
	}
	g.doubting = fault != ""
	if fault == "" {
		fault = g.checkLastEntry(now, lastEntry)
	}
	if fault == "" {
		return nil
	}
	return &log.Hold{Cause: log.ByClock, Reason: fmt.Sprintf("its clock reads %s, which is %s", now.UTC().Format(time.RFC3339), fault)}
}

func (g *Guard) checkAnchor(now time.Time) (fault string) {
	uptime := g.machine.Uptime()
	elapsed := uptime - g.state.Uptime
	expected := g.state.Time.Add(elapsed)
	g.offset = now.Sub(expected)
	if g.offset.Abs() > Tolerance {
		g.anchor(expected, uptime)
		return apart(g.offset) + " the time by " + g.source
	}
	maxDrift := elapsed / driftDivisor
	drift := min(max(g.offset, -maxDrift), maxDrift)
	g.anchor(expected.Add(drift), uptime)
	return ""
}

func (g *Guard) checkLeap(now, lastEntry time.Time) (fault string) {
	lastRan := g.state.Time
	alive := slices.MaxFunc([]time.Time{lastRan, lastEntry}, time.Time.Compare)
	switch {
	case alive.IsZero(): // a new log
	case now.Sub(alive) > g.maxPause:
		g.offset = now.Sub(alive)
		return apart(g.offset) + " the log's last sign of life, and nothing vouches for so long a pause"
	case lastRan.Sub(now) > Tolerance:
		g.offset = now.Sub(lastRan)
		return apart(g.offset) + " the time at which the log last ran"
	}
	g.offset = 0
	g.anchor(now, g.machine.Uptime())
	return ""
}

// checkLastEntry refuses to copy a wrong time, which the next entry would have to do.
func (g *Guard) checkLastEntry(now, lastEntry time.Time) (fault string) {
	if lastEntry.Sub(now) <= 2*Tolerance { // two replicas may be out in opposite ways
		g.state.DespiteLastEntry = false
		return ""
	}
	g.offset = now.Sub(lastEntry)
	if g.state.DespiteLastEntry {
		return ""
	}
	return apart(g.offset) + " the time of its last entry, and no later entry can be dated before that"
}

// Witnessed takes the times that most of the witnesses give for this moment.
func (g *Guard) Witnessed(times []time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.machine.Wall().Round(0)
	// The median, so that one wrong clock among three changes nothing. Of two, the nearer to ours.
	times = slices.SortedFunc(slices.Values(times), time.Time.Compare)
	median, upper := times[(len(times)-1)/2], times[len(times)/2]
	if now.Sub(upper).Abs() < now.Sub(median).Abs() {
		median = upper
	}
	if now.Sub(median).Abs() <= Tolerance {
		g.state.DespiteWitnesses = false
	}
	if !g.state.DespiteWitnesses {
		g.anchor(median, g.machine.Uptime())
		g.source = "its witnesses"
	}
}

// InDoubt reports whether, as of the last check, the witnesses' word on the time could help.
func (g *Guard) InDoubt() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.doubting
}

// Offset returns how far the last check found the wall clock ahead of what it was held against.
func (g *Guard) Offset() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.offset
}

// apart words an offset, for a sentence that goes on with what it is an offset from.
func apart(offset time.Duration) string {
	const day = 24 * time.Hour
	amount := offset.Abs().Round(time.Second).String()
	if offset.Abs() >= 2*day {
		amount = fmt.Sprintf("%.0f days", float64(offset.Abs())/float64(day))
	}
	if offset < 0 {
		return amount + " before"
	}
	return amount + " after"
}
