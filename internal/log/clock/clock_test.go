package clock_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/internal/log/clock"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
)

type failer interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

// host is a machine with a log that has one entry.
type host struct {
	t         failer
	path      string
	truth     time.Time
	offset    time.Duration // of its wall clock
	uptime    time.Duration
	boots     int
	lastEntry time.Time
	guard     *clock.Guard
}

func newHost(t failer, dir string) *host {
	h := &host{t: t, path: filepath.Join(dir, "clock"), truth: time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)}
	h.restart()
	h.signs()
	return h
}

func (h *host) wall() time.Time { return h.truth.Add(h.offset) }

func (h *host) machine() clock.Machine {
	return clock.Machine{Wall: h.wall, Uptime: func() time.Duration { return h.uptime }, Boot: fmt.Sprint(h.boots)}
}

func (h *host) restart() { h.guard = clock.Open(h.path, h.machine(), clock.MaxPause) }

func (h *host) reboot(after time.Duration) {
	h.truth = h.truth.Add(after)
	h.boots++
	h.uptime = time.Minute
	h.restart()
}

// pass lets time go by, and then has the log look at its clock.
func (h *host) pass(span time.Duration) (reason string) {
	h.truth = h.truth.Add(span)
	h.uptime += span
	if hold := h.guard.Check(h.wall(), h.lastEntry); hold != nil {
		reason = hold.Reason
	}
	if err := h.guard.Sync(); err != nil {
		h.t.Fatal(err)
	}
	return reason
}

func (h *host) signs() {
	h.t.Helper()
	if reason := h.pass(0); reason != "" {
		h.t.Fatal(reason)
	}
	if h.wall().After(h.lastEntry) {
		h.lastEntry = h.wall()
	}
}

func (h *host) refuses(want string) {
	h.t.Helper()
	if reason := h.pass(0); !strings.Contains(reason, want) {
		h.t.Fatalf("the reason is %q, want one with %q", reason, want)
	}
}

func (h *host) overrule() {
	if _, err := clock.Overrule(h.path, h.machine()); err != nil {
		h.t.Fatal(err)
	}
	h.pass(time.Second)
}

func TestAStepIsRefusedUntilItIsUndone(t *testing.T) {
	for step, want := range map[time.Duration]string{
		year: "365 days after the time by this machine's uptime", 2 * time.Minute: "2m0s after", -time.Hour: "1h0m0s before",
	} {
		h := newHost(t, t.TempDir())
		h.offset = step
		h.refuses(want)
		if h.guard.Offset() != step || !h.guard.InDoubt() {
			t.Errorf("the offset is %v, want %v", h.guard.Offset(), step)
		}
		h.pass(100 * day)
		h.restart() // a supervisor's restart forgives nothing
		h.refuses(want)
		h.offset = 0
		h.signs()
	}
}

func TestSmallStepsAddUpAndDriftDoesNot(t *testing.T) {
	h := newHost(t, t.TempDir())
	for range 50 {
		h.offset += 4 * time.Second // 46 parts in a million
		h.pass(day)
		h.signs()
	}
	h.offset += 40 * time.Second
	h.signs()
	h.offset += 40 * time.Second
	h.refuses("1m20s after")
}

func TestAQuietLogNeedsNobodysWord(t *testing.T) {
	h := newHost(t, t.TempDir())
	h.pass(30 * day)
	h.reboot(time.Hour) // it ran until an hour ago, though its last entry is a month old
	h.signs()

	h.truth = h.truth.Add(30 * day) // it is stopped for a month, on a machine that stays up
	h.uptime += 30 * day
	h.restart()
	h.signs()
}

