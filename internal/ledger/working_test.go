package ledger

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/tree/index"
)

func TestClosedSeedsAndChannelsLeaveMemory(t *testing.T) {
	w := newWorld(t)
	for n := range 50 {
		w.must(w.casino, commitOn(byte(n), 0, hashOf(n), pairRules), start(n, 0))
		w.must(w.casino, reveal(n))
	}
	w.must(w.casino, commitOn(7, 1, hashOf(50), pairRules))
	if w.Settle(); w.seeds.count != 1 || w.channels.count != 1 {
		t.Errorf("memory has %d seeds and %d channels", w.seeds.count, w.channels.count)
	}
	if _, err := w.try(w.casino, commitOn(8, 0, hashOf(51), pairRules), commitOn(99, 0, hashOf(8), pairRules)); !slices.Equal(
		lineCodes(err), []api.Code{api.CodeSequenceTaken, api.CodeHashTaken}) {
		t.Errorf("what has left memory can be used again: %v", err)
	}
}

func TestEveryLinkOfAChainIsKnownAsARepeat(t *testing.T) {
	w := newWorld(t)
	w.must(w.casino, commitOn(0, 0, link(0), chainRules), api.StartSalted(link(0), 1, "salt"))
	first := map[int64]Position{}
	for position := int64(2); position < 200; position += 4 {
		result := w.must(w.casino, revealLink(position, position), revealLink(position+2, position+2))
		first[position], first[position+2] = result.Lines[0].First, result.Lines[1].First
		w.must(w.rival, commit(int(position/4)))
		if position < 150 { // the rest stay unsettled
			forget(w.State)
		}
	}
	for position := int64(1); position <= 200; position++ {
		result, err := w.try(w.casino, revealLink(position, position))
		if want, logged := first[position]; logged != (err == nil) || (logged && result.Lines[0].First != want) {
			t.Fatalf("link %d: got %+v, %v", position, result, err)
		}
	}
}

func TestAViewSeesOnlyItsEntries(t *testing.T) {
	w := newWorld(t)
	var dumps []Seed
	for _, s := range (list{commit(0), start(0, 0), commit(1), commit(2), wrongReveal(0, 77), reveal(0)}) {
		w.must(w.casino, s)
		dumps = append(dumps, w.view(0))
	}
	for i, want := range dumps {
		view := w.View(4 + uint64(i))
		got, _ := view.Seed(firstSeed)
		if !reflect.DeepEqual(got, want) || view.HasNewer(want.Key.All()) != (i < len(dumps)-1) {
			t.Errorf("after %d entries: got %+v, want %+v", view.Size(), got, want)
		}
	}
	if view := w.View(3); view.Find(hashOf(0)) != nil || view.FindOwn("casino", hashOf(0)) != 0 {
		t.Error("a view shows a later commit")
	}
}

