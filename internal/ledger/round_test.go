package ledger

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

func ahead(n int) api.Statement {
	queued := commit(n)
	queued.Ahead = true
	return queued
}

func instead(n int, round uint64) api.Statement {
	return api.Statement{Kind: api.KindRound, Hash: hashOf(n), Round: round, Instead: true}
}

func (w *world) queue(from, to int) (retired []SeedID) {
	for ; from < to; from += api.MaxStatements {
		var statements list
		for n := from; n < min(to, from+api.MaxStatements); n++ {
			statements = append(statements, ahead(n))
		}
		retired = append(retired, w.must(w.casino, statements...).Retired...)
	}
	return retired
}

// doubtEverything disputes a key that has signed nothing, which lifts the guard on queues.
func (w *world) doubtEverything() { w.must(w.registrar, api.Revoke(w.secondKey().Key, 0)) }

func (w *world) keyOf(entry uint64) uint32 { return w.notes[entry].KeyID }

func TestAQueueIsBoundedAndLeavesMemory(t *testing.T) {
	w := newWorld(t)
	if retired := w.queue(0, MaxAhead); retired != nil || w.view(0).Phase != Next || w.now().Retirement(firstSeed, nil) != nil {
		t.Fatalf("a full queue retires %v", retired)
	}
	forget(w.State)
	for _, slip := range (list{ahead(MaxAhead), commit(MaxAhead)}) {
		if _, err := w.try(w.casino, slip); !api.HasCode(err, api.CodeLimit) {
			t.Errorf("%v retires seeds of the queue: %v", slip, err)
		}
	}
	w.doubtEverything()
	if retired := w.queue(MaxAhead, MaxAhead+1); !slices.Equal(retired, []SeedID{firstSeed}) || w.now().Retirement(firstSeed, w.keyOf) == nil {
		t.Fatalf("after a dispute, one more retires %v", retired)
	}
	if retired := w.must(w.casino, start(MaxAhead, 0)).Retired; len(retired) != MaxAhead-1 || !w.view(500).Skipped {
		t.Errorf("a jump to the end retires %d seeds", len(retired))
	}
	for n := range MaxAhead + 1 {
		w.must(w.casino, reveal(n))
	}
	if w.Settle(); w.seeds.count+w.extras.count+w.channels.count != 0 {
		t.Errorf("memory has %d seeds and %d channels", w.seeds.count, w.channels.count)
	}
}

func TestALookUpShowsWhatRetiresAQueuedSeed(t *testing.T) {
	for name, last := range map[string]api.Statement{"play": start(25, 0), "a plain commit": commit(50), "nothing": ahead(50)} {
		w := newWorld(t)
		for n := range 50 {
			w.must(w.casino, ahead(n))
		}
		w.doubtEverything()
		w.must(w.casino, last)
		for _, n := range []int{0, 24, 25, 26, 48, 49} {
			whole, partial := w.view(n), NewPartial(origin)
			indexes := w.now().AppendProofEntries(nil, whole.ID)
			slices.Sort(indexes)
			for _, index := range slices.Compact(indexes) {
				if _, err := partial.ApplyWalking(partial.Prepare(w.notes[index]), index, derive.Encoding.Distance); err != nil {
					t.Fatal(err)
				}
			}
			partial.Settle()
			view := partial.View(Everything)
			shown, _ := view.Seed(whole.ID)
			isRetired := (name == "play" && n < 25) || (name == "a plain commit" && n < 49)
			if shown.Phase != whole.Phase || (shown.Phase == Retired) != isRetired || (view.Retirement(whole.ID, w.keyOf) != nil) != isRetired {
				t.Errorf("after %s, seed %d is %s, and in a look-up %s", name, n, whole.Phase, shown.Phase)
			}
		}
	}
}