func TestALongOutageNeedsAWord(t *testing.T) {
	for _, vouch := range []func(*host){(*host).overrule, func(h *host) { h.guard.Witnessed([]time.Time{h.truth}) }} {
		h := newHost(t, t.TempDir())
		h.reboot(3 * day)
		h.refuses("3 days after the log's last sign of life")
		h.reboot(time.Minute)
		h.refuses("3 days after")
		vouch(h)
		h.pass(0)
		h.reboot(time.Minute)
		h.signs()
		h.offset = time.Hour // the word was for that time only
		h.refuses("1h0m0s after")
	}
}

func TestAMachineThatBootsInThePastWaitsForItsClock(t *testing.T) {
	h := newHost(t, t.TempDir())
	h.offset = -50 * year
	h.reboot(time.Minute)
	h.refuses("before the time at which the log last ran")
	h.offset = 0
	h.signs()
}

func TestAnEntryFromTheFutureIsNotCopiedUnasked(t *testing.T) {
	h := newHost(t, t.TempDir())
	h.lastEntry = h.truth.Add(year)
	h.refuses("365 days before the time of its last entry")
	h.overrule()
	h.signs()
	h.reboot(time.Minute)
	h.signs()
	if h.guard.Offset() > -364*day {
		t.Errorf("the offset of %v hides the misdating", h.guard.Offset())
	}
	h.pass(year)
	h.lastEntry = h.truth.Add(day)
	h.refuses("before the time of its last entry")
}

func TestTheOwnerOutranksWitnessesUntilTheyAgree(t *testing.T) {
	h := newHost(t, t.TempDir())
	wrong := func() { h.guard.Witnessed([]time.Time{h.truth.Add(-time.Hour)}) }
	wrong()
	h.refuses("1h0m0s after the time by its witnesses")
	h.overrule()
	h.restart()
	wrong()
	h.signs()
	h.guard.Witnessed([]time.Time{h.truth})
	wrong()
	h.refuses("witnesses")
}

func TestOneWrongWitnessChangesNothing(t *testing.T) {
	for _, skew := range []time.Duration{-year, year} {
		h := newHost(t, t.TempDir())
		h.guard.Witnessed([]time.Time{h.truth.Add(skew), h.truth})
		h.signs()
		h.offset = skew
		h.guard.Witnessed([]time.Time{h.truth, h.truth.Add(skew), h.truth})
		h.refuses("witnesses")
	}
}

// Within one boot, whatever the steps and restarts, a time is taken exactly when it is right.
func TestOnlyRightTimesAreSigned(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		os.Remove(filepath.Join(dir, "clock"))
		h := newHost(t, dir)
		for range 6 {
			h.offset = rapid.SampledFrom([]time.Duration{0, 0, 5 * time.Minute, -5 * time.Minute, time.Hour, year}).Draw(t, "offset")
			if rapid.Bool().Draw(t, "restart") {
				h.restart()
			}
			reason := h.pass(rapid.SampledFrom([]time.Duration{time.Second, time.Minute, 40 * day}).Draw(t, "pause"))
			if (reason == "") != (h.offset == 0) {
				t.Fatalf("with an offset of %v, the reason is %q", h.offset, reason)
			}
		}
	})
}

// Whatever a damaged file holds, the owner's word mends it.
func FuzzFile(f *testing.F) {
	f.Add([]byte(`{"format":"seedlog-clock/v1","time":"2027-01-02T00:00:00Z","uptime":-9223372036854775808,"boot":"0"}`))
	f.Add([]byte("\x00"))
	f.Fuzz(func(t *testing.T, content []byte) {
		h := newHost(t, t.TempDir())
		if err := os.WriteFile(h.path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		h.restart()
		h.pass(time.Nanosecond)
		h.overrule()
		h.signs()
	})
}

func TestThisMachinesUptimeRises(t *testing.T) {
	machine := clock.This()
	before := machine.Uptime()
	time.Sleep(20 * time.Millisecond)
	if passed := machine.Uptime() - before; passed < 10*time.Millisecond || machine.Boot == "" {
		t.Errorf("%v have passed on the boot %q", passed, machine.Boot)
	}
}
