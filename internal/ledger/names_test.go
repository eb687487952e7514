package ledger

import (
	"fmt"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func (w *world) key(of testenv.Party) Key {
	op, _ := w.Operator(of.Key.Name)
	key, _ := op.Key(of.Key.ID())
	return key
}

func (w *world) demand(what string, holds bool) {
	w.t.Helper()
	if !holds {
		w.t.Errorf("it is not so that %s", what)
	}
}

// demandSound checks the journal, that a look-up's entries give the same keys, and that all can be rolled back.
func (w *world) demandSound() {
	w.t.Helper()
	w.demandArchiveRestores()
	partial := NewPartial(origin)
	for _, index := range slices.Compact(slices.Sorted(slices.Values(w.AppendKeyEntries(nil, "casino", Everything)))) {
		_, _ = partial.Apply(partial.Prepare(w.notes[index]), index)
	}
	keys := func(s *State) (text string) {
		op, _ := s.Operator("casino")
		for _, k := range op.Keys {
			text += fmt.Sprintln(k.Key, k.Revoked, k.DisputedFrom, k.Disowned, k.line, k.Contested)
		}
		return fmt.Sprint(text, s.notices)
	}
	if keys(partial) != keys(w.State) {
		w.t.Errorf("a look-up shows\n%s, and the log has\n%s", keys(partial), keys(w.State))
	}
	again := New(origin, Salt{1}, NewMemory())
	w.replayInto(again, func() {})
	again.Rollback()
	w.demand("a rollback leaves nothing", dump(again) == dump(New(origin, Salt{1}, NewMemory())))
}

func wrongReveal(n, seed int) api.Statement { return api.Reveal(hashOf(n), seedOf(seed), 1) }

func TestOnlyAVouchedKeyAccusesOnAnothersSeed(t *testing.T) {
	w := newWorld(t)
	w.must(w.casino, commit(0))
	early := testenv.Signer(t, "casino")
	w.must(w.casino, api.Vouch(early.Key))
	w.must(w.registrar, api.Admit(early.Key))
	stranger, puppet := w.secondKey(), w.secondKey()
	w.must(stranger, api.Vouch(puppet.Key), api.Vouch(testenv.Signer(t, "casino").Key))
	for i, key := range []testenv.Party{early, stranger, puppet} {
		w.must(key, wrongReveal(0, 90+i))
	}
	accusing := func() (text string) {
		for _, bad := range w.history(hashOf(0)).Mismatches {
			text += fmt.Sprint(bad.CanAccuse(), "/", bad.Contested, " ")
		}
		return text
	}
	w.demand("only the vouched key accuses", accusing() == "true/false false/true false/true ")
	w.must(w.registrar, api.Revoke(w.casino.Key, api.MaxNumber))
	w.demand("a rotation leaves the stranger contested", accusing() == "true/false false/true false/true ")
	w.must(w.registrar, api.Revoke(early.Key, api.MaxNumber))
	w.demand("shutting the casino out lets no stranger accuse", accusing() == "true/false false/false false/false ")
	w.refuses(api.CodeOutOfOrder, puppet, api.Vouch(stranger.Key))
	w.refuses(api.CodeWrongSigner, w.rival, api.Vouch(stranger.Key))
	w.demandSound()
}

func TestARevokedKeyVouchesOnlyForItsSuccessor(t *testing.T) {
	w := newWorld(t)
	w.must(w.registrar, api.Revoke(w.casino.Key, api.MaxNumber))
	next, later := w.secondKey(), w.secondKey()
	w.demand("a key without live predecessors is not contested", !w.key(next).Contested && !w.key(next).Vouched)
	w.refuses(api.CodeRevokedKey, w.casino, api.Vouch(later.Key))
	w.refuses(api.CodeRevokedKey, w.casino, api.Vouch(testenv.Signer(t, "casino").Key))
	vouched := w.size
	w.must(w.casino, api.Vouch(next.Key))
	w.must(w.registrar, api.Revoke(w.casino.Key, vouched+1))
	w.demand("a later dispute leaves the vouch", w.key(next).MayAccuse(w.key(w.casino)))
	w.refuses(api.CodeRevokedKey, w.registrar, api.Revoke(w.casino.Key, vouched+2))
	w.must(w.registrar, api.Revoke(w.casino.Key, vouched))
	w.demand("a disputed vouch is void", !w.key(next).Vouched && !w.key(next).MayAccuse(w.key(w.casino)))
	w.demandSound()
}

func TestOnlyAStrangerCanBeDisowned(t *testing.T) {
	w := newWorld(t)
	stranger, heir := w.secondKey(), w.secondKey()
	w.must(w.casino, api.Vouch(heir.Key), commit(0))
	w.must(stranger, commit(1), commit(2), wrongReveal(1, 90))
	keyOf := func(entry uint64) uint32 { return w.notes[entry].KeyID }
	w.demand("a stranger retires nothing", w.now().Retirement(w.view(0).ID, keyOf) == nil)
	w.refuses(api.CodeClosed, stranger, api.Disown(w.casino.Key))
	w.refuses(api.CodeClosed, stranger, api.Disown(heir.Key))
	w.refuses(api.CodeClosed, w.casino, api.Disown(heir.Key))
	w.refuses(api.CodeWrongSigner, w.rival, api.Disown(stranger.Key))
	w.must(heir, api.Disown(stranger.Key))
	w.demand("a second disowning is a repeat", w.must(w.casino, api.Disown(stranger.Key)).Logged == 0)
	w.demand("its own seed accuses nobody", !w.history(hashOf(1)).Mismatches[0].CanAccuse())
	w.refuses(api.CodeRevokedKey, stranger, commit(3))
	w.demandSound()
}

func TestAnAffirmedStatementCountsAgain(t *testing.T) {
	w := newWorld(t)
	heir := w.secondKey()
	w.must(w.casino, api.Vouch(heir.Key), commit(0))
	stolen := w.size
	w.must(w.casino, commit(1), start(1, 0))
	affirms := list{api.Affirm(hashOf(1), stolen, 0), api.Affirm(hashOf(1), stolen, 1)}
	w.refuses(api.CodeClosed, heir, affirms...)
	w.must(w.registrar, api.Revoke(w.casino.Key, stolen))
	w.refuses(api.CodeOutOfOrder, heir, api.Affirm(hashOf(0), stolen, 0))
	counts := func() bool {
		retired := w.now().Retirement(w.view(0).ID, func(entry uint64) uint32 { return w.notes[entry].KeyID }) != nil
		w.demand("retirement and history agree", retired == (len(w.history(hashOf(1)).Disputed()) == 0))
		return retired
	}
	w.must(w.secondKey(), affirms...)
	w.demand("a stranger affirms nothing", !counts())
	affirmed := w.size
	w.must(heir, affirms...)
	w.demand("the heir's word counts", counts() && w.history(hashOf(1)).Commit.CanAccuse())
	w.demand("a retry is a repeat", w.must(heir, affirms...).Logged == 0)
	third := w.secondKey()
	w.must(heir, api.Vouch(third.Key))
	w.must(w.registrar, api.Revoke(heir.Key, w.size))
	w.demand("a later dispute leaves it", counts())
	w.must(w.registrar, api.Revoke(heir.Key, affirmed))
	w.demand("a stranger's affirm never accuses", !w.history(hashOf(1)).Commit.CanAccuse())
	w.demandSound()
}

func TestTheLogUndoesAStolenRegistrarKey(t *testing.T) {
	w := newWorld(t)
	thief, fresh := testenv.Signer(t, api.Registrar), testenv.Signer(t, api.Registrar)
	stolen := w.size
	w.must(w.registrar, api.Admit(thief.Key), api.Revoke(w.casino.Key, 0), api.Revoke(w.registrar.Key, api.MaxNumber))
	var filler testenv.Party
	for range MaxKeys - 1 {
		filler = testenv.Signer(t, "casino")
		w.must(thief, api.Admit(filler.Key))
	}
	for _, bad := range (list{api.Restore(w.casino.Key, stolen), api.Freeze(0, nil)}) {
		w.refuses(api.CodeWrongSigner, thief, bad)
	}
	w.refuses(api.CodeWrongSigner, w.log, api.Admit(testenv.Signer(t, "casino").Key))
	w.refuses(api.CodeWrongSigner, w.log, commit(0))
	w.refuses(api.CodeOutOfOrder, w.log, api.Restore(w.casino.Key, stolen))
	w.must(w.log, api.Revoke(w.registrar.Key, stolen), api.Revoke(thief.Key, 0), api.Admit(fresh.Key), api.Restore(w.casino.Key, stolen))
	w.must(w.casino, commit(0))
	w.demand("nothing is disputed", !w.key(w.casino).Disputes(1))
	next := testenv.Signer(t, "casino")
	w.refuses(api.CodeLimit, fresh, api.Admit(next.Key))
	byLog := w.size
	w.must(w.log, api.Revoke(filler.Key, 0))
	w.must(fresh, api.Admit(next.Key))
	w.refuses(api.CodeOutOfOrder, w.log, api.Restore(filler.Key, byLog))
	w.demand("the same revocation can be made again", w.must(fresh, api.Revoke(w.casino.Key, 0)).Logged == 1)
	w.demandSound()
}

func TestAFreezeCannotBeSentAgain(t *testing.T) {
	w := newWorld(t)
	successor := &api.Successor{Key: w.rival.Key, URL: "https://next.example"}
	w.refuses(api.CodeOutOfOrder, w.log, api.Thaw(0))
	first := w.size
	w.must(w.log, api.Freeze(0, nil))
	w.must(w.log, api.Thaw(1))
	w.must(w.log, api.Freeze(0, nil))
	w.demand("an old freeze changes nothing", !w.Freezes().IsFrozen() && !w.IsShutOut(w.notes[1]))
	w.refuses(api.CodeSequenceTaken, w.log, api.Freeze(0, successor))
	w.must(w.log, api.Freeze(2, nil))
	w.must(w.log, api.Freeze(3, successor))
	got := w.Freezes()
	w.demand("the spans are right", slices.Equal(got.Spans, []Span{{first, first + 1}, {first + 2, Everything}}) && *got.Successor == *successor)
	w.demand("seeds are shut out", w.IsShutOut(w.note(w.casino, origin, commit(0))))
	w.demand("disputes are not", !w.IsShutOut(w.note(w.registrar, origin, api.Revoke(w.casino.Key, 0))))
	w.demandSound()
}