func TestOnlyAChangeThatIsMeantNamesAnotherRound(t *testing.T) {
	w := newWorld(t)
	if first := w.must(w.casino, commit(0), commit(1), api.Round(hashOf(1), 7)); first.Lines[2].Renamed || first.Retired != nil {
		t.Errorf("got %+v", first)
	}
	if _, err := w.try(w.casino, api.Round(hashOf(1), 8)); !api.HasCode(err, api.CodeClosed) {
		t.Errorf("a retry changes the round: %v", err)
	}
	for round := range uint64(MaxRounds - 1) {
		if changed := w.must(w.casino, instead(1, 7+round)).Lines[0]; !changed.Renamed || changed.Round != 7 {
			t.Errorf("got %+v", changed)
		}
	}
	if _, err := w.try(w.casino, instead(1, 99)); !api.HasCode(err, api.CodeLimit) {
		t.Error(err)
	}
	if h := w.history(hashOf(1)); h.Round().Round != 7 || h.HasOneRound() || len(h.ChangedRounds()) != MaxRounds-2 {
		t.Errorf("got %+v", h.Rounds)
	}
}

func TestADisputeBuysNoSecondRound(t *testing.T) {
	w := newWorld(t)
	old := w.secondKey()
	w.must(w.casino, api.Vouch(old.Key), commit(0), commit(1))
	named := w.must(old, api.Round(hashOf(0), 7), api.Round(hashOf(1), 8)).Lines[1].First
	w.must(w.registrar, api.Revoke(old.Key, named.Entry))
	w.must(w.casino, instead(0, 9), api.StartSalted(hashOf(1), 0, "x"))
	if h := w.history(hashOf(0)); h.Round().Round != 9 || len(h.ChangedRounds()) > 0 || h.HasOneRound() {
		t.Errorf("after a thief's round: %+v", h.Rounds)
	}
	never := func(uint64, string) bool { return false }
	if wrong := w.history(hashOf(1)).FalseSignatures(never); len(wrong) > 0 {
		t.Errorf("a thief's round makes a salt false: %v", wrong)
	}
	w.must(w.casino, api.Affirm(hashOf(1), named.Entry, named.Line))
	if h := w.history(hashOf(1)); !h.Round().CanAccuse() || !h.HasOneRound() || len(h.FalseSignatures(never)) != 1 {
		t.Errorf("after an affirm: %+v", h.Rounds)
	}
}

func TestARetriedRoundIsNoChangeAndProvesNothing(t *testing.T) {
	h := &History{Rounds: logged(api.Round(hashOf(0), 7), api.Round(hashOf(0), 9))}
	if len(h.ChangedRounds()) > 0 || h.HasOneRound() {
		t.Errorf("changed: %v, one round: %v", h.ChangedRounds(), h.HasOneRound())
	}
}

func TestWhatAHistoryShowsOfItsRound(t *testing.T) {
	w := newWorld(t)
	w.queue(0, 5)
	w.must(w.casino, api.Round(hashOf(0), 10), api.Round(hashOf(2), 10), api.Round(hashOf(3), 11), api.Round(hashOf(4), 2))
	w.must(w.casino, api.StartSalted(hashOf(0), 0, "10"), api.StartSalted(hashOf(2), 0, "11"))
	w.must(w.casino, api.Abandon(hashOf(3), api.Unused), api.Abandon(hashOf(4), api.Unused))
	// Every entry of this world has the zero time, which is when round 2 is due.
	due := func(round uint64) time.Time { return time.Time{}.Add(time.Duration(round-2) * time.Second) }
	isSignature := func(round uint64, salt string) bool { return salt == fmt.Sprint(round) }
	for n, want := range []string{"", "", "false order", "", "late discarded order"} {
		h, shown := w.history(hashOf(n)), []string{}
		note := func(name string, holds bool) {
			if holds {
				shown = append(shown, name)
			}
		}
		note("late", h.IsRoundLate(due))
		note("false", len(h.FalseSignatures(isSignature)) > 0)
		note("discarded", h.IsDrawDiscarded(due))
		if earlier, found := w.now().Seed(w.now().NamedBefore(w.view(n).ID)); found {
			note("order", h.IsRoundOutOfOrder(w.history(hashOf(int(earlier.Seq)))))
		}
		if fmt.Sprint(shown) != "["+want+"]" {
			t.Errorf("seed %d shows %v, want %q", n, shown, want)
		}
	}
	if w.must(w.casino, reveal(4)); w.history(hashOf(4)).IsDrawDiscarded(due) {
		t.Error("a reveal does not make good an abandon")
	}
}
