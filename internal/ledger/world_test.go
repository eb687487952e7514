package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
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
	journal                       []byte
	notes                         map[uint64]*api.Note
	log, registrar, casino, rival testenv.Party
}

func newWorld(t testing.TB) *world {
	w := &world{
		State: New(origin, Salt{1}), t: t, notes: map[uint64]*api.Note{}, log: testenv.Signer(t, origin),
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
		w.journal = w.AppendJournal(w.journal, result.Logged)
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
	view, _ := w.Seed(w.Find(hashOf(n))[0], Everything)
	return view
}

func (w *world) history(hash api.Hash) *History {
	view, _ := w.Seed(w.Find(hash)[0], Everything)
	return w.History(view, func(index uint64) *api.Entry { return &api.Entry{Note: w.notes[index]} })
}

func (w *world) demandJournalRestores() {
	w.t.Helper()
	restored := New(origin, Salt{1})
	if err := restored.Restore(w.SealJournal(w.journal, 0), 0); err != nil || dump(restored) != dump(w.State) {
		w.t.Fatalf("the journal gives another state (%v)", err)
	}
}

// dump is all that can be asked of a state.
func dump(s *State) string {
	text := fmt.Sprint(s.channels.count, len(s.publics), len(s.later), s.firstUse, s.landmarks, s.notices)
	for _, name := range s.Names() {
		op, _ := s.Operator(name)
		text += fmt.Sprint(s.AppendKeyEntries(nil, name, Everything))
		text += fmt.Sprint("\n", name, op.Rules, op.Seeds, s.EntriesOf(name, Everything, 1000))
		for _, key := range op.Keys {
			text += fmt.Sprint(key.Key, key.Admitted, key.Revoked, key.DisputedFrom, key.Disowned, key.Vouches, key.line, key.Contested)
		}
	}
	for id := range SeedID(s.SeedCount()) {
		view, _ := s.Seed(id+1, Everything)
		pointed := fmt.Sprint(view.FirstLink, view.Reveal, view.Abandon)
		view.FirstLink, view.Reveal, view.Abandon = nil, nil, nil
		text += fmt.Sprint("\n", view, pointed, *s.channels.at(s.seed(id + 1).channel), s.extraOf(id+1).lastLink, s.extraOf(id+1).revokedLinks, s.seed(id+1).flags&^hasExtra)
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
