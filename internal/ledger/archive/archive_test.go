package archive

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/tree/index"
)

const origin = "log.example"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// history is a log of rotations, and a plain map of what its index must hold.
type history struct {
	notes []*api.Note
	model map[index.Key][]uint64
	keys  []index.Key
}

var historyOnce sync.Once
var shared history

// Its first entries are small, so that there are many, and its last are full, so that runs become files.
func theHistory(t *testing.T) *history {
	historyOnce.Do(func() {
		h := &shared
		h.model = map[index.Key][]uint64{}
		expect := func(key index.Key) {
			if entries := h.model[key]; entries == nil {
				h.keys = append(h.keys, key)
			} else if entries[len(entries)-1] == uint64(len(h.notes)) {
				return
			}
			h.model[key] = append(h.model[key], uint64(len(h.notes)))
		}
		add := func(by testenv.Party, statements ...api.Statement) {
			expect(index.Signer(by.Name()))
			h.notes = append(h.notes, must(api.ParseNote(must(api.Sign(by, origin, statements...)))))
		}
		registrar, casino := testenv.Signer(t, api.Registrar), testenv.Signer(t, "casino")
		rules := api.Rules([]byte(`{"seed":{"alphabet":"alnum","commit":"text","kind":"pair","max":64,"min":1}}`))
		expect(index.Name(api.Registrar))
		expect(index.Name("casino"))
		add(registrar, api.Admit(registrar.Key), api.Admit(casino.Key))
		expect(index.Rules(rules.Rules))
		add(casino, rules)
		const channels = 500
		hashOf := func(n int) api.Hash { return sha256.Sum256(fmt.Append(nil, n)) }
		for n := 0; len(h.notes) < 4500; {
			var statements []api.Statement
			for range 1 + 31*min(len(h.notes)/1330, 1) {
				channel := api.Channel("casino", fmt.Sprint(n%channels))
				statements = append(statements, api.Commit(hashOf(n), channel, uint64(n/channels), rules.Rules, time.Time{}))
				expect(index.Seed("casino", hashOf(n)).Key())
				expect(index.Channel("casino", channel).Seq(uint64(n / channels)))
				if n >= channels {
					statements = append(statements, api.Reveal(hashOf(n-channels), fmt.Sprint(n-channels), 1))
					expect(index.Seed("casino", hashOf(n-channels)).Key())
				}
				n++
			}
			add(casino, statements...)
		}
	})
	return &shared
}

func rootOf(size uint64) api.Hash { return sha256.Sum256(fmt.Append(nil, size)) }

func open(t *testing.T, folder string) *Archive {
	holds := func(size uint64, root api.Hash) (bool, error) { return root == rootOf(size), nil }
	a := must(Open(t.Context(), Config{Folder: folder, Origin: origin, Holds: holds}))
	t.Cleanup(func() { a.Close() })
	return a
}

