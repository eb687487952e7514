package ledger

import (
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// secondKey admits another key of the casino's.
func (w *world) secondKey() testenv.Party {
	key := testenv.Signer(w.t, "casino")
	w.must(w.registrar, api.Admit(key.Key))
	return key
}

func (w *world) refuses(code api.Code, by testenv.Party, statements ...api.Statement) {
	w.t.Helper()
	if _, err := w.try(by, statements...); !api.HasCode(err, code) {
		w.t.Errorf("%v gives %v, want %s", statements, err, code)
	}
}

func (w *world) demandServed(n int, want uint64, wantCounted bool) {
	w.t.Helper()
	if bets, counted := w.history(hashOf(n)).Served(); bets != want || counted != wantCounted {
		w.t.Errorf("seed %d served %d, %v, want %d, %v", n, bets, counted, want, wantCounted)
	}
}

func TestARevokedKeyOnlyRevealsRightly(t *testing.T) {
	w := newWorld(t)
	old := w.secondKey()
	w.must(w.casino, commit(0), commit(1), commitOn(9, 0, link(0), chainRules), api.StartSalted(link(0), 1, "salt"))
	w.must(w.registrar, api.Revoke(old.Key, api.MaxNumber))
	for _, bad := range (list{commit(2), start(0, 0), api.Abandon(hashOf(0), api.Lost), pairRules, api.Reveal(hashOf(0), seedOf(99), 1), revealLink(2900, 5)}) {
		w.refuses(api.CodeRevokedKey, old, reveal(1), bad)
	}
	if result := w.must(old, reveal(1), revealLink(5, 5)); result.Retired != nil || w.view(0).Phase != Next {
		t.Errorf("a revoked key retires %v", result.Retired)
	}
	if w.must(old, reveal(1)).Logged != 0 {
		t.Error("a retry is logged")
	}
	w.refuses(api.CodeClosed, old, api.Reveal(hashOf(1), seedOf(1), 6))
	w.refuses(api.CodeClosed, old, reveal(0), reveal(1))
	for position := range int64(MaxRevokedLinks - 1) {
		w.must(old, revealLink(6+position, 6+position))
	}
	w.refuses(api.CodeLimit, old, revealLink(1000, 1000))
	w.must(w.casino, revealLink(1000, 1000))
	w.demandArchiveRestores()
}

func TestALiveKeyMakesAVoidCountGood(t *testing.T) {
	w := newWorld(t)
	old := w.secondKey()
	w.must(w.casino, commit(0), commit(1), commit(2), commit(3))
	w.must(old, reveal(0))
	stolenAt := w.size
	w.must(old, api.Reveal(hashOf(1), seedOf(1), 0))
	w.refuses(api.CodeClosed, w.casino, reveal(1))
	w.must(w.registrar, api.Revoke(old.Key, stolenAt))
	w.must(old, reveal(2), api.Reveal(hashOf(3), seedOf(3), 1))
	w.demandServed(0, 5, true)
	w.refuses(api.CodeClosed, w.casino, api.Reveal(hashOf(0), seedOf(0), 6))
	for n := 1; n <= 3; n++ {
		w.demandServed(n, 0, false)
		public := *w.view(n).Reveal
		if w.must(w.casino, reveal(n)).Logged != 1 || w.must(w.casino, reveal(n)).Logged != 0 {
			t.Errorf("the count of seed %d is not logged once", n)
		}
		w.demandServed(n, 5, true)
		w.refuses(api.CodeClosed, w.casino, api.Reveal(hashOf(n), seedOf(n), 6))
		if view := w.view(n); *view.Reveal != public || view.Skipped {
			t.Errorf("after the recount: %+v", view)
		}
	}
	w.demandArchiveRestores()
}

func TestAThiefsStartsUseUpNoRoom(t *testing.T) {
	w := newWorld(t)
	w.must(w.casino, commit(0))
	nonce := uint64(0)
	fill := func(by testenv.Party) {
		var starts list
		for range MaxStarts {
			nonce++
			starts = append(starts, start(0, nonce))
		}
		for batch := range slices.Chunk(starts, api.MaxStatements) {
			w.must(by, batch...)
		}
		w.refuses(api.CodeLimit, by, start(0, 0))
	}
	for range MaxStartsInAll / MaxStarts {
		thief, stolenAt := w.secondKey(), w.size
		fill(thief)
		w.must(w.registrar, api.Revoke(thief.Key, stolenAt))
	}
	w.refuses(api.CodeLimit, w.casino, start(0, 0))
}