// Keys are short enough for an operator to grind two of its own that are equal.
func TestEqualKeysConfuseNothing(t *testing.T) {
	w := newWorld(t)
	apply := func(statements ...api.Statement) (Result, error) {
		forget(w.State)
		batch := w.Prepare(w.note(w.casino, origin, statements...))
		for i := range batch.lines {
			copy(batch.lines[i].channel[:12], "all the same")
		}
		result, err := w.Apply(batch, w.size)
		w.size += uint64(min(result.Logged, 1))
		return result, err
	}
	for n := range 30 {
		channel := byte(min(n/25, 1))
		if _, err := apply(commitOn(channel, uint64(n%25), hashOf(n), pairRules)); err != nil {
			t.Fatalf("seed %d: %v", n, err)
		}
	}
	if result, err := apply(commitOn(1, 5, hashOf(30), pairRules)); err != nil || len(result.Retired) != 1 || result.Retired[0].Commit().Entry != 3+28 {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err := apply(commitOn(1, 25, hashOf(31), pairRules)); !api.HasCode(err, api.CodeSequenceGap) {
		t.Error(err)
	}
}

type failingArchive struct {
	Archive
	readsLeft int
}

var errRead = errors.New("the disk fails")

func (f *failingArchive) read() error {
	if f.readsLeft--; f.readsLeft == -1 {
		return errRead
	}
	return nil
}

func (f *failingArchive) Record(entry uint64) ([]byte, error) {
	if err := f.read(); err != nil {
		return nil, err
	}
	return f.Archive.Record(entry)
}

func (f *failingArchive) Find(subject, first uint64) (index.Cursor, error) {
	if err := f.read(); err != nil {
		return index.Cursor{}, err
	}
	return f.Archive.Find(subject, first)
}

func TestAFailedReadDecidesNothing(t *testing.T) {
	w := newWorld(t)
	w.must(w.casino, commit(0), commit(1), start(0, 0), commitOn(1, 0, link(0), chainRules), api.StartSalted(link(0), 1, "s"))
	w.must(w.casino, revealLink(2, 2), revealLink(4, 4), revealLink(6, 6))
	before, failing := dump(w.State), &failingArchive{Archive: w.archive}
	w.archive = failing
	batch := w.Prepare(w.note(w.casino, origin, commit(0), reveal(0), start(1, 0), commit(2), revealLink(4, 4), revealLink(8, 8)))
	for reads := 0; ; reads++ {
		forget(w.State)
		failing.readsLeft = reads
		result, err := w.ApplyWalking(batch, w.size, derive.Encoding.Distance)
		if failing.readsLeft >= 0 {
			if err != nil || result.Logged != 4 || reads < 10 {
				t.Fatalf("after %d reads: %+v, %v", reads, result, err)
			}
			return
		}
		if !errors.Is(err, errRead) || dump(w.State) != before {
			t.Fatalf("read %d fails, and the ledger says %+v, %v", reads, result, err)
		}
	}
}

func variedWorld(t testing.TB) *world {
	w := newWorld(t)
	old := w.secondKey()
	w.must(w.casino, commit(0), start(0, 0), reveal(0), commit(1), commitOn(1, 0, link(0), chainRules), api.StartSalted(link(0), 1, "s"))
	w.must(w.registrar, api.Revoke(old.Key, 0))
	w.must(old, reveal(1), revealLink(3, 3))
	w.must(w.log, api.Freeze(0, nil), api.Thaw(1))
	w.must(w.casino, reveal(1), commit(2))
	w.Settle()
	return w
}

func FuzzRestore(f *testing.F) {
	w := variedWorld(f)
	for entry := range w.size {
		record, _ := w.archive.Record(entry)
		f.Add(record)
	}
	snapshot := w.AppendSnapshot(nil)
	f.Fuzz(func(t *testing.T, record []byte) {
		s := New(origin, Salt{1}, w.archive)
		_, pairsErr := AppendPairs(nil, w.size, record)
		if err := errors.Join(pairsErr, s.LoadSnapshot(snapshot), s.Restore(w.size, record)); err != nil && !errors.Is(err, ErrBadRecord) {
			t.Fatal(err)
		}
	})
}

func FuzzLoadSnapshot(f *testing.F) {
	w := variedWorld(f)
	f.Add(w.AppendSnapshot(nil))
	f.Fuzz(func(t *testing.T, snapshot []byte) {
		if err := New(origin, Salt{1}, w.archive).LoadSnapshot(snapshot); err != nil && !errors.Is(err, ErrBadRecord) {
			t.Fatal(err)
		}
	})
}

// fullQueue returns a world with a few retired seeds and then a full queue, and what counts its reads.
func fullQueue(t *testing.T) (_ *world, reads func() int) {
	w := newWorld(t)
	const played = api.MaxStatements
	w.queue(0, played+1)
	w.must(w.casino, start(played, 0))
	w.queue(played+1, played+MaxAhead)
	w.Settle()
	counting := &failingArchive{Archive: w.archive, readsLeft: math.MaxInt}
	w.archive = counting
	return w, func() int { return math.MaxInt - counting.readsLeft }
}

func TestARefusedNoteDoesNotReadTheQueueThatItWouldRetire(t *testing.T) {
	w, reads := fullQueue(t)
	if _, err := w.try(w.casino, start(MaxAhead+api.MaxStatements-1, 0), start(5000, 0)); err == nil || reads() > 10 {
		t.Errorf("got %v, after %d reads", err, reads())
	}
}

func TestAViewReadsAQueueOnce(t *testing.T) {
	w, reads := fullQueue(t)
	view := w.now()
	ids, _ := view.Channel("casino", api.Hash{}, 0, 100)
	for _, id := range ids {
		view.AppendProofEntries(nil, id)
	}
	if len(ids) != 100 || reads() > 3*MaxAhead {
		t.Errorf("%d seeds take %d reads", len(ids), reads())
	}
}

func TestAChannelsLastSeedsCountThoughTheyAreRetired(t *testing.T) {
	w := newWorld(t)
	for n := range 20 {
		w.must(w.casino, commit(n))
	}
	if w.must(w.casino, start(15, 0)); !w.view(0).Skipped {
		t.Error("a seed that was left behind for a started one is not skipped")
	}
}
