//go:build unix

package witness_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
)

var ahead = witnesstest.Manner{Status: http.StatusConflict, Body: "1000\n"}

func TestAStartNeedsOneWitnessOfEveryQuorum(t *testing.T) {
	for _, c := range []struct{ quorum, count, needed int }{{1, 1, 1}, {2, 3, 2}, {3, 3, 1}, {1, 3, 3}, {3, 4, 2}} {
		inWorld(t, c.quorum, c.count, func(_ *testing.T, w *world) {
			for _, member := range w.witnesses {
				member.Behave(witnesstest.Away)
			}
			p := w.start()
			for _, member := range w.witnesses[:c.needed] {
				p.wantHeld(log.ByWitnesses)
				member.Behave(witnesstest.Manner{})
				time.Sleep(2 * time.Second)
			}
			p.write(1)
			for _, member := range w.witnesses { // once it has heard them, no write waits for them
				member.Behave(witnesstest.Away)
			}
			p.keepBusy(3*time.Second, func() {})
		})
	}
}

func TestOnlyACosignatureCountsAsHearingAWitness(t *testing.T) {
	for _, manner := range []witnesstest.Manner{
		{Status: http.StatusNotFound}, {Status: http.StatusForbidden}, {Status: http.StatusOK, Body: "<html>"},
		{Status: http.StatusConflict, Body: "0\n"}, {Status: http.StatusConflict, Body: "busy"}, {Delay: time.Hour},
	} {
		inWorld(t, 1, 1, func(_ *testing.T, w *world) {
			w.witnesses[0].Behave(manner)
			p := w.start()
			time.Sleep(30 * time.Second)
			p.wantHeld(log.ByWitnesses)
			w.wantPolite(w.witnesses[0], 3)
		})
	}
}

func TestARefusalOutlastsRestartsWithTheWitnessAway(t *testing.T) {
	inWorld(t, 1, 1, func(t *testing.T, w *world) {
		w.rollBack()
		w.witnesses[0].Behave(witnesstest.Away)
		p := w.start()
		p.wantHeld(log.ByWitnesses)
		w.witnesses[0].Behave(witnesstest.Manner{})
		time.Sleep(2 * time.Second)
		p.wantRefusal("a")

		w.witnesses[0].Behave(witnesstest.Away)
		_, err := w.place.TryStart(t)
		if refusal, _ := errors.AsType[log.Refusal](err); refusal != (log.Refusal{Witness: "a", Signed: 5, Size: 2}) {
			t.Fatalf("a restart gave %v", err)
		}
	})
}

func TestASlowerWitnessIsHeardBeforeTheQuorumLetsTheLogSign(t *testing.T) {
	inWorld(t, 2, 3, func(_ *testing.T, w *world) {
		w.witnesses[0].Behave(witnesstest.Away)
		w.witnesses[1].Behave(witnesstest.Away)
		w.overrule()
		w.rollBack() // of which only c knows
		w.witnesses[0].Behave(witnesstest.Manner{})
		w.witnesses[1].Behave(witnesstest.Manner{})
		w.witnesses[2].Behave(witnesstest.Manner{Delay: 900 * time.Millisecond})
		w.start().wantRefusal("c")
	})
}

func TestACopyBesideTheLiveLogStopsAtItsNextRequest(t *testing.T) {
	for _, copyWrites := range []int{1, 2, 3} { // it is shorter, as long, and longer
		inWorld(t, 1, 1, func(_ *testing.T, w *world) {
			place := w.copyFolder()
			live, twin := w.start(), w.startIn(place)
			time.Sleep(5 * time.Second)
			live.write(2)
			time.Sleep(5 * time.Second)
			w.witnesses[0].Behave(witnesstest.Away)
			twin.write(copyWrites)
			time.Sleep(time.Millisecond)
			w.witnesses[0].Behave(witnesstest.Manner{})
			time.Sleep(2 * time.Second)
			twin.wantRefusal("a")
			live.write(1)
			live.wantServed("a")
		})
	}
}

func TestAWitnessThatAnotherReplicaHasMovedOnShowsNoRollback(t *testing.T) {
	inWorld(t, 1, 1, func(t *testing.T, w *world) {
		w.pacer = &slots{ends: map[string]time.Time{}}
		first := w.start()
		first.config.Poll = 24 * time.Hour // for the second, which so misses the first's writes
		second := w.replica(first)
		time.Sleep(3 * time.Second)
		first.write(3)
		time.Sleep(3 * time.Second)
		first.stop()
		if latest, _ := second.Latest(); latest.Size != 2 || w.witnesses[0].Size() != 5 {
			t.Fatalf("the second replica is at size %d, and the witness at %d", latest.Size, w.witnesses[0].Size())
		}
		time.Sleep(11 * time.Minute) // it renews the cosignature of its old checkpoint
		second.wantServed("a")
		if latest, _ := second.Latest(); latest.Size != 5 || second.Err() != nil {
			t.Fatalf("it is at size %d, and has ended with %v", latest.Size, second.Err())
		}
	})
}