func (h *history) feed(t *testing.T, a *Archive, size uint64) {
	t.Helper()
	for entry := a.Size(); entry < size; entry++ {
		must(a.Ledger.Apply(a.Ledger.Prepare(h.notes[entry]), entry))
		a.Ledger.Settle()
		if err := a.Tend(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

// demandModel holds some keys against the map: in an edition, through its proof, and as the ledger finds them.
func (h *history) demandModel(t *testing.T, a *Archive, size uint64, random *rand.Rand) {
	t.Helper()
	edition := must(a.Edition(t.Context(), size))
	pairs := 0
	for _, run := range edition {
		pairs += int(run.Pairs)
	}
	for _, key := range append(h.keys[:5:5], h.keys[random.IntN(len(h.keys))], h.keys[random.IntN(1+min(pairs, len(h.keys)-1))]) {
		below := func(size uint64) []uint64 {
			return slices.DeleteFunc(slices.Clone(h.model[key]), func(entry uint64) bool { return entry >= size })
		}
		prover := edition.Reader()
		must(prover.Between(key.All()))
		if got := must(must(index.Open(edition.Manifest(), must(prover.Prove()))).Between(key.All())); !slices.Equal(got, below(size)) {
			t.Fatalf("size %d, key %v: got %v, want %v", size, key, got, below(size))
		}
		from, to := key.All()
		if found := must(must(a.Find(key.Subject, 0)).Append(nil, from, to)); key.Subject != index.NamesSubject && len(found) != len(below(a.Size())) {
			t.Fatalf("size %d, key %v: the ledger finds %v", size, key, found)
		}
	}
}

func TestTheIndexIsThePlainMapAtEverySizeAndAcrossMerges(t *testing.T) {
	t.Parallel()
	h, a, random := theHistory(t), open(t, t.TempDir()), rand.New(rand.NewPCG(1, 1))
	for size := uint64(1); size <= uint64(len(h.notes)); size += 1 + 97*min(size/1330, 1) {
		h.feed(t, a, size)
		h.demandModel(t, a, size, random)
	}
	h.feed(t, a, uint64(len(h.notes)))
	for _, earlier := range []uint64{4200, 1300, 3} { // as for a checkpoint that witnesses cosigned long ago
		h.demandModel(t, a, earlier, random)
	}
	want, got := 0, 0
	for _, entries := range h.model {
		want += len(entries)
	}
	for _, run := range must(a.Edition(t.Context(), a.Size())) {
		got += int(run.Pairs)
	}
	if got != want {
		t.Errorf("the index has %d pairs, and the map %d", got, want)
	}
}

func copyFolder(t *testing.T, from string) string {
	to := t.TempDir()
	for _, file := range must(os.ReadDir(from)) {
		if content, err := os.ReadFile(filepath.Join(from, file.Name())); err == nil { // a draft may have gone
			if err := os.WriteFile(filepath.Join(to, file.Name()), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return to
}

func TestAStartMendsWhateverAKillOrAFaultHasLeft(t *testing.T) {
	t.Parallel()
	h, folder := theHistory(t), t.TempDir()
	a, all := open(t, folder), uint64(len(h.notes))
	const saved = 4400
	h.feed(t, a, 4200)
	err := a.Save(rootOf(4200))
	h.feed(t, a, saved)
	must(a.Edition(t.Context(), saved))
	if err := errors.Join(err, a.Save(rootOf(saved))); err != nil {
		t.Fatal(err)
	}
	h.feed(t, a, all)
	want := must(a.Edition(t.Context(), all)).Manifest()
	spans, _, _ := storedSpans(folder)
	if _, err := Open(t.Context(), Config{Folder: folder}); !errors.Is(err, ErrInUse) || len(spans) == 0 {
		t.Fatalf("a second process gets %v, and the runs are %v", err, spans)
	}
	run := nameOf(spans[0])
	cut := func(content []byte) []byte { return content[:len(content)/2] }
	for name, c := range map[string]struct {
		file   string
		change func([]byte) []byte
		size   uint64
	}{
		"a kill in a merge":      {draftPrefix + "1", func([]byte) []byte { return []byte("half a run") }, saved},
		"a run that is too new":  {nameOf(index.Span{End: 1 << 20}), func([]byte) []byte { return nil }, saved},
		"a run cut short":        {run, cut, saved},
		"a snapshot cut short":   {snapshotFile, cut, saved},
		"a journal with a tail":  {recordsFile, func(content []byte) []byte { return append(content, "torn"...) }, saved},
		"a journal cut short":    {recordsFile, cut, 0},
		"a head that is damaged": {headFile, cut, 0},
	} {
		t.Run(name, func(t *testing.T) {
			left := copyFolder(t, folder)
			content, _ := os.ReadFile(filepath.Join(left, c.file))
			if err := os.WriteFile(filepath.Join(left, c.file), c.change(content), 0o600); err != nil {
				t.Fatal(err)
			}
			again := open(t, left)
			if _, drafts, _ := storedSpans(left); again.Size() != c.size || again.Ledger.Size() != c.size || (drafts != nil && c.file == draftPrefix+"1") {
				t.Fatalf("it starts at %d, with %v", again.Size(), drafts)
			}
			if c.size == 0 { // from there on it is a new one
				return
			}
			h.feed(t, again, all)
			if got := must(again.Edition(t.Context(), all)).Manifest(); !slices.Equal(got, want) || again.Ledger.SeedCount() != a.Ledger.SeedCount() {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
	other := must(Open(t.Context(), Config{Folder: copyFolder(t, folder), Holds: func(uint64, api.Hash) (bool, error) { return false, nil }}))
	defer other.Close()
	if spans, _, _ := storedSpans(other.folder); other.Size() != 0 || spans != nil {
		t.Errorf("the index of another history keeps %d entries and %v", other.Size(), spans)
	}
}

func TestADamagedRecordIsNotBelieved(t *testing.T) {
	h, folder := theHistory(t), t.TempDir()
	a := open(t, folder)
	h.feed(t, a, 30)
	if err := a.Save(rootOf(30)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{recordsFile, endsFile} {
		path := filepath.Join(folder, name)
		whole := must(os.ReadFile(path))
		for i := 0; i < len(whole); i += 5 {
			damaged := slices.Clone(whole)
			damaged[i] ^= 1 << (i % 8)
			err := os.WriteFile(path, damaged, 0o600)
			view := a.Ledger.View(ledger.Everything)
			for entry := range uint64(30) {
				view.TimeOf(entry)
			}
			if err != nil || !IsDamage(view.Err()) {
				t.Fatalf("byte %d of %s: %v, %v", i, name, err, view.Err())
			}
		}
		if err := os.WriteFile(path, whole, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// addSmall adds entries of one pair each, without the ledger.
func addSmall(a *Archive, count int) {
	for range count {
		entry := a.Size()
		a.Add(entry, nil, []index.Pair{index.Rules(rootOf(entry)).At(entry)})
	}
}

// The log grows by a round between the indexer's merge and the manifest's turn.
func TestRoundsOfManySmallEntriesDoNotStarveManifests(t *testing.T) {
	a := open(t, t.TempDir())
	for range 4 {
		must(a.Edition(t.Context(), a.Size()))
		if addSmall(a, 5000); !a.IsReady(a.Size()) {
			t.Fatalf("no manifest can follow %d entries", a.Size())
		}
	}
	if addSmall(a, maxPairsInMemory); a.IsReady(a.Size()) {
		t.Error("a round would wait for a large merge")
	}
}

// To cut an old run out of the one that has replaced it takes a reading of all that.
func TestTheRunsOfAKeptEditionAreNotMergedAgain(t *testing.T) {
	a := open(t, t.TempDir())
	runAfterGrowth := func() *index.Run {
		addSmall(a, 2000)
		must(a.Edition(t.Context(), a.Size()))
		return must(a.Edition(t.Context(), 1000))[1]
	}
	addSmall(a, 1000)
	old := must(a.Edition(t.Context(), 1000))[1]
	if a.Keep(1000); runAfterGrowth() != old {
		t.Error("the run was merged again")
	}
	if a.Keep(3000); runAfterGrowth() == old {
		t.Error("the run stays for good")
	}
}
