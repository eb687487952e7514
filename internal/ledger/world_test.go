package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

const origin = "log.example"

var (
	pairRules  = api.Rules([]byte(`{"seed":{"alphabet":"hex","commit":"text","kind":"pair","max":64,"min":2}}`))
	bytesRules = api.Rules([]byte(`{"seed":{"alphabet":"hex","commit":"bytes","kind":"pair","max":64,"min":2},"unknown-block":[1]}`))
	chainRules = api.Rules([]byte(`{"seed":{"alphabet":"hex","commit":"text","kind":"chain","max":64,"min":64}}`))
)

// world is a ledger in which a registrar has admitted two operators, and they have their rules.
type world struct {
	*State
	t                             testing.TB
	size                          uint64
	notes                         map[uint64]*api.Note
	log, registrar, casino, rival testenv.Party
}

func newWorld(t testing.TB) *world {
	w := &world{
		State: New(origin, Salt{1}, NewMemory()), t: t, notes: map[uint64]*api.Note{}, log: testenv.Signer(t, origin),
		registrar: testenv.Signer(t, api.Registrar), casino: testenv.Signer(t, "casino"), rival: testenv.Signer(t, "rival"),
	}
	w.must(w.registrar, api.Admit(w.registrar.Key), api.Admit(w.casino.Key), api.Admit(w.rival.Key))
	w.must(w.casino, pairRules, bytesRules, chainRules)
	w.must(w.rival, pairRules)
	return w
}

func (w *world) note(by testenv.Party, to string, statements ...api.Statement) *api.Note {
	w.t.Helper()
	raw, err := api.Sign(by, to, statements...)
	if by.Key == w.log.Key {
		raw, err = api.SignAsLog(by, statements...)
	}
	if err != nil {
		w.t.Fatal(err)
	}
	parsed, err := api.ParseNote(raw)
	if err != nil {
		w.t.Fatal(err)
	}
	return parsed
}

func (w *world) apply(n *api.Note) (Result, error) {
	result, err := w.ApplyWalking(w.Prepare(n), w.size, derive.Encoding.Distance)
	if result.Logged > 0 {
		w.notes[w.size] = n
		w.size++
	}
	return result, err
}

func (w *world) try(by testenv.Party, statements ...api.Statement) (Result, error) {
	w.t.Helper()
	return w.apply(w.note(by, origin, statements...))
}

func (w *world) must(by testenv.Party, statements ...api.Statement) Result {
	w.t.Helper()
	result, err := w.try(by, statements...)
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

func (w *world) view(n int) Seed {
	view, _ := w.now().Seed(w.now().Find(hashOf(n))[0])
	return view
}

func (w *world) history(hash api.Hash) *History {
	view, _ := w.now().Seed(w.now().Find(hash)[0])
	return w.History(view, func(index uint64) *api.Entry { return &api.Entry{Note: w.notes[index]} })
}

// now settles the world, and returns a view of it.
func (w *world) now() *View {
	w.Settle()
	return w.View(Everything)
}

func (w *world) replayInto(s *State, afterEach func()) {
	w.t.Helper()
	for index := range w.size {
		if _, err := s.ApplyWalking(s.Prepare(w.notes[index]), index, derive.Encoding.Distance); err != nil {
			w.t.Fatalf("entry %d: %v", index, err)
		}
		afterEach()
	}
}

// forget drops the seeds and channels that are in memory.
func forget(s *State) {
	s.Settle()
	s.forget()
}

// demandArchiveRestores holds the world against a state that keeps nothing in memory, and against
// states that start from a snapshot and the records after it.
func (w *world) demandArchiveRestores() {
	w.t.Helper()
	want, cold := dump(w.State), New(origin, Salt{1}, NewMemory())
	w.replayInto(cold, func() { forget(cold) })
	if dump(cold) != want {
		w.t.Fatalf("reading everything back gives\n%s\nwant\n%s", dump(cold), want)
	}
	var snapshots [][]byte
	warm := New(origin, Salt{1}, NewMemory())
	w.replayInto(warm, func() {
		if warm.Settle(); warm.size%(1+w.size/3) == 0 {
			snapshots = append(snapshots, warm.AppendSnapshot(nil))
		}
	})
	for _, snapshot := range snapshots {
		restored := New(origin, Salt{1}, warm.archive)
		err := restored.LoadSnapshot(snapshot)
		for index := restored.size; index < w.size && err == nil; index++ {
			record, _ := warm.archive.Record(index)
			err = restored.Restore(index, record)
		}
		if err != nil || dump(restored) != want {
			w.t.Fatalf("a snapshot gives another state (%v)", err)
		}
	}
}

// dump settles a state, and returns all that can be asked of it. It panics if what is in memory
// is not what the archive has, or is closed.
func dump(s *State) string {
	s.Settle()
	v := s.View(Everything)
	text := fmt.Sprint(s.notices, s.changedIn)
	for _, name := range v.Names() {
		op, _ := v.Operator(name)
		text += fmt.Sprint("\n", name, op.Rules, op.Seeds, v.EntriesOf(name, Everything, 1000), v.AppendKeyEntries(nil, name, Everything))
		for _, key := range op.Keys {
			text += fmt.Sprint(key.Key, key.Admitted, key.Revoked, key.DisputedFrom, key.Disowned, key.Vouches, key.line, key.Contested)
		}
	}
	for entry := range v.Size() {
		for _, commit := range v.effectsOf(entry, func(e storedEffect) bool { return e.kind() == commitSeed }) {
			held, _ := v.seed(commit.seed)
			described, _ := v.Seed(held.id())
			text += fmt.Sprint("\n", held.usual, *held.extra, v.channel(held.channel), described.Phase, described.Skipped)
		}
	}
	for digest := range s.seeds.all() {
		held, _ := s.heldSeed(digest)
		if stored, _ := v.seed(digest); !reflect.DeepEqual(held, stored) || held.isClosed() {
			panic(fmt.Sprintf("memory has %+v, and the archive %+v", held, stored))
		}
	}
	for digest, held := range s.channels.all() {
		if stored := v.channel(digest); held != stored || held.isClosed() {
			panic(fmt.Sprintf("memory has %+v, and the archive %+v", held, stored))
		}
	}
	return text
}

func seedOf(n int) string   { return fmt.Sprintf("%064x", n) }
func hashOf(n int) api.Hash { return sha256.Sum256([]byte(seedOf(n))) }

func commitOn(channel byte, seq uint64, hash api.Hash, rules api.Statement) api.Statement {
	return api.Commit(hash, api.Hash{channel}, seq, rules.Rules, time.Time{})
}

// commit puts seed n at place n of channel 0.
func commit(n int) api.Statement              { return commitOn(0, uint64(n), hashOf(n), pairRules) }
func start(n int, nonce uint64) api.Statement { return api.Start(hashOf(n), nonce, "tag", "client") }
func reveal(n int) api.Statement              { return api.Reveal(hashOf(n), seedOf(n), 5) }

// The test chain has chainLength links.
const chainLength = 3000

func link(position int64) api.Hash {
	return derive.Text.Walk(api.Hash{7}, uint64(chainLength-position))
}

func revealLink(actual, stated int64) api.Statement {
	return api.Reveal(link(0), link(actual).String(), stated)
}

func lineCodes(err error) (codes []api.Code) {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		for _, line := range refusal.Lines {
			codes = append(codes, line.Code)
		}
	}
	return codes
}
