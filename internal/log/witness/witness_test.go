//go:build unix

package witness_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
)

// wantPolite demands that a witness has had no more than a request a second, and at least that many.
func (w *world) wantPolite(member *witnesstest.Witness, atLeast int) {
	w.t.Helper()
	requests := member.Requests()
	span := requests[len(requests)-1].Sub(requests[0])
	if len(requests) < atLeast || len(requests) > 2+int(span/time.Second) {
		w.t.Errorf("%s got %d requests in %v", member.Name, len(requests), span)
	}
}

func TestABusyLogAsksOnceASecond(t *testing.T) {
	inWorld(t, 2, 3, func(_ *testing.T, w *world) {
		w.witnesses[2].Behave(witnesstest.Away)
		p := w.start()
		p.keepBusy(10*time.Second, func() {})
		time.Sleep(time.Second)
		p.wantServed("ab")
		for _, member := range w.witnesses {
			w.wantPolite(member, 9)
		}
	})
}

func TestAnIdleLogRenewsItsCosignaturesAndNoMore(t *testing.T) {
	inWorld(t, 1, 1, func(t *testing.T, w *world) {
		p := w.start()
		first, _ := p.Cosigned()
		time.Sleep(90 * time.Second)
		p.wantServed("a")
		if renewed, _ := p.Cosigned(); len(w.witnesses[0].Requests()) != 2 || string(renewed.Raw) == string(first.Raw) {
			t.Errorf("after requests at %v, the checkpoint is\n%s", w.witnesses[0].Requests(), renewed.Raw)
		}
	})
}

func TestALoneWriteIsCosignedAtOnce(t *testing.T) {
	inWorld(t, 2, 4, func(_ *testing.T, w *world) {
		w.witnesses[2].Behave(witnesstest.Manner{Delay: 400 * time.Millisecond})
		w.witnesses[3].Behave(witnesstest.Away)
		p := w.start()
		for pause := 3 * time.Second; pause < 4*time.Second; pause += 130 * time.Millisecond {
			time.Sleep(pause)
			p.write(1)
			p.wantServed("ab") // and no time has passed
			time.Sleep(400 * time.Millisecond)
			p.wantServed("abc")
		}
	})
}

func TestASlowWitnessIsInABusyLogsCheckpoints(t *testing.T) {
	for _, delay := range []time.Duration{400 * time.Millisecond, 1900 * time.Millisecond} {
		inWorld(t, 2, 3, func(t *testing.T, w *world) {
			w.witnesses[2].Behave(witnesstest.Manner{Delay: delay})
			p := w.start()
			p.keepBusy(2*time.Second, func() {})
			p.keepBusy(8*time.Second, func() {
				const entriesInAVerifiersWait = 45
				latest, _ := p.Latest()
				if size, by := p.served(); by != "abc" || latest.Size-size > entriesInAVerifiersWait {
					t.Fatalf("with a delay of %v, size %d of %d is served with the cosignatures of %q", delay, size, latest.Size, by)
				}
			})
		})
	}
}

func TestAVerySlowWitnessDelaysNobodyAndStillCounts(t *testing.T) {
	inWorld(t, 2, 3, func(t *testing.T, w *world) {
		w.witnesses[2].Behave(witnesstest.Manner{Delay: 4 * time.Second})
		p := w.start()
		time.Sleep(5 * time.Second)
		p.wantServed("abc")
		p.keepBusy(6*time.Second, func() {
			latest, _ := p.Latest()
			if size, _ := p.served(); latest.Size-size > 11 {
				t.Fatalf("size %d of %d is served", size, latest.Size)
			}
		})
		w.witnesses[1].Behave(witnesstest.Away) // now the quorum needs it
		before, _ := p.Latest()
		p.keepBusy(10*time.Second, func() {})
		if size, by := p.served(); size <= before.Size || by != "ac" {
			t.Errorf("size %d is served with the cosignatures of %q", size, by)
		}
	})
}

func TestAWitnessGetsThePauseThatItAsksFor(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		pauses     []time.Duration // in seconds
	}{
		{http.StatusTooManyRequests, "60", []time.Duration{60, 60}},
		{http.StatusServiceUnavailable, "20", []time.Duration{20}},
		{http.StatusTooManyRequests, "Sat, 01 Jan 2000 00:00:30 GMT", []time.Duration{30}}, // a bubble starts at midnight
		{http.StatusTooManyRequests, "", []time.Duration{2, 4, 8, 16}},
		{http.StatusTooManyRequests, "-5", []time.Duration{2, 4}},
	} {
		inWorld(t, 2, 3, func(t *testing.T, w *world) {
			limited := w.witnesses[2]
			limited.Behave(witnesstest.Manner{Status: c.status, RetryAfter: c.retryAfter, Times: len(c.pauses)})
			p := w.start()
			p.keepBusy(3*time.Second, func() {})
			time.Sleep(time.Second)
			p.wantServed("ab")
			time.Sleep(2 * time.Minute)
			p.wantServed("abc")
			requests := limited.Requests()
			for i, want := range c.pauses {
				if got := requests[i+1].Sub(requests[i]); got < want*time.Second || got > (want+1)*time.Second {
					t.Errorf("%d with Retry-After %q: pause %d was %v, want %d s", c.status, c.retryAfter, i, got, want)
				}
			}
		})
	}
}

func TestAnAnswerMayHaveSixteenLines(t *testing.T) {
	inWorld(t, 1, 1, func(t *testing.T, w *world) {
		const mlDSA44 = 4 + 8 + 2420 // bytes of key id, time and signature
		var lines string
		for i := range 15 {
			lines += fmt.Sprintf("— other%d %s\n", i, base64.StdEncoding.EncodeToString(make([]byte, mlDSA44)))
		}
		w.witnesses[0].Behave(witnesstest.Manner{OtherLines: lines})
		p := w.start()
		p.wantServed("a")
		if cosigned, _ := p.Cosigned(); len(cosigned.Raw) > 500 {
			t.Errorf("the unknown lines are served too, in %d bytes", len(cosigned.Raw))
		}
	})
}

func TestReplicasShareTheRateAndTakeNoOthersWriteForARollback(t *testing.T) {
	inWorld(t, 2, 3, func(t *testing.T, w *world) {
		w.pacer = &slots{ends: map[string]time.Time{}}
		w.witnesses[1].Behave(witnesstest.Manner{Delay: 400 * time.Millisecond})
		w.witnesses[2].Behave(witnesstest.Manner{Status: http.StatusTooManyRequests, RetryAfter: "3600"})
		first := w.start()
		first.keepBusy(2*time.Second, func() {})

		// One that starts beside a busy replica gets its turn to hear the witnesses.
		started := make(chan *process, 1)
		go func() { started <- w.replica(first) }()
		first.keepBusy(4*time.Second, func() {})
		if len(started) == 0 {
			t.Fatal("the second replica has had no turn")
		}
		second := <-started
		first.keepBusy(5*time.Second, func() { second.write(1) })
		first.stop()
		second.write(1)
		time.Sleep(4 * time.Second)
		second.wantServed("ab")
		w.wantPolite(w.witnesses[0], 9)
		if asked := len(w.witnesses[2].Requests()); asked != 1 {
			t.Errorf("the witness that wants a pause was asked %d times", asked)
		}
	})
}