func TestARefusalStopsEveryReplica(t *testing.T) {
	inWorld(t, 1, 1, func(t *testing.T, w *world) {
		w.pacer = &slots{ends: map[string]time.Time{}}
		first := w.start()
		second := w.replica(first)
		time.Sleep(3 * time.Second)
		w.witnesses[0].Behave(ahead)
		asked := len(w.witnesses[0].Requests())
		second.write(1)
		time.Sleep(time.Second)
		first.wantRefusal("a")
		second.wantRefusal("a")
		if more := len(w.witnesses[0].Requests()) - asked; more != 2 {
			t.Errorf("it took %d requests, want a claim and its confirmation", more)
		}
	})
}

func TestAClaimThatACosignatureWithdrawsHoldsTheLogOnlyOnce(t *testing.T) {
	inWorld(t, 2, 3, func(_ *testing.T, w *world) {
		p := w.start()
		time.Sleep(3 * time.Second)
		claimAndDawdle := func() {
			w.witnesses[2].Behave(witnesstest.Manner{Status: http.StatusConflict, Body: "1000\n", Delay: 100 * time.Millisecond})
			p.write(1)
			time.Sleep(50 * time.Millisecond)
			w.witnesses[2].Behave(witnesstest.Manner{Delay: 300 * time.Millisecond})
			time.Sleep(100 * time.Millisecond)
		}
		claimAndDawdle()
		p.wantHeld(log.ByWitnesses)
		time.Sleep(5 * time.Second)
		p.wantServed("abc")

		claimAndDawdle() // or it could hold the log for ever
		p.write(1)
		time.Sleep(5 * time.Second)
		w.witnesses[2].Behave(ahead)
		p.write(1)
		p.wantRefusal("c")
	})
}

func TestAClaimThatTheWitnessHasBeliedStopsNothing(t *testing.T) {
	inWorld(t, 2, 3, func(_ *testing.T, w *world) {
		p := w.start()
		w.witnesses[2].Behave(witnesstest.Manner{Status: http.StatusUnprocessableEntity}) // of a tree that it has cosigned
		p.keepBusy(3*time.Second, func() {})
		time.Sleep(time.Second)
		p.wantServed("ab")
	})
}

func TestAnOverruledWitnessCannotStopTheLogUntilItCosignsAgain(t *testing.T) {
	inWorld(t, 2, 3, func(t *testing.T, w *world) {
		liar := w.witnesses[2]
		liar.Behave(ahead)
		w.start().wantRefusal("c")
		w.overrule()
		liar.Behave(witnesstest.Manner{Status: http.StatusConflict, Body: "1001\n"})
		time.Sleep(time.Hour)
		p := w.start()
		p.keepBusy(3*time.Second, func() {})

		liar.Behave(witnesstest.Manner{})
		time.Sleep(3 * time.Second)
		if p.Standing() != (log.Standing{}) {
			t.Errorf("the owner's word outlives its use: %+v", p.Standing())
		}
		liar.Behave(ahead)
		p.write(1)
		p.wantRefusal("c")
	})
}

func TestAWaiverServesARunningLogAndThenExpires(t *testing.T) {
	inWorld(t, 1, 1, func(_ *testing.T, w *world) {
		w.witnesses[0].Behave(witnesstest.Away)
		p := w.start()
		p.wantHeld(log.ByWitnesses)
		w.overrule()
		time.Sleep(2 * time.Second)
		p.write(1)
		p.stop()
		p = w.start()
		time.Sleep(log.WaiverLife)
		p.write(1)
		p.stop()
		w.start().wantHeld(log.ByWitnesses)
	})
}

func TestAProcessThatNeedsNoWaiverLeavesItToOneThatDoes(t *testing.T) {
	inWorld(t, 1, 1, func(t *testing.T, w *world) {
		old := w.start()
		time.Sleep(time.Minute)
		w.witnesses[0].Behave(witnesstest.Away)
		w.overrule()
		time.Sleep(5 * time.Second)
		old.stop()
		p := w.start()
		p.write(1)

		w.witnesses[0].Behave(witnesstest.Manner{})
		time.Sleep(5 * time.Second)
		if p.Standing() != (log.Standing{}) {
			t.Errorf("the waiver outlives the witness's return: %+v", p.Standing())
		}
	})
}

func TestWitnessesVouchForALongPause(t *testing.T) {
	inWorld(t, 2, 3, func(_ *testing.T, w *world) {
		w.witnesses[0].Behave(witnesstest.Manner{Skew: time.Hour})
		time.Sleep(30 * 24 * time.Hour)
		w.start().write(1)
	})
}

func TestWitnessesContradictAWrongClock(t *testing.T) {
	inWorld(t, 2, 3, func(_ *testing.T, w *world) {
		w.step.Store(int64(time.Hour)) // too little to be implausible
		w.witnesses[0].Behave(witnesstest.Manner{Skew: time.Hour})
		p := w.start()
		p.wantHeld(log.ByClock)
		time.Sleep(time.Minute)
		p.wantHeld(log.ByClock)
		w.step.Store(0)
		p.write(1)
	})
}

// To a machine that was suspended, its own clock and the witnesses' have leapt together.
func TestWitnessesVouchForASuspendedMachine(t *testing.T) {
	inWorld(t, 1, 1, func(_ *testing.T, w *world) {
		p := w.start()
		time.Sleep(30 * time.Second)
		w.step.Store(int64(time.Hour))
		w.witnesses[0].Behave(witnesstest.Manner{Skew: time.Hour})
		p.wantHeld(log.ByClock)
		time.Sleep(time.Second)
		p.write(1)
	})
}
